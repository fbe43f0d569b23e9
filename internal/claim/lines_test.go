package claim_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/claim"
	"github.com/overlane/overlane/internal/scope"
)

// at is one line of the file f in the version that a hex digit names. Line 0 says that the caller lacks it.
func at(digit string, line int) api.Version {
	v := api.Version{Blob: api.Blob(strings.Repeat(digit, 40))}
	if line > 0 {
		v.Ranges = []api.LineRange{{From: line, To: line}}
	}
	return v
}

func (f *fixture) lineOfF(versions ...api.Version) scope.Set {
	lines := &api.Lines{Ranges: versions[0].Ranges, Versions: versions}
	set, err := scope.NewSet([]api.Scope{{Kind: api.ScopeFile, Pattern: "f", Lines: lines}})
	if err != nil {
		f.t.Fatal(err)
	}
	return set
}

func (f *fixture) line(versions ...api.Version) func(*claim.Request) {
	return func(r *claim.Request) { r.Scope = f.lineOfF(versions...) }
}

func TestARequestIsSentBackForEachVersionThatLiveClaimsCountIn(t *testing.T) {
	f := newFixture(t)
	first := f.acquire(active, "a", "", f.line(at("a", 10)))
	f.TakeChanges()
	wanted := f.refuse(api.CodeUntranslated, "c", "", f.line(at("c", 50))).Versions
	if !slices.Equal(wanted, []api.FileVersion{{Path: "f", Blob: at("a", 0).Blob}}) || len(f.TakeChanges().Events) > 0 {
		t.Fatalf("asked for %v, or logged it", wanted)
	}
	// A claim on yet another version arrives, and queues, while c translates.
	f.acquire(queued, "b", "", f.line(at("b", 11), at("a", 10)))
	wanted = f.refuse(api.CodeUntranslated, "c", "", f.line(at("c", 50), at("a", 40))).Versions
	if !slices.Equal(wanted, []api.FileVersion{{Path: "f", Blob: at("b", 0).Blob}}) {
		t.Fatalf("asked for %v", wanted)
	}
	f.acquire(active, "c", "", f.line(at("c", 50), at("a", 40), at("b", 41)))

	_, err := f.Widen(first, proofFor(first), f.lineOfF(at("a", 40)), f.now)
	f.failure(api.CodeUntranslated, err)
	_, err = f.Widen(first, proofFor(first), f.lineOfF(at("a", 40), at("b", 41), at("c", 50)), f.now)
	f.mentions(
		f.failure(api.CodeOverlap, err).Cause.Message,
		"f:50 (at your 40, in another version of the file) is held by pat/c",
	)
}

func TestLinesThatCannotBeComparedWaitUntilEitherSideTranslates(t *testing.T) {
	for _, byHolder := range []bool{false, true} {
		f := newFixture(t)
		held := f.acquire(active, "a", "", f.line(at("a", 10)))
		waiting := f.acquire(queued, "b", "", f.line(at("b", 50), at("a", 0)))
		f.mentions(f.InTheWay(waiting)[0].Reason, "aaaaaaaa", "git fetch")
		if byHolder {
			f.acquire(active, "a", "", f.line(at("a", 10), at("b", 10)))
		} else {
			f.acquire(active, "b", "", f.line(at("b", 50), at("a", 50)))
		}
		if f.expect(active, held, waiting); f.Counters().Seq != 2 {
			t.Error("asking again made another claim")
		}
	}
}

func TestLinesQueueShareAndRefuseADeadlock(t *testing.T) {
	f := newFixture(t)
	a := f.acquire(active, "a", "", f.line(at("a", 10)))
	f.acquire(active, "b", "", f.line(at("a", 20)))
	f.acquire(queued, "a", "", f.line(at("a", 21)))
	f.refuse(api.CodeDeadlock, "b", "", f.line(at("a", 9)))
	f.acquire(active, "c", "", f.line(at("a", 30)), shared)
	f.acquire(active, "d", "", f.line(at("a", 30)), shared)
	next := f.acquire(queued, "e", "", f.line(at("a", 11)))
	// Free lines do not overtake a claim that waits for the whole file.
	f.acquire(queued, "g", "f")
	f.acquire(queued, "h", "", f.line(at("a", 90)))
	f.release(a, true)
	f.expect(active, next)
}

func TestEachOverlapIsSettledByTheRuleWhereItLies(t *testing.T) {
	rule := func(f *fixture, path string, overlap api.OverlapPolicy) {
		f.setRule(api.RuleChange{Rule: api.Rule{Path: path, Overlap: overlap}})
	}
	for _, c := range []struct {
		project     api.OverlapPolicy
		held, asked string
		want        api.State // "" is a refusal
	}{
		{api.OverlapSerialise, "CHANGES.md a.go", "CHANGES.md b.go", active},
		{api.OverlapSerialise, "CHANGES.md a.go", "CHANGES.md a.go", queued},
		{api.OverlapSerialise, ".", "CHANGES.md", active},
		{api.OverlapSerialise, "*.md", "CHANGES.md", active},
		{api.OverlapSerialise, "*.md", "*.md", queued},
		{api.OverlapSerialise, "docs/a.md", "**/*.md", active},
		{api.OverlapSerialise, "docs/", "docs/", queued},
		{api.OverlapSerialise, "db/a.sql", "a.go db/", ""},
		{api.OverlapSerialise, ".", ".", ""},
		{api.OverlapSerialise, "a.go db/a.sql", "a.go db/b.sql", queued},
		{api.OverlapRefuse, "docs/api/a.md", "docs/", queued},
		{api.OverlapAllow, "a.go", "a.go", active},
		{api.OverlapAllow, "docs/api/a.md", "docs/", queued},
	} {
		t.Run(string(c.project)+" "+c.held+", "+c.asked, func(t *testing.T) {
			f := newFixture(t)
			f.setOverlap(c.project)
			rule(f, "CHANGES.md", api.OverlapAllow)
			rule(f, "docs", api.OverlapAllow)
			rule(f, "docs/api", api.OverlapSerialise)
			rule(f, "db", api.OverlapRefuse)
			if f.acquire(active, "a", c.held); c.want == "" {
				f.refuse(api.CodeOverlap, "b", c.asked)
			} else {
				f.acquire(c.want, "b", c.asked)
			}
		})
	}
}

func TestARuleThatAllowsMovesTheQueueOnEveryServer(t *testing.T) {
	f := newFixture(t)
	code, _ := f.acquire(active, "a", "a.go"), f.acquire(active, "b", "CHANGES.md")
	both, log := f.acquire(queued, "c", "a.go CHANGES.md"), f.acquire(queued, "d", "CHANGES.md")
	other := newFixture(t)
	catchUp := func() {
		var stored []*claim.Claim
		for _, c := range f.TakeChanges().Claims {
			stored = append(stored, new(*c))
		}
		other.Restore(f.Settings(), f.Counters(), stored)
		other.Settle(f.now)
	}
	catchUp()
	f.setRule(api.RuleChange{Rule: api.Rule{Path: "CHANGES.md", Overlap: api.OverlapAllow}})
	f.expect(active, log)
	f.expect(queued, both)
	catchUp()
	other.release(other.Find(code.ID), false)
	other.expect(active, other.Find(both.ID))
}
