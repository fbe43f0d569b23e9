package service

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/mergecheck"
	"github.com/overlane/overlane/internal/queue"
	"github.com/overlane/overlane/internal/text"
)

// Show returns the merge queue, or the part of it that the filter selects.
func (s Queue) Show(ctx context.Context, a Access, f api.QueueFilter) (api.Queue, error) {
	err := text.FirstInvalid(checkBranch("base", f.Base), text.Line("branch", f.Branch, longestRef))
	if err == nil && f.After > 0 && f.Wait > 0 {
		err = Log(s).AwaitChange(ctx, a, f.After, time.Duration(f.Wait))
	}
	if err != nil {
		return api.Queue{}, err
	}
	return locked(ctx, s.core, a, needs{}, func(t *transaction) (q api.Queue, err error) {
		var also []string
		if f.Branch != "" {
			also = []string{f.Branch}
		} else if !f.Open {
			if also, err = t.tx.LandedLately(t.ctx); err != nil {
				return q, err
			}
		}
		facts, err := t.queueFacts(also, f.Base)
		if err != nil {
			return q, err
		}
		if q = narrow(facts, f); f.Branch == "" || len(q.Entries) > 0 {
			return q, nil
		}
		former, err := t.tx.LastClaimsOn(t.ctx, also)
		q.Closed = len(former)+len(facts.Claims[f.Branch]) > 0 || !facts.Records[f.Branch].ClosedAt.IsZero() ||
			slices.ContainsFunc(facts.Known.Others, func(b api.Branch) bool { return b.Name == f.Branch })
		return q, err
	})
}

func narrow(facts queue.Facts, f api.QueueFilter) api.Queue {
	q := queue.Derive(facts)
	if e, found := q.Find(f.Branch); found {
		f.Base = cmp.Or(f.Base, e.Base)
	}
	if f.Base != "" {
		q.BaseQueue, q.Others = facts.View(f.Base), nil
	}
	q.Entries = slices.DeleteFunc(q.Entries, func(e api.Entry) bool {
		return f.Base != "" && e.Base != f.Base || f.Branch != "" && e.Branch != f.Branch ||
			f.Open && e.State == api.EntryLanded
	})
	q.Runs = slices.DeleteFunc(q.Runs, func(r api.VerifyRun) bool { return f.Base != "" && r.Base.Ref != f.Base })
	return q
}

func (t *transaction) queueBases() (map[string]queue.Base, error) {
	return t.tx.QueueBases(t.ctx, t.tx.Version.Project)
}

func (t *transaction) queueBase(name string) (queue.Base, error) {
	bases, err := t.queueBases()
	return bases[name], err
}

// queueFacts reads all that queue.Derive needs about the open branches and their bases. also names further branches,
// such as landed ones, and base a further base.
func (t *transaction) queueFacts(also []string, base string) (f queue.Facts, err error) {
	if f.Bases, err = t.queueBases(); err != nil {
		return f, err
	}
	bases := []string{base}
	for name, b := range f.Bases {
		bases = append(bases, name)
		if b.Lease != nil && b.Lease.Named.Ref != "" {
			also = append(also, b.Lease.Named.Ref)
		}
	}
	if f.Known, _, err = t.listBranches(api.BranchFilter{Open: true, Also: also}, bases); err != nil {
		return f, err
	}
	f.Settings, f.Claims = t.board.Settings(), byBranch(t.board.OnBranches())
	names := slices.Clone(also)
	for _, b := range slices.Concat(f.Known.Branches, f.Known.Others) {
		names = append(names, b.Name)
	}
	if f.Records, err = t.tx.QueueRecords(t.ctx, distinct(names)); err != nil {
		return f, err
	}
	runs, err := t.tx.UnendedRuns(t.ctx)
	if err != nil {
		return f, err
	}
	for _, r := range runs {
		if f.Bases[r.Base.Ref].LedBy(r.Lander, t.now) {
			f.Runs = append(f.Runs, r.VerifyRun)
		}
	}
	checks, err := t.tx.Checks(t.ctx, f.Lookup())
	f.Evidence = mergecheck.NewEvidence(checks)
	return f, err
}

// ForOlderClients shows as unfinished each branch that the queue holds back, since a client that knows no queue lands
// whatever is done.
func (s Queue) ForOlderClients(ctx context.Context, a Access, known api.Branches) (api.Branches, error) {
	q, err := s.Show(ctx, a, api.QueueFilter{Open: true})
	heldBack := map[string]bool{}
	for _, e := range q.Entries {
		heldBack[e.Branch] = e.Hold != nil || e.State == api.EntryReview || e.Unexamined && e.Approval == nil ||
			e.State == api.EntryUnfinished || q.On(e.Base).Base.Paused
	}
	for _, b := range known.Branches {
		if last := len(b.Claims) - 1; heldBack[b.Name] && last >= 0 && b.Claims[last].State == api.StateDone {
			b.Claims[last].State = api.StateExpired
		}
	}
	return known, err
}
