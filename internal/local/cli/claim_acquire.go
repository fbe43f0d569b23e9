package cli

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/claims"
	"github.com/overlane/overlane/internal/text"
)

// acquireOptions are the flags that acquire and run share.
type acquireOptions struct {
	request                 api.AcquireRequest
	paths, globs, pathLists []string
	lines                   []string
	wait, changed           bool
	timeout                 api.Duration
}

func (a claimCommands) acquireFlags(cmd *cobra.Command, o *acquireOptions) {
	flags := cmd.Flags()
	flags.StringVar(&o.request.Task, "task", "",
		"the task's `name` (default: that of this agent's live claims, else the branch)")
	flags.StringArrayVar(&o.paths, "path", nil,
		"the `path` of a file or directory, or a glob with literal brackets; repeatable")
	flags.StringArrayVar(&o.globs, "glob", nil, "a `glob` in the full syntax, with [classes]; repeatable")
	linesFlag(cmd, &o.lines)
	flags.BoolVar(&o.changed, "changed", false,
		"the lines that the branch has changed against its base, committed or not")
	flags.StringArrayVar(&o.request.Modules, "module", nil, "a `name` from the code map; repeatable")
	flags.StringArrayVar(&o.pathLists, "paths", nil,
		"paths `a,b` of a module that the code map lacks, or to add to one")
	choiceFlag(cmd, &o.request.Mode, "mode", "two shared claims never conflict (default exclusive)", api.ModeExclusive,
		api.ModeShared)
	durationFlag(cmd, &o.request.TTL, "ttl", "a lease shorter than the rule's, such as 90s or 10m")
	flags.StringVar(&o.request.Label, "label", "", "a `note` for others to read")
	flags.StringVar(&o.request.Branch, "branch", "", "the `branch` that the work is on (default: the one checked out)")
	baseFlag(cmd, &o.request.Base)
	flags.BoolVar(&o.request.NoQueue, "no-queue", false, "be refused rather than queued")
	flags.BoolVar(&o.wait, "wait", false, "if queued, wait for the grant; Ctrl-C withdraws the claim")
	timeoutFlag(cmd, &o.timeout)
	a.complete(cmd, "module", func(ctx context.Context, w *checkout.Workspace) (names []string) {
		list, _ := w.Client.Modules(ctx)
		for _, m := range list.Modules {
			names = append(names, text.Escape(m.Name))
		}
		return names
	})
}

func (a claimCommands) acquireCommand() *cobra.Command {
	var (
		o          acquireOptions
		showSecret bool
	)
	cmd := &cobra.Command{
		Use:   "acquire [PATH...]",
		Short: "Claim lines, files, directories, globs or modules",
		Long: `Claim lines, files, directories, globs or modules, all or none. Paths start at the
repository's root; ./x and ../x start at the current directory. Claims on lines overlap
only where git could not merge edits of both.

Exits 0 when granted, 6 when queued and 5 when refused. Asking again for the same scope
returns the same claim, with its place in the queue and the branch, lease and label now given.`,
		Example: `  overlane claim acquire src/billing/ && make edit
  overlane claim acquire --lines src/app.py:120-160 --wait
  overlane claim acquire --task task-12 --module billing --wait --timeout 10m
  overlane claim acquire --path 'docs/**/*.md' --mode shared --label 'fixing links'`,
		RunE: a.inProject(func(ctx context.Context, w *checkout.Workspace, args []string) error {
			result, err := a.acquire(ctx, w, o, args)
			if err == nil && showSecret {
				result.Secret = claims.Secret(w, result.Claim.ID)
			}
			return exitWith(exitForState(result.Claim.State), show(a.app, result, err, func(r api.ClaimResult) {
				a.printClaim(r, "granted")
			}))
		}),
	}
	a.acquireFlags(cmd, &o)
	cmd.Flags().BoolVar(&showSecret, "show-secret", false,
		"print the secret, for OVERLANE_CLAIM_SECRET in another CI job")
	return cmd
}

// readScope fills in all that the flags and arguments say to claim.
func (o *acquireOptions) readScope(ctx context.Context, w *checkout.Workspace, args []string) ([]string, error) {
	typed, warnings, err := w.ReadScopesAndLines(ctx, slices.Concat(args, o.paths), o.globs, o.lines)
	if err != nil {
		return nil, err
	}
	var changed []api.Scope
	if o.changed {
		if changed, err = claims.ChangedScopes(ctx, w, o.request.Base); err != nil {
			return nil, err
		}
	}
	modulePaths, moduleWarnings, err := w.ReadScopes(ctx, splitLists(o.pathLists), nil)
	o.request.Scope, o.request.ModulePaths = slices.Concat(typed, changed), modulePaths
	switch {
	case err != nil || len(o.request.Scope)+len(o.request.Modules)+len(modulePaths) > 0:
		return slices.Concat(warnings, moduleWarnings), err
	case o.changed:
		return nil, api.Invalid("--changed",
			"this branch has changed nothing against its base, so there is nothing to claim")
	}
	return nil, api.Fail(api.CodeInvalid,
		"say what to claim: a path, --lines, --changed, --glob or --module; . is the whole repository").
		Run(api.DoAcquire, "--help")
}

// acquire asks for the claim and, if told to, waits for it.
func (a claimCommands) acquire(
	ctx context.Context, w *checkout.Workspace, o acquireOptions, args []string,
) (result api.ClaimResult, err error) {
	warnings, err := o.readScope(ctx, w, args)
	if err != nil {
		return result, err
	}
	if result, err = claims.Acquire(ctx, w, o.request); err != nil {
		return result, err
	}
	warnings = append(warnings, result.Warnings...)
	if result.Claim.State == api.StateQueued && (o.wait || o.timeout != 0) {
		result, err = a.await(ctx, w, result, o.timeout)
	}
	result.Warnings = append([]string{}, warnings...)
	return result, err
}

// await waits for a queued claim with a live line, and withdraws it on an interrupt.
func (a claimCommands) await(
	ctx context.Context, w *checkout.Workspace, queued api.ClaimResult, timeout api.Duration,
) (api.ClaimResult, error) {
	c := queued.Claim
	message := string(c.ID) + " is queued"
	if len(queued.Overlaps) > 0 {
		first := queued.Overlaps[0]
		message += fmt.Sprintf(" behind %s for %s", text.Holder(first.Holder, first.Task), text.Place(first))
	}
	if a.err.width == 0 {
		a.notice(message + "; waiting")
	}
	stop := a.ticking(func(waited time.Duration) string {
		return fmt.Sprintf("waiting %s: %s", text.Span(waited), message)
	})
	result, err := claims.Wait(ctx, w, c.ID, time.Duration(timeout))
	stop()
	if ctx.Err() == nil {
		return result, err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	if _, err := claims.Release(ctx, w, c, api.ReleaseRequest{}); err != nil {
		return result, api.Fail(api.CodeInterrupted, "interrupted, and %s was not withdrawn: %v", c.ID,
			err).Do(api.Action{Verb: api.DoShow, Claim: c.ID})
	}
	return result, api.Fail(api.CodeInterrupted, "interrupted; %s was withdrawn", c.ID)
}

func exitForState(state api.State) exitCode {
	if state == api.StateQueued {
		return exitNotYet
	}
	return exitOK
}
