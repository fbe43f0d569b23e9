package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/client"
)

// crafted returns a request for n scopes, numbered by format.
func crafted(kind api.ScopeKind, n int, format string) api.AcquireRequest {
	r := requestFor(kind, "")
	r.Scope = make([]api.Scope, n)
	for i := range r.Scope {
		r.Scope[i] = api.Scope{Kind: kind, Pattern: fmt.Sprintf(format, i)}
	}
	return r
}

// measureNeighbours times a quiet project's claims while another project is made to work.
func measureNeighbours(l *lab) {
	s := l.newServer(l.newDatabase())
	quiet, hot, costly := l.newProject(s, 1)[0], l.newProject(s, fleetSize), l.newProject(s, 2)
	alone := func() float64 {
		return typical(100,
			func() float64 { return timed(func() { check(acquireAndRelease(l.ctx, quiet, newFile(0))) }) })
	}
	beside := func(agents []client.Client, request func() api.AcquireRequest) func() float64 {
		return func() float64 {
			working, stop := context.WithCancel(l.ctx)
			defer stop()
			var group errgroup.Group
			for _, c := range agents {
				group.Go(func() (err error) {
					for err == nil && working.Err() == nil {
						err = acquireAndRelease(l.ctx, c, request())
					}
					return err
				})
			}
			time.Sleep(100 * time.Millisecond)
			latency := alone()
			stop()
			check(group.Wait())
			return latency
		}
	}
	l.compare("a claim and its release beside 64 busy clients : alone", "ms",
		beside(hot, func() api.AcquireRequest { return newFile(0) }), alone)

	// Each of these globs nearly matches at every offset of each of the longest paths.
	must(acquire(l.ctx, costly[0], crafted(api.ScopeGlob, 128, "*a?[yz][0-%d]*"), api.StateActive))
	longPaths := func() api.AcquireRequest {
		return crafted(api.ScopeFile, 1000, fmt.Sprintf("%s%09d%%d", strings.Repeat("a", 1010), pathsMade.Add(1)))
	}
	report("1,000 of the longest paths against the slowest globs",
		timed(func() { must(acquire(l.ctx, costly[1], longPaths(), api.StateActive)) }), "ms")
	tooMany := crafted(api.ScopeGlob, 1000, "*a?[yz][0-%d]*")
	report("refusing such globs past the limit", timed(func() {
		_, err := costly[1].Acquire(l.ctx, tooMany)
		expect(err != nil && strings.Contains(err.Error(), "past the limit"), "1,000 such globs gave %v", err)
	}), "ms")
	l.rounds = 1 // Each has to see a slow claim out.
	l.compare("a claim and its release beside such claims : alone", "ms", beside(costly[1:], longPaths), alone)
}
