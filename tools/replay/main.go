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
	"strings"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/tools/internal/scratch"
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
	clone, err := scratch.New(ctx, dir)
	if err != nil {
		return tally{}, err
	}
	defer clone.Remove()
	pairs, err := clone.MergedPairs(ctx, limit)
	if err != nil {
		return tally{}, err
	}
	merger, err := repo.NewMerger()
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
		want, err := merge(ctx, clone, p)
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

func merge(ctx context.Context, c scratch.Clone, p git.Pair) (git.Verdict, error) {
	for _, args := range [][]string{{"checkout", "-q", "--force", "--detach", string(p.A)}, {"clean", "-qffdx"}} {
		if _, err := c.Git(ctx, args...); err != nil {
			return git.Verdict{}, err
		}
	}
	_, mergeErr := c.Git(ctx, "merge", "--no-commit", "--no-ff", string(p.B))
	if mergeErr == nil {
		tree, err := c.Git(ctx, "write-tree")
		return git.Verdict{Result: api.ResultClean, Tree: strings.TrimSpace(tree)}, err
	}
	if exit, ok := errors.AsType[*exec.ExitError](mergeErr); !ok || exit.ExitCode() != 1 {
		return git.Verdict{Result: api.ResultFailed, Reason: mergeErr.Error()}, ctx.Err()
	}
	unmerged, err := c.Git(ctx, "ls-files", "-z", "--unmerged")
	var files []string
	for entry := range strings.SplitSeq(unmerged, "\x00") {
		if _, name, ok := strings.Cut(entry, "\t"); ok {
			files = append(files, strings.TrimSuffix(strings.TrimSuffix(name, "~HEAD"), "~"+string(p.B)))
		}
	}
	slices.Sort(files)
	return git.Verdict{Result: api.ResultConflict, Files: slices.Compact(files)}, err
}
