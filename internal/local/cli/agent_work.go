package cli

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/agenttool"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/work"
	"github.com/overlane/overlane/internal/text"
)

func (a agentCommands) workCommand() *cobra.Command {
	var (
		options               = work.Options{Jobs: 4, VerifyJobs: 1, MostAttempts: 3}
		tool                  agenttool.Name
		program, name, prompt string
		timeout               = api.Duration(time.Hour)
	)
	cmd := &cobra.Command{
		Use:   "work [FILE...] [-- ARGUMENT...]",
		Short: "Take tasks from prompt to landed, with nobody watching",
		Long: `Give each task a branch and a worktree, run a coding tool there, and offer what it finishes to the
queue. After a refused edit, a conflict or a failed run, the conversation is resumed. What has
landed is cleared away. Each file is a prompt, and names its task. What follows -- goes to the tool.

The same command again carries on, and repeats nothing that has landed.

Exits 5 if a task is unfinished or refused, else 6 if one waits for a person, else 0.`,
		Example: `  overlane work --tool codex --task round-tax --prompt 'Round tax to the cent'
  overlane work --tool claude --jobs 8 tasks/*.md -- --model sonnet
  overlane work --command ./agent.sh tasks/*.md`,
	}
	cmd.RunE = a.inProject(func(ctx context.Context, w *checkout.Workspace, files []string) (err error) {
		if dash := cmd.ArgsLenAtDash(); dash >= 0 {
			files, options.Arguments = files[:dash], files[dash:]
		}
		if options.Tasks, err = tasksOf(files, name, prompt); err != nil {
			return err
		}
		if usd := options.BudgetUSD; cmd.Flags().Changed("budget") && (usd <= 0 || math.IsNaN(usd)) {
			return api.Invalid("--budget", "it must be more than 0")
		}
		if options.Tool = agenttool.RunnerFor(tool); program != "" {
			options.Tool = agenttool.Program(program)
		}
		progress := newWorkProgress(a.app, len(options.Tasks))
		options.Timeout, options.Workspace = time.Duration(timeout), a.options
		options.Show, options.Ended, options.Warn = progress.show, progress.ended, progress.warn
		options.Workspace.Notify = nil
		worked, err := work.Run(ctx, w, options)
		progress.stop()
		return exitWith(exitForWork(worked), show(a.app, worked, err, a.printWork))
	})
	tools := slices.DeleteFunc(agenttool.Names(), func(n agenttool.Name) bool { return agenttool.RunnerFor(n) == nil })
	flags := cmd.Flags()
	choiceFlag(cmd, &tool, "tool", "the coding tool to run", tools...)
	flags.StringVar(&program, "command", "", "run this `program` instead; it gets the prompt on standard input")
	flags.StringVar(&name, "task", "", "the `name` of a single task, and of its branch")
	flags.StringVar(&prompt, "prompt", "", "that task's prompt, as `text`")
	countFlag(cmd, &options.Jobs, "jobs", "how many agents work at once")
	countFlag(cmd, &options.MostAttempts, "attempts", "how often a task is tried, the first time included")
	durationFlag(cmd, &timeout, "timeout", "how long one attempt may take")
	flags.Float64Var(&options.BudgetUSD, "budget", 0, "start nothing more once these tasks have cost this many `USD`")
	flags.BoolVar(&options.Hold, "hold", false, "hold each finished branch for review")
	flags.BoolVar(&options.NoVerify, "no-verify", false, "as the lander, land these tasks alone, and verify nothing")
	countFlag(cmd, &options.VerifyJobs, "verify-jobs", "as the lander, how many verify runs to make at once")
	choiceFlag(cmd, &options.Method, "method", "as the lander, how to land, as for claim land",
		api.LandByMerge, api.LandBySquash, api.LandByRebase)
	cmd.MarkFlagsOneRequired("tool", "command")
	cmd.MarkFlagsMutuallyExclusive("tool", "command")
	cmd.MarkFlagsMutuallyExclusive("hold", "no-verify")
	return cmd
}

func tasksOf(files []string, name, prompt string) (tasks []work.Task, err error) {
	switch {
	case prompt != "" && name != "" && len(files) == 0:
		task, err := work.NewTask(name, prompt)
		return []work.Task{task}, err
	case prompt != "" || len(files) == 0 || name != "" && len(files) > 1:
		return nil, api.Fail(api.CodeInvalid, "give a file for each task, or --task with either --prompt or one file")
	}
	for _, file := range files {
		task, err := work.ReadTask(file, name)
		if err != nil {
			return nil, err
		}
		tasks = append(tasks, task)
	}
	return tasks, nil
}

func exitForTask(r api.TaskResult) exitCode {
	return map[api.TaskOutcome]exitCode{
		api.TaskUnfinished: exitRefused, api.TaskRefused: exitRefused, api.TaskWaiting: exitNotYet,
	}[r.Outcome]
}

func exitForWork(worked api.Worked) exitCode {
	var codes []exitCode
	for _, r := range worked.Tasks {
		codes = append(codes, exitForTask(r))
	}
	return worst(codes...)
}

func styleOfTask(r api.TaskResult) styled { return exitForTask(r).style(string(r.Outcome)) }

// printWork ends with the tasks that need a look.
func (a agentCommands) printWork(worked api.Worked) {
	var rows [][]styled
	for _, r := range worked.Tasks {
		if r.Reason == "" {
			rows = append(rows,
				[]styled{styleOfTask(r), plain(r.Name), dim(r.Commit.Short()), dim(effort(r)), dim(added(r))})
		}
	}
	a.out.table(nil, rows)
	for _, r := range worked.Tasks {
		if r.Reason != "" {
			a.out.line("%s %s: %s", styleOfTask(r), r.Name, r.Reason)
			a.out.fields("took", effort(r), "new files", text.List(r.NewFiles, 5),
				"worktree", r.Worktree, "output", r.Log, "run", r.Next)
		}
	}
	if exitForWork(worked) != exitOK {
		a.notice("the same command again carries on")
	}
}

func effort(r api.TaskResult) string {
	switch {
	case r.Attempts == 0:
		return ""
	case r.CostUSD == nil:
		return text.Count(r.Attempts, "attempt")
	}
	return fmt.Sprintf("%s, $%.2f", text.Count(r.Attempts, "attempt"), *r.CostUSD)
}

func added(r api.TaskResult) string {
	if len(r.NewFiles) == 0 {
		return ""
	}
	return "new: " + text.List(r.NewFiles, 5)
}
