package cli

import (
	"context"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/entries"
)

func (a queueCommands) queueCommand() *cobra.Command {
	var (
		filter api.QueueFilter
		watch  bool
	)
	cmd := group("queue", "Show and steer the merge queue", `  overlane queue
  overlane queue --watch
  overlane queue hold --reason 'wait for the release'`,
		a.holdCommand(), a.resumeCommand(), a.approveCommand(), a.bumpCommand(), a.waitCommand(), a.logCommand(),
		a.runsCommand())
	cmd.Long = `Show the base, its lander, the runs in progress, and the one state of every open branch and of
those that landed in the last day. It exits 0 whatever it finds.

With --watch and --json, each change is one JSON object on a line of its own.`
	cmd.RunE = a.inProject(func(ctx context.Context, w *checkout.Workspace, _ []string) (err error) {
		if filter.Branch != "" {
			if filter.Branch, err = entries.Name(w, filter.Branch); err != nil {
				return err
			}
		}
		if watch {
			return a.watch(ctx, w, filter)
		}
		q, warnings, err := entries.Show(ctx, w, filter)
		a.warn(warnings)
		return show(a.app, q, err, func(q api.Queue) { printQueue(a.out, q, q.AsOf) })
	})
	cmd.Flags().BoolVar(&watch, "watch", false, "go on showing it as it changes, until interrupted")
	cmd.Flags().StringVar(&filter.Base, "base", "", "only this base `branch` and what lands on it")
	a.branchFlag(cmd, &filter.Branch, "only this `branch`")
	return cmd
}

func (a queueCommands) watch(ctx context.Context, w *checkout.Workspace, filter api.QueueFilter) error {
	var last api.Queue
	w.Client.RetryFor = time.Hour
	_, err := entries.Follow(ctx, w, filter, time.Time{}, func(q api.Queue) bool {
		same := reflect.DeepEqual(timeless(q), last)
		switch last = timeless(q); {
		case a.out.width > 0 && !a.json:
			var screen strings.Builder
			printQueue(&printer{w: &screen, width: a.out.width, colour: a.out.colour}, q, q.AsOf)
			fmt.Fprint(a.Out, "\x1b[H\x1b[2J"+screen.String())
		case same:
		case a.json:
			return writeJSONLine(a.Out, q) == nil
		default:
			printQueue(a.out, q, q.AsOf)
			a.out.line("")
		}
		return true
	})
	if ctx.Err() != nil {
		return exitOK
	}
	return err
}

// timeless leaves out what changes while nothing happens.
func timeless(q api.Queue) api.Queue {
	still := api.Queue{Entries: q.Entries}
	for _, b := range append([]api.BaseQueue{q.BaseQueue}, q.Others...) {
		if b.Lander != nil {
			b.Lander = &api.Lander{Since: b.Lander.Since, Blocked: b.Lander.Blocked}
		}
		still.Others = append(still.Others, b)
	}
	for _, run := range q.Runs {
		still.Runs = append(still.Runs, api.VerifyRun{ID: run.ID})
	}
	return still
}

func (a queueCommands) branchFlag(cmd *cobra.Command, target *string, usage string) {
	cmd.Flags().StringVar(target, "branch", "", usage)
	a.complete(cmd, "branch", func(ctx context.Context, w *checkout.Workspace) (choices []string) {
		q, _ := w.Client.Queue(ctx, api.QueueFilter{Open: true})
		for _, e := range q.Entries {
			choices = append(choices, cobra.CompletionWithDesc(e.Branch, string(e.State)))
		}
		return choices
	})
}

const branchUsage = "the `branch` (default: the one checked out)"

func (a queueCommands) waitCommand() *cobra.Command {
	var (
		branch  string
		timeout api.Duration
	)
	cmd := &cobra.Command{
		Use:   "wait",
		Short: "Wait until a branch has landed or needs its author",
		Long: `Wait for a branch, saying what it waits for, and whether a lander is alive.

Exits 0 when it has landed, 5 on a conflict or a failed run, 3 when it is closed, and 6 at the timeout.`,
		Example: `  overlane queue wait
  overlane queue wait --branch feat/tax --timeout 30m`,
		Args: cobra.NoArgs,
		RunE: a.inProject(func(ctx context.Context, w *checkout.Workspace, _ []string) error {
			waited, err := entries.Wait(ctx, w, branch, time.Duration(timeout), func(e api.Entry) {
				if timeout > api.Duration(time.Nanosecond) || timeout == 0 {
					a.notice(e.Branch + " " + e.Reason)
				}
			})
			return exitWith(exitForEntry(waited.Entry), show(a.app, waited, err, a.printWaited))
		}),
	}
	a.branchFlag(cmd, &branch, branchUsage)
	timeoutFlag(cmd, &timeout)
	return cmd
}

func exitForEntry(e *api.Entry) exitCode {
	switch {
	case e == nil:
		return exitEnded
	case e.State == api.EntryLanded:
		return exitOK
	case e.State.NeedsAuthor():
		return exitRefused
	}
	return exitNotYet
}
