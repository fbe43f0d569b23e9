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

// history reads commits written as name:parent,parent, the oldest first. One that ends in = keeps its first parent's tree.
func history(written string) *branch.Graph {
	commits := []branch.Commit{{ID: "root", Tree: "root"}}
	for word := range strings.FieldsSeq(written) {
		word, sameTree := strings.CutSuffix(word, "=")
		name, parents, _ := strings.Cut(word, ":")
		c := branch.Commit{ID: api.Commit(name), Tree: name}
		for parent := range strings.SplitSeq(parents, ",") {
			c.Parents = append(c.Parents, api.Commit(parent))
		}
		if sameTree {
			c.Tree = string(c.Parents[0])
		}
		commits = append(commits, c)
	}
	return branch.NewGraph(commits)
}

type tips = map[string]api.Commit

func claimed(name string, state api.State, start, head api.Commit) api.Branch {
	claim := api.BranchClaim{
		ID:     api.ClaimID("clm_" + name),
		State:  state,
		Start:  start,
		Head:   head,
		Holder: api.Actor{Principal: name},
	}
	return api.Branch{Name: name, Head: head, Claims: []api.BranchClaim{claim}}
}

func done(name string, head api.Commit) api.Branch { return claimed(name, api.StateDone, "root", head) }

func with(b api.Branch, change func(*api.Branch)) api.Branch {
	change(&b)
	return b
}

// situation is a repository on the local server, unless it has a remote. The branch b is the one asked about.
type situation struct {
	history          string
	local, tracking  tips
	branches, others []api.Branch
	former           []api.Branch
	// squashed maps a head to the commit that has its work, and like to one that merely changed its files.
	squashed, like map[api.Commit]api.Commit
	change         func(*branch.Facts)
}

func (s situation) state() *branch.State {
	f := branch.Facts{Graph: history(s.history), Asked: branch.Asked{Branch: "b"}}
	f.Known = api.Branches{
		Local:     s.tracking == nil,
		Principal: "b",
		Branches:  s.branches,
		Others:    s.others,
		Base:      api.Side{Ref: "main"},
	}
	if f.Local, f.Tracking = s.local, s.tracking; s.tracking != nil {
		f.Remote, f.URL = "origin", "example.com/shop"
	}
	if s.change != nil {
		s.change(&f)
	}
	state, copies := branch.Count(f), map[branch.Copy]branch.Copied{}
	for _, c := range state.Copies() {
		copies[c] = branch.Copied{In: s.squashed[c.Head], Like: s.like[c.Head]}
	}
	state.Complete(copies, s.former)
	return state
}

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
		head                   api.Commit
		fate                   branch.Fate
		landings, undone, gone int
		behind                 bool
	}{
		"a local tip, though never renewed": {
			situation: situation{history: "a1:root a2:a1", local: tips{"main": "root", "a": "a2"}, branches: []api.Branch{done("a", "a1")}},
			head:      "a2",
		},
		"another's pushed tip, not this clone's copy": {
			situation: situation{history: "a1:root x:root", local: tips{"a": "x"}, tracking: tips{"main": "root", "a": "a1"}, branches: []api.Branch{pushed("a1")}},
			head:      "a1",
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
		"like a commit of the base": {
			situation: situation{history: "a1:root s:root", local: tips{"main": "s", "a": "a1"}, branches: []api.Branch{done("a", "a1")}, like: map[api.Commit]api.Commit{"a1": "s"}},
			head:      "a1",
		},
		"like one, and deleted": {
			situation: situation{history: "a1:root s:root", local: tips{"main": "s"}, branches: []api.Branch{done("a", "a1")}, like: map[api.Commit]api.Commit{"a1": "s"}},
			head:      "a1", fate: branch.Landed, landings: 1,
		},
		"like another's landing, and deleted": {
			situation: situation{
				history: "a1:root c1:root s:root", local: tips{"main": "s", "c": "c1"}, branches: []api.Branch{done("a", "a1"), done("c", "c1")},
				like: map[api.Commit]api.Commit{"a1": "s"}, squashed: map[api.Commit]api.Commit{"c1": "s"},
			},
			head: "a1", fate: branch.Gone, landings: 1,
		},
		"under a branch that was squashed": {
			situation: situation{
				history: "a1:root c1:a1 s:root", local: tips{"main": "s", "a": "a1", "c": "c1"},
				branches: []api.Branch{done("a", "a1"), done("c", "c1")}, squashed: map[api.Commit]api.Commit{"c1": "s"},
			},
			head: "a1", fate: branch.Landed, landings: 2,
		},
		"a recorded landing": {
			situation: situation{history: "a1:root s:root", local: tips{"main": "s", "a": "a1"}, others: landedIn("s")},
			head:      "a1", fate: branch.Landed,
		},
		"that was undone": {
			situation: situation{history: "a1:root s:root", local: tips{"main": "root", "a": "a1"}, others: landedIn("s")},
			head:      "a1", undone: 1,
		},
		"that this clone has not fetched": {
			situation: situation{history: "a1:root", tracking: tips{"main": "root", "a": "a1"}, others: landedIn("s")},
			head:      "a1", behind: true,
		},
		"that the last release stored with no commit": {
			situation: situation{history: "a1:root", local: tips{"main": "root", "a": "a1"}, branches: landedIn("")},
			head:      "a1", undone: 1,
		},
	} {
		s := c.state()
		a, r := s.Find("a"), s.Report
		if a.Commit != c.head || a.Fate != c.fate || len(r.Landings) != c.landings || len(r.Undone) != c.undone ||
			len(r.Gone) != c.gone || (s.View("main").Behind != "") != c.behind {
			t.Errorf("%s: at %q with fate %d, behind %q, reporting %+v", name, a.Commit, a.Fate, s.View("main").Behind,
				r)
		}
	}
}

func TestWhichCommitsAreABranchsOwn(t *testing.T) {
	b := claimed("b", api.StateActive, "root", "root")
	givenUp := []api.Branch{with(done("a", "a1"), func(b *api.Branch) { b.GivenUp = true })}
	for name, c := range map[string]struct {
		situation
		own, old, parents string
	}{
		"on a parent": {
			situation{history: "a1:root b1:a1", local: tips{"main": "root", "a": "a1", "b": "b1"}, branches: []api.Branch{b, done("a", "a1")}},
			"b1", "", "a",
		},
		"that was amended": {
			situation{history: "a1:root b1:a1 a2:root", local: tips{"main": "root", "a": "a2", "b": "b1"}, branches: []api.Branch{done("a", "a1"), b}},
			"b1", "a1", "a",
		},
		"that was squashed": {
			situation{
				history: "a1:root b1:a1 s:root", local: tips{"main": "s", "a": "a1", "b": "b1"},
				branches: []api.Branch{done("a", "a1"), b}, squashed: map[api.Commit]api.Commit{"a1": "s"},
			},
			"b1", "a1", "",
		},
		"that was given up": {
			situation{history: "a1:root b1:a1", local: tips{"main": "root", "b": "b1"}, branches: []api.Branch{b}, former: givenUp},
			"b1", "a1", "",
		},
		"and has been merged away": {
			situation{history: "a1:root b1:a1 t:root,a1= m:b1,t", local: tips{"main": "root", "b": "m"}, branches: []api.Branch{b}, former: givenUp},
			"b1 t m", "", "",
		},
		"that only ran out of time": {
			situation{history: "a1:root b1:a1", local: tips{"main": "root", "b": "b1"}, branches: []api.Branch{b}, former: []api.Branch{done("a", "a1")}},
			"a1 b1", "", "",
		},
		"a branch cut from it is no parent": {
			situation{history: "b1:root b2:b1", local: tips{"main": "root", "a": "b1", "b": "b2"}, branches: []api.Branch{claimed("a", api.StateActive, "b1", "b1"), b}},
			"b1 b2", "", "",
		},
		"what its reflog shows it made is never another's": {
			situation{history: "a1:root b1:a1", local: tips{"main": "root", "b": "b1"}, branches: []api.Branch{b}, former: givenUp, change: func(f *branch.Facts) {
				f.Made = []branch.Made{{Branch: "b", Tip: "a1"}}
			}},
			"a1 b1", "", "",
		},
		"taking turns makes no circle": {
			situation{history: "b1:root a1:b1 b2:a1", local: tips{"main": "root", "a": "a1", "b": "b2"}, branches: []api.Branch{done("b", "b1"), done("a", "a1")}},
			"b2", "", "a",
		},
		"nor does a sync of each onto the other": {
			situation{
				history: "b1:root a1:root a2:b1 b2:a1", local: tips{"main": "root", "a": "a2", "b": "b2"},
				branches: []api.Branch{done("b", "b1"), done("a", "a1")},
			},
			"b2", "a1", "a",
		},
		"nor lets its own work go with what was given up": {
			situation{history: "b1:root a1:b1 b2:a1", local: tips{"main": "root", "b": "b2"}, branches: []api.Branch{done("b", "b1")}, former: givenUp},
			"b1 a1 b2", "", "",
		},
	} {
		got := c.state().Subject
		if fmt.Sprint(got.Own, got.Old, got.Parents) != fmt.Sprintf("[%s] [%s] [%s]", c.own, c.old, c.parents) {
			t.Errorf("%s: own %v, old %v, parents %v", name, got.Own, got.Old, got.Parents)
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
		facts := branch.HandoffFacts{BaseChangedScope: true}
		for _, b := range s.branches {
			facts.Candidates = append(facts.Candidates,
				api.Handoff{Branch: b.Name, Head: b.Head, Start: "root", State: b.Claims[0].State})
		}
		var got []string
		for _, h := range s.state().Handoff(facts) {
			got = append(got, h.Branch+": "+h.Command+map[bool]string{true: " (unfinished)"}[h.Unfinished])
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: %q", name, got)
		}
	}
}

// randomSituation lets five branches commit, merge each other and the base, be rewritten, land and be deleted. It also
// returns who made each commit, as their reflogs would say.
func randomSituation(random *rand.Rand) (s situation, made []branch.Made) {
	names := []string{"a", "b", "c", "d", "e"}
	s.local = tips{"main": "root"}
	for _, name := range names {
		s.local[name], s.branches = "root", append(s.branches, claimed(name, api.StateActive, "root", "root"))
	}
	for step := range 25 {
		slot, id := random.IntN(len(names)), api.Commit(fmt.Sprint("c", step))
		name, other := names[slot], s.local[append(names, "main")[random.IntN(len(names)+1)]]
		switch roll := random.IntN(10); {
		case roll < 5:
			s.history += fmt.Sprintf(" %s:%s", id, s.local[name])
			made = append(made, branch.Made{Branch: name, Tip: id})
		case roll < 8:
			s.history += fmt.Sprintf(" %s:%s,%s", id, s.local[name], other)
		case roll < 9:
			s.history += fmt.Sprintf(" %s:%s", id, s.local["main"])
			made = append(made, branch.Made{Branch: name, Tip: id})
		default:
			s.history += fmt.Sprintf(" %s:%s,%s", id, s.local["main"], s.local[name])
			name = "main"
		}
		if s.local[name] = id; name != "main" && random.IntN(3) == 0 {
			s.branches[slot] = done(name, id)
		}
	}
	if gone := names[random.IntN(len(names))]; gone != "b" {
		delete(s.local, gone)
	}
	s.change = func(f *branch.Facts) { f.Made = made }
	return s, made
}

func TestInAnyHistoryParentsComeFirstAndNoOwnCommitIsLeftBehind(t *testing.T) {
	random, stacked, stale := rand.New(rand.NewPCG(1, 0)), 0, 0
	for range 1500 {
		situation, made := randomSituation(random)
		s, placed := situation.state(), map[string]bool{}
		for _, b := range s.View("main").Open {
			if placed[b.Ref] = true; slices.ContainsFunc(b.Parents,
				func(name string) bool { return name == b.Ref || !placed[name] }) {
				t.Fatalf("%s comes before one of %v in%s", b.Ref, b.Parents, situation.history)
			}
		}
		me, plan := s.Subject, s.PlanSync(nil)
		stacked, stale = stacked+len(me.Parents), stale+len(me.Old)
		for _, m := range made {
			below := func(tops []api.Commit) bool {
				return slices.ContainsFunc(tops, func(top api.Commit) bool { return s.Graph.Contains(top, m.Tip) })
			}
			brought := slices.ContainsFunc(plan.Targets,
				func(t branch.Target) bool { return s.Graph.Contains(t.Commit, m.Tip) })
			if m.Branch == "b" && s.Graph.Contains(me.Commit, m.Tip) && !s.Graph.Contains(s.BaseTip("main"), m.Tip) &&
				(below(me.Old) || !slices.Contains(me.Own, m.Tip) && !brought) {
				t.Fatalf("a sync would lose %s, given %+v in%s", m.Tip, me.Work, situation.history)
			}
		}
	}
	if stacked < 300 || stale < 100 {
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
