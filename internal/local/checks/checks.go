// Package checks merges branches to see whether they collide, and judges by that whether one is ready.
package checks

import (
	"context"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/facts"
	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/internal/mergecheck"
	"github.com/overlane/overlane/internal/text"
)

// Progress is told how many of a run's merges are done. It may be nil.
type Progress func(done, total int)

// Checker checks the branches of one look.
type Checker struct {
	*facts.Look
	// Peers overrides the policy's, and Evidence is what the subject was last judged by.
	Peers    api.Peers
	Evidence mergecheck.Evidence
}

func with[T any](
	ctx context.Context, w *checkout.Workspace, q facts.Question, work func(*Checker) (T, error),
) (T, error) {
	return facts.With(ctx, w, q, func(l *facts.Look) (T, error) { return work(&Checker{Look: l}) })
}

func commitsOf(p mergecheck.Pair) git.Pair { return git.Pair{A: p.A.Commit, B: p.B.Commit} }

// merge has git merge the commits that stand for each pair.
func merge(
	ctx context.Context, merger *git.Merger, pairs []mergecheck.Pair, standFor func(mergecheck.Pair) git.Pair,
	progress Progress,
) ([]api.Check, error) {
	commits := make([]git.Pair, len(pairs))
	for i, p := range pairs {
		commits[i] = standFor(p)
	}
	verdicts, err := merger.Check(ctx, commits, func(done int) {
		if progress != nil {
			progress(done, len(pairs))
		}
	})
	if err != nil {
		return nil, err
	}
	checks := make([]api.Check, len(pairs))
	for i, v := range verdicts {
		checks[i] = api.Check{
			A: pairs[i].A, B: pairs[i].B, OrderMatters: v.OrderMatters, GitVersion: merger.GitVersion(),
		}
		setVerdict(&checks[i], v)
	}
	return checks, nil
}

func setVerdict(c *api.Check, v git.Verdict) {
	c.Result, c.Reason = v.Result, text.OneLine(v.Reason)
	c.Files, c.FileCount = text.FileNames(v.Files[:min(len(v.Files), api.MaxFilesPerCheck)]), len(v.Files)
}

// shortcut spares git the search for a merge base that is known.
func (g *Checker) shortcut(p mergecheck.Pair) git.Pair {
	if base := g.KnownMergeBase(p); base != "" && !g.Shallow {
		a, errA := g.History.StandIn(p.A.Commit, base)
		b, errB := g.History.StandIn(p.B.Commit, base)
		if errA == nil && errB == nil {
			return git.Pair{A: a, B: b}
		}
	}
	return commitsOf(p)
}

// goByRecord clears the conflicts that git sees only because it does not know a commit from its copy.
func (g *Checker) goByRecord(checks []api.Check) {
	for i, c := range checks {
		if c.Result != api.ResultConflict {
			continue
		}
		base, first, then, related := g.Together(mergecheck.Pair{A: c.A, B: c.B})
		if !related {
			continue
		}
		if onto, _ := g.History.Join(base, first...); onto != "" {
			if _, v := g.History.Join(onto, then...); v.Result == api.ResultClean {
				v.Reason = "is clean with each change counted once; a plain git merge conflicts until the next sync"
				setVerdict(&checks[i], v)
			}
		}
	}
}

// Run checks the pairs and, if told to, records the evidence. A pair with an unknown commit fails
// without a record, since evidence belongs to commits.
func (g *Checker) Run(
	ctx context.Context, pairs []mergecheck.Pair, record bool, progress Progress,
) (map[mergecheck.Pair]api.Check, error) {
	results := make(map[mergecheck.Pair]api.Check, len(pairs))
	pairs = slices.DeleteFunc(slices.Clone(pairs), func(p mergecheck.Pair) bool {
		for _, side := range []api.Side{p.A, p.B} {
			if side.Commit == "" {
				why := facts.MissingRef(g.Clone, side.Ref)
				results[p] = api.Check{A: p.A, B: p.B, Result: api.ResultFailed, Files: []string{}, Reason: why}
				return true
			}
		}
		return false
	})
	if len(pairs) == 0 {
		return results, nil
	}
	checks, err := merge(ctx, g.Merger, pairs, g.shortcut, progress)
	if g.goByRecord(checks); err == nil {
		err = g.History.Err()
	}
	if err == nil && record {
		g.markUntouched(ctx, checks)
		checks, err = g.Workspace.Client.RecordChecks(ctx, checks)
	}
	for i, check := range checks {
		results[pairs[i]] = check
	}
	return results, err
}

// markUntouched notes the sides of a conflict that changed none of its files, which is half of what makes it
// inherited. When git cannot tell, a side has touched them.
func (g *Checker) markUntouched(ctx context.Context, checks []api.Check) {
	sinceBase := func(side api.Side) git.Span {
		if b := g.Find(side.Ref); b != nil && b.Commit == side.Commit {
			return git.Span{From: g.Fork(b), To: b.Commit}
		}
		return g.sinceFork(ctx, g.BaseTip(g.BaseName()), side.Commit)
	}
	var spans []git.Span
	for _, c := range checks {
		if c.Result == api.ResultConflict && g.Find(c.A.Ref) != nil {
			spans = append(spans, sinceBase(c.A), sinceBase(c.B))
		}
	}
	changes, err := g.Workspace.Repo.Changes(ctx, spans)
	if err != nil {
		return
	}
	renamed := map[git.Span]map[string]string{}
	untouched := func(c api.Check, side, other api.Side) bool {
		changed, listed := changes[sinceBase(side)]
		if !listed || mergecheck.Touches(text.FileNames(changed), c.Files, nil) {
			return false
		}
		// The conflict has the file under its name on the other side, which may be a new one.
		span := g.sinceFork(ctx, side.Commit, other.Commit)
		if _, known := renamed[span]; !known && err == nil {
			renamed[span], err = g.Workspace.Repo.Renamed(ctx, span)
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
func (g *Checker) sinceFork(ctx context.Context, other, head api.Commit) git.Span {
	fork, _ := g.Workspace.Repo.Fork(ctx, head, other)
	return git.Span{From: fork, To: head}
}

// LookUp adds recorded checks to some evidence.
func (g *Checker) LookUp(ctx context.Context, into mergecheck.Evidence, lookup api.CheckLookup) error {
	found, err := g.Workspace.Client.Checks(ctx, lookup)
	into.Add(found.Checks...)
	return err
}

// Effort says what to do about pairs that have no verdict on record.
type Effort int

// The efforts.
const (
	ReadOnly Effort = iota
	CheckMissing
	// checkAfresh also trusts no earlier verdict on the subject's own pairs.
	checkAfresh
)

// evidenceFor gathers the evidence on which a branch's verdict rests, and returns what it ran. A conflict makes the
// other branch's pairs matter too, so it goes on until nothing more is wanted.
func (g *Checker) evidenceFor(
	ctx context.Context, subject api.Side, view mergecheck.View, how Effort, progress Progress,
) (mergecheck.Evidence, map[mergecheck.Pair]api.Check, error) {
	evidence, ran, seen := mergecheck.Evidence{}, map[mergecheck.Pair]api.Check{}, map[api.Commit]bool{}
	for first := true; ; first = false {
		wanted := mergecheck.Wanted(subject, view, evidence)
		unseen := mergecheck.Unseen(subject, wanted, seen)
		if len(unseen) > 0 {
			if err := g.LookUp(ctx, evidence, view.LookupFor(unseen...)); err != nil {
				return nil, nil, err
			}
		}
		var pending []mergecheck.Pair
		if first && how == checkAfresh {
			pending = view.PairsOf(subject)
		} else if how != ReadOnly {
			pending = slices.DeleteFunc(evidence.Pending(wanted, g.Known.Principal), func(p mergecheck.Pair) bool {
				return ran[p].Result != ""
			})
		}
		if len(unseen)+len(pending) == 0 {
			return evidence, ran, nil
		}
		checks, err := g.Run(ctx, pending, g.Known.CanReport || how == checkAfresh, progress)
		if err != nil {
			return nil, nil, err
		}
		for p, check := range checks {
			ran[p] = check
			evidence.Add(check)
		}
	}
}
