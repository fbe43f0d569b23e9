package work

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/agenttool"
	"github.com/overlane/overlane/internal/local/claims"
	"github.com/overlane/overlane/internal/local/runner"
	"github.com/overlane/overlane/internal/local/setup"
)

// The logs in a task's directory. Each grows with every attempt.
const (
	outputLog  = "output.log"
	errorLog   = "errors.log"
	prepareLog = "prepare.log"
)

// grace is how long a tool has to save its conversation after SIGTERM.
const grace = 5 * time.Second

// log is a file that a tool writes to directly, so that its output takes no memory and outlives a kill.
type log struct {
	*os.File
	from int64
}

func (t *supervision) openLog(name string) (l log, err error) {
	if l.File, err = os.OpenFile(t.path(name), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600); err == nil {
		l.from, err = l.Seek(0, io.SeekEnd)
	}
	return l, err
}

func (l log) written() io.Reader { return io.NewSectionReader(l, l.from, 1<<62) }

func (l log) tail() string {
	end, _ := l.Seek(0, io.SeekEnd)
	l.from = max(l.from, end-api.MaxOutputBytes)
	tail, _ := io.ReadAll(l.written()) // It only words a reason.
	return string(tail)
}

func (t *supervision) converse(ctx context.Context) (event, error) {
	output, err := t.openLog(outputLog)
	if err != nil {
		return nil, err
	}
	defer output.Close()
	if t.OutputFrom != nil {
		// The last supervisor was killed with this conversation, which is to go on as after an outage.
		killed := t.Tool.Judge(agenttool.Exit{Code: -1, Stdout: log{output.File, *t.OutputFrom}.written()})
		killed.Result = agenttool.Unavailable
		return t.conversed(killed)
	}
	if err := t.takeJob(ctx); err != nil {
		return nil, err
	}
	defer t.leaveJob()
	outcome, err := t.runTool(ctx, output)
	if err != nil {
		return nil, err
	}
	available := outcome.Result != agenttool.Unavailable
	if t.gate.noteProvider(available, time.Now()); !available {
		t.show("is put off: " + outcome.Reason)
	}
	return t.conversed(outcome)
}

func (t *supervision) conversed(outcome agenttool.Outcome) (event, error) {
	refused, err := claims.Refused(t.own)
	if err != nil {
		return nil, err
	}
	if outcome.Result != agenttool.Succeeded {
		t.own.Repo.BreakLocks(t.Name)
	}
	t.OutputFrom = nil
	t.gate.spend(outcome.CostUSD)
	return conversed{Outcome: outcome, refused: len(refused) > 0}, nil
}

func (t *supervision) runTool(ctx context.Context, output log) (outcome agenttool.Outcome, err error) {
	complaints, err := t.openLog(errorLog)
	if err != nil {
		return outcome, err
	}
	defer complaints.Close()
	job, err := t.brief(ctx)
	if err != nil {
		return outcome, err
	}
	limited, cancel := context.WithTimeout(ctx, t.Timeout)
	defer cancel()
	cmd := t.Tool.Command(limited, job)
	cmd.Stdout, cmd.Stderr = output.File, complaints.File
	endAll, err := runner.Tether(cmd, grace)
	if err != nil {
		return outcome, err
	}
	defer endAll()
	t.OutputFrom = &output.from
	if err = t.save(); err == nil {
		t.show(fmt.Sprintf("is at work, attempt %d", t.Attempts))
		err = cmd.Run()
	}
	if cmd.ProcessState == nil {
		t.OutputFrom = nil
		return outcome, err
	}
	exit := agenttool.Exit{Code: cmd.ProcessState.ExitCode(), Stdout: output.written(), Stderr: complaints.tail()}
	if limited.Err() != nil {
		// A program may well answer SIGTERM by exiting 0.
		exit.Code = -1
	}
	if outcome = t.Tool.Judge(exit); errors.Is(limited.Err(), context.DeadlineExceeded) {
		outcome.Result = agenttool.Unsuccessful
		outcome.Reason = "it was stopped after " + api.Duration(t.Timeout).String()
	}
	return outcome, nil
}

// brief puts the hooks in place, and says what the agent is to do.
func (t *supervision) brief(ctx context.Context) (job agenttool.Job, err error) {
	plan, _, err := setup.PrepareRun(ctx, t.own.Repo, t.Tool)
	if err != nil {
		return job, err
	}
	if err := plan.Apply(); err != nil {
		return job, err
	}
	if job, err = t.jobIn(ctx, t.own.Repo); err != nil {
		return job, err
	}
	job.Task, job.Agent, job.Conversation = t.Name, t.own.Client.Agent, t.Conversation
	job.Prompt = promptFor(t.Task, t.progress)
	return job, nil
}
