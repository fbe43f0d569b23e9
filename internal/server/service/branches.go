package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
	"github.com/overlane/overlane/internal/claim"
	"github.com/overlane/overlane/internal/server/store"
	"github.com/overlane/overlane/internal/text"
)

// Branches returns the bases and the branches that are open, or have landed lately.
func (s Merges) Branches(ctx context.Context, a Access, f api.BranchFilter) (api.Branches, error) {
	if err := checkNames("also", f.Also); err != nil {
		return api.Branches{}, err
	}
	return locked(ctx, s.core, a, needs{}, func(t *transaction) (api.Branches, error) { return t.branches(a, f) })
}

// repository is the stored one, except that a base which the policy names wins over the reported one.
func (t *transaction) repository() (store.Repository, error) {
	r, err := t.tx.Repository(t.ctx)
	r.BaseName = cmp.Or(t.board.Settings().Policy.Base, r.BaseName)
	return r, err
}

func (t *transaction) branches(a Access, f api.BranchFilter) (api.Branches, error) {
	known, names, err := t.listBranches(f, nil)
	known.Principal, known.CanReport = a.Principal, a.Can(ToWrite)
	if err == nil && f.Open {
		known.Readings, err = t.tx.Readings(t.ctx, names, false)
	}
	return known, err
}

// listBranches adds the tips of the bases given to those that the branches have. It also returns the names of all the
// branches and bases that it read.
func (t *transaction) listBranches(f api.BranchFilter, bases []string) (api.Branches, []string, error) {
	repository, err := t.repository()
	if err != nil {
		return api.Branches{}, nil, err
	}
	names, err := t.tx.OpenedBranches(t.ctx, t.now.Add(-claim.LingerFor), f)
	if err != nil {
		return api.Branches{}, nil, err
	}
	claims, base, settings := t.board.OnBranches(), repository.BaseName, t.board.Settings().Policy
	for _, c := range claims {
		if !f.Open || c.LandedIn == "" || slices.Contains(f.Also, c.Position.Branch) {
			names = append(names, c.Position.Branch)
		}
	}
	records, err := t.tx.BranchRecords(t.ctx, distinct(append(names, base)))
	if err != nil {
		return api.Branches{}, nil, err
	}
	known := api.Branches{
		Base:      api.Side{Ref: base, Commit: records[base].Pushed},
		BaseFixed: settings.Base != "",
		Remote:    repository.BaseRemote,
		Verified:  records[base].Verification != nil,
		Peers:     settings.Peers,
		AsOf:      t.now,
		LastEvent: t.tx.Version.LastEvent,
		Local:     t.lane.service.options.Local,

		KeepsRecord: true,
	}
	known.Branches, known.Others = branch.List(claims, records, base)
	bases = slices.DeleteFunc(bases, func(name string) bool { return name == "" || name == base })
	for _, b := range slices.Concat(known.Branches, known.Others) {
		if b.Base != "" && b.Base != base {
			bases = append(bases, b.Base)
		}
	}
	if bases = distinct(bases); len(bases) > 0 {
		if records, err = t.tx.BranchRecords(t.ctx, bases); err != nil {
			return known, nil, err
		}
	}
	for _, name := range bases {
		known.Bases = append(known.Bases, api.Side{Ref: name, Commit: records[name].Pushed})
	}
	return known, distinct(slices.Concat(names, bases, f.Also, []string{base})), nil
}

func distinct[S ~string](names []S) []S {
	slices.Sort(names)
	return slices.Compact(names)
}

func (t *transaction) claimsOn(name string) []*claim.Claim {
	return slices.DeleteFunc(t.board.OnBranches(), func(c *claim.Claim) bool { return c.Position.Branch != name })
}

// byBranch keeps the order of each branch's claims.
func byBranch(claims []*claim.Claim) map[string][]*claim.Claim {
	grouped := map[string][]*claim.Claim{}
	for _, c := range claims {
		grouped[c.Position.Branch] = append(grouped[c.Position.Branch], c)
	}
	return grouped
}

// OpenBranch opens a branch that need not have a claim, and records its base.
func (s Merges) OpenBranch(ctx context.Context, a Access, r api.OpenRequest) (opened api.Opened, err error) {
	err = text.FirstInvalid(required("branch", r.Branch), checkPosition(r.Position), checkBranch("target", r.Target))
	if err != nil {
		return opened, err
	}
	return locked(ctx, s.core, a, writing, func(t *transaction) (api.Opened, error) {
		repository, err := t.repository()
		if err != nil {
			return opened, err
		}
		if r.Branch == cmp.Or(r.Base, r.Target, repository.BaseName) {
			return opened, api.Invalid("branch", "%s is the base, which is in no pair", r.Branch)
		}
		claims := t.claimsOn(r.Branch)
		for _, c := range claims {
			t.board.SetBase(c, cmp.Or(r.Base, c.Position.Base), a.Actor(), t.now)
		}
		opened.Advise(api.Action{Verb: api.DoConflicts, Branch: r.Branch})
		err = t.editBranches(a.Actor(), []string{r.Branch}, func(e *branchEdits) {
			detail := r.Branch + " at " + cmp.Or(r.Head, r.Pushed).Short()
			e.logged(r.Branch, api.EventOpened, detail, func(record *branch.Record) {
				record.Open(t.now)
				record.Move(r.Position, t.now)
				record.Target = cmp.Or(r.Target, record.Target)
				if record.Closed {
					record.LandedHead, record.LandedIn, record.Closed = "", "", false
				}
			})
			claimed, others := branch.List(claims, e.records, "")
			opened.Branch = slices.Concat(claimed, others)[0]
		})
		return opened, err
	})
}

// CloseBranch gives up the work of a branch that nobody has an active claim on.
func (s Merges) CloseBranch(ctx context.Context, a Access, r api.CloseRequest) (list api.ClaimList, err error) {
	if err := requiredBranch("branch", r.Branch); err != nil {
		return list, err
	}
	return locked(ctx, s.core, a, overseeing, func(t *transaction) (api.ClaimList, error) {
		for _, c := range t.claimsOn(r.Branch) {
			if c.State == api.StateActive {
				return list, api.Fail(api.CodeOverlap, "%s stays open while %s holds %s on it",
					r.Branch, c.Holder, c.ID).Run("overlane claim break", "--claim", string(c.ID))
			}
		}
		entry, _, err := t.entryOf(r.Branch)
		if _, absent := errors.AsType[*api.Failure](err); err != nil && !absent {
			return list, err
		}
		records, err := t.tx.BranchRecords(t.ctx, []string{r.Branch})
		if err != nil {
			return list, err
		}
		// A refusal commits too, so it has to come before any change: a hold outlasts the claims.
		open := entry.State != "" && entry.State != api.EntryLanded || !records[r.Branch].OpenedAt.IsZero() ||
			slices.ContainsFunc(t.claimsOn(r.Branch), (*claim.Claim).AwaitsLanding)
		if !open {
			return list, api.Fail(api.CodeNotFound, "no claim keeps the branch %q open", r.Branch).
				Do(api.Action{Verb: api.DoConflicts, All: true})
		}
		if err := t.leaveQueue(r.Branch); err != nil {
			return list, err
		}
		why := fmt.Sprintf("%s closed the branch %s", a.Principal, r.Branch)
		list.Claims = t.board.Views(t.board.CloseBranch(r.Branch, a.Actor(), why, t.now))
		return list, t.editBranches(a.Actor(), []string{r.Branch}, func(e *branchEdits) {
			e.logged(r.Branch, api.EventClosed, why, func(record *branch.Record) { record.OpenedAt = time.Time{} })
		})
	})
}
