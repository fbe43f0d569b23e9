package web

import (
	"cmp"
	"strconv"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/server/service"
)

type historyPage struct {
	frame
	baseQueue
	Figures  service.Figures
	Timeline service.History
	Period   string
	// Past is a page of all the project's runs.
	Past          []api.VerifyRun
	Newest, Older string
}

// Periods lists how far the figures can look back.
func (historyPage) Periods() []string { return []string{"1h", defaultPeriod, "7d", "30d"} }

// Wait is a percentile of the times from offer to landing.
func (p historyPage) Wait(percent int) time.Duration {
	return p.Figures.Waits[(len(p.Figures.Waits)*percent+99)/100-1]
}

// Share gives some of the runs as a percentage, which is neither 0 nor 100 by rounding.
func (p historyPage) Share(some int) int {
	all := p.Figures.Runs.Ended
	if some == 0 || some == all {
		return 100 * some / all
	}
	return min(99, max(1, (200*some+all)/(2*all)))
}

func showHistory(v *visit) error {
	f := v.queried("filter")
	var period api.Duration
	page := historyPage{Period: cmp.Or(f.Value("period"), defaultPeriod)}
	f.values.Set("period", page.Period)
	err := f.duration("period", &period)
	if err != nil {
		return err
	}
	if page.baseQueue, err = v.readQueue(api.QueueFilter{Open: true}); err != nil {
		return err
	}
	page.frame = v.queueFrame("Landing history", page.Queue)
	ctx := v.r.Context()
	if page.Figures, err = v.Service.Queue.Figures(ctx, v.Access, page.Base.Ref, time.Duration(period)); err != nil {
		return err
	}
	if page.Timeline, err = v.Service.Claims.History(ctx, v.Access, time.Duration(period)); err != nil {
		return err
	}
	runs, err := v.Service.Queue.Runs(ctx, v.Access, api.RunFilter{Before: api.RunID(f.position("before"))})
	if err != nil {
		return err
	}
	page.Past = runs.Runs
	if runs.NextBefore != 0 {
		page.Older = v.Here("before", strconv.FormatInt(int64(runs.NextBefore), 10))
	}
	if f.Any("before") {
		page.Newest = v.Here("before", "")
	}
	return v.render("history", page)
}
