package merges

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
	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/internal/mergecheck"
)

// verifySetting is git's own, and never a committed file's: a clone must not choose what runs.
const verifySetting = "overlane.verify"

// LandOptions say what to land and how.
type LandOptions struct {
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

	Progress LandProgress
}

// LandProgress is told how a landing goes. Any of its functions may be nil.
type LandProgress struct {
	Merged Progress
	// Verifying announces a run. It returns where the output goes, or nil, and what to call at the end.
	Verifying func(base api.Side, batch []api.Side) (output io.Writer, ended func(passed bool))
	Notice    func(string)
}

func (p LandProgress) notice(format string, args ...any) {
	if p.Notice != nil {
		p.Notice(fmt.Sprintf(format, args...))
	}
}

func (o LandOptions) check() error {
	if len(o.Verify) > api.MaxOutputBytes || !utf8.ValidString(o.Verify) {
		return api.Invalid("--verify", "must be text of at most %d bytes; put a longer command in a script",
			api.MaxOutputBytes)
	}
	return nil
}

// mostRedone is how often the work is redone on a base that keeps moving.
const mostRedone = 20

// Land merges branches onto their base, verifies the result, and moves the base only to a commit that passed.
func Land(ctx context.Context, w *checkout.Workspace, o LandOptions) (api.LandResult, error) {
	return land(ctx, w, o, func(*gathered, branch.Batch) bool { return true })
}

// land asks worthIt before it tries a batch.
func land(
	ctx context.Context, w *checkout.Workspace, o LandOptions, worthIt func(*gathered, branch.Batch) bool,
) (result api.LandResult, err error) {
	if err := w.NeedRepo(); err != nil {
		return result, err
	}
	o.Verify = cmp.Or(o.Verify, strings.TrimSpace(w.Repo.Setting(verifySetting)))
	if err := o.check(); err != nil {
		return result, err
	}
	if op := w.Repo.Stopped(); op.Command != "" && !o.All && o.Branch == "" {
		return result, errUnderWay(op)
	}
	unlock, err := lockLanding(ctx, w.Repo, o.Progress)
	if err != nil {
		return result, err
	}
	defer unlock()
	q := question{ref: cmp.Or(o.Branch, checkedOut), base: o.Base, fetch: o.Fetch || o.Push}
	if o.All {
		q.ref = ""
	}
	for redone, runs := 0, 0; ; redone++ {
		g, err := gather(ctx, w, q)
		if err != nil {
			return result, err
		}
		result, err = (&landing{gathered: g, LandOptions: o}).land(ctx, worthIt)
		g.close()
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
	ctx context.Context, worthIt func(*gathered, branch.Batch) bool,
) (result api.LandResult, err error) {
	view, err := l.landingView(api.DoLand)
	if err = cmp.Or(err, l.checkLanding(view)); err != nil {
		return result, err
	}
	batch := l.Batch()
	base := batch.Base.Side
	result = api.LandResult{
		Base:     api.Move{Ref: base.Ref, Before: base.Commit, After: base.Commit},
		Landed:   []api.Landed{},
		Refused:  []api.Refused{},
		Warnings: slices.Concat([]string{}, view.Warnings, batch.Skipped),
	}
	// The base is reported as it is now, so that the report of its move follows on from that.
	if err := l.report(ctx); err != nil || !worthIt(l.gathered, batch) {
		return result, err
	}
	if len(batch.Open) > 0 {
		merger, err := l.merger(ctx)
		if err == nil {
			l.as, err = merger.AsUser(ctx)
		}
		if err != nil {
			return result, err
		}
	}
	plan, err := l.try(ctx, batch)
	if result.VerifyRuns, result.BaseFailed = plan.VerifyRuns, plan.BaseFailed; err != nil {
		return result, err
	}
	if result.Refused = append(result.Refused, plan.Refused...); len(plan.Order) > 0 {
		if err := l.moveBase(ctx, plan, &result); err != nil {
			return result, err
		}
		// The base has moved, so the rest is done also after a signal.
		ctx = context.WithoutCancel(ctx)
		l.noteLanded(ctx, plan, &result)
	}
	if slices.ContainsFunc(result.Refused, func(r api.Refused) bool { return r.Branch == l.gathered.Branch }) {
		result.Advise(api.Action{Verb: api.DoConflicts, Base: l.Base})
	}
	if err = cmp.Or(l.report(ctx), l.recordConflicts(ctx, plan, result.Base)); err != nil && len(result.Landed) > 0 {
		result.Warnings, err = append(result.Warnings,
			"the server will learn of this from the next command, since: "+err.Error()), nil
	}
	return result, err
}

func (l *landing) checkLanding(view mergecheck.View) error {
	local := l.Local[view.Base.Ref]
	switch {
	case !l.All && l.Asked.Branch == checkedOut:
		return api.Fail(api.CodeInvalid, "HEAD is detached, so name the branch with --branch")
	case !l.All && l.Subject == nil:
		return api.Fail(api.CodeInvalid, "%s is the base; name a branch with --branch, or land every finished one",
			view.Base.Ref).
			Run(api.DoPlan)
	case !l.All && !l.Graph.Has(l.Subject.Commit):
		return api.Fail(api.CodeFailed, "%s", missingRef(l.Clone, l.Subject.Ref))
	case !l.Known.CanReport:
		return api.Fail(api.CodeForbidden, "landing needs the role editor, to record what has landed").
			Run("overlane whoami")
	case l.Push && l.Remote == "":
		return api.Fail(api.CodeInvalid, "this repository has no remote to push to")
	case !l.Push && !l.Shared():
		return api.Fail(api.CodeInvalid, "on a team server the base is what is pushed to %s, so landing needs --push",
			l.Remote)
	case !l.Push && local != "" && !l.Graph.Contains(view.Base.Commit, local):
		return api.Fail(api.CodeFailed, "%s and %s have diverged; bring them together first", view.Base.Ref,
			view.Base.Rev).Run("git status")
	}
	return nil
}

func (l *landing) noteLanded(ctx context.Context, plan api.Plan, result *api.LandResult) {
	if l.Verify == "" {
		result.Warnings = append(result.Warnings,
			"nothing was verified; name a command with --verify, or with git config "+verifySetting)
	}
	l.MoveBase(api.Side{Ref: result.Base.Ref, Commit: result.Base.After})
	refs, _ := l.w.Repo.Refs(ctx)
	for i, side := range plan.Order {
		result.Landed = append(result.Landed, api.Landed{Branch: side.Ref, Head: side.Commit, Commit: l.chain[i+1]})
		landing := api.Landing{Branch: side.Ref, Head: side.Commit, In: l.chain[i+1], Finish: true}
		// A branch that got further commits meanwhile stays open for them.
		if b := l.Find(side.Ref); !b.Partial && refs.Local[side.Ref] == l.Local[side.Ref] || l.Bare {
			for _, c := range b.Claims {
				landing.Claims = append(landing.Claims, c.ID)
			}
		}
		if git.ValidBranch(side.Ref) == nil {
			l.Report.Landings = append(l.Report.Landings, landing)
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
	err := l.lookUp(ctx, evidence, lookup)
	if err == nil {
		_, err = l.run(ctx, evidence.Pending(pairs, l.Known.Principal), true, nil)
	}
	return err
}

// sharedFile is a file of Overlane's that all worktrees of a repository share.
func sharedFile(repo *git.Repo, name string) string {
	return filepath.Join(repo.CommonDir, "overlane", name)
}

func lockFile(repo *git.Repo, name string) *flock.Flock {
	path := sharedFile(repo, name)
	_ = os.MkdirAll(filepath.Dir(path), 0o700) // Taking the lock says what is wrong.
	return flock.New(path)
}

// lockLanding lets one lander at a time use the repository's verify checkout. The kernel frees it after a kill.
func lockLanding(ctx context.Context, repo *git.Repo, progress LandProgress) (unlock func(), err error) {
	lock := lockFile(repo, "landing.lock")
	if locked, err := lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		progress.notice("waiting for another lander in this repository")
	}
	_, err = lock.TryLockContext(ctx, 20*time.Millisecond)
	return func() { lock.Close() }, err
}
