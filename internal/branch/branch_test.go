package branch_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
)

func TestWhichHeadCountsAndWhatHasLanded(t *testing.T) {
	pushed := func(head api.Commit) api.Branch {
		return with(done("a", head), func(b *api.Branch) { b.Pushed = head })
	}
	landedIn := func(in api.Commit) []api.Branch {
		return []api.Branch{with(pushed("a1"), func(b *api.Branch) { b.LandedHead, b.LandedIn = "a1", in })}
	}
	fetched := func(f *branch.Facts) { f.Fetched = []string{f.URL} }
	for name, c := range map[string]struct {
		situation
		head                    api.Commit
		fate                    branch.Fate
		landings, dropped, gone int
	}{
		"a local tip, though never renewed": {
			situation: situation{history: "a1:root a2:a1", local: tips{"main": "root", "a": "a2"}, branches: []api.Branch{done("a", "a1")}},
			head:      "a2",
		},
		"another's pushed tip, not this clone's copy": {
			situation: situation{history: "a1:root x:root", local: tips{"a": "x"}, tracking: tips{"main": "root", "a": "a1"}, branches: []api.Branch{pushed("a1")}},
			head:      "a1",
		},
		"fetched before it was rewritten, and at work since": {
			situation: situation{history: "a1:root s=a1:root", tracking: tips{"main": "s", "a": "a1"}, branches: []api.Branch{
				with(done("a", "a2"), func(b *api.Branch) { b.Pushed, b.Unpushed, b.LandedHead, b.LandedIn = "s", true, "a1", "s" }),
			}},
			head: "s", fate: branch.Landed,
		},
		"never pushed": {
			situation: situation{tracking: tips{"main": "root"}, branches: []api.Branch{done("a", "a1")}}, fate: branch.Elsewhere,
		},
		"in another clone of this machine": {
			situation: situation{local: tips{"main": "root"}, branches: []api.Branch{done("a", "a1")}}, fate: branch.Elsewhere,
		},
		"deleted": {
			situation: situation{history: "a1:root", local: tips{"main": "root"}, branches: []api.Branch{done("a", "a1")}},
			head:      "a1", fate: branch.Gone,
		},
		"deleted from the remote": {
			situation: situation{history: "a1:root", tracking: tips{"main": "root"}, branches: []api.Branch{pushed("a1")}, change: fetched},
			head:      "a1", fate: branch.Gone, gone: 1,
		},
		"not on a fork's remote": {
			situation: situation{history: "a1:root", tracking: tips{"main": "root"}, branches: []api.Branch{pushed("a1")}, change: func(f *branch.Facts) {
				f.Fetched, f.Known.Remote = []string{f.URL}, "example.com/upstream"
			}},
			head: "a1",
		},
		"merged": {
			situation: situation{history: "a1:root m:root,a1", local: tips{"main": "m", "a": "a1"}, branches: []api.Branch{done("a", "a1")}},
			head:      "a1", fate: branch.Landed, landings: 1,
		},
		"squashed by a button": {
			situation: situation{history: "a1:root a2:a1 s=a2:root", local: tips{"main": "s", "a": "a2"}, branches: []api.Branch{done("a", "a2")}},
			head:      "a2", fate: branch.Landed, landings: 1,
		},
		"and deleted": {
			situation: situation{history: "a1:root s=a1:root", local: tips{"main": "s"}, branches: []api.Branch{done("a", "a1")}},
			head:      "a1", fate: branch.Landed, landings: 1,
		},
		"rebased by a button": {
			situation: situation{history: "a1:root a2:a1 x:root a1':x a2':a1'", local: tips{"main": "a2'", "a": "a2"}, branches: []api.Branch{done("a", "a2")}},
			head:      "a2", fate: branch.Landed, landings: 1,
		},
		"beside a commit that changes the same files": {
			situation: situation{history: "a1:root s:root", local: tips{"main": "s", "a": "a1"}, branches: []api.Branch{done("a", "a1")}},
			head:      "a1",
		},
		"repeating older work that was reverted": {
			situation: situation{history: "s=a1:root revert:s a1:root", local: tips{"main": "revert", "a": "a1"}, branches: []api.Branch{done("a", "a1")}},
			head:      "a1",
		},
		"under a branch that was squashed": {
			situation: situation{
				history: "a1:root c1:a1 s=c1:root", local: tips{"main": "s", "a": "a1", "c": "c1"},
				branches: []api.Branch{done("a", "a1"), done("c", "c1")},
			},
			head: "a1", fate: branch.Landed, landings: 2,
		},
		"a recorded landing": {
			situation: situation{history: "a1:root s:root", local: tips{"main": "s", "a": "a1"}, others: landedIn("s")},
			head:      "a1", fate: branch.Landed,
		},
		"a landing that was reset away": {
			situation: situation{
				history: "a1:root s=a1:root", before: []tips{{"main": "s", "a": "a1"}}, local: tips{"main": "root", "a": "a1"},
				branches: []api.Branch{done("a", "a1")},
			},
			head: "a1", dropped: 1,
		},
		"a landing that the first release stored with no commit": {
			situation: situation{history: "a1:root", local: tips{"main": "root", "a": "a1"}, branches: landedIn("")},
			head:      "a1",
		},
	} {
		s := c.state()
		a, r := s.Find("a"), s.Report
		if a.Commit != c.head || a.Fate != c.fate || len(r.Landings) != c.landings || len(r.Dropped) != c.dropped ||
			len(r.Gone) != c.gone {
			t.Errorf("%s: at %q with fate %d, reporting %+v", name, a.Commit, a.Fate, r)
		}
	}
}

func TestWhoseEachCommitIsAndWhatASyncMakesOfIt(t *testing.T) {
	b := claimed("b", api.StateActive, "root", "root")
	givenUp := []api.Branch{with(done("a", "a1"), func(b *api.Branch) { b.GivenUp = true })}
	stack, onParent := []api.Branch{done("a", "a1"), b}, []tips{{"main": "root", "a": "a1", "b": "b1"}}
	for name, c := range map[string]struct {
		situation
		// sync is the commit that the branch is rebuilt on, and then those that are applied.
		own, old, parents, sync string
	}{
		"on a parent": {
			situation{history: "a1:root b1:a1", local: onParent[0], branches: stack},
			"b1", "", "a", "",
		},
		"that was amended": {
			situation{history: "a1:root b1:a1 a1*:root", before: onParent, local: tips{"main": "root", "a": "a1*", "b": "b1"}, branches: stack},
			"b1", "a1", "a", "a1* b1",
		},
		"that was rebased by hand": {
			situation{history: "a1:root b1:a1 x:root a1':x", before: onParent, local: tips{"main": "x", "a": "a1'", "b": "b1"}, branches: stack},
			"b1", "", "a", "a1' b1",
		},
		"that was split": {
			situation{history: "a1:root b1:a1 p:root q:p", before: onParent, local: tips{"main": "root", "a": "q", "b": "b1"}, branches: stack},
			"b1", "a1", "a", "q b1",
		},
		"that stayed behind the base": {
			situation{history: "a1:root b1:a1 x:root", local: tips{"main": "x", "a": "a1", "b": "b1"}, branches: stack},
			"b1", "", "a", "x a1 b1",
		},
		"that was squashed": {
			situation{history: "a1:root b1:a1 s=a1:root", local: tips{"main": "s", "a": "a1", "b": "b1"}, branches: stack},
			"b1", "a1", "", "s b1",
		},
		"that was given up": {
			situation{history: "a1:root b1:a1", local: tips{"main": "root", "b": "b1"}, branches: []api.Branch{b}, former: givenUp},
			"b1", "a1", "", "root b1",
		},
		"and has been merged away": {
			situation{
				history: "a1:root b1:a1 leave:root,a1 m:b1,leave", before: []tips{{"main": "root", "b": "b1"}},
				local: tips{"main": "root", "b": "m"}, branches: []api.Branch{b}, former: givenUp,
			},
			"b1", "", "", "",
		},
		"that only ran out of time": {
			situation{history: "a1:root b1:a1", local: tips{"main": "root", "b": "b1"}, branches: []api.Branch{b}, former: []api.Branch{done("a", "a1")}},
			"a1 b1", "", "", "",
		},
		"rebased by hand with its parent's commit": {
			situation{history: "a1:root b1:a1 x:root a1':x b1':a1'", before: onParent, local: tips{"main": "x", "a": "a1", "b": "b1'"}, branches: stack},
			"b1'", "", "a", "",
		},
		"on a commit that the base has lost": {
			situation{
				history: "key:root b1:key", before: []tips{{"main": "key", "b": "b1"}}, local: tips{"main": "root", "b": "b1"},
				branches: []api.Branch{b},
			},
			"b1", "key", "", "root b1",
		},
		"used again after it has landed": {
			situation{
				history: "b1:root s=b1:root b2:b1", before: []tips{{"main": "s", "b": "b1"}}, local: tips{"main": "s", "b": "b2"},
				branches: []api.Branch{b},
			},
			"b2", "b1", "", "s b2",
		},
		"a branch cut from it is no parent": {
			situation{history: "b1:root b2:b1", local: tips{"main": "root", "a": "b1", "b": "b2"}, branches: []api.Branch{claimed("a", api.StateActive, "b1", "b1"), b}},
			"b1 b2", "", "", "",
		},
		"taking turns keeps their order": {
			situation{history: "b1:root a1:b1 b2:a1 x:root", local: tips{"main": "x", "a": "a1", "b": "b2"}, branches: []api.Branch{done("b", "b1"), done("a", "a1")}},
			"b1 b2", "", "a", "x b1 a1 b2",
		},
		"also when a sync by merging has copied the first": {
			situation{
				history: "b1:root a1:b1 b2:a1 x:root b1':x a1':b1' leave:a1',a1 m:b2,leave y:x",
				before:  []tips{{"main": "root", "a": "a1", "b": "b2"}, {"main": "x", "a": "a1'", "b": "b2"}},
				local:   tips{"main": "y", "a": "a1'", "b": "m"}, branches: []api.Branch{done("b", "b1"), done("a", "a1")},
			},
			"b1' b2", "", "a", "y b1' a1' b2",
		},
		"own work does not go with what was given up": {
			situation{history: "b1:root a1:b1 b2:a1", local: tips{"main": "root", "b": "b2"}, branches: []api.Branch{done("b", "b1")}, former: givenUp},
			"b1 b2", "a1", "", "root b1 b2",
		},
	} {
		s := c.state()
		me, sync := s.Subject, []api.Commit{}
		if plan := s.PlanSync(me, nil); !plan.Current {
			sync = append(sync, plan.Start)
			for _, run := range plan.Runs {
				sync = append(sync, run.Commits...)
			}
		}
		if fmt.Sprint(
			me.Own,
			me.Old,
			me.Parents,
			sync,
		) != fmt.Sprintf(
			"[%s] [%s] [%s] [%s]",
			c.own,
			c.old,
			c.parents,
			c.sync,
		) {
			t.Errorf("%s: own %v, old %v, parents %v, sync %v", name, me.Own, me.Old, me.Parents, sync)
		}
	}
}

func TestAHandoffBringsWhatItWasMadeOnThoughAMergeHasReplacedThat(t *testing.T) {
	s := situation{
		history:  "a1:root c1:a1 x:root a1':x leave:a1',a1 m:c1,leave",
		before:   []tips{{"main": "root", "a": "a1", "c": "c1"}, {"main": "x", "a": "a1'", "c": "c1"}},
		local:    tips{"main": "x", "a": "a1'", "c": "m", "b": "x"},
		branches: []api.Branch{done("a", "a1"), done("c", "c1")},
	}.state()
	plan := s.PlanSync(s.Subject, []branch.Want{{Branch: s.Find("c")}})
	if plan.Start != "a1'" || len(plan.Runs) != 1 {
		t.Errorf("it starts from %s, with %+v", plan.Start, plan.Runs)
	}
}

func TestBranchesThatTookTurnsLandTogether(t *testing.T) {
	turns := situation{
		history: "b1:root a1:b1 b2:a1", local: tips{"main": "root", "a": "a1", "b": "b2"},
		branches: []api.Branch{done("b", "b1"), done("a", "a1")},
	}
	s := turns.state()
	unit := s.Unit(s.Subject)
	whole, _ := s.Whole(unit)
	if tip, brings := s.AsItIs(whole, nil); len(unit) != 2 || tip != "b2" || len(brings) != 3 {
		t.Errorf("they land as %+v, by merging %s", unit, tip)
	}
}

func TestAPushReplacesOnlyTheHeadThatWasPushed(t *testing.T) {
	for pushed, want := range map[api.Commit]string{
		"":    "git push origin refs/heads/b",
		"b1'": "git push origin refs/heads/b",
		"b2":  "",
		"b1":  "git push --force-with-lease=refs/heads/b:b1 origin refs/heads/b",
	} {
		s := situation{
			history: "b1:root b1':root b2:b1'", local: tips{"b": "b2"}, tracking: tips{"main": "root", "b": pushed},
			branches: []api.Branch{done("b", "b2")},
			change:   func(f *branch.Facts) { f.Branch, f.Head, f.PushRemote = "b", "b2", "origin" },
		}.state()
		if caller, _ := s.Caller(branch.Asker{}); caller.Push.String() != want {
			t.Errorf("pushed at %q: %s", pushed, caller.Push)
		}
	}
}

func TestHandoff(t *testing.T) {
	stack := situation{
		history: "a1:root c1:a1 d1:c1", local: tips{"main": "root", "a": "a1", "c": "c1", "d": "d1", "b": "root"},
		branches: []api.Branch{done("a", "a1"), done("c", "c1"), done("d", "d1")},
	}
	for name, c := range map[string]struct {
		change func(*situation)
		want   string
	}{
		"the top of a stack":   {func(*situation) {}, "d: git merge d"},
		"nothing that it has":  {func(s *situation) { s.local["b"] = "d1" }, ""},
		"nothing that is gone": {func(s *situation) { delete(s.local, "d") }, "c: git merge c"},
		"nor of another base":  {func(s *situation) { s.branches[2].Base, s.branches[2].BaseFixed = "release", true }, "c: git merge c"},
		"the base, once":       {func(s *situation) { s.local["main"] = "d1" }, "d: git merge main"},
		"what is finished, under what is not": {
			func(s *situation) { s.branches[2] = claimed("d", api.StateExpired, "root", "root") }, "c: git merge c, d: git merge d (unfinished)",
		},
	} {
		s := stack
		s.local, s.branches = maps.Clone(s.local), slices.Clone(s.branches)
		c.change(&s)
		var candidates []api.Handoff
		for _, b := range s.branches {
			candidates = append(
				candidates,
				api.Handoff{Branch: b.Name, Head: b.Head, Start: "root", State: b.Claims[0].State},
			)
		}
		var got []string
		state := s.state()
		for _, h := range state.Handoff(state.Owed(candidates), candidates, nil) {
			got = append(got, h.Branch+": "+h.Command+map[bool]string{true: " (unfinished)"}[h.Unfinished])
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: %q", name, got)
		}
	}
}

// randomSituation lets five branches commit, merge each other and the base, start afresh and land, with a look after
// some of the moves. It also returns who made each commit.
func randomSituation(random *rand.Rand) (s situation, madeBy map[api.Commit]string) {
	names := []string{"a", "b", "c", "d", "e"}
	s.local, madeBy = tips{"main": "root"}, map[api.Commit]string{}
	for _, name := range names {
		s.local[name], s.branches = "root", append(s.branches, claimed(name, api.StateActive, "root", "root"))
	}
	for step := range 25 {
		id := api.Commit(fmt.Sprint("c", step))
		name, other := names[random.IntN(len(names))], s.local[append(names, "main")[random.IntN(len(names)+1)]]
		switch roll := random.IntN(10); {
		case roll < 5:
			s.history, madeBy[id] = s.history+fmt.Sprintf(" %s:%s", id, s.local[name]), name
		case roll < 8:
			s.history += fmt.Sprintf(" %s:%s,%s", id, s.local[name], other)
		case roll < 9:
			// What it gives up must have been seen, or nothing shows whose that was.
			s.before = append(s.before, maps.Clone(s.local))
			s.history, madeBy[id] = s.history+fmt.Sprintf(" %s:%s", id, s.local["main"]), name
		default:
			s.history += fmt.Sprintf(" %s:%s,%s", id, s.local["main"], s.local[name])
			name = "main"
		}
		if s.local[name] = id; madeBy[id] != "" || random.IntN(3) == 0 {
			s.before = append(s.before, maps.Clone(s.local))
		}
	}
	return s, madeBy
}

func TestInAnyHistoryParentsComeFirstAndNoOwnCommitIsLeftBehind(t *testing.T) {
	random, stacked, stale := rand.New(rand.NewPCG(1, 0)), 0, 0
	for range 400 {
		situation, madeBy := randomSituation(random)
		s, placed, commits := situation.state(), map[string]bool{}, parse(situation.history)
		for _, b := range s.View("main").Open {
			if placed[b.Ref] = true; slices.ContainsFunc(b.Parents,
				func(name string) bool { return name == b.Ref || !placed[name] }) {
				t.Fatalf("%s comes before one of %v in%s", b.Ref, b.Parents, situation.history)
			}
		}
		me, plan := s.Subject, s.PlanSync(s.Subject, nil)
		stacked, stale = stacked+len(me.Parents), stale+len(me.Old)
		kept := commits.Since([]api.Commit{plan.Start})
		for _, run := range plan.Runs {
			kept = append(kept, run.Commits...)
		}
		for _, id := range commits.Since([]api.Commit{me.Commit}) {
			if madeBy[id] == "b" && !slices.Contains(kept, id) {
				t.Fatalf("a sync would lose %s, given %+v in%s at %v", id, me.Work, situation.history, situation.local)
			}
		}
	}
	if stacked < 30 || stale < 10 {
		t.Errorf("only %d parents and %d old commits were tried", stacked, stale)
	}
}

func BenchmarkAStackOf100(b *testing.B) {
	s, below := situation{local: tips{"main": "root", "b": "root"}}, "root"
	for i := range 100 {
		name := fmt.Sprintf("%040d", i)
		s.history, s.local[name] = s.history+" "+name+":"+below, api.Commit(name)
		s.branches, below = append(s.branches, done(name, api.Commit(name))), name
	}
	for b.Loop() {
		s.state()
	}
}
