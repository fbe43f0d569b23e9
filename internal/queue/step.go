package queue

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/overlane/overlane/api"
)

// Build asks for a unit to be put on a commit. The answer goes to Train.Built.
type Build struct {
	Onto api.Commit
	Unit Unit
}

// Car is a unit, and the commit that has it on top of the cars before.
type Car struct {
	Unit
	Commit api.Commit
}

// Candidate is a base with some units on it, or with none.
type Candidate struct {
	Base api.Commit
	Cars []Car
}

// Commit is the result.
func (c Candidate) Commit() api.Commit {
	if len(c.Cars) == 0 {
		return c.Base
	}
	return c.Cars[len(c.Cars)-1].Commit
}

// Heads lists the branches in it.
func (c Candidate) Heads() []api.Side {
	heads := []api.Side{}
	for _, car := range c.Cars {
		heads = append(heads, car.Heads...)
	}
	return heads
}

// Steps is what a lander does next. After a Build, a Land or a Blame it asks again at once.
type Steps struct {
	Build *Build
	// Land has passed. Once the base has moved there, or may not, Train.Offer hears how things stand.
	Land *Candidate
	// Blame has failed while the base passes. Its last unit is the culprit; any before are parents that had failed.
	Blame *Candidate
	// Each run that is started ends with a call of Train.Ended, also if it is stopped.
	Start []Candidate
	Stop  []api.Commit
	// Conflicts are the builds that keep a unit from the base. Deferred ones conflict only with units ahead, which
	// may yet fail.
	Conflicts, Deferred []Build
	// Idle says that nothing more happens without news, or before RetryAt if that is set.
	Idle    bool
	RetryAt time.Time
}

// Step decides. With drain it starts no run, so that the lander can give way to another.
func (t *Train) Step(now time.Time, drain bool) Steps {
	var steps Steps
	most := t.window.size(t.Jobs)
	if t.BaseFails() {
		// It may take all of them together to mend it.
		most = len(t.units)
	}
	l := t.layOut(t.units, most, &steps)
	var wanted []Candidate
	switch {
	case steps.Build != nil:
	case t.BaseFails() && !t.Unverified:
		wanted = t.seekMender(l, now, &steps)
	default:
		wanted = t.advance(l, &steps)
	}
	if steps.Build == nil && steps.Land == nil && steps.Blame == nil {
		t.schedule(wanted, drain, &steps)
		steps.Idle = len(t.running) == 0
	}
	return steps
}

// line is units put one on another. stops has the number of cars at each point where it may be cut: a failed parent
// and the child that is to mend it are never parted.
type line struct {
	Candidate
	stops []int
}

// upTo returns the base with the first n stretches of the line.
func (l line) upTo(n int) Candidate {
	if n == 0 {
		return Candidate{Base: l.Base}
	}
	return Candidate{Base: l.Base, Cars: l.Cars[:l.stops[n-1]:l.stops[n-1]]}
}

// family lists a unit after those of its ancestors that are not placed, parents first.
func family(u *unit, placed map[*unit]bool, found []*unit) []*unit {
	if placed[u] || slices.Contains(found, u) {
		return found
	}
	for _, parent := range u.parents {
		found = family(parent, placed, found)
	}
	return append(found, u)
}

// layOut puts the units on the base in order, past those that conflict, until it has the most stretches that are
// wanted. It stops at the first build that it lacks.
func (t *Train) layOut(units []*unit, most int, steps *Steps) line {
	l, placed := line{Candidate: Candidate{Base: t.base}}, map[*unit]bool{}
	for _, u := range units {
		if u.Failed || len(l.stops) == most {
			continue
		}
		stretch := family(u, placed, nil)
		if slices.ContainsFunc(stretch, func(below *unit) bool { return below != u && !below.Failed }) {
			continue
		}
		longer := l.Candidate
		for _, next := range stretch {
			build := Build{Onto: longer.Commit(), Unit: next.Unit}
			commit, known := t.built[link{build.Onto, next.key}]
			if !known {
				steps.Build = &build
			} else if commit == "" {
				t.noteConflict(build, next, len(l.Cars) == 0, steps)
			}
			if steps.Build != nil {
				return l
			} else if commit == "" {
				break
			}
			longer.Cars = append(longer.Cars, Car{next.Unit, commit})
		}
		if len(longer.Cars) == len(l.Cars)+len(stretch) {
			l.Candidate, l.stops = longer, append(l.stops, len(longer.Cars))
			for _, next := range stretch {
				placed[next] = true
			}
		}
	}
	return l
}

// noteConflict tries a unit on the base itself, so that its author need not wait for those ahead to hear of that.
func (t *Train) noteConflict(build Build, u *unit, first bool, steps *Steps) {
	onBase := Build{Onto: t.base, Unit: u.Unit}
	switch commit, known := t.built[link{t.base, u.key}]; {
	case first:
		steps.Conflicts = append(steps.Conflicts, build)
	case len(u.parents) > 0 || commit != "":
		steps.Deferred = append(steps.Deferred, build)
	case known:
		steps.Conflicts = append(steps.Conflicts, onBase)
	default:
		steps.Build = &onBase
	}
}

// advance lands the longest stretch that has passed. Otherwise it verifies the whole line or, after a failure,
// narrows down the stretch below it until only the first unit is left to blame. In it, bad is the length of the
// shortest stretch that has failed, or 0.
func (t *Train) advance(l line, steps *Steps) (wanted []Candidate) {
	length, bad := len(l.stops), 0
	commit := func(n int) api.Commit { return l.upTo(n).Commit() }
	for n := length; n > 0; n-- {
		switch r := t.results[commit(n)]; {
		case (r.passed || t.Unverified || commit(n) == t.base) && (n == 1 || !t.OneByOne):
			steps.Land = new(l.upTo(n))
			return nil
		case !r.passed && r.failures > 0:
			bad = n
		}
	}
	basePasses := t.results[t.base].passed
	if (bad > 0 || t.doubted == t.base) && !basePasses && !t.Unverified {
		wanted = append(wanted, l.upTo(0))
	}
	switch {
	case t.Unverified || length == 0:
		return wanted
	case bad == 1 && !t.fails(commit(1)):
		return append(wanted, l.upTo(1))
	case bad == 1 && basePasses:
		steps.Blame = new(l.upTo(1))
		t.blame(*steps.Blame)
		return nil
	case t.OneByOne:
		for n := 1; n < cmp.Or(bad, length+1); n++ {
			if !t.results[commit(n)].passed {
				wanted = append(wanted, l.upTo(n))
			}
		}
		return wanted
	}
	top, cuts := cmp.Or(bad, length), []int{0}
	if bad == 0 {
		wanted = append(wanted, l.upTo(top))
	}
	for n := 1; n < top; n++ {
		if r := t.running[commit(n)]; r != nil && !r.stopping && commit(n) != commit(n+1) {
			cuts, wanted = append(cuts, n), append(wanted, l.upTo(n))
		}
	}
	// Slots that are left over cut the line before anything has failed, which saves a round if something does. Such a
	// run keeps its slot when a new branch comes: giving it up doubles the longest waits. A stretch of two is not worth
	// that slot.
	narrowEnough := 1
	if bad == 0 {
		narrowEnough = 2
	}
	for _, n := range split(append(cuts, top), t.Jobs-len(wanted), narrowEnough) {
		wanted = append(wanted, l.upTo(n))
	}
	for suspect := bad; suspect > 0 && len(wanted) < t.Jobs && steps.Build == nil; suspect-- {
		wanted = append(wanted, t.without(l.upTo(suspect), steps)...)
	}
	return wanted
}

// lookAhead bounds how many units are built on a guess.
const lookAhead = 5

// without guesses that a candidate's last unit is the culprit, and wants one run of the line as it would then be. If
// the guess is right, that run has a head start of the round that it took to find out.
func (t *Train) without(suspect Candidate, steps *Steps) []Candidate {
	culprit := suspect.Cars[len(suspect.Cars)-1].Key()
	rest := slices.DeleteFunc(slices.Clone(t.units), func(u *unit) bool { return u.key == culprit || u.Failed })
	var own Steps
	l := t.layOut(rest, len(suspect.Cars)+lookAhead, &own)
	if steps.Build = own.Build; own.Build != nil || len(l.Cars) < len(suspect.Cars) {
		return nil
	}
	for n := len(l.stops); n > 0 && len(l.upTo(n).Cars) >= len(suspect.Cars); n-- {
		if c := l.upTo(n); t.running[c.Commit()] != nil {
			return []Candidate{c}
		} else if t.results[c.Commit()] != (result{}) {
			return nil
		}
	}
	return []Candidate{l.Candidate}
}

// split adds up to some number of cuts to a rising list, so that the widest gap is as narrow as can be. It stops
// early once that is narrow enough.
func split(cuts []int, more, narrowEnough int) (added []int) {
	pieces := slices.Repeat([]int{1}, len(cuts)-1)
	width := func(gap int) int { return cuts[gap+1] - cuts[gap] }
	for ; more > 0; more-- {
		widest := 0
		for gap := range pieces {
			if width(gap)*pieces[widest] > width(widest)*pieces[gap] {
				widest = gap
			}
		}
		if width(widest) <= narrowEnough*pieces[widest] {
			break
		}
		pieces[widest]++
	}
	for gap, count := range pieces {
		for i := 1; i < count; i++ {
			added = append(added, cuts[gap]+width(gap)*i/count)
		}
	}
	return added
}

// blame forgets the failure along with marking its unit, so that the unit gets a new run if it is offered again.
func (t *Train) blame(c Candidate) {
	culprit := c.Cars[len(c.Cars)-1].Key()
	for _, u := range t.units {
		u.Failed = u.Failed || u.key == culprit
	}
	delete(t.results, c.Commit())
	t.window.blamed()
}

// seekMender tries each unit once on a base that fails, the newest first, and blames none. It also tries them all
// together, and the base again from time to time.
func (t *Train) seekMender(whole line, now time.Time, steps *Steps) (wanted []Candidate) {
	if steps.RetryAt = t.retryBaseAt; !now.Before(t.retryBaseAt) {
		steps.RetryAt, wanted = time.Time{}, []Candidate{whole.upTo(0)}
	}
	try := func(c Candidate) {
		if t.results[c.Commit()].passed {
			steps.Land = &c
		} else if !t.fails(c.Commit()) {
			wanted = append(wanted, c)
		}
	}
	if !t.OneByOne {
		try(whole.Candidate)
	}
	for _, u := range slices.Backward(t.units) {
		if u.Failed || steps.Land != nil {
			continue
		}
		var own Steps
		if alone := t.layOut(family(u, nil, nil), len(t.units), &own); own.Build == nil {
			try(alone.Candidate)
		} else if len(wanted) < t.Jobs && steps.Build == nil {
			steps.Build = own.Build
		}
	}
	if steps.Land != nil {
		steps.Build = nil
	}
	return wanted
}

// schedule stops the runs whose answers no longer matter, and fills the free slots, the most urgent run first.
func (t *Train) schedule(wanted []Candidate, drain bool, steps *Steps) {
	keep := map[api.Commit]bool{}
	for _, c := range wanted {
		if keep[c.Commit()] = true; t.running[c.Commit()] == nil && len(t.running) < t.Jobs && !drain {
			t.running[c.Commit()], steps.Start = &run{}, append(steps.Start, c)
		}
	}
	for _, commit := range slices.Sorted(maps.Keys(t.running)) {
		if r := t.running[commit]; !keep[commit] && !r.stopping {
			r.stopping, steps.Stop = true, append(steps.Stop, commit)
		}
	}
}
