package httpapi

import (
	"net/http"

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
	set              *metrics.Set
	active, queued   *metrics.Gauge
	grants, expiries *metrics.Counter
	waits            *metrics.PrometheusHistogram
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
	}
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
		}
		w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
		m.set.WritePrometheus(w)
		metrics.WriteProcessMetrics(w)
		metrics.WriteFDMetrics(w)
	})
}
