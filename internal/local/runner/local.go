package runner

import (
	"context"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/internal/local/home"
)

// prepareSetting is git's own, and never a committed file's: a clone must not choose what runs.
const prepareSetting = "overlane.prepare"

// Local runs a shell command in a checkout of Overlane's own. It keeps as many as have been in use at once.
type Local struct {
	Repo    *git.Repo
	Home    home.Dir
	Verify  string
	Timeout time.Duration
	// Secrets are masked, beside the tokens in the environment and in the remotes' URLs.
	Secrets []string

	// full stands in for home.Full in tests.
	full func(dir string) bool
}

// Run implements Runner.
func (l *Local) Run(ctx context.Context, job Job, output io.Writer) Result {
	out := l.transcript(output)
	return limited(ctx, l.Timeout, out, func(ctx context.Context) Result {
		return l.blamingFullDisks(func() Result { return l.run(ctx, job, out) })
	})
}

// Furnish does for somebody else's worktree what a run does before it verifies: it copies the files that
// .worktreeinclude lists, and runs overlane.prepare. It returns the names of those files.
func (l *Local) Furnish(ctx context.Context, dir string, job Job, output io.Writer) (placed []string, result Result) {
	out := l.transcript(output)
	result = limited(ctx, l.Timeout, out, func(ctx context.Context) Result {
		var err error
		if placed, err = include(ctx, l.Repo, dir); err != nil {
			return ended(api.RunBroken, "%v", err)
		}
		return l.prepare(ctx, dir, job, out)
	})
	return placed, result
}

func (l *Local) transcript(output io.Writer) *transcript {
	_, secrets := splitEnvironment()
	return newTranscript(output, slices.Concat(secrets, l.Secrets, l.Repo.RemoteSecrets()))
}

func (l *Local) run(ctx context.Context, job Job, out io.Writer) Result {
	// Outside the repository, so that a build finds nothing of the user's own checkout in a directory above it.
	slot, err := takeSlot(l.Home.Path("verify", home.Digest(l.Repo.CommonDir, 16)), job.Untrusted)
	if err != nil {
		return ended(api.RunBroken, "making a checkout: %v", err)
	}
	defer slot.release()
	if result := slot.fill(ctx, l.Repo, job); result.Outcome != api.RunPassed {
		return result
	}
	if result := l.prepare(ctx, slot.dir, job, out); result.Outcome != api.RunPassed {
		return result
	}
	return shell(ctx, l.Verify, slot.dir, job, out)
}

func (l *Local) prepare(ctx context.Context, dir string, job Job, out io.Writer) Result {
	line := strings.TrimSpace(l.Repo.Setting(prepareSetting))
	if line == "" {
		return Result{Outcome: api.RunPassed}
	}
	result := shell(ctx, line, dir, job, out)
	if result.Outcome == api.RunFailed {
		result.Outcome = api.RunUnprepared
	}
	if result.Outcome != api.RunPassed {
		result.Reason = prepareSetting + ": " + result.Reason
	}
	return result
}

// blamingFullDisks turns a failure into a fault if a disk that runs write to was full meanwhile. It looks during the
// run too, since a tool that fails for lack of room often cleans up after itself.
func (l *Local) blamingFullDisks(run func() Result) Result {
	isFull, full := l.full, ""
	if isFull == nil {
		isFull = home.Full
	}
	look := func() {
		for _, dir := range []string{os.TempDir(), l.Home.Path("verify")} {
			if isFull(dir) {
				full = dir
			}
		}
	}
	var result Result
	if look(); full == "" {
		var looking sync.WaitGroup
		done := make(chan struct{})
		looking.Go(func() {
			for open := true; open; look() {
				select {
				case _, open = <-done:
				case <-time.After(250 * time.Millisecond):
				}
			}
		})
		result = run()
		close(done)
		looking.Wait()
	}
	if full != "" && result.Outcome != api.RunPassed {
		return ended(api.RunBroken, "the disk that holds %s is full", full)
	}
	return result
}
