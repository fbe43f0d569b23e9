package service

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
	"github.com/overlane/overlane/internal/queue"
	"github.com/overlane/overlane/internal/server/store"
	"github.com/overlane/overlane/internal/text"
)

const longestReason = 4000

// RecordChecks appends evidence in the caller's name.
func (s Merges) RecordChecks(ctx context.Context, a Access, list api.CheckList) (api.CheckList, error) {
	if len(list.Checks) == 0 {
		return list, api.Invalid("checks", "must not be empty")
	}
	for i := range list.Checks {
		if err := readCheck(&list.Checks[i]); err != nil {
			return api.CheckList{}, within(err, "checks[%d]", i)
		}
	}
	return locked(ctx, s.core, a, writing, func(t *transaction) (api.CheckList, error) {
		for i := range list.Checks {
			list.Checks[i].ReportedBy, list.Checks[i].ReportedAt = a.Principal, &t.now
		}
		t.board.Log(api.EventChecked, a.Actor(), summarise(list.Checks), t.now)
		return list, t.tx.AddChecks(t.ctx, list.Checks)
	})
}

func readCheck(c *api.Check) error {
	c.FileCount = max(c.FileCount, len(c.Files))
	c.Files = append([]string{}, c.Files[:min(len(c.Files), api.MaxFilesPerCheck)]...)
	err := text.FirstInvalid(
		text.OneOf("result", c.Result, api.ResultClean, api.ResultConflict, api.ResultFailed),
		text.Line("a.ref", c.A.Ref, longestRef), requiredCommit("a.commit", c.A.Commit),
		text.Line("b.ref", c.B.Ref, longestRef), requiredCommit("b.commit", c.B.Commit),
		text.Line("reason", c.Reason, longestReason), text.Line("git_version", c.GitVersion, api.MaxNameLength),
	)
	switch {
	case err != nil:
		return err
	case c.Result != api.ResultConflict && c.FileCount > 0:
		return api.Invalid("files", "only a conflict has files")
	case c.FileCount > 1<<30:
		return api.Invalid("file_count", "is too large")
	case slices.ContainsFunc(c.Files, func(name string) bool { return strings.ContainsRune(name, 0) }):
		return api.Invalid("files", "a name must not contain NUL")
	case slices.ContainsFunc(c.UntouchedBy, func(id api.Commit) bool { return id != c.A.Commit && id != c.B.Commit }):
		return api.Invalid("untouched_by", "may only name the check's own two commits")
	}
	return nil
}

func summarise(checks []api.Check) string {
	if len(checks) == 1 {
		return fmt.Sprintf("%s with %s: %s", checks[0].A.Ref, checks[0].B.Ref, checks[0].Result)
	}
	counts := map[api.Result]int{}
	for _, c := range checks {
		counts[c.Result]++
	}
	return fmt.Sprintf("%d pairs: %d clean, %d in conflict, %d failed", len(checks), counts[api.ResultClean],
		counts[api.ResultConflict], counts[api.ResultFailed])
}

// Checks returns the evidence that has not been superseded or voided.
func (s Merges) Checks(ctx context.Context, a Access, lookup api.CheckLookup) (api.CheckList, error) {
	const mostPairs = 4_000_000
	if len(lookup.Commits)*len(lookup.With) > mostPairs {
		return api.CheckList{}, api.Invalid("commits", "a look-up may cover at most %d pairs", mostPairs)
	}
	for _, id := range slices.Concat(lookup.Commits, lookup.With) {
		if err := checkCommit("commits", id); err != nil {
			return api.CheckList{}, err
		}
	}
	at, err := s.Snapshot(ctx, a, ToRead)
	if err != nil {
		return api.CheckList{}, err
	}
	checks, err := s.store.Checks(ctx, at.project, lookup)
	return api.CheckList{Checks: checks}, err
}

// VoidCheck makes a record count for nothing.
func (s Merges) VoidCheck(ctx context.Context, a Access, id int64) (api.Check, error) {
	return locked(ctx, s.core, a, administering, func(t *transaction) (api.Check, error) {
		check, err := t.tx.VoidCheck(t.ctx, id)
		if errors.Is(err, store.ErrNotFound) {
			return check, api.Fail(api.CodeNotFound, "the project has no check %d", id).
				Do(api.Action{Verb: api.DoConflicts, All: true})
		}
		t.board.Log(api.EventVoided, a.Actor(),
			fmt.Sprintf("check %d by %s, %s", id, check.ReportedBy, summarise([]api.Check{check})), t.now)
		return check, err
	})
}

// Readiness judges an open branch at the heads last reported. Only a caller with a
// checkout can tell that one has moved since.
func (s Merges) Readiness(ctx context.Context, a Access, name string) (api.Readiness, error) {
	known, err := s.Branches(ctx, a, api.BranchFilter{Open: true})
	if err != nil {
		return api.Readiness{}, err
	}
	state := branch.Recorded(known)
	verdict, open, err := state.JudgeRecorded(name, nil, func(lookup api.CheckLookup) (api.CheckList, error) {
		return s.Checks(ctx, a, lookup)
	})
	if err == nil && (!open || state.BaseTip(state.Find(name).Base) == "") {
		err = api.Fail(api.CodeNotFound,
			"the server knows no open branch %q with a head and a base to judge it by", name).
			Do(api.Action{Verb: api.DoConflicts, Branch: name})
	}
	if err != nil {
		return verdict, err
	}
	q, err := Queue(s).Show(ctx, a, api.QueueFilter{Branch: name})
	queue.Annotate(&verdict, q, queue.Asker{})
	return verdict, err
}
