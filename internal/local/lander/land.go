// Package lander lands branches: it builds on a base in memory, has the result verified, and moves the base.
package lander

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/gofrs/flock"
	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/checks"
	"github.com/overlane/overlane/internal/local/facts"
	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/internal/mergecheck"
)

// Options say what to land and how.
type Options struct {
	// Branch is the one to land; "" is the one checked out. All lands every finished one instead.
	Branch string
	All    bool
	Base   string
	// Verify is the command that a result has to pass, within Timeout.
	Verify  string
	Timeout time.Duration
	Method  api.LandMethod
	Push    bool
	Fetch   bool

	Progress Progress
}

// Progress is told how a landing goes. Any of its functions may be nil.
type Progress struct {
	Merged checks.Progress
	// Verifying announces a run. It returns where the output goes, or nil, and what to call at the end.
	Verifying func(base api.Side, batch []api.Side) (output io.Writer, ended func(passed bool))
	Notice    func(string)
}

func (p Progress) notice(format string, args ...any) {
	if p.Notice != nil {
		p.Notice(fmt.Sprintf(format, args...))
	}
}

func (o Options) check() error {
	if len(o.Verify) > api.MaxOutputBytes || !utf8.ValidString(o.Verify) {
		return api.Invalid("--verify", "must be text of at most %d bytes; put a longer command in a script",
			api.MaxOutputBytes)
	}
	return nil
}

// mostRedone is how often the work is redone on a base that keeps moving.
const mostRedone = 20

// Land merges branches onto their base, verifies the result, and moves the base only to a commit that passed.
func Land(ctx context.Context, w *checkout.Workspace, o Options) (api.LandResult, error) {
	return land(ctx, w, o, func(*facts.Look, branch.Batch) bool { return true })
}

// land asks worthIt before it tries a batch.
func land(
	ctx context.Context, w *checkout.Workspace, o Options, worthIt func(*facts.Look, branch.Batch) bool,
) (result api.LandResult, err error) {
	if err := w.NeedRepo(); err != nil {
		return result, err
	}
	o.Verify = cmp.Or(o.Verify, strings.TrimSpace(w.Repo.Setting(checks.VerifySetting)))
	if err := o.check(); err != nil {
		return result, err
	}
	if op := w.Repo.Stopped(ctx); op.Command != "" && !o.All && o.Branch == "" {
		return result, facts.UnderWay(op)
	}
	unlock, err := lockLanding(ctx, w.Repo, o.Progress)
	if err != nil {
		return result, err
	}
	defer unlock()
	q := facts.Question{Ref: cmp.Or(o.Branch, facts.CheckedOut), Base: o.Base, Fetch: o.Fetch || o.Push}
	if o.All {
		q.Ref = ""
	}
	for redone, runs := 0, 0; ; redone++ {
		g, err := facts.Gather(ctx, w, q)
		if err != nil {
			return result, err
		}
		result, err = newLanding(g, o).land(ctx, worthIt)
		g.Close()
		if runs += result.VerifyRuns; !errors.Is(err, git.ErrMoved) {
			result.VerifyRuns = runs
			return result, err
		} else if redone == mostRedone {
			return result, api.Fail(api.CodeFailed, "%s moved under each of %d tries, so nothing landed",
				result.Base.Ref, mostRedone+1)
		}
		o.Progress.notice("%s has moved meanwhile; starting again from there", result.Base.Ref)
	}
}

func (l *landing) land(
	ctx context.Context, worthIt func(*facts.Look, branch.Batch) bool,
) (result api.LandResult, err error) {
	view, err := l.view(api.DoLand)
	if err == nil {
		err = l.checkLanding(view)
	}
	if err != nil {
		return result, err
	}
	batch := l.Batch()
	if b := l.Subject; b != nil && b.Fate == branch.Landed {
		if warning := undone(l.Look, b); warning != "" {
			batch.Skipped = []string{warning}
		}
	}
	if l.Push && len(batch.Open) > 0 {
		if err := l.builder.StartFromRemote(ctx); err != nil {
			return result, err
		}
		batch.Base.Side = l.builder.Start
	}
	base := batch.Base.Side
	result = api.LandResult{
		Base:     api.Move{Ref: base.Ref, Before: base.Commit, After: base.Commit},
		Landed:   []api.Landed{},
		Refused:  []api.Refused{},
		Warnings: slices.Concat([]string{}, view.Warnings, batch.Skipped),
	}
	// The base is reported as it is now, so that the report of its move follows on from that.
	if err := l.Tell(ctx); err != nil || !worthIt(l.Look, batch) {
		return result, err
	}
	plan, err := l.try(ctx, batch)
	if result.VerifyRuns, result.BaseFailed = plan.VerifyRuns, plan.BaseFailed; err != nil {
		return result, err
	}
	if result.Refused = append(result.Refused, plan.Refused...); len(plan.Order) > 0 {
		tip := l.chain[len(l.chain)-1]
		warnings, err := l.builder.Publish(ctx, tip, l.Push)
		if err != nil {
			return result, err
		}
		// The base has moved, so the rest is done also after a signal.
		ctx = context.WithoutCancel(ctx)
		result.Base.After, result.Warnings = tip, append(result.Warnings, warnings...)
		l.noteLanded(&result)
	}
	if slices.ContainsFunc(result.Refused, func(r api.Refused) bool { return r.Branch == l.Look.Branch }) {
		result.Advise(api.Action{Verb: api.DoConflicts, Base: l.Base})
	}
	if err = l.Tell(ctx); err == nil {
		err = l.recordConflicts(ctx, plan, result.Base)
	}
	if err != nil && len(result.Landed) > 0 {
		result.Warnings, err = append(result.Warnings,
			"the server will learn of this from the next command, since: "+err.Error()), nil
	}
	return result, err
}

func (l *landing) checkLanding(view mergecheck.View) error {
	local := l.Local[view.Base.Ref]
	switch {
	case !l.All && l.Asked.Branch == facts.CheckedOut:
		return api.Fail(api.CodeInvalid, "HEAD is detached, so name the branch with --branch")
	case !l.All && l.Subject == nil:
		return api.Fail(api.CodeInvalid, "%s is the base; name a branch with --branch, or land every finished one",
			view.Base.Ref).
			Run(api.DoPlan)
	case !l.All && l.History.Commit(l.Subject.Commit) == nil:
		return api.Fail(api.CodeFailed, "%s", facts.MissingRef(l.Clone, l.Subject.Ref))
	case l.NeedRecord("landing") != nil:
		return l.NeedRecord("landing")
	case l.Push && l.Remote == "":
		return api.Fail(api.CodeInvalid, "this repository has no remote to push to")
	case !l.Push && !l.Shared():
		return api.Fail(api.CodeInvalid, "on a team server the base is what is pushed to %s, so landing needs --push",
			l.Remote)
	case !l.Push && local != "" && !l.History.Contains(view.Base.Commit, local):
		return api.Fail(api.CodeFailed, "%s and %s have diverged; bring them together first", view.Base.Ref,
			view.Base.Rev).Run("git status")
	}
	return nil
}

func (l *landing) noteLanded(result *api.LandResult) {
	if l.Verify == "" {
		result.Warnings = append(result.Warnings,
			"nothing was verified; name a command with --verify, or with git config "+checks.VerifySetting)
	}
	for _, step := range l.builder.Steps(result.Base.After) {
		for _, b := range step.Unit {
			result.Landed = append(result.Landed, api.Landed{Branch: b.Ref, Head: b.Commit, Commit: step.Commit})
		}
	}
}

// recordConflicts checks the refused branches against the base as it is now, so that their agents hear of it.
func (l *landing) recordConflicts(ctx context.Context, plan api.Plan, base api.Move) error {
	var pairs []mergecheck.Pair
	lookup := api.CheckLookup{With: []api.Commit{base.After}}
	for _, b := range plan.Blocked {
		pairs = append(pairs, mergecheck.Pair{A: api.Side{Ref: base.Ref, Commit: base.After}, B: b.Branch})
		lookup.Commits = append(lookup.Commits, b.Branch.Commit)
	}
	if len(pairs) == 0 {
		return nil
	}
	evidence := mergecheck.Evidence{}
	err := l.LookUp(ctx, evidence, lookup)
	if err == nil {
		_, err = l.Run(ctx, evidence.Pending(pairs, l.Known.Principal), true, nil)
	}
	return err
}

// lockLanding lets one lander at a time use the repository's verify checkout. The kernel frees it after a kill.
func lockLanding(ctx context.Context, repo *git.Repo, progress Progress) (unlock func(), err error) {
	lock := lockFile(repo, "landing.lock")
	if locked, err := lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		progress.notice("waiting for another lander in this repository")
	}
	_, err = lock.TryLockContext(ctx, 20*time.Millisecond)
	return func() { lock.Close() }, err
}

func lockFile(repo *git.Repo, name string) *flock.Flock {
	path := repo.SharedFile(name)
	_ = os.MkdirAll(filepath.Dir(path), 0o700) // Taking the lock says what is wrong.
	return flock.New(path)
}
