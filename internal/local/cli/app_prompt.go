package cli

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/pause"
	"github.com/overlane/overlane/internal/text"
)

// terminal returns standard input's descriptor if a person can type into it.
func (a *app) terminal() (fd int, ok bool) {
	file, ok := a.In.(*os.File)
	if !ok {
		return 0, false
	}
	return int(file.Fd()), term.IsTerminal(int(file.Fd()))
}

// interruptibly lets Ctrl-C end a read, which knows nothing of contexts.
func interruptibly(ctx context.Context, read func() string) (string, error) {
	answer := make(chan string, 1)
	go func() { answer <- read() }()
	select {
	case line := <-answer:
		return line, nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// confirm asks a question that must be answered with yes.
func (a *app) confirm(ctx context.Context, question string) error {
	fmt.Fprintf(a.Err, "%s [y/N] ", text.Escape(question))
	answer, err := interruptibly(ctx, func() string {
		// The end of input is a no.
		line, _ := bufio.NewReader(a.In).ReadString('\n')
		return strings.ToLower(strings.TrimSpace(line))
	})
	if err == nil && answer != "y" && answer != "yes" {
		return api.Fail(api.CodeFailed, "not confirmed; nothing was changed")
	}
	return err
}

// confirmUnless is confirm for commands that have --yes.
func (a *app) confirmUnless(ctx context.Context, yes bool, question string) error {
	if yes {
		return nil
	}
	if _, ok := a.terminal(); !ok {
		return api.Fail(api.CodeInvalid, "this cannot be undone, and there is no terminal to confirm on; add --yes")
	}
	return a.confirm(ctx, question)
}

// ticking redraws the live line each second, until the function returned is called.
func (a *app) ticking(line func(elapsed time.Duration) string) (stop func()) {
	// A printer of its own, because a notice may be printed meanwhile.
	status, start := newPrinter(a.Err), time.Now()
	draw := func() { status.status(line(time.Since(start))) }
	draw()
	stopDrawing := every(time.Second, draw)
	return func() {
		stopDrawing()
		status.clearStatus()
	}
}

// every repeats a function in the background. Once stop has returned, it runs no more.
func every(interval time.Duration, repeat func()) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		for pause.For(ctx, interval) == nil {
			repeat()
		}
	})
	return func() {
		cancel()
		running.Wait()
	}
}
