package forge

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/text"
)

// Merge asks for a pull request to be merged, if it still has this head and this target.
type Merge struct {
	Number int
	Head   api.Commit
	Target string
	Method api.LandMethod
	// Title and Message are those of the merge commit or the squash. A rebase has no use for them.
	Title, Message string
	// UpToDate says that Head is known to hold the target's tip. A forge that calls it behind, or in conflict, has yet to
	// take in a push.
	UpToDate bool
}

// Outcome is what came of a Merge.
type Outcome string

const (
	// Merged means at that head and into that target, by this call or before it.
	Merged Outcome = "merged"
	// HeadMoved means that it has another head or another target.
	HeadMoved Outcome = "head_moved"
	// Closed means that it was closed, or was merged at another head or into another target.
	Closed Outcome = "closed"
	// NotYet means that the forge is still working something out. Ask again in a second or two.
	NotYet Outcome = "not_yet"
	// Conflict means that the forge cannot merge the head as it is. Merging the target into it may help.
	Conflict Outcome = "conflict"
	// RuleUnmet means that the forge's rules forbid it.
	RuleUnmet Outcome = "rule_unmet"
	// Unknown means that the reply was lost, and the merge may still happen. Ask again, for the same Merge.
	Unknown Outcome = "unknown"
)

// MergeResult is an Outcome, with the forge's reason or the commit to which the target moved.
type MergeResult struct {
	Outcome Outcome
	Reason  string
	Commit  api.Commit
}

// Merge merges a pull request. It looks before and after it asks, so it is safe to repeat. An error means that this
// call merged nothing.
func (f *Forge) Merge(ctx context.Context, m Merge) (MergeResult, error) {
	if m.Head == "" {
		return MergeResult{}, errors.New("a merge must name the head that it expects")
	}
	p, err := f.Pull(ctx, m.Number)
	if err != nil {
		return MergeResult{}, err
	}
	if result, settled := settle(p, m); settled {
		return result, nil
	}
	result, err := f.RequestMerge(ctx, p, m)
	if down, _ := errors.AsType[*Unavailable](err); down != nil && !down.Until.IsZero() {
		return MergeResult{}, err
	} else if _, refused := errors.AsType[*Refusal](err); refused {
		return MergeResult{}, err
	} else if err != nil {
		result = MergeResult{Outcome: Unknown, Reason: err.Error()}
	}
	if result.Commit != "" {
		return result, nil
	}
	return f.confirm(ctx, m, result), nil
}

// Settled says what has come of a Merge without asking for it. The outcome is NotYet while it is open.
func (f *Forge) Settled(ctx context.Context, m Merge) (MergeResult, error) {
	p, err := f.Pull(ctx, m.Number)
	if result, settled := settle(p, m); err == nil && settled {
		return result, nil
	}
	return MergeResult{Outcome: NotYet}, err
}

// confirm holds the forge's answer against the pull request, since its state is surer than the answer's wording.
func (f *Forge) confirm(ctx context.Context, m Merge, answer MergeResult) MergeResult {
	p, err := f.Pull(ctx, m.Number)
	if result, settled := settle(p, m); err == nil && settled {
		return result
	}
	switch {
	case answer.Outcome == Merged:
		return MergeResult{Outcome: Unknown, Reason: "the forge took the merge, and has not yet named its commit"}
	case answer.Outcome != Unknown && p.Conflicts && !m.UpToDate:
		answer.Outcome = Conflict
	case answer.Outcome == NotYet:
		// Gitea says the same while it checks for conflicts and once it has found one.
		since, waiting := f.putOff.Get(m)
		if !waiting {
			since = f.clock.Now()
		}
		f.putOff.Put(m, since)
		if waited := f.clock.Now().Sub(since); waited >= f.Patience {
			return gaveUp(answer, waited)
		}
	}
	return answer
}

func gaveUp(answer MergeResult, waited time.Duration) MergeResult {
	reason := fmt.Sprintf("the forge has not found it mergeable in %s: %s", text.Span(waited), answer.Reason)
	return MergeResult{Outcome: Conflict, Reason: reason}
}

// settle returns the outcome if a pull request's state alone gives it.
func settle(p Pull, m Merge) (MergeResult, bool) {
	now := fmt.Sprintf("at %s, for %s", p.Head.Short(), p.Target)
	switch same := p.Head == m.Head && p.Target == m.Target; {
	case p.State == PullMerged && same:
		return MergeResult{Outcome: Merged, Commit: p.MergedAs}, true
	case p.State != PullOpen:
		return MergeResult{Outcome: Closed, Reason: "it was " + string(p.State) + " " + now}, true
	case !same:
		return MergeResult{Outcome: HeadMoved, Reason: "it is now " + now}, true
	}
	return MergeResult{}, false
}
