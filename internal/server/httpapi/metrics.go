package httpapi

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/VictoriaMetrics/metrics"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/claim"
	"github.com/overlane/overlane/internal/server/service"
)

// Metrics are a server's Prometheus metrics. They are served without a token, so no
// label names a project or a person.
//
// The library is not Prometheus's own, which would add a millisecond to the start of every command.
type Metrics struct {
	set                   *metrics.Set
	active, queued        *metrics.Gauge
	grants, expiries      *metrics.Counter
	waits, landings, runs *metrics.PrometheusHistogram
	// measuring lets one scrape at a time read the merge queues, which takes each project's lock.
	measuring sync.Mutex
}

// help has the help text of each metric. The library writes only the names.
var help = map[string]string{
	"overlane_active_claims":        "Claims that are granted and have not ended.",
	"overlane_queue_depth":          "Claims that wait for their scope.",
	"overlane_grants_total":         "Claims granted by this server.",
	"overlane_expiries_total":       "Claims whose lease or wait ran out on this server.",
	"overlane_wait_seconds":         "Time from asking for a claim to its grant, for those that had to wait.",
	"overlane_merge_queue_depth":    "Branches that are queued or being verified, in projects that have had a lander.",
	"overlane_merge_queue_branches": "Open branches by their state, in projects that have had a lander.",
	"overlane_time_to_land_seconds": "Time from the offer of a branch to its landing.",
	"overlane_runs_in_progress":     "Verify runs that a live lander has going.",
	"overlane_runs_total":           "Verify runs that have ended, by outcome.",
	"overlane_run_seconds":          "Length of the verify runs that passed or failed.",
	"overlane_lander_age_seconds":   "The longest that the lander of any base has been silent. Past 20 it is dead.",
}

// NewMetrics registers the metrics.
func NewMetrics() *Metrics {
	metrics.ExposeMetadata(true)
	set := metrics.NewSet()
	return &Metrics{
		set:      set,
		active:   set.NewGauge("overlane_active_claims", nil),
		queued:   set.NewGauge("overlane_queue_depth", nil),
		grants:   set.NewCounter("overlane_grants_total"),
		expiries: set.NewCounter("overlane_expiries_total"),
		waits:    set.NewPrometheusHistogramExt("overlane_wait_seconds", metrics.ExponentialBuckets(0.25, 4, 9)),
		landings: set.NewPrometheusHistogramExt("overlane_time_to_land_seconds", metrics.ExponentialBuckets(1, 3, 11)),
		runs:     set.NewPrometheusHistogramExt("overlane_run_seconds", metrics.ExponentialBuckets(1, 2, 13)),
	}
}

// RunEnded counts a verify run.
func (m *Metrics) RunEnded(outcome api.RunOutcome, took time.Duration) {
	m.set.GetOrCreateCounter(fmt.Sprintf("overlane_runs_total{outcome=%q}", outcome)).Inc()
	if outcome == api.RunPassed || outcome.Fails() {
		m.runs.Update(took.Seconds())
	}
}

// Landed counts a branch's wait in the merge queue.
func (m *Metrics) Landed(waited time.Duration) { m.landings.Update(waited.Seconds()) }

func (m *Metrics) measureQueues(ctx context.Context, s *service.Service) {
	m.measuring.Lock()
	defer m.measuring.Unlock()
	load, err := s.Queue.Load(ctx)
	if err != nil {
		return
	}
	set := func(name string, value float64) { m.set.GetOrCreateGauge(name, nil).Set(value) }
	for _, state := range api.EntryStates() {
		if state != api.EntryLanded {
			set(fmt.Sprintf("overlane_merge_queue_branches{state=%q}", state), float64(load.Entries[state]))
		}
	}
	set("overlane_merge_queue_depth", float64(load.Entries[api.EntryQueued]+load.Entries[api.EntryVerifying]))
	set("overlane_runs_in_progress", float64(load.Runs))
	set("overlane_lander_age_seconds", load.LanderAge.Seconds())
}

// Observe counts what a transaction changed.
func (m *Metrics) Observe(changes claim.Changes) {
	for _, e := range changes.Events {
		switch e.Kind {
		case api.EventGranted:
			m.grants.Inc()
		case api.EventExpired:
			m.expiries.Inc()
		default:
		}
	}
	for _, id := range changes.LeftQueue {
		if c := changes.Claims[id]; c.Fence != 0 {
			m.waits.Update(c.GrantedAt.Sub(c.RequestedAt).Seconds())
		}
	}
}

func (m *Metrics) handler(s *service.Service) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// With the database away the gauges keep their last values; /readyz tells of that.
		if active, queued, err := s.CountLive(r.Context()); err == nil {
			m.active.Set(float64(active))
			m.queued.Set(float64(queued))
			m.measureQueues(r.Context(), s)
		}
		w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
		var own strings.Builder
		m.set.WritePrometheus(&own)
		for line := range strings.Lines(own.String()) {
			if name, isHelp := strings.CutPrefix(strings.TrimSpace(line), "# HELP "); isHelp {
				line = "# HELP " + name + " " + help[name] + "\n"
			}
			fmt.Fprint(w, line)
		}
		metrics.WriteProcessMetrics(w)
		metrics.WriteFDMetrics(w)
	})
}
