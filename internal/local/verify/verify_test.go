//go:build unix

package verify_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/verify"
)

func run(t *testing.T, line string) verify.Result {
	t.Helper()
	result, err := verify.Run(t.Context(), verify.Command{Line: line, Dir: t.TempDir(), Timeout: time.Minute})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestOnlyTheEndOfTheOutputIsKept(t *testing.T) {
	got := run(t, `head -c 200000000 /dev/zero; printf 'the \377end'; exit 3`)
	if got.Passed || got.Tail != "the end\n(exit status 3)" {
		t.Errorf("%+v", got)
	}
	if got := run(t, `yes é | head -c 100001; kill -9 $$`); len(got.Tail) > api.MaxOutputBytes ||
		!strings.HasSuffix(got.Tail, "(signal: killed)") {
		t.Errorf("%d bytes, ending in %q", len(got.Tail), got.Tail[len(got.Tail)-30:])
	}
}

// The pipe reads to its end only once every process that holds it is gone.
func TestNoChildOutlivesARun(t *testing.T) {
	pipe := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	read := make(chan []byte)
	go func() {
		content, _ := os.ReadFile(pipe)
		read <- content
	}()
	if got := run(t, "exec 4>"+pipe+"; echo forked >&4; sleep 3600 &"); !got.Passed || string(<-read) != "forked\n" {
		t.Errorf("%+v", got)
	}
}

func TestAnInterruptIsNoVerdict(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	_, err := verify.Run(ctx,
		verify.Command{Line: "echo started; sleep 3600", Dir: t.TempDir(), Timeout: time.Hour, Output: onWrite(cancel)})
	if !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

type onWrite func()

func (f onWrite) Write(p []byte) (int, error) {
	f()
	return len(p), nil
}
