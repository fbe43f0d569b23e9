package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/internal/local/lines"
	"github.com/overlane/overlane/internal/scope"
	"github.com/overlane/overlane/tools/internal/scratch"
)

// replayer works in a clone whose worktree has one file at a time.
type replayer struct {
	clone    scratch.Clone
	repo     *git.Repo
	report   io.Writer
	findings findings
}

// side is one branch's change.
type side struct{ fork, head api.Commit }

// replay describes on report each pair that conflicts and would be granted.
func replay(ctx context.Context, dir string, limit int, report io.Writer) (findings, error) {
	clone, err := scratch.New(ctx, dir)
	if err != nil {
		return findings{}, err
	}
	defer clone.Remove()
	r := &replayer{clone: clone, report: report}
	if r.repo, err = git.Open(ctx, string(clone)); err != nil {
		return findings{}, err
	}
	pairs, err := clone.MergedPairs(ctx, limit)
	for _, p := range pairs {
		if err == nil {
			err = r.merge(ctx, p.A, p.B)
		}
	}
	return r.findings, err
}

func (r *replayer) merge(ctx context.Context, first, second api.Commit) error {
	// With no merge base or several, there is no one version that both started from.
	out, _ := r.clone.Git(ctx, "merge-base", "--all", string(first), string(second))
	fork := api.Commit(strings.TrimSpace(out))
	if len(strings.Fields(out)) != 1 || fork == first || fork == second {
		return ctx.Err()
	}
	paths, err := r.changedByBoth(ctx, fork, first, second)
	if err != nil || len(paths) == 0 {
		return err
	}
	conflicted, err := r.conflicted(ctx, first, second)
	for _, path := range paths {
		if err == nil {
			err = r.file(ctx, path, side{fork, first}, side{fork, second}, slices.Contains(conflicted, path))
		}
	}
	return err
}

func (r *replayer) changedByBoth(ctx context.Context, fork, first, second api.Commit) (paths []string, err error) {
	var changed [2][]string
	for i, head := range []api.Commit{second, first} {
		out, err := r.clone.Git(ctx, "diff-tree", "-r", "-z", "--name-only", string(fork), string(head))
		if err != nil {
			return nil, err
		}
		changed[i] = strings.Split(out, "\x00")
	}
	return slices.DeleteFunc(changed[0], func(path string) bool {
		return path == "" || !slices.Contains(changed[1], path)
	}), nil
}

// kindOf sorts a pair by its contents, before any verdict is known.
func (r *replayer) kindOf(ctx context.Context, path string, a, b side) (kind, error) {
	files, err := r.repo.ReadFiles(ctx,
		[]string{string(a.fork) + ":" + path, string(a.head) + ":" + path, string(b.head) + ":" + path})
	if err != nil || slices.ContainsFunc(files, func(f git.File) bool { return !f.Text }) {
		return wholeFiles, err
	}
	diffs, err := git.Diff(ctx, [][2]string{{files[0].Content, files[1].Content}, {files[0].Content, files[2].Content}})
	if err != nil {
		return edits, err
	}
	ofA, ofB := slices.Collect(strings.Lines(files[1].Content)), slices.Collect(strings.Lines(files[2].Content))
	for _, x := range diffs[0] {
		for _, y := range diffs[1] {
			if x.Old == y.Old && slices.Equal(ofA[x.New.From-1:x.New.To], ofB[y.New.From-1:y.New.To]) {
				return sameEdit, nil
			}
		}
	}
	return edits, nil
}

// conflicted is git's own answer: the merged tree's id, and then the files that did not merge.
func (r *replayer) conflicted(ctx context.Context, a, b api.Commit) ([]string, error) {
	out, err := r.clone.Git(ctx, "merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", string(a),
		string(b))
	if out != "" {
		return strings.Split(out, "\x00")[1:], nil
	}
	return nil, err
}

func (r *replayer) file(ctx context.Context, path string, first, second side, conflict bool) error {
	kind, err := r.kindOf(ctx, path, first, second)
	if err == nil {
		err = r.pair(ctx, &r.findings[kind], path, first, second, conflict)
	}
	if err != nil || kind != edits {
		return err
	}
	out, err := r.clone.Git(ctx, "--literal-pathspecs", "log", "-2", "--first-parent", "--format=%H",
		string(first.fork)+".."+string(first.head), "--", path)
	changes := strings.Fields(out)
	if err != nil || len(changes) < 2 {
		return err
	}
	// The later version has to follow from the earlier one, as a base's does.
	if shared, _ := r.clone.Git(ctx, "merge-base", changes[1], string(first.fork)); shared != string(first.fork)+"\n" {
		return ctx.Err()
	}
	// A conflict with the base itself is no matter of two claims.
	first.fork = api.Commit(changes[1])
	if withBase, err := r.conflicted(ctx, first.fork, second.head); err != nil || slices.Contains(withBase, path) {
		return err
	}
	return r.pair(ctx, &r.findings[editsOfTwoVersions], path, first, second, conflict)
}

// pair counts two changes once, by the worse of the two orders in which their claims can arrive.
func (r *replayer) pair(ctx context.Context, t *tally, path string, a, b side, conflict bool) error {
	ofA, errA := r.claim(ctx, path, a)
	ofB, errB := r.claim(ctx, path, b)
	if err := errors.Join(errA, errB); err != nil {
		return err
	}
	afterA, errA := r.overlaps(ctx, ofB, ofA)
	afterB, errB := r.overlaps(ctx, ofA, ofB)
	overlap := afterA || afterB
	if conflict {
		overlap = afterA && afterB
	}
	t.count(conflict, overlap)
	if conflict && !overlap {
		fmt.Fprintf(r.report, "granted: %s in %s..%s and %s..%s\n", strconv.Quote(path), a.fork, a.head, b.fork, b.head)
	}
	return errors.Join(errA, errB)
}

// claim is what --changed asks for in a worktree that has one side's file.
func (r *replayer) claim(ctx context.Context, path string, s side) ([]api.Scope, error) {
	files, err := r.repo.ReadFiles(ctx, []string{string(s.head) + ":" + path})
	if err != nil {
		return nil, err
	}
	if files[0].Text {
		name := filepath.Join(r.repo.Root, path)
		top, _, _ := strings.Cut(path, "/")
		if !filepath.IsLocal(path) || strings.EqualFold(top, ".git") {
			return nil, fmt.Errorf("the path %q cannot be checked out", path)
		}
		defer os.RemoveAll(filepath.Join(r.repo.Root, top))
		err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(files[0].Content), 0o600))
		if err != nil {
			return nil, err
		}
	}
	return lines.Checkout{Repo: r.repo, Fork: s.fork}.Changed(ctx, []string{path})
}

// overlaps translates the later claim into the version that the server asks for.
func (r *replayer) overlaps(ctx context.Context, later, earlier []api.Scope) (bool, error) {
	held, err := scope.NewSet(earlier)
	if err != nil {
		return false, err
	}
	asked, err := scope.NewSet(later)
	if err != nil {
		return false, err
	}
	var board scope.Index[int]
	board.Add(0, held)
	if later, err = lines.Translate(ctx, r.repo, later, board.Untranslated(asked)); err != nil {
		return false, err
	}
	asked, err = scope.NewSet(later)
	_, overlap := asked.Overlap(held)
	return overlap, err
}
