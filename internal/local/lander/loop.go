package lander

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/forge"
	"github.com/overlane/overlane/internal/local/pulls"
	"github.com/overlane/overlane/internal/local/runner"
	"github.com/overlane/overlane/internal/queue"
	"github.com/overlane/overlane/internal/text"
)

const (
	// pollEvery is how soon a change in git alone is noticed.
	pollEvery = 2 * time.Second
	// After a fault of its own, a watcher waits twice as long each time, up to longestBackOff.
	longestBackOff = 16 * time.Second
	// mostRedone is how often a turn starts again on a base that keeps moving.
	mostRedone = 20
)

// lander tells a queue.Train what git, the server and the runs show, and carries out its steps. It either watches or
// takes one turn, which ends when the branches that were offered at its start have landed or been refused.
type lander struct {
	Options
	w *checkout.Workspace
	outcome
	// setUp is the base and the command for which the train's results hold. With another, it starts from nothing.
	setUp   setUp
	train   *queue.Train
	builder *Builder
	// verdicts has the last run of each commit that the train knows of, and conflicts why a build gave none.
	verdicts  map[api.Commit]verdict
	conflicts map[link]conflict
	// blamed has the units that failed, each with the offer that it failed under.
	blamed map[string]bool
	// redone counts the surveys that found the base moved, and lost the landings in a row that did not move it.
	redone, lost int
	// naming is the branch that it was told to land, as that was then.
	naming

	forge      *forge.Forge
	forgeToken string

	term
}

// naming is a branch's head, the time at which it was named, and its branch.State.WorkID then.
type naming struct {
	side api.Side
	at   time.Time
	work string
}

type setUp struct{ base, command string }

// term is what lasts for one stretch of leading.
type term struct {
	lease    *lease
	post     api.Post
	verifier runner.Runner
	// desk is nil without a forge. toShow wakes whoever keeps its pull requests up to date.
	desk   *pulls.Desk
	toShow chan func(branch string) bool
	survey

	// stopRun has an entry for each run in progress. Each is a goroutine of runs, and sends its verdict to ended.
	stopRun map[api.Commit]context.CancelCauseFunc
	runs    *sync.WaitGroup
	ended   chan verdict
	// serial numbers the term's runs. strayRun says that the server may have one that was never started here.
	serial   int64
	strayRun bool

	// fault keeps it from working until resumeAt.
	fault    error
	backOff  time.Duration
	resumeAt time.Time
}

// newLander works on a copy of the workspace, which it reopens from time to time.
func newLander(w *checkout.Workspace, o Options, each func(api.LandResult, error)) *lander {
	own := *w
	l := &lander{Options: o, w: &own}
	l.each, l.told = each, map[string]api.Commit{}
	l.reset()
	return l
}

func (l *lander) watching() bool { return l.each != nil }

// serve waits for the lease and leads, until a turn is through or the term is over.
func (l *lander) serve(ctx context.Context) error {
	l.term = term{
		stopRun: map[api.Commit]context.CancelCauseFunc{},
		ended:   make(chan verdict, MostJobs),
		runs:    &sync.WaitGroup{},
	}
	defer l.closeLook()
	// The first look names the base, and refuses what cannot work before anybody waits.
	if err := l.openLook(ctx); err != nil {
		return err
	}
	if now := (setUp{l.base.Ref, l.command(l.w)}); now != l.setUp || l.train == nil {
		l.setUp = now
		l.forget()
	}
	if err := l.connect(ctx); err != nil {
		return err
	}
	l.lease = newLease(l.w, api.LeadRequest{
		Post: api.Post{Base: l.base.Ref}, Watching: l.watching(), Jobs: max(1, l.Jobs), Method: l.Method,
		Command: l.setUp.command, Named: l.side, NamedAt: l.at,
	})
	l.post = l.lease.request.Post
	defer l.lease.leave(ctx)
	waited, err := l.lease.take(ctx, func(leader api.Lander) {
		doing := "waiting for"
		if l.watching() {
			doing = "standing by for"
		}
		l.Progress.notice("%s another lander, that of %s on %s", doing, leader.Principal, leader.Host)
	})
	if err != nil {
		return err
	}
	l.justLooked = !waited
	if waited && l.watching() {
		l.Progress.notice("leading %s", l.base.Ref)
	}

	news := make(chan struct{}, 1)
	keeping, stopKeeping := context.WithCancel(ctx)
	var keeper sync.WaitGroup
	keeper.Go(func() { l.lease.keep(keeping, news) })
	if l.desk != nil {
		keeper.Go(func() { keepShowing(keeping, l.desk, l.toShow, l.Progress) })
	}
	defer keeper.Wait()
	defer stopKeeping()
	defer l.stopAll()
	return l.lead(ctx, news)
}

// forget starts from nothing but what the server and git say.
func (l *lander) forget() {
	l.train = queue.NewTrain(queue.Policy{
		Jobs: l.Jobs, Retries: l.Retries, Unverified: l.setUp.command == "", OneByOne: l.Forge != "",
	})
	l.verdicts, l.conflicts, l.blamed = map[api.Commit]verdict{}, map[link]conflict{}, map[string]bool{}
}

// lead acts, and waits for something to act on.
func (l *lander) lead(ctx context.Context, news <-chan struct{}) error {
	polls := time.NewTicker(pollEvery)
	defer polls.Stop()
	// check takes in whatever ended the last wait.
	check := func(context.Context) error { return nil }
	for {
		var idle bool
		err := check(ctx)
		if err == nil && !time.Now().Before(l.resumeAt) {
			idle, err = l.advance(ctx)
			err = l.handleError(ctx, err, idle)
		} else if err != nil {
			err = l.handleError(ctx, err, false)
		}
		_, lead := l.lease.state()
		switch l.flush(); {
		case err != nil:
			return err
		case idle && !l.watching():
			l.showNow(ctx)
			return l.conclude(ctx)
		case !lead.Leading || (lead.Yield || l.strayRun && l.fault == nil) && len(l.stopRun) == 0:
			return errTermOver
		}
		l.showSoon()
		select {
		case <-ctx.Done():
			return ctx.Err()
		case v := <-l.ended:
			check = func(context.Context) error { return l.takeVerdicts(v) }
		case <-news:
			check = l.checkServer
		case <-polls.C:
			check = l.checkGit
		}
	}
}

// handleError decides what an error means. A watcher's own fault blames nobody: it shows as blocked, and tries again.
func (l *lander) handleError(ctx context.Context, err error, idle bool) error {
	failure, _ := errors.AsType[*api.Failure](err)
	switch {
	case err == nil:
		// A run that could not be made is tried again, and only its end shows whether the fault has gone.
		if _, ofARun := errors.AsType[runFault](l.fault); l.fault != nil && (!ofARun || idle) {
			l.unblock()
		}
		return l.sayBlocked(ctx)
	case errors.Is(err, pulls.ErrNotNow):
		l.resumeAt, l.justLooked = time.Now().Add(time.Second), false
		return nil
	case failure != nil && failure.Cause.Code == api.CodeNotLeading:
		return errTermOver
	case errors.Is(err, errTermOver) || ctx.Err() != nil || !l.watching() || hopeless(err):
		return err
	}
	if !time.Now().Before(l.resumeAt) {
		l.backOff = min(max(time.Second, 2*l.backOff), longestBackOff)
		l.resumeAt = time.Now().Add(l.backOff)
	}
	l.fault, l.justLooked, l.surveyed = err, false, false
	l.tell(err)
	return l.sayBlocked(ctx)
}

func (l *lander) unblock() {
	l.fault, l.backOff, l.lastError = nil, 0, ""
	l.Progress.notice("working again")
}

// sayBlocked has the lease show the fault. If the server is away, the next renewal carries it.
func (l *lander) sayBlocked(ctx context.Context) error {
	blocked := ""
	if l.fault != nil {
		blocked = fmt.Sprintf("%.1000s", text.OneLine(l.fault.Error()))
	}
	if request, _ := l.lease.state(); request.Blocked != blocked {
		_, _ = l.lease.ask(ctx, func(r *api.LeadRequest) { r.Blocked = blocked })
	}
	return ctx.Err()
}
