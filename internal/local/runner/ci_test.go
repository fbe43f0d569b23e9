//go:build unix

package runner

import (
	"bytes"
	"context"
	"strings"
	"testing"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/forge/forgetest"
)

// onLine calls a function with each line that a run prints.
type onLine func(string)

func (f onLine) Write(p []byte) (int, error) {
	f(string(bytes.TrimSpace(p)))
	return len(p), nil
}

func TestTheTeamsCIVerifies(t *testing.T) {
	repo := forgetest.GitHub(t, nil).NewRepo(t)
	l := newLander(t, repo.Work)
	l.Branch("work", "main", files{"a": "a\n"})
	l.Git("push", "-q", "origin", "main:refs/heads/overlane/run/main/3", "main:refs/heads/overlane/run/other/4")
	job := l.job("work")
	ci := &CI{Repo: l.local("").Repo, Forge: repo.Forge(forgetest.Lander, &forgetest.Clock{}),
		Statuses: []string{"lint", "test"}}
	run := func(ctx context.Context, play func(pushed api.Commit)) Result {
		return ci.Run(ctx, job, onLine(func(line string) {
			if strings.HasPrefix(line, "pushed") {
				pushed := repo.Tip("overlane/run/main/7")
				if l.Git("diff", string(pushed), "work") != "" || l.Rev(string(pushed)+"^") != job.Base.Commit {
					t.Errorf("%s is not the candidate's files on the base", pushed)
				}
				repo.Status(pushed, "lint", "passed")
				play(pushed)
			}
		}))
	}
	for conclusion, want := range map[string]Result{
		"success":   {Outcome: api.RunPassed},
		"failure":   {Outcome: api.RunFailed, Tail: "test failed"},
		"skipped":   {Outcome: api.RunFailed, Tail: "test was skipped"},
		"cancelled": {Outcome: api.RunBroken, Tail: "was cancelled"},
	} {
		wantResult(
			t,
			run(t.Context(), func(c api.Commit) { repo.CheckRun(c, "test", conclusion) }),
			want.Outcome,
			want.Tail,
		)
	}
	ctx, stop := context.WithCancel(t.Context())
	wantResult(t, run(ctx, func(api.Commit) { stop() }), api.RunStopped, "")

	// The limit is reached just after the first look at the checks.
	untilTheLimit := func(before func()) Result {
		ctx, reach := context.WithCancel(t.Context())
		return ci.run(ctx, job, onLine(func(line string) {
			if strings.HasPrefix(line, "pushed") {
				before()
			} else {
				reach()
			}
		}))
	}
	wantResult(t, newTranscript(nil, nil).close(untilTheLimit(func() {})), api.RunTimedOut, "lint had not finished")
	if left := l.Git("ls-remote", "origin", "overlane/*"); strings.Count(left, "refs/") != 1 ||
		!strings.HasSuffix(left, "other/4") {
		t.Errorf("the branches left are %q, want only the other base's", left)
	}
	if got := untilTheLimit(func() { repo.Stop(t) }); got.Outcome != api.RunBroken {
		t.Errorf("with the forge down: %+v", got)
	}
}
