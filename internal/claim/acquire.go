package claim

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/scope"
	"github.com/overlane/overlane/internal/text"
)

// Request asks for a claim. Its fields are already validated.
type Request struct {
	ID        api.ClaimID
	Secret    SecretHash
	Token     api.TokenID
	TokenEnds *time.Time // nil when it never expires
	Holder    Holder     // an empty Task takes the default
	Label     string
	Mode      api.Mode
	Scope     scope.Set
	TTL       time.Duration
	Position  api.Position
	NoQueue   bool
	Automatic bool
	Separate  bool
}

// Outcome is a claim after a request, with what its holder should be told.
type Outcome struct {
	Claim    *Claim
	Warnings []string
	// unopposed spares Result a second search for what is in the claim's way.
	unopposed bool
}

// Acquire grants, queues or refuses a request. earlier is the claim that already has
// the request's id, if there is one: the request is then a retry.
func (b *Board) Acquire(r Request, earlier *Claim, now time.Time) (Outcome, error) {
	if earlier != nil {
		return b.retried(r, earlier, now)
	}
	if r.Holder.Task == "" {
		r.Holder.Task = b.defaultTask(r)
	}
	if err := b.NeedVersions(r.Scope); err != nil {
		return Outcome{}, err
	}
	if same := b.identical(r); same != nil {
		return b.repeated(same, r, now), nil
	}
	limits := b.settings.Rules.LimitsFor(r.Scope)
	c := &Claim{
		ID: r.ID, Secret: r.Secret, Token: r.Token, Holder: r.Holder, Label: r.Label, Mode: r.Mode, Scope: r.Scope,
		Automatic: r.Automatic, Separate: r.Separate, TTL: r.TTL, Position: r.Position, Start: r.Position.Head,
		RequestedAt: now, MovedAt: now,
	}
	if err := b.checkCaps(r.Holder.Actor, limits, 1); err != nil {
		return Outcome{}, b.refuse(r.Holder, r.Scope, err, now)
	}
	s, err := b.admit(c, r.NoQueue, now)
	if err != nil {
		return Outcome{}, b.refuse(r.Holder, r.Scope, err, now)
	}

	b.counters.Seq++
	c.Seq, c.Passed = b.counters.Seq, s.passed
	b.remember(c)
	if len(s.blockers) == 0 {
		b.grant(c, "", now)
	} else {
		latest := s.blockers[len(s.blockers)-1]
		c.State, c.ExpiresAt = api.StateQueued, now.Add(time.Duration(b.settings.Policy.QueueTimeout))
		if r.TokenEnds != nil && r.TokenEnds.Before(c.ExpiresAt) {
			c.TokenEnds, c.ExpiresAt = *r.TokenEnds, *r.TokenEnds
		}
		b.file(c)
		b.watch(c, latest)
		b.record(c, api.EventQueued, c.Holder.Actor, "behind "+latest.inLog(), now)
	}
	unopposed := c.State == api.StateActive && b.settings.AllowsNone()
	warnings := append(leaseWarnings(c, limits, now), versionWarnings(c.Scope)...)
	return Outcome{Claim: c, Warnings: warnings, unopposed: unopposed}, nil
}

func (b *Board) retried(r Request, earlier *Claim, now time.Time) (Outcome, error) {
	if !earlier.Secret.equal(r.Secret) || earlier.Holder.Principal != r.Holder.Principal ||
		earlier.Mode != r.Mode || !earlier.Scope.Equal(r.Scope) {
		return Outcome{}, api.Invalid("secret", "was already used for another claim; make a new one for each")
	}
	if !earlier.State.Live() {
		return Outcome{}, b.Ended(earlier, now)
	}
	return Outcome{Claim: earlier}, nil
}

// repeated applies the branch, base, lease and label of a request for a claim that exists.
func (b *Board) repeated(c *Claim, r Request, now time.Time) Outcome {
	outcome, before, label := Outcome{Claim: c}, c.Position, c.Label
	b.restate(c, r.Scope, r.Holder.Actor, now)
	if r.Automatic {
		return outcome
	}
	c.Label = cmp.Or(r.Label, c.Label)
	// A detached HEAD is in no merge check, so the claim does not leave a branch for it.
	if r.Position.Branch == "" && before.Branch != "" {
		r.Position = api.Position{Base: r.Position.Base}
	}
	b.move(c, r.Position, now)
	if c.Position.Branch != before.Branch {
		c.Start = c.Position.Head
		if before.Branch != "" {
			outcome.Warnings = []string{text.Moved(c.ID, before.Branch, c.Position.Branch)}
		}
	}
	switch {
	case r.TTL != 0:
		c.TTL = r.TTL
		outcome.Warnings = append(outcome.Warnings, b.restartLease(c, r.Holder.Actor, now)...)
	case c.Position != before || c.Label != label:
		b.record(c, api.EventMoved, r.Holder.Actor, "its holder asked for it again", now)
	}
	return outcome
}

// defaultTask keeps an agent's claims under one holder, so that they do not block each other.
func (b *Board) defaultTask(r Request) string {
	if held := b.byAgent[r.Holder.Actor]; len(held) > 0 {
		return slices.MaxFunc(held, func(a, b *Claim) int { return cmp.Compare(a.Seq, b.Seq) }).Holder.Task
	}
	return cmp.Or(r.Position.Branch, r.Holder.Agent)
}

func (b *Board) identical(r Request) *Claim {
	if r.Separate {
		return nil
	}
	// An agent holds few claims and a shared scope may have many, or the other way round.
	// The index has to hold a glob against every other.
	isGlob := func(s api.Scope) bool { return s.Kind == api.ScopeGlob }
	candidates := slices.Values(b.byAgent[r.Holder.Actor])
	if len(b.byAgent[r.Holder.Actor]) > 16 && !slices.ContainsFunc(r.Scope.Scopes(), isGlob) {
		candidates = b.liveNear(r.Scope)
	}
	var earliest *Claim
	for c := range candidates {
		same := c.Holder == r.Holder && c.Mode == r.Mode && !c.Separate && c.Scope.SamePaths(r.Scope)
		if same && (earliest == nil || c.Seq < earliest.Seq) {
			earliest = c
		}
	}
	return earliest
}

func (b *Board) checkCaps(actor api.Actor, limits api.Limits, adding int) error {
	if held := len(b.byAgent[actor]); held+adding > limits.PerAgent {
		return api.Fail(api.CodeCap, "%s has %s, and the rule for this scope allows %d per agent; release one first",
			actor, text.Count(held, "live claim"), limits.PerAgent).Run(api.DoList, "--mine")
	}
	if held := b.byPrincipal[actor.Principal]; held+adding > limits.PerPerson {
		return api.Fail(api.CodeCap, "%s has %s, and the rule for this scope allows %d per person; release one first",
			actor.Principal, text.Count(held, "live claim"), limits.PerPerson).Run(api.DoList, "--principal",
			actor.Principal)
	}
	return nil
}

// admit applies the overlap policy to a request, changing nothing.
func (b *Board) admit(request *Claim, noQueue bool, now time.Time) (place, error) {
	policy := b.settings.Policy.Overlap
	if noQueue {
		policy = api.OverlapRefuse
	} else if b.settings.AllowsAll() {
		return place{}, nil
	}
	s := b.placeOf(request, policy)
	if s.refused || noQueue && len(s.blockers) > 0 {
		return s, refusal(request, s.blockers, now)
	}
	return s, s.deadlock(request)
}

func refusal(request *Claim, blockers []*Claim, now time.Time) error {
	// The active blocker that lasts longest says when the scope frees up.
	named := blockers[0]
	for _, c := range blockers {
		if c.State == api.StateActive && (named.State != api.StateActive || c.ExpiresAt.After(named.ExpiresAt)) {
			named = c
		}
	}
	overlap := named.Overlap(request.Scope)
	example := text.Place(overlap)
	message := fmt.Sprintf("%s is held by %s in %s; it frees up at %s unless renewed, and at the latest at %s",
		example, named.Holder, named.ID, text.Moment(named.ExpiresAt, now), text.Moment(named.HoldUntil, now))
	if named.State == api.StateQueued {
		message = fmt.Sprintf("%s is promised to %s, whose %s is queued for it until at most %s",
			example, named.Holder, named.ID, text.Moment(named.ExpiresAt, now))
	}
	if overlap.Reason != "" {
		message += "; " + overlap.Reason
	}
	if len(blockers) > 1 {
		message += fmt.Sprintf("; also in the way: %s", text.Count(len(blockers)-1, "other claim"))
	}
	failure := api.Fail(api.CodeOverlap, "%s", message)
	failure.Overlaps = overlapsOf(request.Scope, blockers)
	return failure.Do(api.Action{Verb: api.DoShow, Claim: named.ID})
}

func leaseWarnings(c *Claim, limits api.Limits, now time.Time) []string {
	var warnings []string
	if c.TTL > time.Duration(limits.Lease) {
		warnings = append(warnings,
			fmt.Sprintf("the ttl of %s is capped at the rule's lease of %s", api.Duration(c.TTL), limits.Lease))
	}
	if c.State == api.StateActive && c.ExpiresAt.Equal(c.HoldUntil) {
		warnings = append(warnings, fmt.Sprintf("the hold limit ends this claim at %s; renewing cannot extend it",
			text.Moment(c.HoldUntil, now)))
	}
	return warnings
}
