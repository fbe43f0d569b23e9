// Replay merges the parents of a repository's merge commits twice, with Overlane's merge check and
// with a real `git merge`, and compares the verdict, the conflicted files and the merged tree.
//
//	go run ./tools/replay [-n MERGES] REPOSITORY...
//
// It changes nothing in the repositories, and exits 1 on any disagreement.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strconv"
	"strings"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/git"
)

func main() {
	limit := flag.Int("n", 500, "replay at most this many of each repository's newest merges")
	flag.Parse()
	if flag.NArg() == 0 || *limit < 1 {
		fmt.Fprintln(os.Stderr, "usage: replay [-n MERGES] REPOSITORY...")
		os.Exit(2)
	}
	if err := run(flag.Args(), *limit); err != nil {
		fmt.Fprintln(os.Stderr, "replay:", err)
		os.Exit(1)
	}
}

func run(dirs []string, limit int) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	disagreements := 0
	for _, dir := range dirs {
		t, err := replay(ctx, dir, limit, os.Stdout)
		if err != nil {
			return fmt.Errorf("%s: %w", dir, err)
		}
		fmt.Printf("%s: %d agreements (%d clean, %d conflicts, %d refused by both), %d disagreements\n",
			dir, t.clean+t.conflicts+t.refused, t.clean, t.conflicts, t.refused, t.disagreements)
		disagreements += t.disagreements
	}
	if disagreements > 0 {
		return fmt.Errorf("%d disagreements", disagreements)
	}
	return nil
}

type tally struct{ clean, conflicts, refused, disagreements int }

// replay describes each disagreement on report.
func replay(ctx context.Context, dir string, limit int, report io.Writer) (tally, error) {
	repo, err := git.Open(ctx, dir)
	if err != nil {
		return tally{}, err
	}
	scratch, err := os.MkdirTemp("", "overlane-replay-")
	if err != nil {
		return tally{}, err
	}
	defer os.RemoveAll(scratch)
	clone := checkout(scratch)
	if _, err := clone.git(ctx, "clone", "-q", "--template=", "--shared", "--no-checkout", repo.CommonDir, "."); err != nil {
		return tally{}, err
	}
	pairs, err := clone.mergedPairs(ctx, limit)
	if err != nil {
		return tally{}, err
	}
	merger, err := repo.NewMerger(ctx)
	if err != nil {
		return tally{}, err
	}
	defer merger.Close()
	verdicts, err := merger.Check(ctx, pairs, nil)
	if err != nil {
		return tally{}, err
	}

	var t tally
	for i, p := range pairs {
		want, err := clone.merge(ctx, p)
		switch got := verdicts[i]; {
		case err != nil:
			return tally{}, err
		case !agree(got, want):
			t.disagreements++
			fmt.Fprintf(report, "%s %s\n  check:     %+v\n  git merge: %+v\n", p.A, p.B, got, want)
		case got.Result == api.ResultClean:
			t.clean++
		case got.Result == api.ResultConflict:
			t.conflicts++
		default:
			t.refused++
		}
	}
	return t, nil
}

// agree lets the check name paths for a conflict that leaves no file unmerged.
func agree(got, want git.Verdict) bool {
	if want.Result == api.ResultClean {
		return got.Result == want.Result && got.Tree == want.Tree
	}
	return got.Result == want.Result && (len(want.Files) == 0 || slices.Equal(got.Files, want.Files))
}

// checkout is a scratch clone. It runs git by itself, to share no code with what it judges.
type checkout string

func (c checkout) git(ctx context.Context, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", slices.Concat([]string{
		"-c", "user.name=Replay", "-c", "user.email=replay@localhost", "-c", "core.attributesFile=" + os.DevNull,
	}, args)...)
	cmd.Dir = string(c)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "GIT_") })
	cmd.Env = append(cmd.Env, "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_ATTR_NOSYSTEM=1")
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("git %s: %w: %s", args[0], err, exit.Stderr)
	}
	return string(out), err
}

func (c checkout) mergedPairs(ctx context.Context, limit int) ([]git.Pair, error) {
	out, err := c.git(ctx, "rev-list", "--all", "--parents", "--min-parents=2", "--max-parents=2", "-n", strconv.Itoa(limit))
	var pairs []git.Pair
	for ids := range slices.Chunk(strings.Fields(out), 3) {
		pairs = append(pairs, git.Pair{A: api.Commit(ids[1]), B: api.Commit(ids[2])})
	}
	return pairs, err
}

func (c checkout) merge(ctx context.Context, p git.Pair) (git.Verdict, error) {
	for _, args := range [][]string{{"checkout", "-q", "--force", "--detach", string(p.A)}, {"clean", "-qffdx"}} {
		if _, err := c.git(ctx, args...); err != nil {
			return git.Verdict{}, err
		}
	}
	_, mergeErr := c.git(ctx, "merge", "--no-commit", "--no-ff", string(p.B))
	if mergeErr == nil {
		tree, err := c.git(ctx, "write-tree")
		return git.Verdict{Result: api.ResultClean, Tree: strings.TrimSpace(tree)}, err
	}
	if exit, ok := errors.AsType[*exec.ExitError](mergeErr); !ok || exit.ExitCode() != 1 {
		return git.Verdict{Result: api.ResultFailed, Reason: mergeErr.Error()}, ctx.Err()
	}
	unmerged, err := c.git(ctx, "ls-files", "-z", "--unmerged")
	var files []string
	for entry := range strings.SplitSeq(unmerged, "\x00") {
		if _, name, ok := strings.Cut(entry, "\t"); ok {
			files = append(files, strings.TrimSuffix(strings.TrimSuffix(name, "~HEAD"), "~"+string(p.B)))
		}
	}
	slices.Sort(files)
	return git.Verdict{Result: api.ResultConflict, Files: slices.Compact(files)}, err
}
