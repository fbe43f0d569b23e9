package runner

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/forge"
	"github.com/overlane/overlane/internal/local/git"
)

// runBranches holds a branch for each run, below the name of its base.
const runBranches = "overlane/run/"

// CI has the team's own CI verify a commit, by pushing it to a branch and waiting for its checks. One CI serves one
// base, whose lead its lander holds.
type CI struct {
	Repo  *git.Repo
	Forge *forge.Forge
	// Statuses name the statuses or check runs that have to pass. There is at least one.
	Statuses []string
	Timeout  time.Duration
	Secrets  []string

	sweep sync.Once
}

// Command says what a run does. A verdict holds only for the same one.
func (c *CI) Command() string {
	return "the forge's " + strings.Join(slices.Sorted(slices.Values(c.Statuses)), ", ")
}

// Run implements Runner.
func (c *CI) Run(ctx context.Context, job Job, output io.Writer) Result {
	out := newTranscript(output, slices.Concat(c.Secrets, c.Repo.RemoteSecrets()))
	return limited(ctx, c.Timeout, out, func(ctx context.Context) Result { return c.run(ctx, job, out) })
}

func (c *CI) run(ctx context.Context, job Job, out io.Writer) Result {
	remote, prefix := c.Repo.BaseRemote(job.Base.Ref), runBranches+job.Base.Ref+"/"
	remove := func(branch string) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
		defer cancel()
		if err := c.Repo.PushScratch(ctx, remote, branch, ""); err != nil {
			fmt.Fprintf(out, "%s is left for the next lander to delete: %v\n", branch, err)
		}
	}
	c.sweep.Do(func() {
		// A lander that was killed has left these. If they cannot be listed, the push below says why.
		left, _ := c.Repo.RemoteBranches(ctx, remote)
		for branch := range left {
			if strings.HasPrefix(branch, prefix) {
				remove(branch)
			}
		}
	})
	// Checks belong to a commit, so a second run of the same one would find the first one's answer. And a commit of
	// its own has no message of anybody's that tells the CI to skip it.
	commit, err := c.Repo.Flatten(ctx, job.Commit, job.Base.Commit,
		fmt.Sprintf("Verify run %s\n\nOverlane-Run: %s\n", job.ID, rand.Text()))
	if err != nil {
		return ended(api.RunBroken, "%v", err)
	}
	// A push that was cut short may have arrived.
	defer remove(prefix + job.ID)
	if err := c.Repo.PushScratch(ctx, remote, prefix+job.ID, commit); err != nil {
		return ended(api.RunBroken, "pushing %s: %v", prefix+job.ID, err)
	}
	fmt.Fprintf(out, "pushed %s to %s\n", commit.Short(), prefix+job.ID)

	said := map[string]bool{}
	say := func(line string) {
		if line = strings.Join(strings.Fields(line), " "); !said[line] {
			said[line] = true
			fmt.Fprintln(out, line)
		}
	}
	// Running out of time is the commit's fault only if the forge was answering.
	atTheLimit := ended(api.RunBroken, "the forge has not said how the checks went")
	for started := time.Now(); ctx.Err() == nil; pause(ctx, time.Since(started)) {
		checks, err := c.Forge.Checks(ctx, commit)
		if _, refused := errors.AsType[*forge.Refusal](err); refused {
			return ended(api.RunBroken, "%v", err)
		} else if err != nil && ctx.Err() == nil {
			atTheLimit = ended(api.RunBroken, "%v", err)
			say(err.Error())
		}
		if err != nil {
			continue
		}
		for _, name := range c.Statuses {
			check := forge.Deciding(checks, name)
			say(fmt.Sprintf("%s: %s %s %s", name, check.State, check.Description, check.URL))
		}
		check := forge.Deciding(checks, c.Statuses[0], c.Statuses[1:]...)
		if check.State != forge.Pending {
			return verdictOf(check)
		}
		atTheLimit = ended(api.RunTimedOut, "%s had not finished", check.Name)
	}
	atTheLimit.Reason += fmt.Sprintf("; %v", context.Cause(ctx))
	return atTheLimit
}

// pause waits a tenth of the time that a run has taken so far, within bounds.
func pause(ctx context.Context, taken time.Duration) {
	_ = forge.WallClock{}.Sleep(ctx, min(max(taken/10, 250*time.Millisecond), 10*time.Second))
}

func verdictOf(check forge.Check) Result {
	switch check.State {
	case forge.Passed:
		return Result{Outcome: api.RunPassed}
	case forge.Stopped:
		return ended(api.RunBroken, "%s was cancelled", check.Name)
	case forge.Skipped:
		// A job is skipped when one that it needs has failed.
		return ended(api.RunFailed, "%s was skipped", check.Name)
	default:
		return ended(api.RunFailed, "%s failed", check.Name)
	}
}
