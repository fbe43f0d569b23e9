package service

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/mergecheck"
)

func (t *transaction) baseName() (string, error) {
	if fixed := t.board.Settings().Policy.Base; fixed != "" {
		return fixed, nil
	}
	return t.tx.BaseName(t.ctx)
}

// Branches returns the base and the branches that claims may keep open.
func (s Merges) Branches(ctx context.Context, a Access) (api.Branches, error) {
	return locked(ctx, s.core, a, needs{}, func(t *transaction) (api.Branches, error) { return s.branches(t, a) })
}

func (s Merges) branches(t *transaction, a Access) (api.Branches, error) {
	base, err := t.baseName()
	if err != nil {
		return api.Branches{}, err
	}
	unlanded := t.board.Unlanded()
	names := []string{base}
	for _, c := range unlanded {
		names = append(names, c.Position.Branch)
	}
	slices.Sort(names)
	records, err := t.tx.BranchRecords(t.ctx, slices.Compact(names))
	return api.Branches{
		Base: api.Side{Ref: base, Commit: records[base].Pushed}, BaseFixed: t.board.Settings().Policy.Base != "",
		Branches: mergecheck.Branches(unlanded, records, base),
		Local:    s.options.Local, Principal: a.Principal, CanReport: a.Can(ToWrite),
	}, err
}

// editBranch changes one record, and logs the detail if that changed anything.
func (t *transaction) editBranch(name string, by api.Actor, kind api.EventKind, detail string, edit func(*mergecheck.Record)) error {
	records, err := t.tx.BranchRecords(t.ctx, []string{name})
	if err != nil {
		return err
	}
	record := records[name]
	if edit(&record); record == records[name] {
		return nil
	}
	t.board.Log(kind, by, detail, t.now)
	return t.tx.SaveBranch(t.ctx, record)
}

// Report takes in what a checkout shows: the base's tip, moved heads and landings.
func (s Merges) Report(ctx context.Context, a Access, r api.BranchReport) (api.Branches, error) {
	if err := checkReport(r); err != nil {
		return api.Branches{}, err
	}
	return locked(ctx, s.core, a, needs{permission: ToWrite, alone: true}, func(t *transaction) (api.Branches, error) {
		var err error
		if r.Base != nil {
			err = t.moveBase(*r.Base, a.Actor())
		}
		for _, p := range r.Heads {
			err = cmp.Or(err, t.moveHead(p, a.Actor()))
		}
		for _, name := range r.Gone {
			err = cmp.Or(err, t.editBranch(name, a.Actor(), api.EventMoved, name+" is no longer on the remote", func(r *mergecheck.Record) {
				r.Pushed, r.PushedAt = "", t.now
			}))
		}
		for _, landing := range r.Landings {
			err = cmp.Or(err, t.land(landing, a.Actor()))
		}
		if err != nil {
			return api.Branches{}, err
		}
		return s.branches(t, a)
	})
}

func (t *transaction) moveBase(base api.BaseReport, by api.Actor) error {
	name, err := t.baseName()
	if err != nil {
		return err
	}
	if name != base.Ref {
		t.board.Log(api.EventMoved, by, "the base is "+base.Ref, t.now)
		if err := t.tx.SaveBaseName(t.ctx, base.Ref); err != nil {
			return err
		}
	}
	return t.editBranch(base.Ref, by, api.EventMoved, base.Ref+" to "+base.Commit.Short(), func(r *mergecheck.Record) {
		// The reporter compared its tip with Was; against any other it may be the older.
		if name != base.Ref || r.Pushed == base.Was {
			r.Pushed, r.PushedAt = base.Commit, t.now
		}
	})
}

func (t *transaction) moveHead(p api.Position, by api.Actor) error {
	return t.editBranch(p.Branch, by, api.EventMoved, p.Branch+" to "+cmp.Or(p.Head, p.Pushed).Short(), func(r *mergecheck.Record) {
		if p.Head != "" {
			r.Head, r.HeadAt = p.Head, t.now
		}
		if p.Pushed != "" {
			r.Pushed, r.PushedAt = p.Pushed, t.now
		}
	})
}

func (t *transaction) land(landing api.Landing, by api.Actor) error {
	for _, id := range landing.Claims {
		if c := t.board.Find(id); c != nil && c.Position.Branch == landing.Branch {
			t.board.Land(c, landing.Head, landing.In, by, t.now)
		}
	}
	detail := fmt.Sprintf("%s at %s has nothing that the base lacks", landing.Branch, landing.Head.Short())
	return t.editBranch(landing.Branch, by, api.EventLanded, detail, func(r *mergecheck.Record) {
		if r.LandedHead != landing.Head {
			r.LandedHead, r.Closed = landing.Head, false
		}
	})
}

func checkSide(branchField, branch, commitField string, commit api.Commit) error {
	return cmp.Or(required(branchField, branch), checkBranch(branchField, branch), required(commitField, commit), checkCommit(commitField, commit))
}

func checkReport(r api.BranchReport) error {
	if max(len(r.Heads), len(r.Landings), len(r.Gone)) > api.MaxPageSize {
		return api.Invalid("body", "a list of a report may name at most %d branches", api.MaxPageSize)
	}
	var err error
	if r.Base != nil {
		err = within(cmp.Or(checkSide("ref", r.Base.Ref, "commit", r.Base.Commit), checkCommit("was", r.Base.Was)), "base")
	}
	for i, p := range r.Heads {
		err = cmp.Or(err, within(cmp.Or(required("branch", p.Branch), checkPosition(p)), "heads[%d]", i))
	}
	for _, name := range r.Gone {
		err = cmp.Or(err, required("gone", name), checkBranch("gone", name))
	}
	for i, l := range r.Landings {
		err = cmp.Or(err, within(cmp.Or(checkSide("branch", l.Branch, "head", l.Head), required("in", l.In), checkCommit("in", l.In)), "landings[%d]", i))
	}
	return err
}

// CloseBranch stops the ended claims of a branch from keeping it open.
func (s Merges) CloseBranch(ctx context.Context, a Access, r api.CloseRequest) (api.ClaimList, error) {
	if err := cmp.Or(required("branch", r.Branch), checkBranch("branch", r.Branch)); err != nil {
		return api.ClaimList{}, err
	}
	return locked(ctx, s.core, a, needs{permission: ToBreak}, func(t *transaction) (api.ClaimList, error) {
		for _, c := range t.board.Unlanded() {
			if c.State == api.StateActive && c.Position.Branch == r.Branch {
				return api.ClaimList{}, api.Fail(api.CodeOverlap, "%s stays open while %s holds %s on it", r.Branch, c.Holder, c.ID).
					Run("overlane claim break", "--claim", string(c.ID))
			}
		}
		closed := t.board.CloseBranch(r.Branch, a.Actor(), fmt.Sprintf("%s closed the branch %s", a.Principal, r.Branch), t.now)
		if len(closed) == 0 {
			return api.ClaimList{}, api.Fail(api.CodeNotFound, "no claim keeps the branch %q open", r.Branch).Do(api.Action{Verb: api.DoConflicts, All: true})
		}
		return api.ClaimList{Claims: t.board.Views(closed)}, nil
	})
}
