package agenttool

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/overlane/overlane/api"
)

// Runner is how a supervisor runs a coding tool without a terminal. None turns off a sandbox or a permission.
type Runner interface {
	// Check returns an error that says what to run, unless the tool could start now. The job is for the main
	// checkout, and needs no task or prompt. It asks no model.
	Check(ctx context.Context, job Job) error
	// Files are what setup.PrepareRun has to write before the command runs.
	Files() []File
	// Command starts or resumes a conversation, with the prompt on standard input. The caller connects the
	// output, and gives it a process group of its own, since a signal has to reach the tool's children.
	Command(ctx context.Context, job Job) *exec.Cmd
	// Judge says how a run went, from nothing but what it left.
	Judge(Exit) Outcome
	// ReportsCost says whether its outcomes have one.
	ReportsCost() bool
}

// RunnerFor returns the runner of a tool, or nil if it cannot be run without a terminal.
func RunnerFor(name Name) Runner {
	runner, _ := adapters[name].(Runner)
	return runner
}

// Job is one run of a tool. setup.JobIn fills in what comes from the repository.
type Job struct {
	// Root is the worktree, and GitDir and CommonDir are its git directories. All are absolute.
	Root, GitDir, CommonDir string
	// GitConfig has the user's values for GitKeys.
	GitConfig map[string]string
	// Task and Agent are whom the hooks and the MCP server act as.
	Task, Agent string
	Prompt      string
	// Conversation, if set, is resumed.
	Conversation string
	// Arguments are the user's own, for the tool.
	Arguments []string
	// Env is the environment to start from; nil is this process's.
	Env []string
}

// GitKeys are what a commit needs of the user's own git configuration, which a tool may hide from its commands.
var GitKeys = []string{"user.name", "user.email", "core.excludesFile"}

func (j Job) environment() []string {
	if j.Env == nil {
		return os.Environ()
	}
	return j.Env
}

func (j Job) variable(name string) string {
	for _, entry := range slices.Backward(j.environment()) {
		if value, found := strings.CutPrefix(entry, name+"="); found {
			return value
		}
	}
	return ""
}

// command runs a program in the job's worktree, with no input.
func (j Job) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	// Some tools believe PWD over their real directory.
	cmd.Dir, cmd.Env = j.Root, slices.Concat(j.environment(), []string{"PWD=" + j.Root})
	// A child of the tool may outlive it with the pipes open.
	cmd.WaitDelay = 2 * time.Second
	return cmd
}

// conversation is command with the job's prompt, and with the variables that put the hooks under the supervisor.
func (j Job) conversation(ctx context.Context, program string, args ...[]string) *exec.Cmd {
	cmd := j.command(ctx, program, slices.Concat(args...)...)
	cmd.Env = append(cmd.Env, "OVERLANE_TASK="+j.Task, "OVERLANE_AGENT="+j.Agent)
	cmd.Stdin = strings.NewReader(j.Prompt)
	return cmd
}

// resuming gives the arguments that name the conversation, if the job resumes one.
func (j Job) resuming(word string) []string {
	if j.Conversation == "" {
		return nil
	}
	return []string{word, j.Conversation}
}

// permitted are the commands that a tool which asks before each is allowed. They leave out those of git and
// Overlane that run another command, push or land.
var permitted = []string{
	"git add", "git commit", "git diff", "git log", "git mv", "git restore", "git rm", "git show", "git status",
	"overlane status", "overlane claim acquire", "overlane claim check", "overlane claim conflicts",
	"overlane claim list", "overlane claim readiness", "overlane claim release", "overlane claim renew",
	"overlane claim show", "overlane claim sync", "overlane claim wait", "overlane queue log",
}

// checkTime is how long a tool may take to say whether it is ready.
const checkTime = time.Minute

// installed looks for a tool, and for the program that its hooks run.
func installed(tool Name, npmPackage string) error {
	if _, err := exec.LookPath(string(tool)); err != nil {
		return notReady("%s is not on PATH", tool).Then("npm install --global %s", npmPackage)
	}
	if _, err := exec.LookPath("overlane"); err != nil {
		return notReady("overlane is not on PATH, where the hooks of %s look for it; add its directory to PATH", tool)
	}
	return nil
}

func notReady(format string, args ...any) *api.Failure {
	return api.Fail(api.CodeInvalid, format, args...)
}
