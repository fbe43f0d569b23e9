// Package lander carries out the merge queue's steps for one base: it builds on the base in memory, has the results
// verified, and moves the base. What to do is decided by package queue, here and on the server.
package lander

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/checks"
	"github.com/overlane/overlane/internal/local/runner"
	"github.com/overlane/overlane/internal/queue"
	"github.com/overlane/overlane/internal/text"
)

// The limits on Options.Jobs and Options.Retries.
const (
	MostJobs    = 64
	MostRetries = 10
)

// Options say what to land and how.
type Options struct {
	// Branch is the one to land; "" is the one checked out. All lands every one that is offered instead.
	Branch string
	All    bool
	// Only, if set, narrows All to the branches that it picks.
	Only func(branch string) bool
	Base string
	// Verify is the command that a result has to pass, within Timeout. NoVerify lands without one, whatever has failed.
	Verify        string
	NoVerify      bool
	Timeout       time.Duration
	Jobs, Retries int
	Method        api.LandMethod
	Push          bool
	Fetch         bool

	// Runner, if set, takes the place of Verify. Host, if set, lands in place of git.
	Runner runner.Runner
	Host   Host

	Progress Progress
}

// Host is somebody who has a say in what is offered, and who moves the base, such as a forge. It takes one unit at a
// time, so each gets a passing run of its own.
type Host interface {
	// Offers is called before each look at git, and at least every few seconds. It returns what the host says of
	// branches at their heads: that they are offered there, or what they lack.
	Offers(ctx context.Context, base string) ([]api.Finding, error)
	// Land puts a candidate that has passed into the base, and returns the base's commit, which the repository has to
	// have. It returns git.ErrMoved if the base is no longer the candidate's, and ErrNotYet to be asked again soon.
	Land(ctx context.Context, b *Builder, c queue.Candidate, run api.RunID) (api.Commit, error)
	// Show is given the base's open entries whenever the lander has read them.
	Show(ctx context.Context, q api.Queue)
}

// ErrNotYet is a Host's answer when it cannot land a candidate now, and nothing is wrong.
var ErrNotYet = errors.New("not yet")

// Progress is told how a landing goes. Any of its functions may be nil, and they may be called side by side.
type Progress struct {
	Merged checks.Progress
	// Verifying announces a run. It returns where the output goes, or nil, and what to call at the end.
	Verifying func(api.VerifyRun) (output io.Writer, ended func(api.VerifyRun))
	Notice    func(string)
}

func (p Progress) notice(format string, args ...any) {
	if p.Notice != nil {
		p.Notice(fmt.Sprintf(format, args...))
	}
}

func (p Progress) verifying(run api.VerifyRun) (io.Writer, func(api.VerifyRun)) {
	if p.Verifying == nil {
		return io.Discard, func(api.VerifyRun) {}
	}
	output, ended := p.Verifying(run)
	return cmp.Or(output, io.Discard), ended
}

// command is what a result has to pass, or "". The setting is read anew each time, since a watcher outlives it.
func (o Options) command(w *checkout.Workspace) string {
	switch {
	case o.NoVerify:
		return ""
	case o.Runner != nil:
		return o.Runner.Command()
	}
	return cmp.Or(o.Verify, strings.TrimSpace(w.Repo.Setting(checks.VerifySetting)))
}

func (o Options) runner(w *checkout.Workspace, command string) runner.Runner {
	if o.Runner != nil {
		return o.Runner
	}
	return &runner.Local{Repo: w.Repo, Home: w.Home, Verify: command, Timeout: o.Timeout, Secrets: []string{w.Client.Token}}
}

func (o Options) check(w *checkout.Workspace) error {
	if err := text.FirstInvalid(w.NeedRepo(), w.Unsupervised("land")); err != nil {
		return err
	}
	switch command := o.command(w); {
	case len(command) > api.MaxOutputBytes || !utf8.ValidString(command):
		return api.Invalid("--verify", "must be text of at most %d bytes; put a longer command in a script",
			api.MaxOutputBytes)
	case o.Jobs < 0 || o.Jobs > MostJobs:
		return api.Invalid("--jobs", "must be between 1 and %d", MostJobs)
	case o.Retries < 0 || o.Retries > MostRetries:
		return api.Invalid("--retries", "must be between 0 and %d", MostRetries)
	}
	return nil
}
