package pulls

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/forge"
)

// This file and words.go are the rules. They are pure.

func labelled(p forge.Pull) bool {
	return slices.ContainsFunc(p.Labels, func(label string) bool { return strings.EqualFold(label, forge.LandLabel) })
}

// entries is a queue's, by branch.
type entries map[string]api.Entry

func entriesOf(q api.Queue) entries {
	all := entries{}
	for _, e := range q.Entries {
		all[e.Branch] = e
	}
	return all
}

// nameOf is what the queue calls a pull request. Anybody can name a fork's branch after one of ours, so only the
// commit ties it to that branch's entry.
func (all entries) nameOf(p forge.Pull) string {
	if e, known := all[p.Branch]; !p.Fork || known && (e.Pull == p.Number || e.Pull == 0 && e.Head == p.Head) {
		return p.Branch
	}
	return "pull/" + strconv.Itoa(p.Number)
}

// landedOn reports whether all of a branch's work is in a base.
func (all entries) landedOn(base, branch string) bool {
	e := all[branch]
	return e.State == api.EntryLanded && e.Base == base && e.LandedIn != ""
}

// match picks the pull requests whose work is bound for a base, by name: those for the base itself, and those
// stacked on one of them or on a branch that has landed there. isBase picks out the branches that others land on
// for good, whose own pull requests are in no stack.
func match(base string, open []forge.Standing, all entries, isBase func(string) bool) map[string]forge.Standing {
	bound := map[string]forge.Standing{}
	for grew := true; grew; {
		grew = false
		for _, p := range open {
			name := all.nameOf(p.Pull)
			if _, taken := bound[name]; taken || name == base || p.Head == "" {
				continue
			}
			parent, stacked := bound[p.Target]
			if p.Target == base || (stacked && !parent.Fork || all.landedOn(base, p.Target)) && !isBase(p.Target) {
				bound[name], grew = p, true
			}
		}
	}
	return bound
}

// toOpen lists the pull requests that the queue has to hear of. Beside those that are offered or that it knows by
// their branch, that is all that they are stacked on, or a parent's unreviewed commits would pass for its child's.
func toOpen(base string, bound map[string]forge.Standing, all entries) (requests []api.OpenRequest) {
	wanted := map[string]bool{}
	for name, p := range bound {
		if e, known := all[name]; labelled(p.Pull) || known && e.State != api.EntryLanded {
			for ; bound[name].Number != 0 && !wanted[name]; name = bound[name].Target {
				wanted[name] = true
			}
		}
	}
	byNumber := func(a, b string) int { return cmp.Compare(bound[a].Number, bound[b].Number) }
	for _, name := range slices.SortedFunc(maps.Keys(wanted), byNumber) {
		r := api.OpenRequest{Position: api.Position{Branch: name}, Target: base}
		switch e, known := all[name]; {
		case !known || e.State == api.EntryLanded && e.Head != bound[name].Head:
			r.Pushed = bound[name].Head
			requests = append(requests, r)
		case e.State != api.EntryLanded && e.Base != base:
			// A webhook takes the parent of a stacked one for its base.
			requests = append(requests, r)
		}
	}
	return requests
}

// view is the forge as one survey found it.
type view struct {
	base  string
	forks bool
	rules forge.Rules
	bound map[string]forge.Standing
	// read has the names in bound whose reviews and checks were read.
	read map[string]bool
	// ended has the last pull request of each branch that has no open one.
	ended map[string]forge.Pull
}

// find says what the forge has to say of a branch at a head.
func (v view) find(side api.Side) api.Finding {
	p, open := v.bound[side.Ref]
	found := api.Finding{Branch: side, State: api.EntryWaiting, Pull: p.Number}
	found.Offered = open && labelled(p.Pull)
	switch last := v.ended[side.Ref]; {
	case !open && last.State == forge.PullClosed:
		found.Reason, found.Closed = fmt.Sprintf("has no pull request, since #%d was closed", last.Number), true
	case !open:
		found.Reason = "has no open pull request for " + v.base
	case p.Head != side.Commit:
		found.Reason = fmt.Sprintf("is at %s, but its pull request is at %s", side.Commit.Short(), p.Head.Short())
	case !v.read[side.Ref]:
		found.Reason, found.Pending = "waits for the lander to read its pull request", true
	default:
		if found.State, found.Reason = api.EntryQueued, v.lacking(p); found.Reason != "" {
			found.State = api.EntryReview
			found.Pending = (v.forks || !p.Fork) && !slices.ContainsFunc(forge.Lacks(p, v.rules),
				func(lack forge.Lack) bool { return lack.Kind != forge.LackCheckPending })
		}
	}
	return found
}

// lacking says, after a branch's name, what keeps its pull request in review. It is "" if nothing does.
func (v view) lacking(p forge.Standing) string {
	var lacks []string
	if p.Fork && !v.forks {
		lacks = append(lacks, "it is from a fork, and the lander was not given --forks")
	}
	for _, lack := range forge.Lacks(p, v.rules) {
		lacks = append(lacks, lack.Message)
	}
	if len(lacks) == 0 {
		return ""
	}
	return inReview(p.Number, strings.Join(lacks, "; "))
}

func inReview(number int, why string) string {
	return fmt.Sprintf("is in review as #%d: %s", number, why)
}
