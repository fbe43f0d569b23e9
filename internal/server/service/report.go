package service

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
	"github.com/overlane/overlane/internal/mergecheck"
	"github.com/overlane/overlane/internal/server/store"
	"github.com/overlane/overlane/internal/text"
)

const (
	mostNamesNoted = 100
)

// Report takes in what a checkout shows: the bases' tips, moved heads, stacks, landings and verify runs.
func (s Merges) Report(ctx context.Context, a Access, r api.BranchReport) (api.Branches, error) {
	names, err := checkReport(r)
	if err != nil {
		return api.Branches{}, err
	}
	return locked(ctx, s.core, a, needs{permission: ToWrite, alone: true}, func(t *transaction) (api.Branches, error) {
		// A head was seen no earlier than AsOf. Dating it so keeps a slow report from undoing a later one.
		if r.AsOf.IsZero() || r.AsOf.After(t.now) {
			r.AsOf = t.now
		}
		renamed, err := t.noteBase(r, a.Actor())
		if err != nil {
			return api.Branches{}, err
		}
		err = t.editBranches(a.Actor(), names, func(e *branchEdits) {
			if r.Base != nil {
				e.moveBase(*r.Base, renamed)
			}
			for _, base := range r.Bases {
				e.moveBase(base, false)
			}
			e.moveHeads(r)
			e.noteStacks(r)
			e.recordLandings(r)
			e.recordVerifications(r.Verifications)
		})
		if err != nil {
			return api.Branches{}, err
		}
		return s.branches(t, a)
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
		// The reporter compared its tip with Was; against any other it may be the older.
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

func (e *branchEdits) recordLandings(report api.BranchReport) {
	for _, undone := range report.Undone {
		for _, c := range e.claimsOn(undone.Branch) {
			e.board.Unland(c, undone.In, e.by, e.now)
		}
		e.logged(
			undone.Branch,
			api.EventUnlanded,
			undone.Branch+" is not in the base after all",
			func(r *branch.Record) {
				if r.LandedHead == undone.Head {
					r.LandedHead, r.LandedIn, r.Closed = "", "", false
				}
			},
		)
	}
	for _, landing := range report.Landings {
		for _, id := range landing.Claims {
			if c := e.board.Find(id); c != nil && c.Position.Branch == landing.Branch {
				if landing.Finish {
					e.board.Finish(c, e.by, e.now)
				}
				e.board.Land(c, landing.Head, landing.In, e.by, e.now)
			}
		}
		detail := fmt.Sprintf("%s at %s has nothing that the base lacks", landing.Branch, landing.Head.Short())
		changed := e.edit(landing.Branch, func(r *branch.Record) {
			r.Closed = r.Closed && r.LandedHead == landing.Head
			r.LandedHead, r.LandedIn = landing.Head, landing.In
		})
		// A claim's own event says it already.
		if changed && len(landing.Claims) == 0 {
			e.board.Log(api.EventLanded, e.by, detail, e.now)
		}
	}
}

// recordVerifications logs each failure, and the passes as one.
func (e *branchEdits) recordVerifications(runs []api.Verification) {
	var passed []string
	for _, v := range runs {
		v.ReportedBy, v.ReportedAt = e.by.Principal, e.now
		// The base keeps the last run too, which says for good that its landings are verified.
		for _, name := range []string{v.Branch.Ref, v.Base.Ref} {
			e.edit(name, func(r *branch.Record) { r.Verification = &v })
		}
		if v.Passed {
			passed = append(passed, v.Branch.Ref)
		} else {
			e.board.Log(api.EventVerified, e.by, mergecheck.DescribeFailure(v), e.now)
		}
	}
	if len(passed) > 0 {
		e.board.Log(api.EventVerified, e.by, "verify passed with "+text.List(passed, 5), e.now)
	}
}

func checkSide(branchField, name, commitField string, commit api.Commit) error {
	return cmp.Or(required(branchField, name), checkBranch(branchField, name),
		required(commitField, commit), checkCommit(commitField, commit))
}

func checkNames(field string, names []string) (err error) {
	if len(names) > mostNamesNoted {
		return api.Invalid(field, "may name at most %d branches", mostNamesNoted)
	}
	for _, name := range names {
		err = cmp.Or(err, required(field, name), checkBranch(field, name))
	}
	return err
}

// reportCheck gathers the first fault in a report, and the branches that it names.
type reportCheck struct {
	names []string
	err   error
}

func checkEach[T any](c *reportCheck, field string, items []T, check func(T) (name string, err error)) {
	if len(items) > api.MaxPageSize {
		c.err = api.Invalid("body", "a list of a report may name at most %d branches", api.MaxPageSize)
	}
	for i := 0; i < len(items) && c.err == nil; i++ {
		name, err := check(items[i])
		c.names, c.err = append(c.names, name), within(err, "%s[%d]", field, i)
	}
}

func checkReport(r api.BranchReport) (names []string, err error) {
	checkBase := func(b api.BaseReport) (string, error) {
		return b.Ref, cmp.Or(checkSide("ref", b.Ref, "commit", b.Commit), checkCommit("was", b.Was))
	}
	checkLanding := func(l api.Landing) (string, error) {
		return l.Branch, cmp.Or(
			checkSide("branch", l.Branch, "head", l.Head),
			required("in", l.In),
			checkCommit("in", l.In),
		)
	}
	c := &reportCheck{err: text.Line("remote", r.Remote, longestRef)}
	if r.Base != nil {
		name, err := checkBase(*r.Base)
		c.names, c.err = []string{name}, cmp.Or(c.err, within(err, "base"))
	}
	checkEach(c, "bases", r.Bases, checkBase)
	checkEach(c, "landings", r.Landings, checkLanding)
	checkEach(c, "undone", r.Undone, checkLanding)
	checkEach(c, "heads", r.Heads, func(p api.Position) (string, error) {
		return p.Branch, cmp.Or(required("branch", p.Branch), checkPosition(p))
	})
	checkEach(c, "gone", r.Gone, func(name string) (string, error) { return name, checkNames("", []string{name}) })
	checkEach(c, "built_on", r.BuiltOn, func(s api.Side) (string, error) {
		return s.Ref, checkSide("ref", s.Ref, "commit", s.Commit)
	})
	checkEach(c, "notes", r.Notes, func(n api.BranchNote) (string, error) {
		return n.Branch, cmp.Or(checkNames("branch", []string{n.Branch}), checkBranch("base", n.Base),
			checkNames("stack.parents", n.Stack.Parents), checkCommit("stack.stale_at", n.Stack.StaleAt))
	})
	checkEach(c, "verifications", r.Verifications, func(v api.Verification) (string, error) {
		if len(v.Output) > api.MaxOutputBytes || len(v.Command) > api.MaxOutputBytes ||
			strings.ContainsRune(v.Output+v.Command, 0) {
			return "", api.Invalid("output", "it and the command may have %d bytes each, and no NUL",
				api.MaxOutputBytes)
		}
		c.names = append(c.names, v.Base.Ref)
		return v.Branch.Ref, cmp.Or(checkSide("branch.ref", v.Branch.Ref, "branch.commit", v.Branch.Commit),
			checkSide("base.ref", v.Base.Ref, "base.commit", v.Base.Commit),
			checkCommit("commit", v.Commit), checkNames("with", v.With))
	})
	return c.names, c.err
}
