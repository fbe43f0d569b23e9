package web

import (
	"cmp"
	"slices"

	"github.com/overlane/overlane/api"
)

const (
	mostInChain      = 24
	mostEndedInChain = 8
)

// chain is the drawing of a base's runs over the branches that each covers.
type chain struct {
	Stops []stop
	// More counts the branches beyond the last stop.
	More int
	Bars []runBar
}

// stop is one branch of the chain.
type stop struct {
	api.Entry
	// Stacked says that it stands on the stop before it.
	Stacked bool
}

// runBar is a run, with a cell for each stop up to the last that it covers.
type runBar struct {
	api.VerifyRun
	Covers []bool
}

// chainOf draws the runs in progress, and the recent ones that gave an answer about branches which are still on
// their way. It is nil when there is nothing to draw.
func chainOf(q api.Queue, recent []api.VerifyRun) *chain {
	runs := slices.Clone(q.Runs)
	shortestFirst := func(a, b api.VerifyRun) int { return cmp.Or(len(a.Heads)-len(b.Heads), cmp.Compare(a.ID, b.ID)) }
	slices.SortFunc(runs, shortestFirst)
	var sides []api.Side
	drawn := map[api.Side]bool{}
	add := func(side api.Side) {
		if !drawn[side] {
			drawn[side], sides = true, append(sides, side)
		}
	}
	for _, r := range runs {
		for _, head := range r.Heads {
			add(head)
		}
	}
	for _, e := range q.Entries {
		if e.State.OnItsWay() {
			add(api.Side{Ref: e.Branch, Commit: e.Head})
		}
	}
	if len(runs)+len(sides) == 0 {
		return nil
	}
	for _, r := range recent {
		answered := r.Outcome == api.RunPassed || r.Outcome.Fails()
		if answered && r.Base == (api.Side{Ref: q.Base.Ref, Commit: q.Base.Commit}) && len(r.Heads) > 0 &&
			!slices.ContainsFunc(r.Heads, func(head api.Side) bool { return !drawn[head] }) {
			// A run that ended after the queue was read is in both lists.
			runs = append(slices.DeleteFunc(runs, func(was api.VerifyRun) bool { return was.ID == r.ID }), r)
		}
	}
	slices.SortFunc(runs, shortestFirst)

	c := &chain{More: max(0, len(sides)-mostInChain)}
	sides = sides[:len(sides)-c.More]
	for i, side := range sides {
		e, _ := q.Find(side.Ref)
		e.Branch = side.Ref
		c.Stops = append(c.Stops, stop{e, i > 0 && slices.Contains(slices.Concat(e.Parents, e.With), sides[i-1].Ref)})
	}
	for _, r := range runs {
		bar := runBar{VerifyRun: r}
		for i, side := range sides {
			if slices.Contains(r.Heads, side) {
				bar.Covers = append(append(bar.Covers, make([]bool, i-len(bar.Covers))...), true)
			}
		}
		c.Bars = append(c.Bars, bar)
	}
	return c
}
