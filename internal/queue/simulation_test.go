package queue_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/queue"
)

// The simulation stands in for git, the server and the tests. A commit is the list of what was put into it, and the
// judge reads only those lists and the world's own record of runs.

const runLength = 10 * time.Minute

type work struct {
	name    string
	version int
	// parent is the work that it stands on; it mends what mends names, and conflicts with what clashes names.
	parent, mends, clashes string
	bad                    bool

	offeredAt, landedAt, bumpedAt time.Time
	held, blamed                  bool
	// blamedWith is the heads of the open parents when it was blamed.
	blamedWith string
}

func (w *work) head() api.Side {
	return api.Side{Ref: w.name, Commit: api.Commit(fmt.Sprintf("%s.%d", w.name, w.version))}
}

type flight struct {
	commit api.Commit
	endsAt time.Time
}

type world struct {
	t      *testing.T
	random *rand.Rand
	policy queue.Policy
	train  *queue.Train
	now    time.Time

	works    []*work
	contents map[api.Commit][]work
	base     api.Commit
	passed   map[api.Commit]bool
	flights  []flight
	retryAt  time.Time
	// flakiness is the share of runs that fail for no reason, and jitter how much their lengths vary.
	flakiness, jitter float64
	runs              int
	conflicts         map[string]bool
}

func newWorld(t *testing.T, seed uint64, policy queue.Policy) *world {
	return &world{
		t: t, random: rand.New(rand.NewPCG(seed, 21)), policy: policy, train: queue.NewTrain(policy),
		now: time.Unix(1e9, 0), base: "root", contents: map[api.Commit][]work{}, passed: map[api.Commit]bool{},
	}
}

func (w *world) find(name string) *work {
	if at := slices.IndexFunc(w.works, func(k *work) bool { return k.name == name }); at >= 0 {
		return w.works[at]
	}
	return nil
}

func (w *world) add(k work) *work {
	k.name, k.offeredAt = fmt.Sprintf("b%d", len(w.works)), w.now
	w.works = append(w.works, &k)
	return &k
}

func (w *world) commit(onto api.Commit, more ...work) api.Commit {
	id := api.Commit(fmt.Sprint("c", len(w.contents)))
	w.contents[id] = slices.Concat(w.contents[onto], more)
	return id
}

func has(contents []work, name string) bool {
	return slices.ContainsFunc(contents, func(k work) bool { return k.name == name })
}

func (w *world) sound(commit api.Commit) bool {
	contents := w.contents[commit]
	return !slices.ContainsFunc(contents, func(k work) bool {
		return k.bad && !slices.ContainsFunc(contents, func(other work) bool { return other.mends == k.name })
	})
}

func (w *world) openParents(k *work) (heads string) {
	for p := w.find(k.parent); p != nil && p.landedAt.IsZero(); p = w.find(p.parent) {
		heads += string(p.head().Commit) + " "
	}
	return heads
}

func (w *world) offer() {
	var units []queue.Unit
	for _, k := range w.works {
		if k.landedAt.IsZero() && !k.held {
			k.blamed = k.blamed && k.blamedWith == w.openParents(k)
			u := queue.Unit{Heads: []api.Side{k.head()}, Failed: k.blamed, BumpedAt: k.bumpedAt}
			if w.openParents(k) != "" {
				u.Parents = []string{k.parent}
			}
			units = append(units, u)
		}
	}
	w.train.Offer(w.base, units)
}

// settle carries out steps until the lander would wait.
func (w *world) settle() {
	w.offer()
	for range 100_000 {
		steps := w.train.Step(w.now, false)
		switch {
		case steps.Build != nil:
			w.build(*steps.Build)
		case steps.Land != nil:
			w.land(*steps.Land)
			w.offer()
		case steps.Blame != nil:
			w.blame(*steps.Blame)
			w.offer()
		default:
			if w.fly(steps); len(steps.Stop) == 0 {
				return
			}
		}
	}
	w.t.Fatal("the lander never comes to rest")
}

func (w *world) build(b queue.Build) {
	k := *w.find(b.Unit.Heads[0].Ref)
	if slices.ContainsFunc(w.contents[b.Onto], func(other work) bool {
		return other.name == k.clashes || other.clashes == k.name
	}) {
		w.train.Built(b, "")
	} else {
		w.train.Built(b, w.commit(b.Onto, k))
	}
}

func (w *world) fly(steps queue.Steps) {
	w.retryAt, w.conflicts = steps.RetryAt, map[string]bool{}
	for _, b := range steps.Conflicts {
		w.conflicts[b.Unit.Heads[0].Ref] = true
	}
	for _, c := range steps.Start {
		length := float64(runLength) * (1 + w.jitter*(w.random.Float64()-0.5))
		w.flights, w.runs = append(w.flights, flight{c.Commit(), w.now.Add(time.Duration(length))}), w.runs+1
	}
	if len(w.flights) > w.policy.Jobs {
		w.t.Fatalf("%d runs at once, with %d jobs", len(w.flights), w.policy.Jobs)
	}
	for _, commit := range steps.Stop {
		w.flights = slices.DeleteFunc(w.flights, func(f flight) bool { return f.commit == commit })
		w.train.Ended(commit, api.RunStopped, w.now)
	}
}

// land is the judge of every move of the base.
func (w *world) land(c queue.Candidate) {
	to, from := w.contents[c.Commit()], w.contents[w.base]
	switch {
	case !w.passed[c.Commit()]:
		w.t.Fatalf("%s lands, and no run has passed it", c.Commit())
	case c.Base != w.base || len(to) <= len(from) || !slices.Equal(to[:len(from)], from):
		w.t.Fatalf("%v was not built on the base %v", to, from)
	case len(to)-len(from) != len(c.Heads()):
		w.t.Fatalf("%v is said to bring %v", to[len(from):], c.Heads())
	}
	for i, landing := range to[len(from):] {
		k := w.find(landing.name)
		if k.held || k.version != landing.version || !k.landedAt.IsZero() {
			w.t.Fatalf("%+v lands, and what is on offer is %+v", landing, *k)
		}
		if k.parent != "" && !has(to[:len(from)+i], k.parent) {
			w.t.Fatalf("%s lands without its parent", k.name)
		}
		if last := to[len(to)-1]; w.policy.OneByOne && !w.train.BaseFails() && k.name != last.name && !k.blamed {
			w.t.Fatalf("%s lands in one step with %s", k.name, last.name)
		}
		k.landedAt = w.now
	}
	if w.base = c.Commit(); w.policy.OneByOne {
		// A forge makes a commit of its own.
		w.base = w.commit(c.Commit())
		w.train.LandedAs(c.Commit(), w.base)
	}
}

func (w *world) blame(c queue.Candidate) {
	k := w.find(c.Heads()[len(c.Heads())-1].Ref)
	if !w.sound(w.base) || w.flakiness == 0 && w.sound(c.Commit()) {
		w.t.Fatalf("%s is blamed for %v on %v", k.name, w.contents[c.Commit()], w.contents[w.base])
	}
	k.blamed, k.blamedWith = true, w.openParents(k)
}

// runUntil lets time pass, up to a moment or, given none, until the lander has nothing left to do.
func (w *world) runUntil(until time.Time) {
	for w.settle(); ; w.settle() {
		var next []time.Time
		for _, f := range w.flights {
			next = append(next, f.endsAt)
		}
		if !until.IsZero() {
			if next = append(next, until); w.retryAt.After(w.now) {
				next = append(next, w.retryAt)
			}
		}
		if len(next) == 0 || w.now.Equal(until) {
			return
		}
		w.now = slices.MinFunc(next, time.Time.Compare)
		w.flights = slices.DeleteFunc(w.flights, func(f flight) bool {
			if f.endsAt.After(w.now) {
				return false
			}
			outcome := api.RunFailed
			if chance := w.random.Float64(); chance < w.flakiness {
				outcome = []api.RunOutcome{api.RunFailed, api.RunTimedOut, api.RunBroken}[w.random.IntN(3)]
			} else if w.sound(f.commit) {
				outcome, w.passed[f.commit] = api.RunPassed, true
			}
			w.train.Ended(f.commit, outcome, w.now)
			return true
		})
	}
}

// disturb does one thing that people, agents and machines do to a queue.
func (w *world) disturb() {
	open := slices.DeleteFunc(slices.Clone(w.works), func(k *work) bool { return !k.landedAt.IsZero() })
	roll := w.random.IntN(20)
	if len(open) == 0 || roll < 6 {
		w.add(work{bad: w.random.IntN(5) == 0})
		return
	}
	switch k := open[w.random.IntN(len(open))]; {
	case roll < 8:
		w.add(work{parent: k.name, bad: w.random.IntN(5) == 0})
	case roll < 10:
		w.add(work{parent: k.name, mends: k.name})
	case roll < 11:
		w.add(work{clashes: k.name})
	case roll < 14:
		k.held = !k.held
	case roll < 16:
		k.version, k.bad, k.blamed = k.version+1, w.random.IntN(4) == 0, false
	case roll < 17:
		k.bumpedAt = w.now
	case roll < 18:
		// The lander dies, and the next one knows only what the server does.
		w.train, w.flights = queue.NewTrain(w.policy), nil
	case roll < 19 || !w.sound(w.base):
		w.base = w.commit(w.base, work{name: "direct"})
	default:
		broken := work{name: fmt.Sprint("direct", len(w.contents)), bad: true}
		w.base = w.commit(w.base, broken)
		w.runUntil(w.now.Add(time.Duration(w.random.Int64N(int64(5 * runLength)))))
		w.add(work{mends: broken.name})
	}
}

func TestTheBaseMovesOnlyToWhatPassedAndWasOfferedAndEveryGoodBranchLands(t *testing.T) {
	seen := map[string]int{}
	for seed := range uint64(2000) {
		r := rand.New(rand.NewPCG(seed, 1))
		w := newWorld(t, seed, queue.Policy{Jobs: 1 + r.IntN(5), Retries: r.IntN(3), OneByOne: r.IntN(4) == 0})
		w.jitter, w.flakiness = 1, []float64{0, 0, 0.15}[r.IntN(3)]
		func() {
			defer func() {
				if t.Failed() {
					t.Logf("seed %d, %+v", seed, w.policy)
				}
			}()
			for range 30 {
				w.disturb()
				w.runUntil(w.now.Add(time.Duration(r.Int64N(int64(runLength)))))
			}
			w.calmDown()
			for _, k := range w.works {
				seen[w.fate(k)]++
			}
		}()
	}
	for _, fate := range []string{"landed", "mended", "blamed", "conflict", "behind its parent"} {
		if seen[fate] < 100 {
			t.Errorf("too few branches end as %q for the test to mean much: %v", fate, seen)
		}
	}
}

// calmDown lifts the holds, and has what a flaky run refused tried again.
func (w *world) calmDown() {
	for _, k := range w.works {
		k.held, k.blamed = false, k.blamed && w.flakiness == 0
	}
	if w.flakiness > 0 {
		w.flakiness, w.train, w.flights = 0, queue.NewTrain(w.policy), nil
	}
	if w.runUntil(time.Time{}); w.sound(w.base) {
		return
	}
	// The mender was itself made bad or kept out, so somebody repairs the base by hand.
	for _, k := range w.contents[w.base] {
		w.base = w.commit(w.base, work{name: "repair", mends: k.name})
	}
	w.runUntil(time.Time{})
}

// fate fails the test unless a branch has landed or has a reason not to.
func (w *world) fate(k *work) string {
	base := w.contents[w.base]
	switch {
	case !k.landedAt.IsZero() && k.blamed:
		return "mended"
	case !k.landedAt.IsZero():
		return "landed"
	case w.openParents(k) != "":
		parent := w.find(k.parent)
		if k.mends == parent.name && !k.bad && parent.blamed && w.openParents(parent) == "" && !w.clashes(parent) &&
			!w.clashes(k) {
			w.t.Fatalf("%s mends %s, and neither has landed", k.name, parent.name)
		}
		return "behind its parent"
	case k.blamed && k.bad:
		return "blamed"
	case w.conflicts[k.name] && w.clashes(k):
		return "conflict"
	}
	w.t.Fatalf("%+v has not landed on %v; in conflict: %v", *k, base, slices.Collect(maps.Keys(w.conflicts)))
	return ""
}

func (w *world) clashes(k *work) bool {
	return slices.ContainsFunc(w.contents[w.base], func(other work) bool {
		return other.name == k.clashes || other.clashes == k.name
	})
}

// waits has 60 branches arrive four to a run, and gives the good ones' waits in runs, over many seeds.
func waits(t *testing.T, jobs, bad int) (median, p95 float64) {
	var all []float64
	for seed := range uint64(30) {
		w := newWorld(t, seed, queue.Policy{Jobs: jobs})
		w.jitter = 0.1
		for _, rank := range w.random.Perm(60) {
			w.add(work{bad: rank < bad})
			w.runUntil(w.now.Add(runLength / 4))
		}
		w.runUntil(time.Time{})
		for _, k := range w.works {
			if w.fate(k) == "landed" {
				all = append(all, float64(k.landedAt.Sub(k.offeredAt))/float64(runLength))
			}
		}
	}
	slices.Sort(all)
	median, p95 = all[len(all)/2], all[len(all)*95/100]
	t.Logf("%d jobs, %d bad: median %.2f runs, 95th percentile %.2f", jobs, bad, median, p95)
	return median, p95
}

func TestAGoodBranchWaitsAboutOneRun(t *testing.T) {
	if median, p95 := waits(t, 4, 6); median > 1.3 || p95 > 4 {
		t.Error("that is too long with six bad branches")
	}
	if median, _ := waits(t, 4, 0); median > 1.1 {
		t.Error("that is too long with no bad branch")
	}
}

func TestALongBacklogWithManyFailuresIsNotBuiltWholeForEach(t *testing.T) {
	const branches, seeds = 200, 5
	var rounds, builds int
	for seed := range uint64(seeds) {
		w := newWorld(t, seed, queue.Policy{Jobs: 4})
		began := w.now
		for _, rank := range w.random.Perm(branches) {
			w.add(work{bad: rank < branches/10})
		}
		w.runUntil(time.Time{})
		rounds, builds = rounds+int(w.now.Sub(began)/runLength), builds+len(w.contents)
	}
	t.Logf("%d rounds and %d builds", rounds/seeds, builds/seeds)
	if rounds/seeds > 50 || builds/seeds > 6*branches {
		t.Error("that is too many")
	}
}

func TestOneCulpritAmongFifty(t *testing.T) {
	// One job takes the whole line, the base, six halvings, and the rest of the line.
	for jobs, most := range map[int]int{1: 9, 4: 4} {
		for culprit := range 50 {
			w := newWorld(t, 0, queue.Policy{Jobs: jobs})
			began := w.now
			for i := range 50 {
				w.add(work{bad: i == culprit})
			}
			w.runUntil(time.Time{})
			if rounds := int(w.now.Sub(began) / runLength); rounds > most || len(w.contents[w.base]) != 49 {
				t.Errorf("with %d jobs and the culprit at %d, %d landed in %d rounds", jobs, culprit,
					len(w.contents[w.base]), rounds)
			}
		}
	}
}

func TestAFailingBaseIsTriedAtGrowingIntervalsAndLetsItsMenderThrough(t *testing.T) {
	w := newWorld(t, 0, queue.Policy{Jobs: 1})
	w.base = w.commit(w.base, work{name: "direct", bad: true})
	good, bad := w.add(work{}), w.add(work{bad: true})
	w.runUntil(w.now.Add(24 * time.Hour))
	// Both together and each alone; the base six times in its first two hours, and then every 70 minutes.
	if w.runs < 20 || w.runs > 30 || good.blamed || bad.blamed {
		t.Fatalf("%d runs in a day; %+v %+v", w.runs, good, bad)
	}
	w.add(work{mends: "direct"})
	w.runUntil(time.Time{})
	var landed []string
	for _, k := range w.contents[w.base] {
		landed = append(landed, k.name)
	}
	if got := strings.Join(landed, " "); got != "direct b2 b0" || !bad.blamed {
		t.Fatalf("the base has %s; %+v", got, bad)
	}
}
