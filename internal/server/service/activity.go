package service

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/server/store"
	"github.com/overlane/overlane/internal/text"
)

const defaultActivityPage = 50

// Activity returns one page of the project's log.
func (s Log) Activity(ctx context.Context, a Access, f api.ActivityFilter) (api.Activity, error) {
	limit, limitErr := pageSize(f.Limit, defaultActivityPage)
	onPath, pathErr := readPathFilter(f.PathFilter)
	err := text.FirstInvalid(limitErr, pathErr, text.Line("task", f.Task, longestRef),
		text.Line("principal", f.Principal, api.MaxNameLength), text.Line("claim", string(f.Claim), api.MaxNameLength))
	if err == nil && f.Kind != "" {
		err = text.OneOf("kind", f.Kind, api.EventKinds()...)
	}
	if err == nil && f.After > 0 && f.Wait > 0 {
		err = s.AwaitChange(ctx, a, f.After, time.Duration(f.Wait))
	}
	if err != nil {
		return api.Activity{}, err
	}
	at, err := s.Snapshot(ctx, a, ToRead)
	if err != nil {
		return api.Activity{}, err
	}

	r := store.EventRange{After: f.After, Before: at.LastEvent + 1, NewestFirst: f.After == 0, Limit: limit + 1}
	r.Before = min(r.Before, cmp.Or(f.Before, r.Before))
	if f.Since > 0 {
		older, err := s.store.EventsBefore(ctx, at.project, at.LastEvent, at.Now.Add(-time.Duration(f.Since)))
		if err != nil {
			return api.Activity{}, err
		}
		r.After = max(r.After, older)
	}
	r.After = max(0, min(r.After, at.LastEvent))
	events, err := search{s.store, at.project, f, onPath}.events(ctx, r)
	page := api.Activity{Events: events[:min(len(events), limit)], NextAfter: r.Before - 1}
	if r.NewestFirst {
		slices.Reverse(page.Events)
	}
	switch {
	case len(events) <= limit:
	case r.NewestFirst:
		page.NextBefore = page.Events[0].Seq
	default:
		page.NextAfter = page.Events[limit-1].Seq
	}
	return page, err
}

// Moment is who held what at one time.
type Moment struct {
	// Held has each claim with its scope at that time, and the rest of it as it is now.
	Held []api.Claim
	// LastEvent is the last one up to then.
	LastEvent int64
}

// Moment says who held a path, or anything at all, within the second that starts at a time. The log
// shows whole seconds, so a time that is read off it finds even the briefest claim.
func (s Log) Moment(ctx context.Context, a Access, t time.Time, path api.PathFilter) (m Moment, err error) {
	onPath, err := readPathFilter(path)
	if err != nil {
		return m, err
	}
	at, err := s.Snapshot(ctx, a, ToRead)
	if err != nil {
		return m, err
	}
	if t.After(at.Now) {
		return m, api.Invalid("at", "is in the future")
	}
	if m.LastEvent, err = s.store.EventsBefore(ctx, at.project, at.LastEvent, t.Add(time.Second)); err != nil {
		return m, err
	}
	held, err := s.store.ClaimsHeldAt(ctx, at.project, t, m.LastEvent)
	for _, c := range held {
		if onPath(c.Scope) {
			m.Held = append(m.Held, c.Wire())
		}
	}
	return m, err
}

// AwaitChange returns once the project has an event after the given one, or after the timeout.
func (s Log) AwaitChange(ctx context.Context, a Access, after int64, timeout time.Duration) error {
	waiting, cancel := context.WithTimeout(ctx, min(timeout, api.MaxWait))
	defer cancel()
	leave, err := locked(ctx, s.core, a, needs{}, func(t *transaction) (func() (*api.ClaimResult, error), error) {
		if t.tx.Version.LastEvent > after {
			return nil, nil
		}
		return t.lane.join(waiting, anyChange), nil
	})
	if leave != nil {
		_, err = leave()
	}
	return err
}
