package httpapi

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/claim"
	"github.com/overlane/overlane/internal/server/service"
)

// Metrics are a server's Prometheus metrics. They are served without a token, so no
// label names a project or a person.
type Metrics struct {
	registry         *prometheus.Registry
	active, queued   prometheus.Gauge
	grants, expiries prometheus.Counter
	waits            prometheus.Histogram
}

// NewMetrics registers the metrics.
func NewMetrics() *Metrics {
	m := &Metrics{
		registry: prometheus.NewRegistry(),
		active:   prometheus.NewGauge(prometheus.GaugeOpts{Name: "overlane_active_claims", Help: "Active claims in the whole database."}),
		queued:   prometheus.NewGauge(prometheus.GaugeOpts{Name: "overlane_queue_depth", Help: "Queued claims in the whole database."}),
		grants:   prometheus.NewCounter(prometheus.CounterOpts{Name: "overlane_grants_total", Help: "Claims granted by this server."}),
		expiries: prometheus.NewCounter(prometheus.CounterOpts{Name: "overlane_expiries_total", Help: "Claims whose expiry this server settled."}),
		waits: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "overlane_wait_seconds", Help: "Time from request to grant, of the claims that had to queue.",
			Buckets: prometheus.ExponentialBuckets(0.25, 4, 9),
		}),
	}
	m.registry.MustRegister(m.active, m.queued, m.grants, m.expiries, m.waits,
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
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
			m.waits.Observe(c.GrantedAt.Sub(c.RequestedAt).Seconds())
		}
	}
}

func (m *Metrics) handler(s *service.Service) http.Handler {
	serve := promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// With the database away the gauges keep their last values; /readyz tells of that.
		if active, queued, err := s.CountLive(r.Context()); err == nil {
			m.active.Set(float64(active))
			m.queued.Set(float64(queued))
		}
		serve.ServeHTTP(w, r)
	})
}
