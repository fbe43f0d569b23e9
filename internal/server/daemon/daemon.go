// Package daemon assembles a running server, team or local, from the store, the service,
// the HTTP API and the web app, and takes it down in order.
package daemon

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/buildinfo"
	"github.com/overlane/overlane/internal/local/home"
	"github.com/overlane/overlane/internal/server/httpapi"
	"github.com/overlane/overlane/internal/server/service"
	"github.com/overlane/overlane/internal/server/store"
)

const (
	shutdownGrace = 10 * time.Second
	pruneEvery    = time.Hour
)

// Run serves until the context ends.
func Run(ctx context.Context, options home.ServeOptions) error {
	if options.Upgrade != nil {
		return upgrade(ctx, *options.Upgrade)
	}
	log := slog.New(slog.NewTextHandler(os.Stderr, nil))
	if options.JSONLog {
		log = slog.New(slog.NewJSONHandler(os.Stderr, nil))
	}
	tuneCollector()
	d := &daemon{options: options, log: log}
	ctx, d.stop = context.WithCancelCause(ctx)
	defer d.unwind()
	start := d.startTeam
	if options.Local {
		start = d.startLocal
	}
	if err := start(ctx); err != nil {
		return err
	}
	<-ctx.Done()
	log.Info("shutting down", "cause", context.Cause(ctx))
	if failed, ok := errors.AsType[fault](context.Cause(ctx)); ok {
		return failed.error
	}
	return nil
}

// fault is a cause of shutdown that nobody asked for.
type fault struct{ error }

type daemon struct {
	options home.ServeOptions
	log     *slog.Logger
	stop    context.CancelCauseFunc
	undo    []func() error

	service *service.Service
	metrics *httpapi.Metrics
	store   *store.Store
}

// onExit adds a step to the shutdown, which runs them last to first.
func (d *daemon) onExit(step func() error) { d.undo = append(d.undo, step) }

func (d *daemon) unwind() {
	d.stop(nil)
	for _, step := range slices.Backward(d.undo) {
		if err := step(); err != nil {
			d.log.Warn("while shutting down", "error", err)
		}
	}
}

func (d *daemon) startService(ctx context.Context, databaseURL string) (err error) {
	if d.store, err = store.Open(ctx, databaseURL); err != nil {
		return err
	}
	d.metrics = httpapi.NewMetrics()
	d.service = service.New(d.store, service.Options{
		Local: d.options.Local, Observe: d.metrics.Observe, Queue: d.metrics, Log: d.log,
	})
	d.onExit(func() error {
		d.service.Close()
		d.store.Close()
		return nil
	})
	go every(ctx, pruneEvery, func() {
		err := errors.Join(d.store.Prune(ctx, d.options.Retention), d.store.RefreshEventIndex(ctx))
		if err != nil && ctx.Err() == nil {
			d.log.Warn("pruning and indexing history", "error", err)
		}
	})
	return nil
}

func (d *daemon) serverOptions() httpapi.Options {
	build := buildinfo.Current()
	return httpapi.Options{Service: d.service, Metrics: d.metrics, Info: api.ServerInfo{
		Version: build.Version, BuiltAt: build.Time, Local: d.options.Local,
		PID: os.Getpid(), Started: time.Now().UTC(),
	}}
}

func (d *daemon) newHTTPServer(handler http.Handler) *http.Server {
	return &http.Server{
		Handler: handler, ErrorLog: slog.NewLogLogger(d.log.Handler(), slog.LevelWarn),
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, WriteTimeout: api.MaxWait + time.Minute,
		IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
	}
}

// keepServing runs serve in the background; if it fails, so does the daemon.
func (d *daemon) keepServing(serve func() error) {
	go func() {
		if err := serve(); !errors.Is(err, http.ErrServerClosed) {
			d.stop(fault{err})
		}
	}()
}

// drain sends waiters away to reconnect, and lets other requests finish.
func (d *daemon) drain(servers ...*http.Server) error {
	d.service.Drain()
	ctx, cancel := context.WithTimeout(context.Background(), shutdownGrace)
	defer cancel()
	var err error
	for _, s := range servers {
		err = errors.Join(err, s.Shutdown(ctx), s.Close())
	}
	return err
}

// every runs work now and then at each interval, until the context ends.
func every(ctx context.Context, interval time.Duration, work func()) {
	for ticks := time.Tick(interval); ; {
		work()
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
	}
}
