package web

import (
	"fmt"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
	"github.com/overlane/overlane/internal/mergecheck"
	"github.com/overlane/overlane/internal/text"
)

const mostLandedShown = 30

type landingPage struct {
	frame
	branches
	// Order is the finished branches that no recorded check keeps from landing.
	Order   []candidate
	Waiting []waiting
	AtWork  []string
	// Landed has the last opened first.
	Landed     []namedBranch
	MoreLanded int
}

type candidate struct {
	namedBranch
	// Unchecked names the base and the branches before it with which no merge is known to be clean.
	Unchecked []string
}

// waiting is an open branch that `claim land --all` would not land.
type waiting struct {
	namedBranch
	// Tag says why in a word or two, and State chooses its colour.
	Tag, State, Why string
}

// Land is the command that lands the branches in the order.
func (p landingPage) Land() string {
	land := api.Action{Verb: api.DoLand, All: true}
	if !p.state.Known.Local {
		land.Words = []string{"--push"}
	}
	return p.command(land)
}

func showLanding(v *visit) error {
	b, err := v.readBranches()
	if err != nil {
		return err
	}
	batch := b.state.Batch()
	evidence, err := v.evidenceOn(batch.Lookup())
	if err != nil {
		return err
	}
	merger := &recordedMerger{view: batch.View, evidence: evidence, unchecked: map[api.Commit][]string{}}
	plan, err := mergecheck.Plan(batch.View, evidence, merger)
	if err != nil {
		return err
	}
	page := landingPage{frame: v.liveFrame("Landing", "/landing", b.at), branches: b}
	for _, side := range plan.Order {
		page.Order = append(page.Order, candidate{namedBranch{b.state.Find(side.Ref)}, merger.unchecked[side.Commit]})
	}
	var notTried []waiting
	for _, one := range b.withFate(branch.Open, branch.Elsewhere) {
		if refused, found := whyRefused(one, batch, plan); found {
			page.Waiting = append(page.Waiting, refused)
		} else if one.Progress() == mergecheck.AtWork {
			page.AtWork = append(page.AtWork, one.Ref)
		} else if !slices.Contains(plan.Order, one.Side) {
			notTried = append(notTried, whyNotTried(one))
		}
	}
	page.Waiting = append(page.Waiting, notTried...)
	landed := b.withFate(branch.Landed)
	slices.Reverse(landed)
	page.Landed = landed[:min(len(landed), mostLandedShown)]
	page.MoreLanded = len(landed) - len(page.Landed)
	return v.render("landing", page)
}

func whyRefused(b namedBranch, batch branch.Batch, plan api.Plan) (waiting, bool) {
	if b.Failed != nil {
		return waiting{b, "failed verify", "conflict", mergecheck.DescribeFailure(*b.Failed)}, true
	}
	if i := slices.IndexFunc(batch.Refused, func(r api.Refused) bool { return r.Branch == b.Ref }); i >= 0 {
		return waiting{b, "waits for parent", "queued", batch.Refused[i].Message}, true
	}
	i := slices.IndexFunc(plan.Blocked, func(blocked api.Blocked) bool { return blocked.Branch == b.Side })
	if i < 0 {
		return waiting{}, false
	}
	blocked := plan.Blocked[i]
	if blocked.Parent != "" {
		why := fmt.Sprintf("%s is stacked on %s, which cannot land", b.Ref, blocked.Parent)
		return waiting{b, "waits for parent", "queued", why}, true
	}
	why := fmt.Sprintf("It conflicts with %s in %s, and has to sync", blocked.Reason, text.List(blocked.Files, 3))
	return waiting{b, "in conflict", "conflict", why}, true
}

func whyNotTried(b namedBranch) waiting {
	switch progress := b.Progress(); {
	case b.Fate == branch.Elsewhere || b.Partial:
		return waiting{b, "not pushed", "queued", "Its last commits are only in its holder's clone"}
	case progress == mergecheck.Unfinished:
		return waiting{b, "unfinished", "queued", "Its lease expired, so it lands only when it is named"}
	case progress == mergecheck.Unclaimed:
		return waiting{b, "unclaimed", "", "Nobody claimed it, so it lands only when it is named"}
	case b.Empty:
		return waiting{b, "empty", "", "It has no commits of its own"}
	}
	return waiting{b, "unfinished", "queued",
		"Its agent stopped with uncommitted edits, so it lands only when it is named"}
}

// recordedMerger lets a plan be made with no repository: a branch merges unless it has a recorded
// conflict with the base or with one that went before it.
type recordedMerger struct {
	view      mergecheck.View
	evidence  mergecheck.Evidence
	merged    []api.Side
	unchecked map[api.Commit][]string
}

// Merge gives as a conflict's Reason the name of the other side.
func (m *recordedMerger) Merge(_ api.Commit, side api.Side) (mergecheck.Attempt, error) {
	b, head := m.view.Describe(side), side.Commit
	var unchecked []string
	for _, other := range append([]api.Side{m.view.Base.Side}, m.merged...) {
		switch finding, _ := m.evidence.On(m.view.InOrder(mergecheck.Pair{A: other, B: b.Side})); finding.Result {
		case api.ResultConflict:
			return mergecheck.Attempt{Result: api.ResultConflict, Files: finding.Files, Reason: other.Ref}, nil
		case api.ResultClean:
		default:
			unchecked = append(unchecked, other.Ref)
		}
	}
	m.merged, m.unchecked[head] = append(m.merged, b.Side), unchecked
	return mergecheck.Attempt{Result: api.ResultClean, Merged: head}, nil
}

// Changed is unknown here. A plan asks only about conflicts that no pair explains, and Merge finds none such.
func (*recordedMerger) Changed(api.Side) ([]string, error) { return nil, nil }
