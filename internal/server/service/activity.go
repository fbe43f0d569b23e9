package service

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/scope"
	"github.com/overlane/overlane/internal/server/store"
	"github.com/overlane/overlane/internal/text"
)

const defaultActivityPage = 50

// Activity returns one page of the project's log.
func (s Log) Activity(ctx context.Context, a Access, f api.ActivityFilter) (api.Activity, error) {
	limit, limitErr := pageSize(f.Limit, defaultActivityPage)
	onPath, pathErr := readPathFilter(f.PathFilter)
	err := cmp.Or(limitErr, pathErr, text.Line("task", f.Task, longestRef),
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

	r := store.EventRange{After: f.After, Before: min(cmp.Or(f.Before, at.LastEvent+1), at.LastEvent+1), NewestFirst: f.After == 0, Limit: limit + 1}
	if f.Since > 0 {
		r.Since = at.Now.Add(-time.Duration(f.Since))
	}
	events, err := s.eventsOn(ctx, at.project, r, f, onPath)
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

// eventsOn reads on until it has r.Limit events that pass the path filter, which SQL cannot apply.
func (s Log) eventsOn(ctx context.Context, project store.ProjectID, r store.EventRange, f api.ActivityFilter, onPath func(scope.Set) bool) ([]api.Event, error) {
	if f.Path == "" {
		return s.store.Events(ctx, project, r, f)
	}
	wanted, matching := r.Limit, []api.Event{}
	for r.Limit = api.MaxPageSize; len(matching) < wanted; {
		events, err := s.store.Events(ctx, project, r, f)
		if err != nil || len(events) == 0 {
			return matching, err
		}
		for _, e := range events {
			if covers, err := scope.NewSet(e.Scope); err == nil && onPath(covers) {
				matching = append(matching, e)
			}
		}
		if last := events[len(events)-1].Seq; r.NewestFirst {
			r.Before = last
		} else {
			r.After = last
		}
	}
	return matching, nil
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
