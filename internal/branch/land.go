package branch

import (
	"fmt"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/mergecheck"
)

// Batch is the branches that one landing tries, and those that it turns away untried.
type Batch struct {
	mergecheck.View
	Refused []api.Refused
	// Skipped says why a branch that one might expect is in neither.
	Skipped []string
}

// Refuse makes a refusal with no files.
func Refuse(name string, reason api.ReasonCode, format string, args ...any) api.Refused {
	return api.Refused{Branch: name, Reason: reason, Message: fmt.Sprintf(format, args...), Files: []string{}}
}

// RefuseFailed is the refusal of a branch that failed verify.
func RefuseFailed(v api.Verification) api.Refused {
	refused := Refuse(v.Branch.Ref, api.ReasonVerifyFailed, "%s", mergecheck.DescribeFailure(v))
	refused.Output = v.Output
	return refused
}

// Batch chooses what to land: the subject with the finished branches that it stands on or, if there is no subject,
// every finished branch. A branch that nobody claimed lands only by name, since anybody can open a pull request.
func (s *State) Batch() Batch {
	batch := Batch{View: s.View(s.BaseName())}
	batch.Open = nil
	taken, below := map[string]bool{}, s.stackOf(s.Subject)
	for _, b := range s.Branches {
		named := b == s.Subject
		wanted := b.Fate == Open && b.Base == batch.Base.Ref && b.Progress() == mergecheck.Done && !b.Partial &&
			(s.Subject == nil || below[b])
		missing := slices.IndexFunc(b.Parents, func(name string) bool { return !taken[name] })
		switch {
		case !named && !wanted:
		case !named && b.Claims[len(b.Claims)-1].Midway && b.Claims[len(b.Claims)-1].Head == b.Commit:
			batch.Skipped = append(batch.Skipped,
				b.Ref+" is left out, since its agent stopped with uncommitted edits; name it to land it")
		case b.Fate == Landed && named:
			batch.Skipped = append(batch.Skipped, fmt.Sprintf("%s has nothing that %s lacks", b.Ref, batch.Base.Ref))
		case b.Unpulled != "":
			batch.Skipped = append(batch.Skipped, mergecheck.DescribeUnpulled(b.Branch)+", so it is left out")
		case b.Empty:
			if taken[b.Ref] = true; named {
				batch.Skipped = append(batch.Skipped, b.Ref+" has no commits of its own, so it is skipped")
			}
		case missing >= 0:
			batch.Refused = append(batch.Refused, Refuse(b.Ref, api.ReasonParent,
				"%s is stacked on %s, which %s", b.Ref, b.Parents[missing], whyNotLanding(s.Find(b.Parents[missing]))))
		case b.Abandoned != "":
			batch.Refused = append(batch.Refused, Refuse(b.Ref, api.ReasonParent,
				"%s holds commits that %s has given up; a sync leaves them behind", b.Ref, b.Abandoned))
		case b.Failed != nil && !named:
			batch.Refused = append(batch.Refused, RefuseFailed(*b.Failed))
		default:
			batch.Open, taken[b.Ref] = append(batch.Open, b.Branch), true
		}
	}
	return batch
}

func whyNotLanding(b *Branch) string {
	switch {
	case b.Failed != nil:
		return "failed verify"
	case b.Progress() != mergecheck.Done:
		return "is not finished"
	}
	return "cannot land yet"
}

// Without takes a branch out of the batch, and refuses those that stand on it.
func (b Batch) Without(refused api.Refused) Batch {
	b.Refused = append(slices.Clip(b.Refused), refused)
	out := map[string]bool{refused.Branch: true}
	b.Open = slices.DeleteFunc(slices.Clone(b.Open), func(other mergecheck.Branch) bool {
		if slot := slices.IndexFunc(other.Parents, func(name string) bool { return out[name] }); slot >= 0 {
			out[other.Ref] = true
			b.Refused = append(b.Refused, Refuse(other.Ref, api.ReasonParent,
				"%s is stacked on %s, which cannot land", other.Ref, other.Parents[slot]))
		}
		return out[other.Ref]
	})
	return b
}
