package merges

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/internal/mergecheck"
	"github.com/overlane/overlane/internal/text"
)

// Progress is told how many of a run's merges are done. It may be nil.
type Progress func(done, total int)

// merge runs the pairs through git.
func merge(ctx context.Context, merger *git.Merger, pairs []mergecheck.Pair, progress Progress) ([]api.Check, error) {
	if len(pairs) == 0 {
		return nil, nil
	}
	commits := make([]git.Pair, len(pairs))
	for i, p := range pairs {
		commits[i] = git.Pair{A: p.A.Commit, B: p.B.Commit}
	}
	verdicts, err := merger.Check(ctx, commits, func(done int) {
		if progress != nil {
			progress(done, len(pairs))
		}
	})
	if err != nil {
		return nil, err
	}
	version, err := git.Version(ctx)
	checks := make([]api.Check, len(pairs))
	for i, v := range verdicts {
		checks[i] = api.Check{
			A:            pairs[i].A,
			B:            pairs[i].B,
			Result:       v.Result,
			OrderMatters: v.OrderMatters,
			GitVersion:   version,
			Files:        fileNames(v.Files[:min(len(v.Files), api.MaxFilesPerCheck)]),
			FileCount:    len(v.Files),
			Reason:       oneLine(v.Reason),
		}
	}
	return checks, err
}

func oneLine(reason string) string {
	return fmt.Sprintf("%.2000s", text.Escape(strings.Join(strings.Fields(reason), " ")))
}

func fileNames(raw []string) []string {
	names := make([]string, len(raw))
	for i, name := range raw {
		names[i] = text.FileName(name)
	}
	return names
}

// run checks the pairs and, if told to, records the evidence. A pair with an unknown commit fails
// without a record, since evidence belongs to commits.
func (g *gathered) run(
	ctx context.Context, pairs []mergecheck.Pair, record bool, progress Progress,
) (map[mergecheck.Pair]api.Check, error) {
	results := make(map[mergecheck.Pair]api.Check, len(pairs))
	pairs = slices.DeleteFunc(slices.Clone(pairs), func(p mergecheck.Pair) bool {
		for _, side := range []api.Side{p.A, p.B} {
			if side.Commit == "" {
				results[p] = api.Check{
					A:      p.A,
					B:      p.B,
					Result: api.ResultFailed,
					Files:  []string{},
					Reason: missingRef(g.Clone, side.Ref),
				}
				return true
			}
		}
		return false
	})
	if len(pairs) == 0 {
		return results, nil
	}
	merger, err := g.merger(ctx)
	if err != nil {
		return nil, err
	}
	checks, err := merge(ctx, merger, pairs, progress)
	if err == nil && record {
		g.markUntouched(ctx, checks)
		checks, err = g.w.Client.RecordChecks(ctx, checks)
	}
	for i, check := range checks {
		results[pairs[i]] = check
	}
	return results, err
}

// markUntouched notes the sides of a conflict that changed none of its files, which is half of what makes it
// inherited. When git cannot tell, a side has touched them.
func (g *gathered) markUntouched(ctx context.Context, checks []api.Check) {
	sinceBase := func(side api.Side) git.Span {
		if b := g.Find(side.Ref); b != nil {
			return g.sinceFork(g.BaseTip(b.Base), side.Commit)
		}
		return g.sinceFork(g.BaseTip(g.BaseName()), side.Commit)
	}
	var spans []git.Span
	for _, c := range checks {
		if c.Result == api.ResultConflict && g.Find(c.A.Ref) != nil {
			spans = append(spans, sinceBase(c.A), sinceBase(c.B))
		}
	}
	changes, err := g.w.Repo.Changes(ctx, spans)
	if err != nil {
		return
	}
	renamed := map[git.Span][][2]string{}
	untouched := func(c api.Check, side, other api.Side) bool {
		changed, listed := changes[sinceBase(side)]
		if !listed || mergecheck.Touches(fileNames(changed), c.Files, nil) {
			return false
		}
		// The conflict has the file under its name on the other side, which may be a new one.
		span := g.sinceFork(side.Commit, other.Commit)
		if _, known := renamed[span]; !known && err == nil {
			renamed[span], err = g.w.Repo.Renamed(ctx, span)
		}
		return err == nil && !mergecheck.Touches(changed, c.Files, renamed[span])
	}
	for i, c := range checks {
		for _, p := range []mergecheck.Pair{{A: c.A, B: c.B}, {A: c.B, B: c.A}} {
			if c.Result == api.ResultConflict && g.Find(c.A.Ref) != nil && untouched(c, p.A, p.B) {
				checks[i].UntouchedBy = append(checks[i].UntouchedBy, p.A.Commit)
			}
		}
	}
}

// sinceFork is the way to head from where it left another commit.
func (g *gathered) sinceFork(other, head api.Commit) git.Span {
	return git.Span{From: cmp.Or(g.Graph.MergeBases(head, other)...), To: head}
}

// ownFiles lists the files that a branch's own commits change.
func (g *gathered) ownFiles(ctx context.Context, b *branch.Branch) ([]string, error) {
	spans := []git.Span{g.sinceFork(g.BaseTip(b.Base), b.Commit)}
	for _, id := range b.Own {
		if parents := g.Graph.Commit(id).Parents; len(b.Others) > 0 && len(parents) == 1 {
			spans = append(spans, git.Span{From: parents[0], To: id})
		}
	}
	changes, err := g.w.Repo.Changes(ctx, spans)
	return slices.DeleteFunc(slices.Clone(changes[spans[0]]), func(name string) bool {
		return len(b.Others) > 0 &&
			!slices.ContainsFunc(spans[1:], func(s git.Span) bool { return slices.Contains(changes[s], name) })
	}), err
}

func (g *gathered) lookUp(ctx context.Context, into mergecheck.Evidence, lookup api.CheckLookup) error {
	found, err := g.w.Client.Checks(ctx, lookup)
	into.Add(found.Checks...)
	return err
}

// effort says what to do about pairs that have no verdict on record.
type effort int

const (
	readOnly effort = iota
	checkMissing
	// checkAfresh also trusts no earlier verdict on the subject's own pairs.
	checkAfresh
)

// evidenceFor gathers the evidence on which a branch's verdict rests, and returns what it ran. A conflict makes the
// other branch's pairs matter too, so it goes on until nothing more is wanted.
func (g *gathered) evidenceFor(
	ctx context.Context, subject api.Side, view mergecheck.View, how effort, progress Progress,
) (mergecheck.Evidence, map[mergecheck.Pair]api.Check, error) {
	evidence, ran, seen := mergecheck.Evidence{}, map[mergecheck.Pair]api.Check{}, map[api.Commit]bool{}
	for first := true; ; first = false {
		wanted := mergecheck.Wanted(subject, view, evidence)
		unseen := mergecheck.Unseen(subject, wanted, seen)
		if len(unseen) > 0 {
			if err := g.lookUp(ctx, evidence, view.LookupFor(unseen...)); err != nil {
				return nil, nil, err
			}
		}
		var pending []mergecheck.Pair
		if first && how == checkAfresh {
			pending = view.PairsOf(subject)
		} else if how != readOnly {
			pending = slices.DeleteFunc(evidence.Pending(wanted, g.Known.Principal), func(p mergecheck.Pair) bool {
				return ran[p].Result != ""
			})
		}
		if len(unseen)+len(pending) == 0 {
			return evidence, ran, nil
		}
		checks, err := g.run(ctx, pending, g.Known.CanReport || how == checkAfresh, progress)
		if err != nil {
			return nil, nil, err
		}
		for p, check := range checks {
			ran[p] = check
			evidence.Add(check)
		}
	}
}
