// Package queue is the rules of the merge queue. It is pure. The server calls Derive for the one state of each
// branch, and a lander calls Train.Step for what to build, run and land.
package queue

import (
	"slices"
	"time"

	"github.com/overlane/overlane/api"
)

// Record is what the queue keeps about a branch, beside its claims and heads.
type Record struct {
	Hold     *api.Hold     `json:"hold,omitempty"`
	Approval *api.Approval `json:"approval,omitempty"`
	// Resumed offers the branch until it next lands, and sets aside a failure from before.
	Resumed  *api.Act     `json:"resumed,omitempty"`
	Bumped   *api.Act     `json:"bumped,omitempty"`
	Finding  *api.Finding `json:"finding,omitempty"`
	Examined Examined     `json:"examined,omitzero"`
	ClosedAt time.Time    `json:"closed_at,omitzero"`
	GivenUp  GivenUp      `json:"given_up,omitzero"`
}

// GivenUp is the last time that a claim left a branch without offering its work, or that the branch itself ended. No
// earlier offer covers what came after Start.
type GivenUp struct {
	At    time.Time  `json:"at"`
	Start api.Commit `json:"start"`
	// MovedAt is the last such time with another start.
	MovedAt time.Time `json:"moved_at,omitzero"`
}

// Add takes in another such time, which may be before the last.
func (g *GivenUp) Add(start api.Commit, at time.Time) {
	earlier, later := *g, GivenUp{At: at, Start: start}
	if at.Before(g.At) {
		earlier, later = later, earlier
	}
	if earlier.Start != later.Start && earlier.At.After(g.MovedAt) {
		g.MovedAt = earlier.At
	}
	g.At, g.Start = later.At, later.Start
}

// voids reports whether a head may have commits that were given up after an offer.
func (g GivenUp) voids(offeredAt time.Time, head api.Commit) bool {
	return g.At.After(offeredAt) && g.Start != head || g.MovedAt.After(offeredAt)
}

// Examined is what approvals need to know of the work at one head.
type Examined struct {
	Head   api.Commit `json:"head"`
	Digest string     `json:"digest"`
	// Guarded is a file of it that needed an approval under Rules, or "".
	Guarded string `json:"guarded,omitempty"`
	Rules   string `json:"rules,omitempty"`
}

// Approve records an approval of a head.
func (r *Record) Approve(by api.Act, head api.Commit) {
	r.Approval = &api.Approval{Act: by, Head: head}
	r.Examine(r.Examined)
}

// Examine takes in a checkout's description of a head. An approval of that head keeps the first digest it is given.
func (r *Record) Examine(found Examined) {
	if r.Examined = found; r.Approval != nil && r.Approval.Head == found.Head && r.Approval.Digest == "" {
		r.Approval = &api.Approval{Act: r.Approval.Act, Head: found.Head, Digest: found.Digest}
	}
}

// approves returns the approval that covers a head, or nil. One that has led to a landing covers no later work,
// even with the same lines.
func (r Record) approves(head api.Commit, landedAt time.Time) *api.Approval {
	a := r.Approval
	if a == nil || a.Head == head {
		return a
	}
	if a.At.After(landedAt) && a.Digest != "" && r.Examined.Head == head && r.Examined.Digest == a.Digest {
		return a
	}
	return nil
}

// Base is what the queue keeps about a base.
type Base struct {
	Pause  *api.Hold `json:"pause,omitempty"`
	Lease  *Lease    `json:"lease,omitempty"`
	Health Health    `json:"health,omitzero"`
	// TurnWantedUntil keeps watchers from the lease while a lander waits to take a turn.
	TurnWantedUntil time.Time `json:"turn_wanted_until,omitzero"`
	// RelievedAt is when a watcher last took over from one that was blocked.
	RelievedAt time.Time `json:"relieved_at,omitzero"`
	// Permit outlives its lander's lease, since the base may have moved before that lander fell silent.
	Permit *Permit `json:"permit,omitempty"`
}

// Health is the last answer that a run gave about the base alone.
type Health struct {
	Commit api.Commit `json:"commit"`
	Passed bool       `json:"passed"`
	Run    api.RunID  `json:"run"`
}

// Lease makes one lander the only one that works on a base.
type Lease struct {
	api.Lander
	ID   api.LanderID `json:"id"`
	Seat string       `json:"seat,omitempty"`
	// Named is the branch that it was told to land, and NamedBy who did that, and when.
	Named   api.Side `json:"named,omitzero"`
	NamedBy api.Act  `json:"named_by,omitzero"`
	// WorkedAt is when it was last not blocked.
	WorkedAt time.Time `json:"worked_at,omitzero"`
}

// Permit allows a lander to land some heads. Once it is given, a hold comes too late for them.
type Permit struct {
	Lander api.LanderID `json:"lander"`
	By     api.Actor    `json:"by"`
	Heads  []api.Side   `json:"heads"`
	// OfferedAt has a time for each head.
	OfferedAt []time.Time `json:"offered_at"`
}

// Covers reports whether a branch is among the permit's. A nil permit covers none.
func (p *Permit) Covers(branch string) bool {
	return p != nil && slices.ContainsFunc(p.Heads, func(head api.Side) bool { return head.Ref == branch })
}

// Leader returns the lease while it lasts, or nil.
func (b Base) Leader(now time.Time) *Lease {
	if b.Lease == nil || !now.Before(b.Lease.SeenAt.Add(api.LanderLease)) {
		return nil
	}
	return b.Lease
}

// LedBy reports whether a lander leads the base.
func (b Base) LedBy(id api.LanderID, now time.Time) bool {
	leader := b.Leader(now)
	return leader != nil && leader.ID == id
}

// Landing reports whether a live lander has the permit for a branch.
func (b Base) Landing(branch string, now time.Time) bool {
	return b.Permit.Covers(branch) && b.LedBy(b.Permit.Lander, now)
}

// turnPatience is how long a lander's wish for a turn counts. It asks again well within that.
const turnPatience = 5 * time.Second

// relieveEvery keeps two landers that meet the same fault from taking turns at it.
const relieveEvery = 10 * time.Minute

// needsRelief reports whether the leader has been blocked for as long as it may be silent. The fault may be its own,
// such as a full disk.
func (b *Base) needsRelief(now time.Time) bool {
	leader := b.Leader(now)
	return leader != nil && leader.Blocked != "" && now.Sub(leader.WorkedAt) >= api.LanderLease &&
		now.Sub(b.RelievedAt) >= relieveEvery
}

// Lead answers a lander that takes, renews or gives up the lease.
func (b *Base) Lead(r api.LeadRequest, by api.Act) (lead api.Lead) {
	now, leader := by.At, b.Leader(by.At)
	own := b.Lease != nil && b.Lease.ID == r.Lander
	free := leader == nil || r.Seat != "" && leader.Seat == r.Seat && leader.Principal == by.By.Principal
	wanted := now.Before(b.TurnWantedUntil)
	if !own && !free && !wanted && r.Watching && !r.Leave && b.needsRelief(now) {
		free, b.RelievedAt = true, now
	}
	switch {
	case r.Leave:
		if own {
			b.Lease = nil
		}
	case own || free && (!r.Watching || !wanted):
		lease := &Lease{ID: r.Lander, Seat: r.Seat, Named: r.Named, NamedBy: by, WorkedAt: now, Lander: api.Lander{
			Principal: by.By.Principal, Host: r.Host, SeenAt: now, Blocked: r.Blocked, Since: now,
			Watching: r.Watching, Jobs: r.Jobs, Method: r.Method, Command: r.Command,
		}}
		if !r.NamedAt.IsZero() && r.NamedAt.Before(now) {
			lease.NamedBy.At = r.NamedAt
		}
		if own && r.Blocked != "" {
			lease.WorkedAt = b.Lease.WorkedAt
		}
		if own {
			lease.Since, lease.NamedBy = b.Lease.Since, b.Lease.NamedBy
		} else {
			b.TurnWantedUntil = time.Time{}
		}
		b.Lease, lead.Leading, lead.Yield = lease, true, own && r.Watching && wanted
	case !r.Watching:
		b.TurnWantedUntil = now.Add(turnPatience)
	}
	if leader = b.Leader(now); leader != nil {
		lead.Leader = &leader.Lander
	}
	return lead
}

// View shows the base at a commit.
func (b Base) View(tip api.Side, now time.Time) api.BaseQueue {
	view := api.BaseQueue{Base: api.QueueBase{
		Ref: tip.Ref, Commit: tip.Commit, State: api.BaseUnknown, Paused: b.Pause != nil, Pause: b.Pause,
	}}
	if tip.Commit != "" && b.Health.Commit == tip.Commit {
		if view.Base.State, view.Base.Run = api.BaseFailing, b.Health.Run; b.Health.Passed {
			view.Base.State = api.BasePassing
		}
	}
	if leader := b.Leader(now); leader != nil {
		view.Lander = &leader.Lander
	} else if b.Lease != nil {
		view.LostLander = &b.Lease.Lander
	}
	return view
}
