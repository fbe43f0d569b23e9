//go:build realtools

package agents_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/agenttool"
	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/internal/local/gittest"
	"github.com/overlane/overlane/internal/local/setup"
)

// putToolsOnPath lets a runner find the tools as it finds a user's. The directory goes when the tests end.
var putToolsOnPath = sync.OnceValue(func() (err error) {
	overlane, _ := exec.LookPath("overlane")
	for _, tool := range realTools {
		err = errors.Join(err, os.Symlink(tool.path(), filepath.Join(filepath.Dir(overlane), tool.name)))
	}
	return err
})

// supervised is a user whose tool a supervisor runs, in a repository where nothing was set up.
type supervised struct {
	user
	runner agenttool.Runner
	repo   *git.Repo
}

func (c checkout) supervisorOf(tool codingTool) supervised {
	c.t.Helper()
	s := supervised{user: c.newUser(tool), runner: agenttool.RunnerFor(agenttool.Name(tool.name))}
	if err := putToolsOnPath(); err != nil {
		c.t.Fatal(err)
	}
	return s.in(c)
}

func (s supervised) in(c checkout) supervised {
	s.t.Helper()
	var err error
	if s.repo, err = git.Open(s.t.Context(), c.Dir); err != nil {
		s.t.Fatal(err)
	}
	s.Repo = c.Repo
	return s
}

func (s supervised) job() agenttool.Job {
	job, err := setup.JobIn(s.t.Context(), s.repo)
	if err != nil {
		s.t.Fatal(err)
	}
	// The user's global configuration is not this process's.
	job.GitConfig["user.name"], job.GitConfig["user.email"] = "Test", "test@example.com"
	job.Task, job.Agent, job.Arguments, job.Env = "tax", "tax-agent", s.tool.model, s.env
	return job
}

// check returns what is wrong, if anything.
func (s supervised) check() api.Failure {
	if failure, ok := errors.AsType[*api.Failure](s.runner.Check(s.t.Context(), s.job())); ok {
		return *failure
	}
	return api.Failure{}
}

// approve follows the check's advice.
func (s supervised) approve() {
	s.t.Helper()
	if s.tool.approve != nil {
		failure := s.check()
		mentions(s.t, failure.Cause.Message, "approved")
		words := s.run("", "sh", "-c", `printf '%s\n' `+strings.TrimPrefix(failure.Next, s.tool.name)).stdout
		s.tool.approve(s.user, strings.Split(strings.TrimSpace(words), "\n")...)
	}
}

func (s supervised) begin(conversation, prompt string, arguments ...string) *agent {
	s.t.Helper()
	plan, _, err := setup.PrepareRun(s.t.Context(), s.repo, s.runner)
	if err != nil || plan.Apply() != nil {
		s.t.Fatal("the run was not prepared", err)
	}
	job := s.job()
	job.Conversation, job.Prompt, job.Arguments = conversation, prompt, slices.Concat(job.Arguments, arguments)
	return s.launch(s.runner.Command(s.t.Context(), job))
}

func (a *agent) exit() agenttool.Exit {
	<-a.ended
	return agenttool.Exit{
		Code: a.cmd.ProcessState.ExitCode(), Stdout: strings.NewReader(a.stdout.String()), Stderr: a.stderr.String(),
	}
}

func TestRealSupervisedRunsStartAndResume(t *testing.T) {
	for _, tool := range realTools {
		t.Run(tool.name, func(t *testing.T) {
			main := project(t)
			main.Commit(gittest.Files{"long.txt": numbered()})
			other := main.worktree("other")
			held := other.acquire("--lines", "long.txt:2")
			s := main.supervisorOf(tool)
			s.approve()
			equal(t, "what the check finds", s.check().Cause.Message, "")
			equal(t, "what the check leaves", main.Git("status", "--porcelain", "--ignored", "-uall",
				":!.claude/settings.local.json"), "") // Claude Code moves its own older settings there.
			own := main.worktree("own")
			s = s.in(own)

			// Longer than one argument may be.
			prompt := "--help $(touch oops) 'it\"s'\n" + strings.Repeat("Round the tax. ", 10_000) + "The end."
			a := s.begin("", prompt)
			equal(t, "the model has the whole prompt", strings.Contains(a.opening, prompt), true)
			mentions(t, a.replace("long.txt", "line 2.", "mine"), string(held.ID), "refused", "you are resumed")
			own.omits(a.replace("long.txt", "line 10.", "mine"), "Overlane:")
			a.shell("git add -A && git commit -qm First")
			equal(t, "what was committed", own.Git("diff", "--name-only", "main", "HEAD"), "long.txt")
			mentions(t, a.call("claim_path", object{"path": "b.go", "task": "another"}), "granted")
			mentions(
				t,
				a.call("release_claim", object{"claim": main.only("--path", "b.go").ID, "done": true}),
				"released",
			)
			// Codex's sandbox keeps commands from the server, and Gemini CLI keeps the token from them.
			if tool.name == geminiCLI.name {
				mentions(t, a.shell("overlane claim list"), "overlane login")
			} else if tool.name != codex.name {
				mentions(t, a.shell("overlane claim list"), string(held.ID))
			}
			equal(t, "what it is told at its stop", a.stop(), "")
			first := s.runner.Judge(a.exit())
			equal(t, "the result", first.Result, agenttool.Succeeded)
			automatic := main.only("--task", "tax")
			equal(t, "its claim", covers(automatic)+" "+automatic.Holder.Agent, "long.txt:10-10 tax-agent")
			equal(t, "changes", own.Git("status", "--porcelain"), "")

			other.ok("claim", "release")
			a = s.begin(first.Conversation, "-Go on.")
			mentions(t, a.opening, "-Go on.", "git commit -qm First")
			own.omits(a.replace("long.txt", "line 2.", "mine too"), "refused")
			a.shell("git commit -qam Second")
			equal(t, "commits", own.Git("rev-list", "--count", "main..HEAD"), "2")
			a.stop()
			second := s.runner.Judge(a.exit())
			equal(t, "the second result", second.Result, agenttool.Succeeded)
			equal(t, "its conversation", second.Conversation, first.Conversation)
			equal(t, "it lands", main.lands(), false)
		})
	}
}
