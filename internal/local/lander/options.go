package lander

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/checks"
	"github.com/overlane/overlane/internal/local/forge"
	"github.com/overlane/overlane/internal/local/forge/hosts"
	"github.com/overlane/overlane/internal/local/runner"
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

	// Forge merges pull requests in place of git. It defaults to git config overlane.forge, and the rest need it.
	Forge api.Provider
	Forks bool
	// VerifyStatus names the checks of the team's CI that take the place of Verify.
	VerifyStatus []string

	Progress Progress
}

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
	case len(o.VerifyStatus) > 0:
		return (&runner.CI{Statuses: o.VerifyStatus}).Command()
	}
	return cmp.Or(o.Verify, strings.TrimSpace(w.Repo.Setting(checks.VerifySetting)))
}

func (o Options) runner(w *checkout.Workspace, command string) *runner.Local {
	return &runner.Local{
		Repo: w.Repo, Home: w.Home, Verify: command, Timeout: o.Timeout, Secrets: []string{w.Client.Token},
	}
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

// settle checks the options of a landing, and fills in the forge.
func (o *Options) settle(w *checkout.Workspace) error {
	if err := o.check(w); err != nil {
		return err
	}
	if o.Forge = cmp.Or(o.Forge, hosts.Configured(w.Repo, o.Base).Kind); o.Forge == "" {
		if o.Forks || len(o.VerifyStatus) > 0 {
			return api.Invalid("--forge", "is needed for --forks and --verify-status; or set git config overlane.forge")
		}
		return nil
	}
	for i, name := range o.VerifyStatus {
		if name = strings.TrimSpace(name); name == "" || strings.EqualFold(name, forge.QueueCheck) {
			return api.Invalid("--verify-status", "must name a check that your CI reports")
		}
		o.VerifyStatus[i] = name
	}
	return text.OneOf("overlane.forge", o.Forge, hosts.Kinds()...)
}
