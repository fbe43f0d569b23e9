// Package claims acquires, holds and releases claims as one agent, for every front end.
package claims

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/client"
	"github.com/overlane/overlane/internal/local/handoff"
	"github.com/overlane/overlane/internal/local/secrets"
	"github.com/overlane/overlane/internal/scope"
	"github.com/overlane/overlane/internal/text"
)

// reconnectTime lets a waiter sit out a server's restart.
const reconnectTime = time.Minute

// Acquire asks for a claim as this agent. It adds the checkout's position, the agent's known
// claims and, if there is none, a secret; of the position, only Branch and Base may be set.
// Lines that name no version are numbered as in the worktree.
func Acquire(ctx context.Context, w *checkout.Workspace, r api.AcquireRequest) (result api.ClaimResult, err error) {
	if err := checkAcquire(r); err != nil {
		return result, err
	}
	if r.Position, err = positionAsked(ctx, w, r.Position); err != nil {
		return result, err
	}
	var warnings []string
	if r.Scope, warnings, err = locate(ctx, w, r.Scope, r.Base); err != nil {
		return result, err
	}
	warnings = append(warnings, joinAutomatic(ctx, w, &r)...)
	if w.Task != "" {
		r.Task, r.TTL = w.Task, api.Duration(SupervisedLease)
	}
	r.Known, r.Secret = w.Keys.Known(), cmp.Or(r.Secret, secrets.New())
	if err := w.Keys.Add(r.Secret); err != nil {
		return result, err
	}
	result, err = translating(ctx, w, r.Scope, func(scopes []api.Scope) (api.ClaimResult, error) {
		r.Scope = scopes
		return w.Client.Acquire(ctx, r)
	})
	if notGranted(err) || err == nil && result.Claim.ID != api.ClaimIDFor(r.Secret) {
		w.Keys.Discard(r.Secret)
	}
	if err != nil {
		return result, err
	}
	if w.Client.AsAgent && !r.Automatic && result.Claim.ID == api.ClaimIDFor(r.Secret) {
		noteAsked(w, result.Claim)
	}
	result = noteResult(ctx, w, result)
	result.Warnings = append(append(result.Warnings, warnings...), tell(ctx, w, result.Changed)...)
	w.Keys.ForgetBroken()
	if w.Repo != nil && result.Claim.Branch == "" {
		result.Warnings = append(result.Warnings,
			"HEAD is detached, so the claim is on no branch and in no merge check; --branch names one")
	}
	return result, nil
}

// checkAcquire refuses what the server would, before one is started, and what JSON would garble.
func checkAcquire(r api.AcquireRequest) error {
	err := text.FirstInvalid(text.Line("task", strings.TrimSpace(r.Task), api.MaxNameLength),
		text.Line("label", r.Label, api.MaxLabelLength))
	for _, module := range r.Modules {
		err = text.FirstInvalid(err, text.Name("module", module))
	}
	if _, invalid := scope.NewSet(slices.Concat(r.Scope, r.ModulePaths)); invalid != nil {
		return api.Invalid("scope", "%v", invalid)
	}
	return err
}

// notGranted reports whether an error rules out that the request was applied.
func notGranted(err error) bool {
	failure, answered := errors.AsType[*api.Failure](err)
	return errors.Is(err, client.ErrNotSent) || answered && failure.Cause.Code != api.CodeUnavailable &&
		failure.Cause.Code != api.CodeInternal
}

// noteResult notes the state in which the agent now knows a claim, and works out its hand-off.
func noteResult(ctx context.Context, w *checkout.Workspace, result api.ClaimResult) api.ClaimResult {
	w.Keys.Note(result.Claim)
	w.Keys.Schedule(result.Claim)
	handoff.Narrow(ctx, w, &result)
	return result
}

// Show returns a claim as it is now.
func Show(ctx context.Context, w *checkout.Workspace, id api.ClaimID) (api.ClaimResult, error) {
	result, err := w.Client.Show(ctx, id, 0)
	if err != nil {
		return result, err
	}
	return noteResult(ctx, w, result), nil
}

// Wait returns a claim when it is granted or, still queued, when a timeout other than
// zero has passed. A claim that has ended is an error.
func Wait(ctx context.Context, w *checkout.Workspace, id api.ClaimID, timeout time.Duration) (api.ClaimResult, error) {
	deadline, waiter := time.Now().Add(timeout), w.Client
	waiter.RetryFor = cmp.Or(waiter.RetryFor, min(cmp.Or(timeout, reconnectTime), reconnectTime))
	for {
		wait := api.MaxWait
		if timeout != 0 {
			wait = min(wait, max(0, time.Until(deadline)))
		}
		result, err := waiter.Show(ctx, id, wait)
		switch {
		case err != nil:
			return result, err
		case !result.Claim.State.Live():
			w.Keys.Note(result.Claim)
			return result, &api.Failure{
				Cause: api.Cause{Code: api.CodeEnded, Message: describeEnd(result)},
				Claim: &result.Claim, Overlaps: result.Overlaps, Next: result.Next, Action: result.Action,
			}
		case result.Claim.State == api.StateActive || timeout != 0 && !time.Now().Before(deadline):
			return noteResult(ctx, w, result), nil
		}
	}
}
