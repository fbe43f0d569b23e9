package lander

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/checks"
	"github.com/overlane/overlane/internal/local/facts"
)

// Watch lands branches as they are finished, until the context ends. It gives each the result of every landing that
// had something to try, or the error that stopped one. It returns early only on an error that waiting cannot mend.
func Watch(ctx context.Context, w *checkout.Workspace, o Options, each func(api.LandResult, error)) error {
	if err := w.NeedRepo(); err != nil {
		return err
	}
	lock := lockFile(w.Repo, checks.WatchLock)
	defer lock.Close()
	if _, err := lock.TryRLockContext(ctx, 20*time.Millisecond); err != nil {
		return err
	}
	var (
		// settled is the base and the heads of the last batch that came to an end. The same again would end the same.
		settled, lastError string
		lastEvent          int64
		retryAt            time.Time
	)
	for ctx.Err() == nil {
		var trying string
		result, err := land(ctx, w, o, func(g *facts.Look, batch branch.Batch) bool {
			lastEvent = g.Known.LastEvent
			if trying = fingerprint(batch); trying == settled && (retryAt.IsZero() || time.Now().Before(retryAt)) {
				trying = ""
			}
			return trying != ""
		})
		failure, _ := errors.AsType[*api.Failure](err)
		unreachable := failure != nil &&
			(failure.Cause.Code == api.CodeUnavailable || failure.Cause.Code == api.CodeThrottled)
		switch {
		case ctx.Err() != nil && len(result.Landed) == 0:
			return nil
		case failure != nil && failure.GetStatus() < http.StatusInternalServerError && !unreachable:
			return err
		case err != nil && err.Error() != lastError, err == nil && trying != "":
			each(result, err)
		}
		if lastError = ""; err != nil {
			lastError = err.Error()
		}
		if trying != "" && !unreachable {
			if settled, retryAt = trying, (time.Time{}); err != nil || result.BaseFailed != nil {
				retryAt = time.Now().Add(retryStoppedAfter)
			}
		}
		if unreachable || lastEvent == 0 || checks.AwaitNews(ctx, w, lastEvent, api.MaxWait) != nil {
			select {
			case <-ctx.Done():
			case <-time.After(time.Second):
			}
		}
		_ = w.Reopen(ctx) // The next landing says what is wrong.
	}
	return nil
}

// retryStoppedAfter is when to try again a batch that was stopped by something outside git's commits, such as a
// refused push or uncommitted work.
const retryStoppedAfter = time.Minute

// fingerprint is "" when there is nothing to try.
func fingerprint(batch branch.Batch) string {
	if len(batch.Open) == 0 {
		return ""
	}
	heads := []api.Commit{batch.Base.Commit}
	for _, b := range batch.Open {
		heads = append(heads, b.Commit)
	}
	return fmt.Sprint(heads)
}
