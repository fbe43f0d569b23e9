package main

import (
	"context"
	"crypto/sha1"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/client"
)

// pastRuns are of the last day, each with one branch.
const pastRuns = `
	INSERT INTO runs (project_id, id, lander, serial, base, onto, commit, heads, command, principal, host,
		started_at, ended_at, outcome)
	SELECT id, n, 'past', n, 'main', md5('main') || '00000000', md5(n::text) || '00000000',
		jsonb_build_array(jsonb_build_object('ref', 'b' || n, 'commit', md5(n::text) || '00000000')),
		'make test', 'ci', 'host',
		now() - (%[1]d - n) * interval '0.5 second', now() - (%[1]d - n) * interval '0.5 second', 'passed'
	FROM projects, generate_series(1, %[1]d) n;
	INSERT INTO run_branches SELECT project_id, id, 'b' || id FROM runs;
	UPDATE projects SET last_run = %[1]d`

func getPage(ctx context.Context, browser *http.Client, address string) string {
	response, err := browser.Do(must(http.NewRequestWithContext(ctx, http.MethodGet, address, nil)))
	check(err)
	defer response.Body.Close()
	expect(response.StatusCode == http.StatusOK, "%s: %s", address, response.Status)
	return string(must(io.ReadAll(response.Body)))
}

// queuePage returns what times the queue's page, of a project with some finished branches and past runs.
func (l *lab) queuePage(entries, runs int) func(query string) func() float64 {
	database := l.newDatabase()
	s := l.newServer(database)
	agents := l.newProject(s, 4)
	tip := func(name string) api.Commit { return api.Commit(fmt.Sprintf("%x", sha1.Sum([]byte(name)))) }
	must(
		agents[0].Report(
			l.ctx,
			api.BranchReport{Base: &api.BaseReport{Side: api.Side{Ref: "main", Commit: tip("main")}}},
		),
	)
	share(agents, entries, func(c client.Client, i int) error {
		name := fmt.Sprint("branch-", i)
		r := requestFor(api.ScopeFile, name)
		r.Task, r.Position = name, api.Position{Branch: name, Head: tip(name), Pushed: tip(name)}
		granted, err := c.Acquire(l.ctx, r)
		if err == nil {
			_, err = c.Release(
				l.ctx,
				granted.Claim.ID,
				api.ReleaseRequest{Proof: api.Proof{Secret: r.Secret}, Done: true},
			)
		}
		return err
	})
	owner := client.Client{URL: s.URL, Token: adminToken, Project: agents[0].Project}
	browser := &http.Client{Jar: must(cookiejar.New(nil))}
	getPage(l.ctx, browser, s.URL+must(owner.SignInLink(l.ctx)).URL)
	address := s.URL + "/projects/" + owner.Project + "/landing"
	// The server's connections plan their statements now, while there are no runs.
	for range 20 {
		getPage(l.ctx, browser, address)
	}
	conn := must(pgx.Connect(l.ctx, database))
	defer conn.Close(l.ctx)
	must(conn.Exec(l.ctx, fmt.Sprintf(pastRuns, runs)))
	rows := strings.Count(getPage(l.ctx, browser, address+"?all=1"), `data-state="queued">queued`)
	expect(rows == entries, "the page has %d queued branches of %d", rows, entries)
	return func(query string) func() float64 {
		return func() float64 {
			return typical(20, func() float64 { return timed(func() { getPage(l.ctx, browser, address+query) }) })
		}
	}
}

func measurePages(l *lab) {
	small, long, old := l.queuePage(50, 1000), l.queuePage(500, 1000), l.queuePage(50, 100_000)
	l.compare("the queue's page, 500 entries : 50", "ms", long(""), small(""))
	l.compare("the same, with every entry listed", "ms", long("?all=1"), small("?all=1"))
	l.compare("the queue's page, 100,000 past runs : 1,000", "ms", old(""), small(""))
}
