package main

import (
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/overlane/overlane/api"
)

// measureLines claims free lines of a file in which others hold many, in two versions of it.
func measureLines(l *lab) {
	const spacing = 10
	blobs := [2]api.Blob{api.Blob(strings.Repeat("1", 40)), api.Blob(strings.Repeat("2", 40))}
	request := func(slot int) api.AcquireRequest {
		ranges := []api.LineRange{{From: slot*spacing + 1, To: slot*spacing + 5}}
		r := requestFor(api.ScopeFile, "src/app.go")
		r.Task, r.Branch = r.Secret, fmt.Sprint("branch-", slot)
		r.Scope[0].Lines = &api.Lines{Ranges: ranges, Versions: []api.Version{
			{Blob: blobs[slot%2], Ranges: ranges}, {Blob: blobs[1-slot%2], Ranges: ranges},
		}}
		return r
	}
	s := l.newServer(l.newDatabase())
	holding := func(held int) (one, many func() float64) {
		agents := l.newProject(s, fleetSize)
		l.fill(agents, held, request)
		var made atomic.Int64
		free := func(int) api.AcquireRequest { return request(held + int(made.Add(1))) }
		one = func() float64 {
			return typical(100, func() float64 {
				return timed(func() { check(acquireAndRelease(l.ctx, agents[0], free(0))) })
			})
		}
		return one, l.churn(agents, free)
	}
	fewOne, fewMany := holding(10)
	manyOne, manyMany := holding(1000)
	l.compare("a claim and its release, 1,000 line claims on the file : 10", "ms", manyOne, fewOne)
	l.compare("claimed and released by 64 clients, 1,000 : 10", "/s", manyMany, fewMany)
}
