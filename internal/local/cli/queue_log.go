package cli

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/entries"
	"github.com/overlane/overlane/internal/queue"
	"github.com/overlane/overlane/internal/text"
)

// runLog is the JSON of queue log.
type runLog struct {
	Run     api.VerifyRun `json:"run"`
	Output  string        `json:"output"`
	Dropped int64         `json:"dropped"`
}

func (a queueCommands) logCommand() *cobra.Command {
	var (
		branch string
		id     int64
		follow bool
	)
	cmd := &cobra.Command{
		Use:   "log",
		Short: "Print a verify run's output",
		Long: `Print the output of the run that verifies a branch, or that it last failed or landed by. Past 10 MB
the middle is dropped. On a terminal, control characters are shown as escapes.`,
		Example: `  overlane queue log
  overlane queue log --run 42 --follow`,
		Args: cobra.NoArgs,
		RunE: a.inProject(func(ctx context.Context, w *checkout.Workspace, _ []string) (err error) {
			run := api.RunID(id)
			if run == 0 {
				if run, err = entries.LastRun(ctx, w, branch); err != nil {
					return err
				}
			}
			log, err := a.copyLog(ctx, w, run, follow)
			return show(a.app, log, err, func(l runLog) { a.notice(describeRun(l.Run, time.Now())) })
		}),
	}
	a.branchFlag(cmd, &branch, branchUsage)
	countFlag(cmd, &id, "run", "the run's number, in place of a branch")
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on printing until the run has ended")
	cmd.MarkFlagsMutuallyExclusive("branch", "run")
	return cmd
}

// copyLog prints a run's output as it comes, or with --json collects it.
func (a queueCommands) copyLog(
	ctx context.Context, w *checkout.Workspace, run api.RunID, follow bool,
) (log runLog, err error) {
	var collected strings.Builder
	to := a.Out
	lines := &lineWriter{line: func(line string) { a.out.line("%s", outputLine(line)) }}
	if a.json {
		to = &collected
	} else if a.out.width > 0 {
		to = lines
	}
	log.Run, err = entries.Copy(ctx, w, run, 0, follow, to, func(bytes int64) {
		log.Dropped += bytes
		fmt.Fprintf(to, "\n[%d bytes dropped]\n", bytes)
	})
	lines.flush()
	log.Output = collected.String()
	return log, err
}

func (a queueCommands) runsCommand() *cobra.Command {
	var (
		filter api.RunFilter
		before int64
	)
	cmd := &cobra.Command{
		Use:   "runs",
		Short: "List the verify runs, the newest first",
		Example: `  overlane queue runs
  overlane queue runs --branch feat/tax`,
		Args: cobra.NoArgs,
		RunE: a.inProject(func(ctx context.Context, w *checkout.Workspace, _ []string) error {
			filter.Before = api.RunID(before)
			list, err := w.Client.Runs(ctx, filter)
			return show(a.app, list, err, a.printRuns)
		}),
	}
	a.branchFlag(cmd, &filter.Branch, "only those that this `branch` was part of")
	countFlag(cmd, &filter.Limit, "limit", "how many to show, at most 1000 (default 50)")
	countFlag(cmd, &before, "before", "only those before this run")
	return cmd
}

func (a queueCommands) printRuns(list api.RunList) {
	now := time.Now()
	var rows [][]styled
	for _, r := range list.Runs {
		outcome := map[api.RunOutcome]func(string) styled{api.RunPassed: green, api.RunRunning: bold}[r.Outcome]
		if r.Outcome.Fails() {
			outcome = red
		} else if outcome == nil {
			outcome = dim
		}
		rows = append(rows, []styled{
			plain(strconv.FormatInt(int64(r.ID), 10)), outcome(string(r.Outcome)), dim(text.Relative(r.StartedAt, now)),
			dim(text.Span(lengthOf(r, now))), plain(queue.DescribeRun(r)), plain(remarkOn(r)),
		})
	}
	if a.out.table([]string{"RUN", "OUTCOME", "STARTED", "TOOK", "OF", "NOTE"}, rows); len(rows) == 0 {
		a.out.line("no runs")
	}
	if list.NextBefore != 0 {
		a.notice(fmt.Sprintf("for older runs, add --before %d", list.NextBefore))
	}
}

func lengthOf(r api.VerifyRun, now time.Time) time.Duration {
	if !r.EndedAt.IsZero() {
		now = r.EndedAt
	}
	return max(0, now.Sub(r.StartedAt))
}

func remarkOn(r api.VerifyRun) string {
	if r.Flaky {
		return strings.TrimPrefix(r.Detail+"; flaky: this commit has both failed and passed", "; ")
	}
	return r.Detail
}

func describeRun(r api.VerifyRun, now time.Time) string {
	described := fmt.Sprintf("%s %s after %s%s", queue.DescribeRun(r), queue.DescribeOutcome(r.Outcome),
		text.Span(lengthOf(r, now)), numberOf(r))
	if remark := remarkOn(r); remark != "" {
		described += " (" + remark + ")"
	}
	return described
}
