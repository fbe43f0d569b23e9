package lander

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/forge"
	"github.com/overlane/overlane/internal/local/forge/hosts"
	"github.com/overlane/overlane/internal/local/pulls"
	"github.com/overlane/overlane/internal/local/runner"
	"github.com/overlane/overlane/internal/queue"
)

// This file has what differs when the base is moved by merging pull requests.

// connect chooses the term's runner. With a forge it first makes sure that the token can land on the base.
func (l *lander) connect(ctx context.Context) error {
	local := l.runner(l.w, l.setUp.command)
	if l.verifier = local; l.Forge == "" {
		return nil
	}
	settings, method := hosts.Configured(l.w.Repo, l.base.Ref), cmp.Or(l.Method, api.LandByMerge)
	settings.Kind = l.Forge
	// A forge is kept from term to term, since what it remembers saves requests.
	var err error
	if l.forge == nil {
		l.forge, l.forgeToken, err = hosts.Open(ctx, settings)
	}
	if err == nil {
		err = l.forge.Preflight(ctx, l.base.Ref, method)
	}
	if _, refused := errors.AsType[*forge.Refusal](err); refused {
		return api.Fail(api.CodeForbidden, "nothing landed: %v", err).Run("overlane doctor")
	} else if err != nil {
		return err
	}
	if local.Secrets = append(local.Secrets, l.forgeToken); len(l.VerifyStatus) > 0 {
		l.verifier = &runner.CI{
			Repo: l.w.Repo, Forge: l.forge, Statuses: l.VerifyStatus, Timeout: l.Timeout, Secrets: local.Secrets,
		}
	}
	options := pulls.Options{
		Forge: l.forge, Client: l.w.Client, Clock: forge.WallClock{}, Base: l.base.Ref, Method: method, Forks: l.Forks,
	}
	// Only its own machine can reach the local server's pages.
	if !l.w.Local {
		options.RunPages = l.w.Client.URL + "/projects/" + url.PathEscape(l.w.Client.Project) + "/runs/"
	}
	l.desk, l.toShow = pulls.New(options), make(chan func(string) bool, 1)
	return nil
}

func (l *lander) surveyForge(ctx context.Context) (changed bool, err error) {
	if l.desk == nil {
		return false, nil
	}
	return l.desk.Survey(ctx)
}

// noteMerged takes the forge's word for a merge that git does not show to be one, while the base has its commit.
func (l *lander) noteMerged() {
	if l.desk == nil {
		return
	}
	for _, merged := range l.desk.Merged() {
		if b := l.look.Find(merged.Branch); b != nil && b.Commit == merged.Head && b.LandedIn == "" &&
			l.look.History.Contains(l.base.Commit, merged.In) {
			l.look.LandBranch(b, merged.In, false)
		}
	}
}

// forgeFinding is what the forge says of a head. Without one, nothing is in the way.
func (l *lander) forgeFinding(side api.Side) api.Finding {
	if l.desk == nil {
		return api.Finding{Branch: side, State: api.EntryQueued}
	}
	return l.desk.Find(side)
}

// merge has the forge give the base a candidate's files.
func (l *lander) merge(ctx context.Context, c queue.Candidate, run api.RunID) (api.Commit, []string, error) {
	var own []api.Commit
	for _, car := range c.Cars {
		for _, turn := range l.look.Turns(l.members(car.Unit)) {
			own = append(own, turn.Commits...)
		}
	}
	landing, err := l.desk.Land(ctx, l.look, pulls.Step{
		Base: c.Base, Commit: c.Commit(), Heads: c.Heads(), Run: run, Message: l.builder.replayer.Squashed(own).Message,
	})
	return landing.Commit, landing.Warnings, err
}

// shown picks the pull requests that this lander speaks for, in a way that another goroutine may use.
func (l *lander) shown() func(branch string) bool {
	if !l.All {
		names := slices.Concat(l.wanted, l.landedNames())
		return func(branch string) bool { return slices.Contains(names, branch) }
	}
	return func(branch string) bool { return l.Only == nil || l.Only(branch) }
}

// showSoon wakes keepShowing.
func (l *lander) showSoon() {
	if l.desk != nil && l.surveyed {
		select {
		case l.toShow <- l.shown():
		default:
		}
	}
}

// showNow updates the pull requests at the end of a turn, since no lander is left to do it later.
func (l *lander) showNow(ctx context.Context) {
	if l.desk != nil {
		if err := l.desk.Show(ctx, l.shown()); err != nil {
			l.warn(notShown(err))
		}
	}
}

func notShown(err error) string {
	return fmt.Sprintf("the pull requests' statuses are out of date: %v", err)
}

// keepShowing writes statuses and comments beside the landing, which a forge's limit on writes must not hold up.
func keepShowing(ctx context.Context, desk *pulls.Desk, wake <-chan func(string) bool, progress Progress) {
	for failing := false; (forge.WallClock{}).Sleep(ctx, time.Second) == nil; {
		select {
		case <-ctx.Done():
		case picks := <-wake:
			err := desk.Show(ctx, picks)
			if err != nil && !failing && ctx.Err() == nil {
				progress.notice("%s", notShown(err))
			}
			failing = err != nil
		}
	}
}
