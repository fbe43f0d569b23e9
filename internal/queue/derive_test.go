package queue_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/claim"
	"github.com/overlane/overlane/internal/mergecheck"
	"github.com/overlane/overlane/internal/queue"
)

var (
	noon   = time.Unix(1e9, 0)
	person = api.Act{By: api.Actor{Principal: "pat"}, Person: true}
)

func minute(n int) time.Time { return noon.Add(time.Duration(n) * time.Minute) }

func at(act api.Act, n int) api.Act {
	act.At = minute(n)
	return act
}

// scene has a, and b stacked on it, finished in the first two minutes, and c in the third. It is now the tenth.
type scene struct {
	queue.Facts
	a, b *api.Branch
}

func newScene() *scene {
	s := &scene{Facts: queue.Facts{
		Known:  api.Branches{Base: api.Side{Ref: "main", Commit: "m"}, AsOf: minute(10)},
		Claims: map[string][]*claim.Claim{}, Records: map[string]queue.Record{}, Bases: map[string]queue.Base{},
	}}
	for i, name := range []string{"a", "b", "c"} {
		head := api.Commit(name + "1")
		s.Known.Branches = append(s.Known.Branches,
			api.Branch{Name: name, Head: head, Pushed: head, Claims: []api.BranchClaim{{State: api.StateDone}}})
		s.Claims[name] = []*claim.Claim{{State: api.StateDone, Lingers: true, EndedAt: minute(i + 1)}}
	}
	s.a, s.b = &s.Known.Branches[0], &s.Known.Branches[1]
	s.b.Stack.Parents = []string{"a"}
	return s
}

func (s *scene) lead(command, named string, by api.Act) {
	base := s.Bases["main"]
	base.Lease = &queue.Lease{Lander: api.Lander{SeenAt: minute(10), Command: command}, NamedBy: by}
	if named != "" {
		base.Lease.Named = api.Side{Ref: named, Commit: api.Commit(named + "1")}
	}
	s.Bases["main"] = base
}

func fail(b *api.Branch, parents ...api.Side) {
	b.Verification = &api.Verification{
		Branch: api.Side{Ref: b.Name, Commit: b.Head}, Command: "test", Run: 7, ReportedAt: minute(5), Parents: parents,
	}
}

func TestEachBranchHasOneState(t *testing.T) {
	a1, agent := api.Side{Ref: "a", Commit: "a1"}, api.Act{By: api.Actor{Principal: "pat", Agent: "bot"}}
	hold := func(s *scene, by api.Act) { s.Records["a"] = queue.Record{Hold: &api.Hold{Act: by}} }
	pause := func(s *scene) { s.Bases["main"] = queue.Base{Pause: &api.Hold{Act: at(person, 4)}} }
	approved := func(s *scene, digest string) {
		s.Settings.Policy.Approval = api.ApprovalPerson
		s.Records["a"] = queue.Record{
			Approval: &api.Approval{Act: at(person, 4), Head: "a0", Digest: "lines"},
			Examined: queue.Examined{Head: "a1", Digest: digest},
		}
	}
	// A star marks what a lander may not land.
	for want, cases := range map[string]map[string]func(*scene){
		"a:queued b:queued c:queued": {
			"as finished":                   func(*scene) {},
			"failed at an earlier head":     func(s *scene) { fail(s.a); s.a.Head, s.a.Pushed = "a2", "a2" },
			"failed another command":        func(s *scene) { fail(s.a); s.lead("other", "", person) },
			"failed with another parent":    func(s *scene) { fail(s.b, api.Side{Ref: "a", Commit: "a0"}) },
			"named by whoever holds it":     func(s *scene) { hold(s, at(person, 4)); s.lead("test", "a", at(person, 6)) },
			"a conflict on an earlier base": func(s *scene) { s.conflict("m0") },
		},
		"c:queued a:queued b:queued": {"bumped": func(s *scene) { s.Records["c"] = queue.Record{Bumped: new(at(person, 4))} }},
		"c:queued a:held* b:waiting": {
			"held":                    func(s *scene) { hold(s, at(agent, 4)) },
			"held after it was named": func(s *scene) { hold(s, at(person, 7)); s.lead("test", "a", at(person, 6)) },
			"named by an agent":       func(s *scene) { hold(s, at(person, 4)); s.lead("test", "a", at(agent, 6)) },
		},
		"c:queued b:waiting a:working*": {"claimed again after it was named": func(s *scene) {
			s.Claims["a"] = append(s.Claims["a"], &claim.Claim{State: api.StateActive, RequestedAt: minute(7)})
			s.lead("test", "a", at(person, 6))
		}},
		"c:queued b:waiting a:unfinished*": {"reset away": func(s *scene) { s.a.Withdrawn = true }},
		"c:queued a:waiting* b:waiting":    {"not pushed": func(s *scene) { s.a.Head, s.a.Unpushed = "a2", true }},
		"b:queued c:queued a:failed":       {"a child may mend it": func(s *scene) { fail(s.a) }},
		"c:queued a:failed b:waiting":      {"the child did not": func(s *scene) { fail(s.a); fail(s.b, a1) }},
		"c:queued a:conflict b:waiting": {
			"by the lander": func(s *scene) { s.conflict("m") },
			"by a check": func(s *scene) {
				s.Evidence = mergecheck.NewEvidence([]api.Check{{A: s.Known.Base, B: a1, Result: api.ResultConflict}})
			},
		},
		"a:queued* b:queued* c:queued*": {
			"paused":                    pause,
			"paused, named by an agent": func(s *scene) { pause(s); s.lead("test", "c", at(agent, 6)) },
		},
		"a:queued c:queued* b:queued":  {"paused, named by a person": func(s *scene) { pause(s); s.lead("test", "b", at(person, 6)) }},
		"a:queued b:review* c:review*": {"approved before a sync": func(s *scene) { approved(s, "lines") }},
		"a:review* b:review* c:review*": {
			"changed since":          func(s *scene) { approved(s, "other lines") },
			"the same lines, landed": func(s *scene) { approved(s, "lines"); s.a.LandedAt = minute(5) },
		},
		"c:verifying a:queued b:queued": {"a run keeps its place": func(s *scene) {
			s.Runs = []api.VerifyRun{{ID: 1, Base: s.Known.Base, Heads: []api.Side{{Ref: "c", Commit: "c1"}}}}
		}},
	} {
		for name, change := range cases {
			s := newScene()
			change(s)
			var got []string
			for _, e := range queue.Derive(s.Facts).Entries {
				got = append(got, fmt.Sprint(e.Branch, ":", e.State, map[bool]string{false: "*"}[e.Cleared]))
			}
			if strings.Join(got, " ") != want {
				t.Errorf("%s: got %v, want %s", name, got, want)
			}
		}
	}
}

func (s *scene) conflict(base api.Commit) {
	s.Records["a"] = queue.Record{
		Finding: &api.Finding{Branch: api.Side{Ref: "a", Commit: "a1"}, Base: base, State: api.EntryConflict},
	}
}

func TestAWatcherGivesWayToATurnAndThenLeadsAgain(t *testing.T) {
	var base queue.Base
	ask := func(id api.LanderID, leave bool) api.Lead {
		return base.Lead(
			api.LeadRequest{Post: api.Post{Lander: id}, Watching: id != "turn", Leave: leave},
			at(person, 0),
		)
	}
	for i, step := range []struct {
		id                    api.LanderID
		leave, leading, yield bool
	}{
		{id: "watcher", leading: true}, {id: "standby"}, {id: "watcher", leading: true},
		{id: "turn"}, {id: "watcher", leading: true, yield: true}, {id: "watcher", leave: true},
		{id: "standby"}, {id: "turn", leading: true}, {id: "standby", leave: true}, {id: "watcher"},
		{id: "turn", leave: true}, {id: "watcher", leading: true},
	} {
		if got := ask(step.id, step.leave); got.Leading != step.leading || got.Yield != step.yield {
			t.Fatalf("step %d, %+v: got %+v", i, step, got)
		}
	}
}

func TestAStandbyTakesOverFromALanderThatStaysBlockedButTheyDoNotTakeTurns(t *testing.T) {
	var base queue.Base
	began, leaders := time.Now(), ""
	for second := range 700 {
		for _, id := range []api.LanderID{"a", "b"} {
			r := api.LeadRequest{Post: api.Post{Lander: id}, Watching: true, Blocked: "the disk is full"}
			lead := base.Lead(r, api.Act{At: began.Add(time.Duration(second) * time.Second)})
			if lead.Leading && base.Lease.Since.Equal(base.Lease.SeenAt) {
				leaders += fmt.Sprintf("%s at %d, ", id, second)
			}
		}
	}
	if want := "a at 0, b at 20, a at 620, "; leaders != want {
		t.Errorf("got %s want %s", leaders, want)
	}
}
