// Package work takes tasks from a prompt to landed. decide.go judges; the other files carry out its stages, with
// claims, sync and the queue as any client has them.
package work

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/agenttool"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/facts"
	"github.com/overlane/overlane/internal/local/forge"
	"github.com/overlane/overlane/internal/local/forge/hosts"
	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/internal/local/lander"
	"github.com/overlane/overlane/internal/local/setup"
	"github.com/overlane/overlane/internal/text"
)

// serverPatience lets a night's work sit out a server's restart.
const serverPatience = 10 * time.Minute

// Options say what to do, and with which tool.
type Options struct {
	Tasks []Task
	Tool  agenttool.Runner
	// Arguments go to the tool.
	Arguments []string
	// Jobs is how many agents work at once, and VerifyJobs how many runs its own lander makes at once.
	Jobs, VerifyJobs int
	MostAttempts     int
	// Timeout limits one conversation.
	Timeout time.Duration
	// BudgetUSD is no limit if it is 0.
	BudgetUSD      float64
	Hold, NoVerify bool
	Method         api.LandMethod
	// Workspace is how the supervisor's own was opened.
	Workspace checkout.Options
	// Show is told what a task is doing, and Ended its result. They and Warn are called from many goroutines.
	Show  func(task, doing string)
	Ended func(api.TaskResult)
	Warn  func(string)
}

// supervisor is what the tasks share.
type supervisor struct {
	Options
	w    *checkout.Workspace
	base string
	// remote has the base, and is "" where this repository is what everybody shares.
	remote     string
	forge      *forge.Forge
	forgeToken string

	locks []*flock.Flock
	gate  *gate
	board *board
	// worktrees is held to register or unregister one, and to fetch, which looks at them all.
	worktrees sync.Mutex
	fetchedAt time.Time
}

// Run returns once every task has ended, or only a person can move it on. It returns an error only before it has
// made anything; an interrupt is in the results.
func Run(ctx context.Context, w *checkout.Workspace, o Options) (api.Worked, error) {
	s := &supervisor{Options: o, w: w}
	defer func() {
		for _, lock := range s.locks {
			_ = lock.Close()
		}
	}()
	tasks, lands, err := s.check(ctx)
	if err != nil {
		return api.Worked{}, err
	}
	w.Client.RetryFor = serverPatience
	s.gate, s.board = newGate(o.Jobs, o.BudgetUSD), newBoard(len(tasks))
	for _, t := range tasks {
		s.gate.spend(t.CostUSD)
	}
	var helpers, working sync.WaitGroup
	helping, stop := context.WithCancel(ctx)
	helpers.Go(func() { s.board.follow(helping, w.Client, s.base) })
	if lands {
		helpers.Go(func() { s.land(helping) })
	} else {
		defer w.Repo.KeepTidy(ctx)()
	}
	// Tasks that are under way come first, and new ones line up for a job one at a time. So a task that is to be
	// resumed never waits behind all that have yet to start.
	var fresh []*supervision
	for _, t := range tasks {
		switch t.Stage {
		case preparing:
			fresh = append(fresh, t)
		case finished:
			s.board.taskEnded()
			s.Ended(t.result())
		default:
			working.Go(func() { t.run(ctx) })
		}
	}
	for i, t := range fresh {
		s.board.waitForRoom(ctx, s.gate, len(fresh)-i, t.show)
		t.hasJob = s.gate.enter(ctx, func(string) {}) == nil
		working.Go(func() { t.run(ctx) })
	}
	working.Wait()
	stop()
	helpers.Wait()
	var worked api.Worked
	for _, t := range tasks {
		worked.Tasks = append(worked.Tasks, t.result())
	}
	return worked, nil
}

// check finds all that would keep the tasks from landing, and says whether the supervisor can be the lander.
func (s *supervisor) check(ctx context.Context) (tasks []*supervision, lands bool, err error) {
	if err := s.checkOptions(); err != nil {
		return nil, false, err
	}
	if err := s.findBase(ctx); err != nil {
		return nil, false, err
	}
	if lands, err = s.checkLanding(ctx); err != nil {
		return nil, false, err
	}
	if lands && s.forge != nil {
		err := s.forge.Preflight(ctx, s.base, cmp.Or(s.Method, api.LandByMerge))
		if _, refused := errors.AsType[*forge.Refusal](err); refused {
			return nil, false, api.Fail(api.CodeForbidden, "%v", err).Run(api.DoDoctor)
		}
	}
	if err := s.checkTool(ctx); err != nil {
		return nil, false, err
	}
	if s.remote != "" {
		// A branch of a task's name may be on the remote alone.
		wanted := git.FetchRequest{Remote: s.remote, Branches: append(s.names(), s.base)}
		if _, err := s.w.Repo.Fetch(ctx, wanted); err != nil {
			return nil, false, err
		}
	}
	if _, err := s.baseCommit(ctx); err != nil {
		return nil, false, api.Fail(api.CodeInvalid, "the base %s has no commit to start from: %v", s.base, err)
	}
	refs, err := s.w.Repo.Refs(ctx)
	if err != nil {
		return nil, false, err
	}
	for _, task := range s.Tasks {
		t, err := s.take(ctx, task, refs)
		if err != nil {
			return nil, false, err
		}
		t.progress = decide(t.progress, restarted{attempts: s.MostAttempts})
		tasks = append(tasks, t)
	}
	return tasks, lands, nil
}

func (s *supervisor) names() (names []string) {
	for _, task := range s.Tasks {
		names = append(names, task.Name)
	}
	return names
}

func (s *supervisor) checkOptions() error {
	for i, task := range s.Tasks {
		if at := slices.IndexFunc(s.Tasks[:i], func(other Task) bool { return clash(other.Name, task.Name) }); at >= 0 {
			return api.Fail(api.CodeInvalid, "the tasks %s and %s cannot each have a branch of their name; rename one",
				s.Tasks[at].Name, task.Name)
		}
	}
	switch {
	case s.VerifyJobs > lander.MostJobs:
		return api.Invalid("--verify-jobs", "must be at most %d", lander.MostJobs)
	case s.BudgetUSD > 0 && !s.Tool.ReportsCost():
		return api.Invalid("--budget", "this tool does not report what it costs, so no budget could be kept")
	}
	return text.FirstInvalid(s.w.NeedRepo(), s.w.Unsupervised("start tasks of its own"))
}

func (s *supervisor) findBase(ctx context.Context) (err error) {
	if s.base, _, err = facts.BaseName(ctx, s.w); err != nil {
		return err
	}
	settings := hosts.Configured(s.w.Repo, s.base)
	if settings.Kind != "" || !s.w.Local && len(s.w.Repo.Remotes()) > 0 {
		s.remote = s.w.Repo.BaseRemote(s.base)
	}
	if settings.Kind != "" {
		if s.forge, s.forgeToken, err = hosts.Open(ctx, settings); err != nil {
			return api.Fail(api.CodeInvalid, "%v", err)
		}
	}
	return nil
}

func (s *supervisor) checkTool(ctx context.Context) error {
	if err := s.w.Repo.CanCommit(ctx); err != nil {
		return api.Fail(api.CodeInvalid, "git does not know who commits; set user.name and user.email with git config")
	}
	job, err := s.jobIn(ctx, s.w.Repo)
	if err != nil {
		return err
	}
	if _, _, err := setup.PrepareRun(ctx, s.w.Repo, s.Tool); err != nil {
		return err
	}
	return s.Tool.Check(ctx, job)
}

// jobIn gives the tool the supervisor's server and project, but neither its claim nor its right to merge.
func (s *supervisor) jobIn(ctx context.Context, repo *git.Repo) (agenttool.Job, error) {
	job, err := setup.JobIn(ctx, repo)
	job.Arguments, job.Env = s.Arguments, slices.DeleteFunc(git.OutsideEnv(), func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		return name == "OVERLANE_CLAIM_SECRET" || s.forgeToken != "" && strings.TrimSpace(value) == s.forgeToken
	})
	if job.Env = append(job.Env, "OVERLANE_PROJECT="+s.w.Client.Project); s.Workspace.Server != "" {
		job.Env = append(job.Env, "OVERLANE_SERVER="+s.Workspace.Server)
	}
	return job, err
}

func (s *supervisor) baseCommit(ctx context.Context) (api.Commit, error) {
	if s.remote != "" {
		return s.w.Repo.Resolve(ctx, "refs/remotes/"+s.remote+"/"+s.base)
	}
	return s.w.Repo.Resolve(ctx, "refs/heads/"+s.base)
}
