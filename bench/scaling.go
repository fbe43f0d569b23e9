package main

import (
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/client"
)

func measureQueue(l *lab) {
	database := l.newDatabase()
	// One step lets the head of the queue go and adds a claim at its tail.
	queueOf := func(depth int) (s server, step, load func() float64) {
		s = l.newServer(database)
		agents := l.newProject(s, 1)
		c := agents[0]
		var queue []held
		join := func(want api.State) {
			r := requestFor(api.ScopeFile, "go.mod")
			r.Task = r.Secret
			queue = append(queue, must(acquire(l.ctx, c, r, want)))
		}
		for join(api.StateActive); len(queue) <= depth; {
			join(api.StateQueued)
		}
		load = func() float64 {
			fresh := &lab{ctx: l.ctx, dir: l.newDir(), binary: l.binary}
			defer fresh.close()
			c := through(fresh.newServer(database), agents)[0]
			return timed(func() { must(c.Show(l.ctx, queue[0].id, 0)) })
		}
		step = func() float64 {
			return typical(100, func() float64 {
				return timed(func() {
					check(queue[0].release(l.ctx, c))
					queue = queue[1:]
					join(api.StateQueued)
				})
			})
		}
		return s, step, load
	}
	shallow, shallowStep, shallowLoad := queueOf(100)
	deep, deepStep, deepLoad := queueOf(1000)
	l.compare("a release and a join, queue 1,000 deep : 100", "ms", deepStep, shallowStep)
	l.compare("a new server's first request, which loads the queue", "ms", deepLoad, shallowLoad)
	compareMemory("peak memory", deep, shallow)
}

func measureProjects(l *lab) {
	busy := func(projects int) (server, func() float64) {
		s := l.newServer(l.newDatabase())
		var agents []client.Client
		for range projects {
			pair := l.newProject(s, 2)
			l.fill(pair, 20, fileOrGlob)
			agents = append(agents, pair...)
		}
		return s, l.churn(agents, newFile)
	}
	few, fewRate := busy(10)
	many, manyRate := busy(100)
	l.compare("claimed and released, 100 projects of 2 clients : 10", "/s", manyRate, fewRate)
	compareMemory("peak memory", many, few)
}

// backfill puts ended claims and their events before all that a project has, as copies of
// one that ended through the API.
const backfill = `
	INSERT INTO claim_history (project_id, seq, id, fence, principal, agent, task, state, mode, scope, secret_hash,
		branch, head, requested_at, granted_at, expires_at, ended_at, end_reason)
	SELECT project_id, -n, 'clm_' || left(md5(n::text), 14), n, principal, agent, task, state, mode, scope, secret_hash,
		branch, head, requested_at, granted_at, expires_at, ended_at - n * interval '1 second', end_reason
	FROM (SELECT * FROM claim_history LIMIT 1) ended, generate_series(1, %d) n;
	INSERT INTO events SELECT project_id, 2 * seq + step, ended_at, kind, principal, agent, seq, ''
	FROM claim_history, (VALUES (0, 'granted'), (1, 'released')) e(step, kind) WHERE seq < 0;
	CHECKPOINT`

func measureHistory(l *lab) {
	var databases []*pgx.Conn
	after := func(ended int) (server, []client.Client) {
		database := l.newDatabase()
		s := l.newServer(database)
		agents := l.newProject(s, fleetSize)
		// The server's connections plan their statements now, while the tables are tiny.
		for range 20 {
			check(acquireAndRelease(l.ctx, agents[0], newFile(0)))
		}
		conn := must(pgx.Connect(l.ctx, database))
		l.onClose(func() { _ = conn.Close(l.ctx) })
		databases = append(databases, conn)
		must(conn.Exec(l.ctx, fmt.Sprintf(backfill, ended)))
		return s, agents
	}
	reading := func(c client.Client) func() float64 {
		return func() float64 {
			return typical(20, func() float64 {
				return timed(func() {
					must(c.Claims(l.ctx, api.ClaimFilter{All: true, After: -50_000, Limit: 50}))
					must(c.Activity(l.ctx, api.ActivityFilter{}))
				})
			})
		}
	}
	short, shortAgents := after(100_000)
	long, longAgents := after(1_000_000)
	l.compare("claimed and released, 1,000,000 ended claims : 100,000", "/s", l.churn(longAgents, newFile),
		l.churn(shortAgents, newFile))
	// Autovacuum would have done this many times while so much history grew.
	for _, conn := range databases {
		must(conn.Exec(l.ctx, "ANALYZE"))
	}
	l.compare("a page of all claims and one of activity", "ms", reading(longAgents[0]), reading(shortAgents[0]))
	compareMemory("peak memory", long, short)
}
