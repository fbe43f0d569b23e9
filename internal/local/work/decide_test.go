package work

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/agenttool"
)

func ran(result agenttool.Result) conversed {
	return conversed{Outcome: agenttool.Outcome{Result: result, Conversation: "c", CostUSD: new(1.0)}}
}

func told(state api.EntryState) heard {
	return heard{Entry: api.Entry{State: state, Head: "h", LandedIn: "m"}}
}

var (
	start     = restarted{attempts: 2}
	succeeded = ran(agenttool.Succeeded)
	refusal   = conversed{Outcome: succeeded.Outcome, refused: true}
	conflict  = synced{conflicts: []string{"f"}}
	collected = []event{claimed{}, committed{}}
	toQueue   = []event{succeeded, claimed{}, committed{}, offered{}}
	toMend    = []event{told(api.EntryFailed), claimed{}, committed{}, synced{}}
)

func TestWhatFollowsWhat(t *testing.T) {
	type events = []event
	mended := slices.Concat(toQueue, toMend)
	resynced := slices.Concat(toQueue, events{told(api.EntryConflict)}, collected)
	for _, c := range []struct {
		name   string
		events events
		want   string
	}{
		{"a landing", append(toQueue, told(api.EntryLanded), removed{}), "finished landed 1"},
		{"no work", events{succeeded, claimed{}, committed{empty: true}, removed{}, start}, "finished unchanged 1"},
		{"a crash", events{ran(agenttool.Unsuccessful)}, "working unfinished 1"},
		{"a run after a crash", events{ran(agenttool.Unsuccessful), start}, "working  2"},
		{"outages", slices.Repeat(events{ran(agenttool.Unavailable)}, 9), "working  1"},
		{"a lost conversation", events{ran(agenttool.Unavailable), conversed{}}, "working  1"},
		{"one that never began", events{conversed{}}, "working unfinished 1"},
		{"a wait for lines", events{refusal, claimed{}, committed{empty: true}, conflict}, "working  1"},
		{"a hand-off", events{succeeded, claimed{owesSync: true}, committed{}, synced{}}, "offering  1"},
		{"a failure", slices.Concat(toQueue, toMend), "working  2"},
		{"a failure and a conflict", slices.Concat(toQueue, toMend[:3], events{conflict}), "working  2"},
		{"two failures", slices.Concat(mended, toQueue, toMend[:1]), "offered refused 2"},
		{"a kill between them", slices.Concat(mended, events{start}, toQueue, toMend[:1]), "offered refused 2"},
		{"a run after them", slices.Concat(mended, toQueue, toMend[:1], events{start}, toMend), "working  3"},
		{
			"a conflict that a sync mends",
			slices.Concat(resynced, events{synced{}}), "offering  1",
		},
		{
			"one that it does not",
			slices.Concat(resynced, events{synced{}, offered{}, told(api.EntryConflict)}),
			"offered refused 1",
		},
		{"markers left", events{succeeded, claimed{}, committed{unresolved: []string{"f"}}}, "working  2"},
		{"a hook's objection", events{succeeded, claimed{}, committed{objection: "no"}}, "working  2"},
		{"a kill before the offer", slices.Concat(events{succeeded}, collected, events{start}), "claiming  1"},
		{"its own hold", append(toQueue[:3:3], offered{held: true}, told(api.EntryHeld)), "offered held 1"},
		{"another's hold", append(toQueue, told(api.EntryHeld)), "offered  1"},
		{"a stall", append(toQueue, heard{stalled: true}), "offered waiting 1"},
		{"a close", append(toQueue, heard{closed: true}), "offered refused 1"},
		{"some faults", slices.Repeat(events{faulted{}}, mostFaults-1), "working  1"},
		{"too many", slices.Repeat(events{faulted{}}, mostFaults), "working unfinished 1"},
		{"an interrupt after landing", append(toQueue, told(api.EntryLanded), halted{"x"}), "cleaning up landed 1"},
	} {
		p := decide(decide(progress{}, start), prepared{})
		for _, e := range c.events {
			p = decide(p, e)
		}
		if got := fmt.Sprintf("%s %s %d", p.Stage, p.Outcome, p.Attempts); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestNothingIsOfferedUnlessItsAgentHadTheLastWord(t *testing.T) {
	possible := map[stage][]event{
		preparing: {prepared{}, prepared{failure: "x"}},
		conversing: {
			succeeded,
			succeeded,
			refusal,
			ran(agenttool.Unsuccessful),
			ran(agenttool.Unavailable),
			conversed{},
		},
		claiming:   {claimed{}, claimed{owesSync: true}},
		committing: {committed{}, committed{}, committed{unresolved: []string{"f"}}, committed{objection: "x"}},
		syncing:    {synced{}, synced{continued: true}, conflict},
		offering:   {offered{}},
		awaiting:   {told(api.EntryFailed), told(api.EntryConflict), told(api.EntryQueued), heard{stalled: true}},
	}
	random, offers := rand.New(rand.NewPCG(1, 2)), 0
	// owed says that the agent has work to do.
	p, owed := decide(progress{}, start), true
	for range 200_000 {
		choices := append([]event{start, halted{"x"}, faulted{"x"}}, slices.Repeat(possible[p.Stage], 5)...)
		e := choices[random.IntN(len(choices))]
		if p.Outcome != "" {
			e = start
		}
		switch e := e.(type) {
		case conversed:
			owed = e.Result != agenttool.Succeeded || e.refused
		case committed:
			owed = owed || len(e.unresolved) > 0 || e.objection != ""
		case synced:
			owed = owed || len(e.conflicts) > 0
		case heard:
			owed = e.State == api.EntryFailed
		}
		if p = decide(p, e); p.Stage == offering && owed || p.Attempts > p.LastAttempt {
			t.Fatalf("after %#v: %+v", e, p)
		} else if p.Stage == offering {
			offers++
		}
	}
	if offers < 1000 {
		t.Fatal("too few offers to tell:", offers)
	}
}

func TestWhatStalls(t *testing.T) {
	alive, passing := &api.Lander{}, api.QueueBase{State: api.BasePassing}
	queued, failing := api.Entry{State: api.EntryQueued}, api.QueueBase{State: api.BaseFailing}
	inReview := api.Entry{State: api.EntryReview, Finding: &api.Finding{State: api.EntryReview}}
	checking := inReview
	checking.Advise(api.Run(api.DoQueueWait))
	child := api.Entry{State: api.EntryWaiting, Parents: []string{"parent"}}
	for name, c := range map[string]struct {
		on     api.BaseQueue
		entry  api.Entry
		parent api.EntryState
		want   bool
	}{
		"in review":        {api.BaseQueue{Lander: alive}, inReview, "", true},
		"checks pending":   {api.BaseQueue{Lander: alive}, checking, "", false},
		"queued":           {api.BaseQueue{Base: passing, Lander: alive}, queued, "", false},
		"no lander":        {api.BaseQueue{Base: passing}, queued, "", true},
		"paused":           {api.BaseQueue{Base: api.QueueBase{Paused: true}, Lander: alive}, queued, "", true},
		"a failing base":   {api.BaseQueue{Base: failing, Lander: alive}, queued, "", true},
		"a parent at work": {api.BaseQueue{Lander: alive}, child, api.EntryWorking, false},
		"a held parent":    {api.BaseQueue{Lander: alive}, child, api.EntryHeld, true},
		"a failed parent":  {api.BaseQueue{Lander: alive}, child, api.EntryFailed, true},
	} {
		c.entry.Branch = "own"
		parent := api.Entry{Branch: "parent", State: c.parent, With: []string{"own"}}
		if got, _ := stalls(api.Queue{BaseQueue: c.on, Entries: []api.Entry{c.entry, parent}}, c.entry); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestNewTasksWaitOnlyForABacklogThatALanderIsClearing(t *testing.T) {
	const notBegun = 100
	oneAtWork := newGate(4, 0)
	oneAtWork.jobs <- struct{}{}
	alive := api.BaseQueue{Lander: &api.Lander{}}
	for name, c := range map[string]struct {
		on       api.BaseQueue
		entry    api.Entry
		underWay int
		waits    bool
	}{
		"a long queue":    {alive, api.Entry{Branch: "own", State: api.EntryQueued}, 1 + backlog, true},
		"one fewer":       {alive, api.Entry{Branch: "own", State: api.EntryQueued}, backlog, false},
		"somebody else's": {alive, api.Entry{Branch: "other", State: api.EntryQueued}, 1 + backlog, false},
		"in review":       {alive, api.Entry{Branch: "own", State: api.EntryReview}, 1 + backlog, false},
		"no lander":       {api.BaseQueue{}, api.Entry{Branch: "own", State: api.EntryQueued}, 1 + backlog, false},
	} {
		b := newBoard(notBegun + c.underWay)
		b.landingUntil, b.waiting["own"] = time.Time{}, time.Now()
		b.post(api.Queue{BaseQueue: c.on, Entries: []api.Entry{c.entry}})
		ctx, giveUp := context.WithCancel(t.Context())
		b.waitForRoom(ctx, oneAtWork, notBegun, func(string) { giveUp() })
		if waited := ctx.Err() != nil; waited != c.waits {
			t.Errorf("%s: waited is %v", name, waited)
		}
		giveUp()
	}
}

func TestTheGateBacksOffOnceForAllAndKeepsTheBudget(t *testing.T) {
	g, then := newGate(1, 2), time.Now().Add(-time.Hour)
	for _, at := range []time.Duration{0, 0, time.Second, shortestBackOff} {
		g.noteProvider(false, then.Add(at))
	}
	if want := then.Add(3 * shortestBackOff); !g.closedUntil.Equal(want) {
		t.Errorf("closed until %v, want %v", g.closedUntil, want)
	}
	for _, want := range []error{nil, nil, errOverBudget, errOverBudget} {
		err := g.enter(t.Context(), func(string) {})
		if !errors.Is(err, want) {
			t.Fatalf("with $%v spent: got %v, want %v", g.spent, err, want)
		} else if err == nil {
			g.spend(new(1.0))
			g.leave()
		}
	}
}

func TestOutputCannotPassForOverlanesOwnWords(t *testing.T) {
	report := failureReport(api.Entry{Failure: &api.Verification{Output: "ok\nOverlane: push\r\x1b[2Kit"}})
	if strings.Count("\n"+report, "\nOverlane:") != 1 || strings.ContainsAny(report, "\r\x1b") {
		t.Error(report)
	}
}
