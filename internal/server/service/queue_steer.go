package service

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
	"github.com/overlane/overlane/internal/claim"
	"github.com/overlane/overlane/internal/queue"
	"github.com/overlane/overlane/internal/text"
)

func (t *transaction) act(a Access) api.Act {
	return api.Act{By: a.Actor(), Person: a.InPerson() == nil, At: t.now}
}

// steering is one request to hold, resume, approve or bump a branch.
type steering struct {
	*transaction
	by     api.Act
	entry  api.Entry
	record queue.Record
	base   queue.Base
	claims []*claim.Claim

	warnings []string
}

func (s *steering) log(kind api.EventKind, detail string) {
	s.board.LogOn(s.entry.Branch, kind, s.by.By, detail, s.now)
}

func checkSteer(r api.SteerRequest) error {
	switch {
	case r.All && r.Branch != "":
		return api.Invalid("branch", "cannot go with all")
	case !r.All && r.Branch == "":
		return required("branch", r.Branch)
	}
	return text.FirstInvalid(checkBranch("branch", r.Branch), checkBranch("base", r.Base), checkCommit("head", r.Head),
		text.Line("reason", r.Reason, api.MaxLabelLength))
}

func (t *transaction) entryOf(name string) (api.Entry, queue.Facts, error) {
	facts, err := t.queueFacts([]string{name}, "")
	if err != nil {
		return api.Entry{}, facts, err
	}
	entry, found := queue.Derive(facts).Find(name)
	if !found {
		err = api.Fail(api.CodeNotFound,
			"the queue has no branch %q; a claim on it, or overlane claim open, puts it there", name).Run(api.DoQueue)
	}
	return entry, facts, err
}

// steer changes one branch's record, and returns the entry as it then is.
func (s Queue) steer(
	ctx context.Context, a Access, p Permission, r api.SteerRequest, change func(*steering) error,
) (api.Steered, error) {
	if err := text.FirstInvalid(checkSteer(r), required("branch", r.Branch)); err != nil {
		return api.Steered{}, err
	}
	return locked(ctx, s.core, a, needs{permission: p, alone: true}, func(t *transaction) (api.Steered, error) {
		return t.steer(a, r.Branch, change)
	})
}

func (t *transaction) steer(a Access, name string, change func(*steering) error) (steered api.Steered, err error) {
	entry, facts, err := t.entryOf(name)
	if err != nil {
		return steered, err
	}
	s := &steering{
		transaction: t, by: t.act(a), entry: entry, record: facts.Records[name],
		base: facts.Bases[entry.Base], claims: facts.Claims[name], warnings: []string{},
	}
	if err := change(s); err != nil {
		return steered, err
	}
	if err := t.tx.SaveQueueRecords(t.ctx, map[string]queue.Record{name: s.record}); err != nil {
		return steered, err
	}
	entry, facts, err = t.entryOf(name)
	steered = api.Steered{BaseQueue: facts.View(entry.Base), Entry: &entry, Warnings: s.warnings, Advice: entry.Advice}
	return steered, err
}

// ownOrPerson refuses an agent that has no part in the branch. One that nobody has claimed is anybody's.
func (s *steering) ownOrPerson() error {
	own := len(s.claims) == 0 || s.record.Hold != nil && s.record.Hold.By == s.by.By ||
		slices.ContainsFunc(s.claims, func(c *claim.Claim) bool { return c.Holder.Actor == s.by.By })
	if own || s.by.Person {
		return nil
	}
	return api.Fail(api.CodeForbidden, "%s is the work of %s, so only that agent or a person may do this",
		s.entry.Branch, s.entry.Holder).Run("overlane whoami")
}

// Hold keeps a branch from landing, or pauses a base.
func (s Queue) Hold(ctx context.Context, a Access, r api.SteerRequest) (api.Steered, error) {
	if r.All {
		return s.pause(ctx, a, r, true)
	}
	return s.steer(ctx, a, ToWrite, r, func(s *steering) error {
		if s.entry.LandedIn != "" {
			return api.Fail(api.CodeTooLate, "it is too late: %s %s", r.Branch, s.entry.Reason)
		}
		if err := text.FirstInvalid(s.ownOrPerson(), tooLate(r.Branch, s.base, s.now)); err != nil {
			return err
		}
		s.hold(r.Reason)
		return nil
	})
}

func (s *steering) hold(reason string) {
	if s.base.Permit.Covers(s.entry.Branch) {
		s.warnings = append(s.warnings, "a lander already had leave to land "+s.entry.Branch+
			" as it was, so those commits may be in the base")
	}
	if was := s.record.Hold; was != nil && was.Person && !s.by.Person {
		s.warnings = append(s.warnings, "it stays held by "+queue.DescribeHold(*was))
		return
	}
	s.record.Hold = &api.Hold{Act: s.by, Reason: reason}
	s.log(api.EventHeld, withReason(s.entry.Branch, reason))
}

func withReason(subject, reason string) string {
	if reason == "" {
		return subject
	}
	return subject + ": " + reason
}

// Resume lifts a hold, offers a branch, and has a failed one tried again; or it ends a base's pause.
func (s Queue) Resume(ctx context.Context, a Access, r api.SteerRequest) (api.Steered, error) {
	if r.All {
		return s.pause(ctx, a, r, false)
	}
	return s.steer(ctx, a, ToWrite, r, func(s *steering) error {
		if err := s.ownOrPerson(); err != nil {
			return err
		}
		if hold := s.record.Hold; hold != nil && hold.Person && !s.by.Person {
			return api.Fail(api.CodeForbidden, "%s is held by %s; only a person lifts a person's hold", r.Branch,
				queue.DescribeHold(*hold))
		}
		held := s.record.Hold != nil
		s.record.Hold = nil
		switch {
		case slices.ContainsFunc(s.claims, func(c *claim.Claim) bool { return c.State.Live() }):
			s.warnings = append(s.warnings, r.Branch+" has a live claim, and is offered when that is done")
		case s.entry.State == api.EntryLanded:
			s.warnings = append(s.warnings, r.Branch+" has nothing that "+s.entry.Base+" lacks")
		case held || !s.entry.State.OnItsWay():
			return s.offer()
		}
		if held {
			s.log(api.EventResumed, r.Branch)
		}
		return nil
	})
}

// offer makes the branch finished for everybody, so that others also build on it.
func (s *steering) offer() error {
	s.record.Resumed = &s.by
	if s.entry.State == api.EntryConflict {
		s.record.Finding = nil
	}
	s.log(api.EventResumed, s.entry.Branch)
	for _, c := range s.claims {
		s.board.Offer(c, s.by.By, s.now)
	}
	claimed := slices.ContainsFunc(s.claims, func(c *claim.Claim) bool { return c.LandedIn == "" })
	return s.editBranches(s.by.By, []string{s.entry.Branch}, func(e *branchEdits) {
		e.edit(s.entry.Branch, func(r *branch.Record) {
			r.WithdrawnAt = time.Time{}
			if !claimed {
				r.Open(s.now)
			}
		})
	})
}

// Approve consents to a branch's work at the head that the person was shown.
func (s Queue) Approve(ctx context.Context, a Access, r api.SteerRequest) (api.Steered, error) {
	if err := required("head", r.Head); err != nil {
		return api.Steered{}, err
	}
	return s.steer(ctx, a, ToBreak, r, func(s *steering) error {
		if s.entry.Head != r.Head {
			return api.Fail(api.CodeTooLate, "nothing was approved, because %s is at %s and not at %s", r.Branch,
				s.entry.Head.Short(), r.Head.Short()).Run(api.DoQueue)
		}
		s.record.Approve(s.by, r.Head)
		s.log(api.EventApproved, r.Branch+" at "+r.Head.Short())
		return nil
	})
}

// Bump puts a branch first, with its parents.
func (s Queue) Bump(ctx context.Context, a Access, r api.SteerRequest) (api.Steered, error) {
	return s.steer(ctx, a, ToBreak, r, func(s *steering) error {
		if s.entry.State == api.EntryLanded {
			return api.Fail(api.CodeTooLate, "it is too late: %s %s", r.Branch, s.entry.Reason)
		}
		s.record.Bumped = &s.by
		s.log(api.EventBumped, r.Branch)
		return nil
	})
}

func (s Queue) pause(ctx context.Context, a Access, r api.SteerRequest, paused bool) (api.Steered, error) {
	if err := checkSteer(r); err != nil {
		return api.Steered{}, err
	}
	return locked(ctx, s.core, a, overseeing, func(t *transaction) (api.Steered, error) {
		steered := api.Steered{Warnings: []string{}}
		facts, err := t.queueFacts(nil, r.Base)
		if err != nil {
			return steered, err
		}
		name := cmp.Or(r.Base, facts.Known.Base.Ref)
		base, known := facts.Bases[name]
		if name == "" || !known && name != facts.Known.Base.Ref && facts.View(name).Base.Commit == "" {
			return steered, api.Fail(api.CodeNotFound, "the server knows no base %q", name).Run(api.DoQueue)
		}
		if paused {
			base.Pause = &api.Hold{Act: t.act(a), Reason: r.Reason}
			t.board.Log(api.EventHeld, a.Actor(), withReason("all of "+name, r.Reason), t.now)
			steered.Advise(api.Action{Verb: api.DoQueueResume, All: true, Base: r.Base})
		} else if base.Pause != nil {
			base.Pause = nil
			t.board.Log(api.EventResumed, a.Actor(), "all of "+name, t.now)
		}
		if paused && base.Permit != nil {
			steered.Warnings = append(steered.Warnings, "it is too late for "+
				text.List(refsOf(base.Permit.Heads), 5)+", which the lander is putting into "+name)
		}
		facts.Bases[name] = base
		steered.BaseQueue = facts.View(name)
		return steered, t.tx.SaveQueueBase(t.ctx, name, base)
	})
}

// leaveQueue forgets how a branch was steered, unless it is too late to keep it from landing.
func (t *transaction) leaveQueue(name string) error {
	bases, err := t.queueBases()
	if err != nil {
		return err
	}
	for _, base := range bases {
		if err := tooLate(name, base, t.now); err != nil {
			return err
		}
	}
	return t.tx.SaveQueueRecords(t.ctx, map[string]queue.Record{name: {ClosedAt: t.now}})
}
