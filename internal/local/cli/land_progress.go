package cli

import (
	"bytes"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/lander"
	"github.com/overlane/overlane/internal/text"
)

func (a mergeCommands) landProgress() lander.Progress {
	return lander.Progress{Merged: a.progressBar(), Notice: a.notice, Verifying: a.verifying}
}

// verifying says which batch is running. On a terminal it also shows for how long, and the output as it comes.
func (a mergeCommands) verifying(base api.Side, batch []api.Side) (io.Writer, func(passed bool)) {
	what := base.Ref + " alone"
	if len(batch) > 0 {
		names := make([]string, len(batch))
		for i, side := range batch {
			names[i] = side.Ref
		}
		what = base.Ref + " with " + text.List(names, 3)
	}
	began := time.Now()
	ended := func(passed bool) {
		a.notice(
			fmt.Sprintf("%s %s after %s", what, map[bool]string{true: "passed", false: "failed"}[passed],
				text.Span(time.Since(began))),
		)
	}
	if a.err.width == 0 {
		a.notice("verifying " + what)
		return nil, ended
	}
	live := &liveOutput{printer: a.err, status: func() string {
		return fmt.Sprintf("verifying %s: %s", what, text.Span(time.Since(began)))
	}}
	stop := make(chan struct{})
	var ticking sync.WaitGroup
	ticking.Go(func() {
		for ticks := time.Tick(time.Second); ; {
			live.show(nil)
			select {
			case <-stop:
				return
			case <-ticks:
			}
		}
	})
	return live, func(passed bool) {
		close(stop)
		if ticking.Wait(); len(live.partial) > 0 {
			live.show([]byte("\n"))
		}
		ended(passed)
	}
}

// liveOutput prints a command's output line by line, above a status line.
type liveOutput struct {
	mu      sync.Mutex
	printer *printer
	status  func() string
	partial []byte
}

func (o *liveOutput) Write(p []byte) (int, error) {
	o.show(p)
	return len(p), nil
}

func (o *liveOutput) show(p []byte) {
	const longestLine = 4096
	o.mu.Lock()
	defer o.mu.Unlock()
	for o.partial = append(o.partial, p...); ; {
		line, rest, whole := bytes.Cut(o.partial, []byte("\n"))
		if !whole && len(line) < longestLine {
			break
		}
		o.printer.line("%s %s", dim("|"), outputLine(string(line[:min(len(line), longestLine)])))
		o.partial = rest
	}
	o.printer.status(o.status())
}
