package service

import (
	"cmp"
	"context"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
	"github.com/overlane/overlane/internal/mergecheck"
	"github.com/overlane/overlane/internal/queue"
	"github.com/overlane/overlane/internal/server/store"
	"github.com/overlane/overlane/internal/text"
)

// Report takes in what a checkout shows: the bases' tips, moved heads, stacks, landings and verify runs.
func (s Merges) Report(ctx context.Context, a Access, r api.BranchReport) (api.Branches, error) {
	names, err := checkReport(r)
	if err != nil {
		return api.Branches{}, err
	}
	return locked(ctx, s.core, a, writing, func(t *transaction) (api.Branches, error) {
		// A head was seen no earlier than AsOf. Dating it so keeps a slow report from undoing a later one.
		if r.AsOf.IsZero() || r.AsOf.After(t.now) {
			r.AsOf = t.now
		}
		renamed, err := t.noteBase(r, a.Actor())
		if err != nil {
			return api.Branches{}, err
		}
		var undone []string
		for _, landing := range r.Undone {
			r.Dropped = append(r.Dropped, landing.In)
		}
		if len(r.Dropped) > 0 {
			if undone, err = t.tx.DropFromBase(t.ctx, r.Dropped); err != nil {
				return api.Branches{}, err
			}
		}
		if err := t.tx.AddToRecord(t.ctx, r.Record, r.AsOf); err != nil {
			return api.Branches{}, err
		}
		bases, err := t.queueBases()
		if err != nil {
			return api.Branches{}, err
		}
		var landing []string
		for _, l := range r.Landings {
			landing = append(landing, l.Branch)
		}
		err = t.editLanding(a.Actor(), append(names, undone...), landing, func(e *branchEdits) {
			e.withdraw(undone, r.Dropped)
			if r.Base != nil {
				e.moveBase(*r.Base, renamed)
			}
			for _, base := range r.Bases {
				e.moveBase(base, false)
			}
			e.moveHeads(r)
			e.noteStacks(r)
			for _, l := range r.Landings {
				e.land(l, bases)
			}
			e.recordVerifications(r.Verifications)
		})
		if err != nil {
			return api.Branches{}, err
		}
		if r.NoList {
			return api.Branches{}, nil
		}
		return t.branches(a, api.BranchFilter{})
	})
}

// noteBase records which branch of which repository is the base, and reports whether its name is new.
func (t *transaction) noteBase(r api.BranchReport, by api.Actor) (renamed bool, err error) {
	if r.Base == nil {
		return false, nil
	}
	was, err := t.repository()
	now := store.Repository{BaseName: r.Base.Ref, BaseRemote: cmp.Or(r.Remote, was.BaseRemote), ForgeID: was.ForgeID}
	if err != nil || now == was {
		return false, err
	}
	if renamed = now.BaseName != was.BaseName; renamed {
		t.board.Log(api.EventMoved, by, "the base is "+now.BaseName, t.now)
	}
	return renamed, t.tx.SaveRepository(t.ctx, now)
}

func (e *branchEdits) moveBase(base api.BaseReport, renamed bool) {
	e.logged(base.Ref, api.EventMoved, base.Ref+" to "+base.Commit.Short(), func(r *branch.Record) {
		// The reporter only knows that its tip is newer than Was. If another has been stored since, that may be newer.
		if r.Pushed != base.Commit && (renamed || r.Pushed == base.Was) {
			r.Pushed, r.PushedAt = base.Commit, e.now
		}
	})
}

func (e *branchEdits) moveHeads(report api.BranchReport) {
	for _, p := range report.Heads {
		detail := p.Branch + " to " + cmp.Or(p.Head, p.Pushed).Short()
		e.logged(p.Branch, api.EventMoved, detail, func(r *branch.Record) { r.Move(p, report.AsOf) })
	}
	for _, was := range report.Renamed {
		e.endOffers(was.Ref, was.Commit)
	}
	for _, name := range report.Gone {
		last := e.records[name].With(e.claimsOn(name)).Pushed
		e.logged(name, api.EventMoved, name+" is no longer on the remote", func(r *branch.Record) {
			if last != "" && !report.AsOf.Before(r.PushedAt) {
				r.Pushed, r.PushedAt, r.Gone = "", report.AsOf, last
			}
		})
	}
}

func (e *branchEdits) noteStacks(report api.BranchReport) {
	for _, side := range report.BuiltOn {
		e.edit(side.Ref, func(r *branch.Record) { r.BuildOn(side.Commit) })
	}
	for _, note := range report.Notes {
		detail := note.Branch + " stands on " + cmp.Or(text.List(note.Stack.Parents, 3), note.Base, "its base")
		e.logged(note.Branch, api.EventMoved, detail, func(r *branch.Record) {
			r.Stack, r.ConfiguredBase = note.Stack, note.Base
		})
	}
}

// withdraw opens again the branches whose landings were in commits that the base has lost.
func (e *branchEdits) withdraw(names []string, dropped []api.Commit) {
	for _, name := range names {
		for _, c := range e.claimsOn(name) {
			if c.LandedIn != "" && slices.Contains(dropped, c.LandedIn) {
				e.board.Unland(c, c.LandedIn, e.by, e.now)
			}
		}
		e.logged(name, api.EventUnlanded, name+" is not in the base after all", func(r *branch.Record) {
			r.LandedHead, r.LandedIn, r.Closed, r.WithdrawnAt, r.Stack.EmptyAt = "", "", false, e.now, ""
		})
	}
}

// land logs one landing for a branch, in the name of its lander, whoever is the first to report it.
func (e *branchEdits) land(landing api.Landing, bases map[string]queue.Base) {
	by, was := e.by, e.records[landing.Branch]
	for _, base := range bases {
		if base.Permit.Covers(landing.Branch) {
			by = base.Permit.By
		}
	}
	unlogged := was.LandedIn != landing.In
	for _, id := range slices.Backward(landing.Claims) {
		if c := e.board.Find(id); c != nil && c.Position.Branch == landing.Branch {
			// Landing overwrites the claim's head, which the branch's record may not have yet.
			e.edit(landing.Branch, func(r *branch.Record) { r.Move(c.Position, c.MovedAt) })
			if landing.Finish {
				e.board.Finish(c, e.by, e.now)
			}
			if unlogged && c.Lingers && c.LandedIn != landing.In {
				e.board.Land(c, landing.Head, landing.In, by, e.now)
				unlogged = false
			}
			e.board.LandAlong(c, landing.Head, landing.In, by, e.now)
		}
	}
	e.edit(landing.Branch, func(r *branch.Record) { r.Land(landing.Head, landing.In, e.now) })
	if unlogged {
		e.board.LogOn(landing.Branch, api.EventLanded, by, landing.Branch+" in "+landing.In.Short(), e.now)
	}
}

// recordVerifications logs each failure, and the passes as one.
func (e *branchEdits) recordVerifications(runs []api.Verification) {
	var passed []string
	for _, v := range runs {
		v.ReportedBy, v.ReportedAt = e.by.Principal, e.now
		// The base keeps the last run too. That it has one is how clients know that its landings are verified.
		for _, name := range []string{v.Branch.Ref, v.Base.Ref} {
			e.edit(name, func(r *branch.Record) { r.Verification = &v })
		}
		if v.Passed {
			passed = append(passed, v.Branch.Ref)
		} else {
			e.board.LogOn(v.Branch.Ref, api.EventVerified, e.by, mergecheck.DescribeFailure(v), e.now)
		}
	}
	if len(passed) > 0 {
		e.board.Log(api.EventVerified, e.by, "verify passed with "+text.List(passed, 5), e.now)
	}
}
