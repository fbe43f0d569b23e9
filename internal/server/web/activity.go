package web

import (
	"cmp"
	"errors"
	"strconv"
	"time"

	"github.com/overlane/overlane/api"
)

const (
	defaultPeriod    = "24h"
	mostHoldersShown = 50
)

type activityPage struct {
	frame
	Events        []sentence
	Newest, Older string
	// Timeline is nil on a filtered or an older page of the log.
	Timeline *timeline
	Period   string
	// Then is nil unless the filter names a time.
	Then *holders
}

// holders is who held the filter's path at the filter's time.
type holders struct {
	At   moment
	Held []api.Claim
	More int
}

// Kinds lists the choices of the filter.
func (activityPage) Kinds() []string { return names(api.EventKinds()) }

// Periods lists how far the timeline can look back.
func (activityPage) Periods() []string { return []string{"1h", "6h", defaultPeriod, "7d"} }

// Filtered reports whether the log leaves out some events.
func (p activityPage) Filtered() bool {
	return p.Form("filter").Any("kind", "principal", "task", "path", "claim", "at")
}

// Foldable reports whether the log can leave out checks and moves. One kind, or one claim, is shown whole.
func (p activityPage) Foldable() bool { return !p.Form("filter").Any("kind", "claim") }

func showActivity(v *visit) error {
	at, err := v.snapshot()
	if err != nil {
		return err
	}
	f := v.queried("filter")
	page := activityPage{frame: v.liveFrame("Activity", "/activity", at)}
	page.Period = cmp.Or(f.Value("period"), defaultPeriod)
	if err := v.blame(f, page.readLog(f)); err != nil {
		return err
	}
	if f.Failed() || f.Any("before", "at") {
		page.Changes = ""
	} else if !page.Filtered() {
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
		Brief: p.Foldable() && !f.Any("all"),
	}
	var then time.Time
	if err := errors.Join(f.pathFilter(&filter.PathFilter), f.time("at", p.Now.Location(), &then)); err != nil {
		return err
	}
	if filter.Before != 0 {
		p.Newest = p.Here("before", "")
	}
	if f.Any("at") {
		m, err := p.Service.Log.Moment(p.r.Context(), p.Access, then, filter.PathFilter)
		if err != nil {
			return err
		}
		shown := min(len(m.Held), mostHoldersShown)
		p.Then = &holders{At: when(then, p.Now), Held: m.Held[:shown], More: len(m.Held) - shown}
		filter.Before = cmp.Or(filter.Before, m.LastEvent+1)
	}
	log, err := p.Service.Log.Activity(p.r.Context(), p.Access, filter)
	p.Events = sentencesOf(log.Events, p.Now)
	if log.NextBefore != 0 {
		p.Older = p.Here("before", strconv.FormatInt(log.NextBefore, 10))
	}
	return err
}
