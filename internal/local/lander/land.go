package lander

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/facts"
	"github.com/overlane/overlane/internal/local/pause"
	"github.com/overlane/overlane/internal/mergecheck"
	"github.com/overlane/overlane/internal/text"
)

// Land takes a turn at a base's queue: it lands the branch that the options name, or all those that are offered now.
func Land(ctx context.Context, w *checkout.Workspace, o Options) (api.LandResult, error) {
	if err := o.settle(w); err != nil {
		return api.LandResult{}, err
	}
	if op := w.Repo.Stopped(ctx); op.Command != "" && !o.All && o.Branch == "" {
		return api.LandResult{}, facts.UnderWay(op)
	}
	l := newLander(w, o, nil)
	err := l.serve(ctx)
	for errors.Is(err, errTermOver) {
		err = l.serve(ctx)
	}
	if failure, ok := errors.AsType[*api.Failure](err); len(l.result.Landed) > 0 && err != nil {
		// What has landed must not get lost behind the error.
		if !ok {
			failure = api.Fail(api.CodeFailed, "%v", err)
		}
		failure.Cause.Message = fmt.Sprintf("%s landed, and then: %s", text.List(l.landedNames(), 5),
			strings.Replace(failure.Cause.Message, "nothing landed", "no more landed", 1))
		err = failure
	}
	return l.result, err
}

// Watch lands branches as they are offered, until the context ends, and stands by while another lander leads. It gives
// each whatever has landed or been refused since the last call, or the error that holds it up. It returns early only
// on an error that waiting cannot mend.
func Watch(ctx context.Context, w *checkout.Workspace, o Options, each func(api.LandResult, error)) error {
	if err := o.settle(w); err != nil {
		return err
	}
	o.All = true
	l := newLander(w, o, each)
	var chores []func(context.Context) error
	if l.question().Fetch {
		chores = append(chores, func(ctx context.Context) error { return forgetDeleted(ctx, w) })
	}
	defer w.Repo.KeepTidy(ctx, chores...)()
	for {
		err := l.serve(ctx)
		switch l.flush(); {
		case ctx.Err() != nil:
			return nil // Being told to stop is how a watcher ends.
		case errors.Is(err, errTermOver):
			continue
		case hopeless(err):
			return err
		}
		l.tell(err)
		_ = pause.For(ctx, time.Second) // The next round sees that the context has ended.
	}
}

// forgetDeleted drops the tracking refs of landed branches that the remote no longer has. Overlane's fetches prune
// nothing, also a standby's, and every look reads every ref.
func forgetDeleted(ctx context.Context, w *checkout.Workspace) error {
	q, err := w.Client.Queue(ctx, api.QueueFilter{})
	var landed []string
	for _, e := range q.Entries {
		if e.State == api.EntryLanded {
			landed = append(landed, e.Branch)
		}
	}
	if len(landed) == 0 {
		return err
	}
	return w.Repo.PruneTracking(ctx, landed)
}

// hopeless reports whether an error is the caller's own, such as a wrong flag or a revoked token.
func hopeless(err error) bool {
	failure, ok := errors.AsType[*api.Failure](err)
	return ok && failure.GetStatus() < http.StatusInternalServerError && failure.Cause.Code != api.CodeThrottled &&
		failure.Cause.Code != api.CodeNotLeading
}

// baseView is the view of the base to land on. With none named, that is the one of the branch checked out.
func baseView(look *facts.Look, verb api.Verb) (mergecheck.View, error) {
	if b := look.Find(look.Branch); look.Subject == nil && b != nil {
		look.Asked.Base = cmp.Or(look.Asked.Base, b.Record.Base)
	}
	view, err := look.BaseView()
	if err == nil && view.Base.Commit == "" && view.Behind != "" {
		err = api.Fail(api.CodeUnavailable, "%s", view.Behind).
			Do(api.Action{Verb: verb, Base: look.Asked.Base, Fetch: true})
	}
	for _, other := range look.BaseNames() {
		if other != view.Base.Ref && look.Subject == nil && len(look.View(other).Open) > 0 {
			view.Warnings = append(view.Warnings,
				fmt.Sprintf("the branches that land on %s are left out; --base names it", other))
		}
	}
	return view, err
}

func (o Options) checkLanding(look *facts.Look, base mergecheck.Branch) error {
	local, moves := look.Local[base.Ref], !o.Push && o.Forge == ""
	switch {
	case !o.All && look.Asked.Branch == facts.CheckedOut:
		return api.Fail(api.CodeInvalid, "HEAD is detached, so name the branch with --branch")
	case !o.All && look.Subject == nil:
		return api.Fail(api.CodeInvalid, "%s is the base; name a branch with --branch, or land every finished one",
			base.Ref).Run(api.DoPlan)
	case !o.All && look.History.Commit(look.Subject.Commit) == nil:
		return api.Fail(api.CodeFailed, "%s", facts.MissingRef(look.Clone, look.Subject.Ref))
	case look.NeedRecord("landing") != nil:
		return look.NeedRecord("landing")
	case o.Push && look.Remote == "":
		return api.Fail(api.CodeInvalid, "this repository has no remote to push to")
	case moves && !look.Shared():
		return api.Fail(api.CodeInvalid, "on a team server the base is what is pushed to %s, so landing needs --push",
			look.Remote)
	case moves && local != "" && !look.History.Contains(base.Commit, local):
		return api.Fail(api.CodeFailed, "%s and %s have diverged; bring them together first", base.Ref, base.Rev).
			Run("git status")
	}
	return nil
}
