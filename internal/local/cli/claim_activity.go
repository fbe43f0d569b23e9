package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/text"
)

func (a claimCommands) activityCommand() *cobra.Command {
	var (
		filter      api.ActivityFilter
		path        string
		follow, all bool
	)
	cmd := &cobra.Command{
		Use:   "activity",
		Short: "Show who did what, and when",
		Long: "Show the newest events of the project, the oldest of them first. With --follow and --json,\n" +
			"each event is one JSON object on a line of its own.",
		Example: `  overlane activity
  overlane activity --path src/billing/ --since 2h
  overlane activity --kind broken --limit 200
  overlane activity --follow`,
		Args: cobra.NoArgs,
		RunE: a.inProject(func(ctx context.Context, w *checkout.Workspace, _ []string) (err error) {
			if filter.PathFilter, err = w.ReadPathFilter(ctx, path); err != nil {
				return err
			}
			filter.Brief = !all && !a.json && filter.Kind == "" && filter.Claim == ""
			if filter.Brief {
				a.notice("for checks and moves too, add --all")
			}
			if follow {
				return a.followActivity(ctx, w, filter)
			}
			page, err := w.Client.Activity(ctx, filter)
			return show(a.app, page, err, a.printActivity)
		}),
	}
	flags := cmd.Flags()
	choiceFlag(cmd, &filter.Kind, "kind", "only events of this kind, such as granted, expired or checked",
		api.EventKinds()...)
	a.claimFlag(cmd, &filter.Claim, false, "only those of the claim with this `id`")
	flags.StringVar(&filter.Task, "task", "", "only those of the task of this `name`")
	flags.StringVar(&filter.Principal, "principal", "", "only those by or about the principal of this `name`")
	flags.StringVar(&path, "path", "", "only those of claims that overlap this path")
	durationFlag(cmd, &filter.Since, "since", "only those this recent")
	countFlag(cmd, &filter.Limit, "limit", "how many to show, at most 1000 (default 50)")
	countFlag(cmd, &filter.Before, "before", "only those before this event number")
	countFlag(cmd, &filter.After, "after", "the first ones after this event number")
	flags.BoolVar(&all, "all", false, "checks and moves too, as with --json, --kind or --claim")
	flags.BoolVarP(&follow, "follow", "f", false, "keep printing events as they happen")
	cmd.MarkFlagsMutuallyExclusive("follow", "before")
	return cmd
}

func (a claimCommands) followActivity(ctx context.Context, w *checkout.Workspace, filter api.ActivityFilter) error {
	for {
		page, err := w.Client.Activity(ctx, filter)
		if ctx.Err() != nil {
			return exitOK
		} else if err != nil {
			return err
		}
		if !a.json {
			a.printEvents(page.Events, func(t time.Time) string { return t.Local().Format(time.TimeOnly) })
		} else {
			for _, e := range page.Events {
				if err := writeJSONLine(a.Out, e); err != nil {
					return err
				}
			}
		}
		filter.After, filter.Wait, filter.Limit = page.NextAfter, api.Duration(api.MaxWait), api.MaxPageSize
		w.Client.RetryFor = time.Minute
	}
}

func (a claimCommands) printActivity(p api.Activity) {
	a.printEvents(p.Events, func(t time.Time) string { return text.Relative(t, time.Now()) })
	if len(p.Events) == 0 {
		a.out.line("no activity")
	}
	if p.NextBefore != 0 {
		a.notice(fmt.Sprintf("for older events, add --before %d", p.NextBefore))
	}
}

func (a claimCommands) printEvents(events []api.Event, when func(time.Time) string) {
	var rows [][]styled
	for _, e := range events {
		what := e.Detail
		if len(e.Scope) > 0 {
			what = shorten(text.Scopes(e.Scope, 2), 60) + "  " + what
		}
		if e.Claim != "" {
			what = string(e.Claim) + " " + what
		}
		if e.Kind == api.EventBroken || e.Kind == api.EventNarrowed {
			what += "; its holder was " + e.Holder.String()
		}
		kind := stateStyle(api.State(e.Kind), fmt.Sprintf("%-8s", e.Kind))
		rows = append(rows, []styled{dim(when(e.At)), kind, plain(e.Actor.String()), plain(what)})
	}
	a.out.table(nil, rows)
}
