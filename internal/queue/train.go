package queue

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/overlane/overlane/api"
)

// Unit is one branch, or several that took turns and so land together.
type Unit struct {
	Heads []api.Side
	// Parents names the open branches outside it that it stands on directly.
	Parents []string
	// Failed says that it has been blamed, so it lands only with a child that mends it.
	Failed bool
	// BumpedAt is when a person put it first, if one has.
	BumpedAt time.Time
}

// Key is the same for two units exactly when they have the same heads.
func (u Unit) Key() string {
	var key strings.Builder
	for _, head := range u.Heads {
		key.WriteString(head.Ref + "\x00" + string(head.Commit) + "\x00")
	}
	return key.String()
}

// Policy is how a lander was told to work.
type Policy struct {
	// Jobs is how many runs may go at once, and Retries how often a failing one is repeated before it counts.
	Jobs, Retries int
	// Unverified lands whatever merges.
	Unverified bool
	// OneByOne is for a base that takes one unit at a time, so that each needs a passing run of its own.
	OneByOne bool
}

// Train is what a lander knows of one base: the units on offer, what putting each on a commit has given, and what
// runs have said of those commits. Its methods take in events, and Step says what follows from them.
//
// Everything is filed under commits, which never change. So no event has to undo another: after a hold, a rewrite or
// a move of the base, Step lays the units out again and finds whatever still applies.
type Train struct {
	Policy
	base  api.Commit
	units []*unit

	// built has "" for a conflict.
	built   map[link]api.Commit
	known   map[api.Commit]bool
	doubted api.Commit
	results map[api.Commit]result
	running map[api.Commit]*run
	// retryBaseAt is when a failing base is tried again.
	retryBaseAt time.Time
	window      window
}

type unit struct {
	Unit
	key     string
	parents []*unit
}

type link struct {
	onto api.Commit
	unit string
}

type result struct {
	passed   bool
	failures int
}

type run struct{ stopping bool }

// NewTrain starts with nothing on offer.
func NewTrain(p Policy) *Train {
	p.Jobs = max(1, p.Jobs)
	return &Train{
		Policy: p, built: map[link]api.Commit{}, results: map[api.Commit]result{}, running: map[api.Commit]*run{},
		known: map[api.Commit]bool{},
	}
}

// Offer replaces the base's commit and the units, which come in the order in which they were offered. Those that were
// there before stay ahead of the new ones, so that their runs go on. One whose parent is missing is left out.
func (t *Train) Offer(base api.Commit, offered []Unit) {
	if base != t.base {
		t.window.landed(t.countGone(offered))
		t.base = base
		t.forgetOtherBases()
	}
	type place struct {
		key    string
		failed bool
	}
	places := map[place]int{}
	for i, u := range t.units {
		places[place{u.key, u.Failed}] = i - len(t.units)
	}
	units, byBranch := make([]*unit, len(offered)), map[string]*unit{}
	for i, u := range offered {
		units[i] = &unit{Unit: u, key: u.Key()}
		for _, head := range u.Heads {
			byBranch[head.Ref] = units[i]
		}
	}
	slices.SortStableFunc(units, func(a, b *unit) int {
		return cmp.Or(b.BumpedAt.Compare(a.BumpedAt),
			cmp.Compare(places[place{a.key, a.Failed}], places[place{b.key, b.Failed}]))
	})
	t.units = nil
	usable := map[*unit]bool{}
	var add func(*unit) bool
	add = func(u *unit) bool {
		if ok, seen := usable[u]; seen || u == nil {
			return ok
		}
		usable[u] = false
		for _, name := range u.Parents {
			if u.parents = append(u.parents, byBranch[name]); !add(byBranch[name]) {
				return false
			}
		}
		t.units, usable[u] = append(t.units, u), true
		return true
	}
	for _, u := range units {
		add(u)
	}
}

// countGone counts the units that are no longer on offer.
func (t *Train) countGone(offered []Unit) int {
	gone := map[string]bool{}
	for _, u := range t.units {
		gone[u.key] = true
	}
	for _, u := range offered {
		delete(gone, u.Key())
	}
	return len(gone)
}

// forgetOtherBases drops what does not descend from the base, so that memory follows the open work.
func (t *Train) forgetOtherBases() {
	above := map[api.Commit][]api.Commit{}
	for l, commit := range t.built {
		above[l.onto] = append(above[l.onto], commit)
	}
	kept := map[api.Commit]bool{}
	for pending := []api.Commit{t.base}; len(pending) > 0; pending = pending[1:] {
		if !kept[pending[0]] {
			kept[pending[0]], pending = true, append(pending, above[pending[0]]...)
		}
	}
	t.known = kept
	maps.DeleteFunc(t.built, func(l link, _ api.Commit) bool { return !kept[l.onto] })
	maps.DeleteFunc(t.results, func(commit api.Commit, _ result) bool { return !kept[commit] })
}

// Built takes in the answer to a Build: the new commit, or "" for a conflict.
func (t *Train) Built(b Build, commit api.Commit) {
	t.built[link{b.Onto, b.Unit.Key()}], t.known[commit] = commit, true
}

// ForgetBuilds has some builds made again, given the commit that each was on and its unit's key.
func (t *Train) ForgetBuilds(which func(onto api.Commit, unit string) bool) {
	maps.DeleteFunc(t.built, func(l link, _ api.Commit) bool { return which(l.onto, l.unit) })
}

// Knows reports whether a commit is the base or was built on it, and so may still matter.
func (t *Train) Knows(commit api.Commit) bool { return t.known[commit] }

// Doubt has a commit verified when it is the base, even if nothing waits to land.
func (t *Train) Doubt(commit api.Commit) { t.doubted = commit }

// LandedAs says that a candidate has reached the base as another commit with the same tree, as through a forge.
// What was built on the candidate, and is being verified, then counts as built on that commit. A conflict is found
// again, since the lander files its details under the commit.
func (t *Train) LandedAs(candidate, commit api.Commit) {
	for l, built := range maps.Clone(t.built) {
		if l.onto == candidate && built != "" {
			t.built[link{commit, l.unit}] = built
		}
	}
	t.results[commit] = t.results[candidate]
}

// The wait before a failing base is tried again doubles from the first of these to the second.
const (
	firstBaseRetry   = time.Minute
	longestBaseRetry = time.Hour
)

// Ended takes in the end of the run that Step started on a commit.
func (t *Train) Ended(commit api.Commit, outcome api.RunOutcome, now time.Time) {
	delete(t.running, commit)
	r := t.results[commit]
	switch {
	case outcome == api.RunPassed:
		if commit == t.base && t.fails(commit) {
			// Whatever was wrong lay outside the commits, so the other failures prove nothing.
			maps.DeleteFunc(t.results, func(_ api.Commit, other result) bool { return !other.passed })
		}
		r.passed = true
	case !outcome.Fails():
		return
	case commit == t.base:
		r.failures++
		doublings := min(max(0, r.failures-t.Retries-1), 10)
		t.retryBaseAt = now.Add(min(firstBaseRetry<<doublings, longestBaseRetry))
	default:
		if r.failures++; outcome != api.RunFailed && t.results[t.base].passed {
			// A slow machine or a registry that is down looks the same, so the base has to pass once more.
			delete(t.results, t.base)
		}
	}
	t.results[commit] = r
}

// fails reports whether a commit has failed as often as it takes to count.
func (t *Train) fails(commit api.Commit) bool {
	r := t.results[commit]
	return !r.passed && r.failures > t.Retries
}

// BaseFails reports whether the base fails by itself.
func (t *Train) BaseFails() bool { return t.fails(t.base) }
