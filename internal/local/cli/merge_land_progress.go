package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checks"
	"github.com/overlane/overlane/internal/local/lander"
	"github.com/overlane/overlane/internal/queue"
	"github.com/overlane/overlane/internal/text"
)

// landingView says what a lander does, in plain lines. On a terminal it also keeps a line with the runs in progress
// and, while there is only one job, shows the output as it comes.
type landingView struct {
	*app
	showOutput bool

	// mu is held for all printing, since runs go side by side.
	mu      sync.Mutex
	running []api.VerifyRun
}

func (a mergeCommands) landingView(jobs int) *landingView {
	return &landingView{app: a.app, showOutput: a.err.width > 0 && jobs <= 1}
}

func (v *landingView) progress() lander.Progress {
	return lander.Progress{
		Merged:    mergeCommands{v.app}.progressBar(),
		Notice:    func(message string) { v.print(func() { v.notice(message) }) },
		Verifying: v.verifying,
	}
}

// print runs a function that prints, and puts the status line back below that.
func (v *landingView) print(lines func()) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.err.clearStatus()
	lines()
	var runs []string
	for _, r := range v.running {
		runs = append(runs, fmt.Sprintf("%s, %s", lastOf(r), text.Span(time.Since(r.StartedAt))))
	}
	if len(runs) > 0 {
		v.err.status("verifying " + strings.Join(runs, " | "))
	}
}

// lastOf names a run by its last branch, which tells it from the others.
func lastOf(r api.VerifyRun) string {
	if n := len(r.Branches); n > 1 {
		return fmt.Sprintf("%s and %d ahead", r.Branches[n-1], n-1)
	}
	return queue.DescribeRun(r)
}

func (v *landingView) verifying(run api.VerifyRun) (io.Writer, func(api.VerifyRun)) {
	// The server's clock need not be this machine's.
	run.StartedAt = time.Now()
	v.print(func() {
		if v.running = append(v.running, run); v.err.width == 0 {
			v.notice("verifying " + queue.DescribeRun(run) + numberOf(run))
		}
	})
	output := &lineWriter{line: func(line string) {
		v.print(func() { v.err.line("%s %s", dim("|"), shorten(outputLine(line), 4096)) })
	}}
	stopRedrawing := every(time.Second, func() { v.print(func() {}) })
	ended := func(ended api.VerifyRun) {
		stopRedrawing()
		output.flush()
		ended.StartedAt, ended.EndedAt = run.StartedAt, time.Now()
		v.print(func() {
			v.running = slices.DeleteFunc(v.running, func(r api.VerifyRun) bool { return r.Commit == run.Commit })
			v.notice(describeRun(ended, time.Now()))
		})
	}
	if !v.showOutput {
		return nil, ended
	}
	return output, ended
}

func numberOf(r api.VerifyRun) string {
	if r.ID == 0 {
		return ""
	}
	return fmt.Sprintf(", in run %d", r.ID)
}

func (a mergeCommands) progressBar() checks.Progress {
	const cells = 24
	drawn := time.Now()
	return func(done, total int) {
		if time.Since(drawn) > 80*time.Millisecond {
			drawn = time.Now()
			filled := cells * done / total
			bar := strings.Repeat("█", filled) + strings.Repeat("░", cells-filled)
			a.err.status(fmt.Sprintf("merging %s %d of %d", bar, done, total))
		}
	}
}
