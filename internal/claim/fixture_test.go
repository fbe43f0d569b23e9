package claim_test

import (
	"errors"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/claim"
	"github.com/overlane/overlane/internal/policy"
	"github.com/overlane/overlane/internal/scope"
)

var start = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// fixture is a board with a clock.
type fixture struct {
	*claim.Board
	t        *testing.T
	now      time.Time
	requests int
}

func newFixture(t *testing.T) *fixture { return &fixture{Board: claim.NewBoard(), t: t, now: start} }

func (f *fixture) pass(d time.Duration) {
	f.now = f.now.Add(d)
	f.Settle(f.now)
}

func scopeOf(t *testing.T, paths ...string) scope.Set {
	t.Helper()
	var scopes []api.Scope
	for _, path := range paths {
		s, _, err := scope.Reader{}.Path(path)
		if err != nil {
			t.Fatal(err)
		}
		scopes = append(scopes, s)
	}
	set, err := scope.NewSet(scopes)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

// request is for an agent of one principal; paths are separated by spaces.
func (f *fixture) request(agent, paths string, changes ...func(*claim.Request)) claim.Request {
	f.requests++
	id := api.ClaimID("clm_" + strconv.Itoa(f.requests))
	r := claim.Request{
		ID:     id,
		Secret: claim.HashSecret(string(id)),
		Mode:   api.ModeExclusive,
		Scope:  scopeOf(f.t, strings.Fields(paths)...),
		Holder: claim.Holder{Actor: api.Actor{Principal: "pat", Agent: agent}, Task: "t"},
	}
	for _, change := range changes {
		change(&r)
	}
	return r
}

func shared(r *claim.Request)  { r.Mode = api.ModeShared }
func noQueue(r *claim.Request) { r.NoQueue = true }

func ttl(d time.Duration) func(*claim.Request) { return func(r *claim.Request) { r.TTL = d } }
func task(name string) func(*claim.Request)    { return func(r *claim.Request) { r.Holder.Task = name } }

func on(branch string) func(*claim.Request) {
	return func(r *claim.Request) { r.Position = api.Position{Branch: branch, Head: "c0ffee"} }
}

func (f *fixture) acquire(want api.State, agent, paths string, changes ...func(*claim.Request)) *claim.Claim {
	f.t.Helper()
	outcome, err := f.Acquire(f.request(agent, paths, changes...), nil, f.now)
	if err != nil {
		f.t.Fatalf("%s asking for %s: %v", agent, paths, err)
	}
	f.expect(want, outcome.Claim)
	return outcome.Claim
}

func (f *fixture) refuse(want api.Code, agent, paths string, changes ...func(*claim.Request)) api.Failure {
	f.t.Helper()
	_, err := f.Acquire(f.request(agent, paths, changes...), nil, f.now)
	return f.failure(want, err)
}

func (f *fixture) failure(want api.Code, err error) api.Failure {
	f.t.Helper()
	failure, ok := errors.AsType[*api.Failure](err)
	if !ok || failure.Cause.Code != want {
		f.t.Fatalf("got %v, want a failure with code %s", err, want)
	}
	return *failure
}

func proofFor(c *claim.Claim) claim.Proof {
	return claim.Proof{Actor: c.Holder.Actor, Secret: claim.HashSecret(string(c.ID))}
}

func (f *fixture) release(c *claim.Claim, done bool) {
	f.t.Helper()
	if _, err := f.Release(c, proofFor(c), done, api.Position{}, f.now); err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) renew(c *claim.Claim) (claim.Outcome, error) {
	return f.Renew(c, proofFor(c), 0, api.Position{}, f.now)
}

func (f *fixture) expect(want api.State, claims ...*claim.Claim) {
	f.t.Helper()
	for _, c := range claims {
		if c.State != want {
			f.t.Fatalf("%s of %s is %s, want %s", c.ID, c.Holder, c.State, want)
		}
	}
}

func (f *fixture) expectTime(what string, got time.Time, sinceStart time.Duration) {
	f.t.Helper()
	if got.Sub(start) != sinceStart {
		f.t.Fatalf("%s is %v after the start, want %v", what, got.Sub(start), sinceStart)
	}
}

func (f *fixture) mentions(message string, parts ...string) {
	f.t.Helper()
	for _, part := range parts {
		if !strings.Contains(message, part) {
			f.t.Errorf("%q does not mention %q", message, part)
		}
	}
}

func (f *fixture) setRule(change api.RuleChange) {
	f.t.Helper()
	rules, err := f.Settings().Rules.Set(change)
	if err != nil {
		f.t.Fatal(err)
	}
	f.Configure(policy.Settings{Policy: f.Settings().Policy, Rules: rules}, f.now)
}

func (f *fixture) setOverlap(overlap api.OverlapPolicy) {
	settings := f.Settings()
	settings.Policy.Overlap = overlap
	f.Configure(settings, f.now)
}
