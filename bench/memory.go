package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/client"
	"github.com/overlane/overlane/internal/server/pgtest"
)

func measureMemory(l *lab) {
	const live, waiters = 100_000, 1000
	database := l.newDatabase()
	s := l.newServer(database)
	agents := l.newProject(s, fleetSize+waiters)
	fleet := agents[:fleetSize]
	l.fill(fleet, live-waiters-1, fileOrGlob)
	must(acquire(l.ctx, fleet[0], requestFor(api.ScopeFile, "go.mod"), api.StateActive))
	var queued []held
	for _, c := range agents[fleetSize:] {
		queued = append(queued, must(acquire(l.ctx, c, requestFor(api.ScopeFile, "go.mod"), api.StateQueued)))
	}

	// The peak comes when garbage has built up, so the server works while the waiters wait.
	peakOf := func(s server, agents []client.Client) float64 {
		waiting, cancel := context.WithCancel(l.ctx)
		defer cancel()
		var group errgroup.Group
		for i, h := range queued {
			group.Go(func() error {
				_, err := agents[fleetSize+i].Show(waiting, h.id, api.MaxWait)
				return err
			})
		}
		time.Sleep(time.Second)
		for range 5 {
			l.churn(agents[:fleetSize], newFile)()
		}
		peak := s.peakMegabytes()
		cancel()
		err := group.Wait()
		expect(errors.Is(err, context.Canceled), "a waiter ended early: %v", err)
		return peak
	}
	report("peak resident memory, 100,000 live and 1,000 waiters", peakOf(s, agents), "MB")

	fresh := l.newServer(database)
	agents = through(fresh, agents)
	firstRequest := func() float64 { return timed(func() { must(agents[0].Show(l.ctx, queued[0].id, 0)) }) }
	loading := firstRequest()
	report("a new server's first request, which loads that board", loading, "ms")
	report("that server's peak under the same load", peakOf(fresh, agents), "MB")

	check(pgtest.AdvanceClock(l.ctx, database, 5*time.Hour))
	settling := firstRequest()
	fmt.Println(ratioLine("the first request after all have expired unseen : loading", "ms", settling, loading,
		settling/loading))
	report("that server's peak then", fresh.peakMegabytes(), "MB")
}
