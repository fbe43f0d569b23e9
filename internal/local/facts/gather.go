// Package facts reads the server and the checkout, once, and has the rules of package branch make sense of that.
// Whatever was seen for the first time goes back to the server's record.
package facts

import (
	"context"
	"reflect"
	"runtime"
	"slices"

	"golang.org/x/sync/semaphore"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/internal/local/trace"
	"github.com/overlane/overlane/internal/mergecheck"
)

// Question says what to gather facts for.
type Question struct {
	// Ref is the branch or revision to judge, CheckedOut, or "" for all the open branches.
	Ref  string
	Base string
	// Fetch fetches first. CatchUp does so only if the server knows of pushed commits that the clone lacks.
	Fetch, CatchUp bool
	// Sides are further revisions to fetch.
	Sides []string
	// Otherwise is the head to take for a branch that this clone lacks.
	Otherwise api.Commit
}

// CheckedOut stands for whatever is checked out.
const CheckedOut = branch.Detached

// Look is one look at the branches. The State has the facts and what the rules made of them.
type Look struct {
	*branch.State
	Workspace *checkout.Workspace
	Question  Question
	Merger    *git.Merger
	History   *git.History
}

// With gathers the facts, runs work on them, and tells the server what is new.
func With[T any](ctx context.Context, w *checkout.Workspace, q Question, work func(*Look) (T, error)) (T, error) {
	l, err := Gather(ctx, w, q)
	if err != nil {
		return *new(T), err
	}
	defer l.Close()
	result, err := work(l)
	if err != nil {
		return result, err
	}
	return result, l.Tell(ctx)
}

// gathering bounds the looks that a process takes at once. Each reads all open branches, and after an outage every
// task of overlane work wants one.
var gathering = semaphore.NewWeighted(4 * int64(runtime.GOMAXPROCS(0)))

// Gather takes a look, which the caller has to close.
func Gather(ctx context.Context, w *checkout.Workspace, q Question) (_ *Look, err error) {
	if err := w.NeedRepo(); err != nil {
		return nil, err
	}
	if err := gathering.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer gathering.Release(1)
	l := &Look{Workspace: w, Question: q}
	if l.Merger, err = w.Repo.NewMerger(); err != nil {
		return nil, err
	}
	l.History = l.Merger.History(ctx)
	if err := l.gather(ctx); err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

// Close removes what merging has made.
func (l *Look) Close() { l.Merger.Close() }

func (l *Look) gather(ctx context.Context) error {
	err := l.count(ctx)
	if err == nil && l.Question.CatchUp && !l.Question.Fetch && l.LacksPushed() {
		l.Question.Fetch = true
		err = l.count(ctx)
	}
	if err == nil && l.Rewritten() {
		err = l.reportRewrite(ctx)
	}
	if err != nil {
		return err
	}
	record, err := l.lookUp(ctx)
	if err != nil {
		return err
	}
	l.Complete(record)
	for _, reason := range l.Reasons {
		trace.Print(reason)
	}
	return l.History.Err()
}

func (l *Look) count(ctx context.Context) error {
	f, err := readFacts(ctx, l.Workspace, l.Question)
	if err != nil {
		return err
	}
	f.Repo = l.History
	l.State = branch.Count(f)
	return l.History.Err()
}

// reportRewrite has the server take back the landings that a base has lost, and starts again.
func (l *Look) reportRewrite(ctx context.Context) error {
	if !l.Known.CanReport || !l.Known.KeepsRecord {
		l.Warn("the base was rewritten, so work that is said to have landed may not be in it")
		return nil
	}
	all, err := l.Workspace.Client.Branches(ctx, api.BranchFilter{})
	if err != nil {
		return err
	}
	l.ReportDropped(slices.Concat(all.Branches, all.Others))
	if err := l.Tell(ctx); err != nil {
		return err
	}
	return l.count(ctx)
}

func (l *Look) lookUp(ctx context.Context) (record api.RecordExcerpt, err error) {
	lookup := l.Lookup()
	// The rules then take every commit as seen for the first time.
	if !l.Known.KeepsRecord || len(lookup.Commits)+len(lookup.Branches) == 0 {
		return record, nil
	}
	for rest := lookup.Commits; ; lookup.Branches = nil {
		portion := min(len(rest), api.MaxLookupCommits)
		lookup.Commits, rest = append([]api.Commit{}, rest[:portion]...), rest[portion:]
		part, err := l.Workspace.Client.Record(ctx, lookup)
		record.Marks = append(record.Marks, part.Marks...)
		record.Changes = append(record.Changes, part.Changes...)
		record.Landed = append(record.Landed, part.Landed...)
		record.Readings = append(record.Readings, part.Readings...)
		record.Branches = append(record.Branches, part.Branches...)
		if err != nil || len(rest) == 0 {
			return record, err
		}
	}
}

// Tell sends the server what is new. What does not fit is left for the next look to find again.
func (l *Look) Tell(ctx context.Context) error {
	if err := l.History.Err(); err != nil || !l.Known.CanReport {
		return err
	}
	r := l.Report
	if l.History.Lacking {
		// The base has to be searched again, by a clone that can.
		r.Record.Readings = slices.DeleteFunc(slices.Clone(r.Record.Readings),
			func(g api.Reading) bool { return g.Examined != "" && !g.Stopped })
	}
	if !l.Known.KeepsRecord {
		r = api.BranchReport{
			AsOf: r.AsOf, Base: r.Base, Bases: r.Bases, Heads: r.Heads, Landings: r.Landings, Gone: r.Gone,
		}
	}
	if reflect.DeepEqual(r, api.BranchReport{AsOf: r.AsOf}) {
		return nil
	}
	l.nameFiles(ctx, r.Record.Readings)
	r.Bases, r.Heads, r.Landings, r.Gone = onePage(r.Bases), onePage(r.Heads), onePage(r.Landings), onePage(r.Gone)
	r.Notes, r.Verifications, r.Renamed = onePage(r.Notes), onePage(r.Verifications), onePage(r.Renamed)
	r.NoList = l.Known.KeepsRecord
	if _, err := l.Workspace.Client.Report(ctx, r); err != nil {
		return err
	}
	l.Report = api.BranchReport{AsOf: r.AsOf}
	return nil
}

func onePage[T any](items []T) []T { return items[:min(len(items), api.MaxPageSize)] }

// NeedRecord refuses to move a branch unless that can go on record.
func (l *Look) NeedRecord(doing string) error {
	switch {
	case !l.Known.KeepsRecord:
		return api.Fail(api.CodeFailed, "%s needs a server that keeps the record of changes; upgrade the server", doing)
	case !l.Known.CanReport:
		return api.Fail(api.CodeForbidden, "%s needs the role editor, to record whose work each commit is", doing).
			Run("overlane whoami")
	}
	return nil
}

// BaseView returns the base that the question is about, with its branches. It fails when there is no base and no
// fetch could bring one.
func (l *Look) BaseView() (mergecheck.View, error) { return l.ViewOf(l.BaseName()) }

// ViewOf is BaseView for any base.
func (l *Look) ViewOf(base string) (mergecheck.View, error) {
	view := l.View(base)
	if l.Question.Fetch && l.Remote == "" {
		view.Warnings = append(view.Warnings, "nothing was fetched: this repository has no origin")
	}
	switch {
	case view.Base.Commit != "" || len(view.Open) == 0 && l.Subject == nil:
	case l.CanFetch():
		view.Behind = MissingRef(l.Clone, base)
	default:
		return view, api.Fail(api.CodeInvalid, "the base branch %s has no commit here; commit to it, or name the "+
			"branch that work lands on with --base or with overlane policy set --base", base).Run("git branch", "--all")
	}
	return view, nil
}

// OwnFiles lists the files that a branch's own commits leave changed.
func (l *Look) OwnFiles(ctx context.Context, b *branch.Branch) ([]string, error) {
	spans, stacked := []git.Span{{From: l.Fork(b), To: b.Commit}}, len(b.Borrowed)+len(b.Old) > 0
	for _, id := range b.Own {
		if parents := l.History.Commit(id).Parents; stacked && len(parents) == 1 {
			spans = append(spans, git.Span{From: parents[0], To: id})
		}
	}
	changes, err := l.Workspace.Repo.Changes(ctx, spans)
	return slices.DeleteFunc(slices.Clone(changes[spans[0]]), func(name string) bool {
		return stacked &&
			!slices.ContainsFunc(spans[1:], func(s git.Span) bool { return slices.Contains(changes[s], name) })
	}), err
}
