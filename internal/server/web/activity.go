package web

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/server/service"
)

const defaultPeriod = "24h"

type activityPage struct {
	frame
	Events        []api.Event
	Newest, Older string
	// Timeline is nil on a filtered or an older page of the log.
	Timeline *timeline
	Period   string
}

// Kinds lists the choices of the filter.
func (activityPage) Kinds() []string { return names(api.EventKinds()) }

// Periods lists how far the timeline can look back.
func (activityPage) Periods() []string { return []string{"1h", "6h", defaultPeriod, "7d"} }

func showActivity(v *visit) error {
	at, err := v.Service.Snapshot(v.r.Context(), v.Access, service.ToRead)
	if err != nil {
		return err
	}
	f := v.queried("filter")
	page := activityPage{frame: v.frame("Activity", "/activity", at.Now), Period: cmp.Or(f.Value("period"), defaultPeriod)}
	if err := v.blame(f, page.readLog(f)); err != nil {
		return err
	}
	if !f.Any("kind", "principal", "task", "path", "claim", "before") {
		period, err := api.ParseDuration(page.Period)
		if err != nil {
			return api.Invalid("period", "%v", err)
		}
		history, err := v.Service.Claims.History(v.r.Context(), v.Access, time.Duration(period))
		if err != nil {
			return err
		}
		page.Timeline = timelineOf(history)
	}
	return v.render("activity", page)
}

func (p *activityPage) readLog(f *form) error {
	filter := api.ActivityFilter{
		Kind: api.EventKind(f.Value("kind")), Principal: f.Value("principal"), Task: f.Value("task"),
		Claim: api.ClaimID(f.Value("claim")), Before: int64(f.position("before")),
	}
	if err := f.path(&filter.PathFilter); err != nil {
		return err
	}
	log, err := p.Service.Log.Activity(p.r.Context(), p.Access, filter)
	p.Events = newestFirst(log.Events)
	if log.NextBefore != 0 {
		p.Older = p.Here("before", strconv.FormatInt(log.NextBefore, 10))
	}
	if filter.Before != 0 {
		p.Newest = p.Here("before", "")
	}
	return err
}

func newestFirst(events []api.Event) []api.Event {
	slices.Reverse(events)
	return events
}
