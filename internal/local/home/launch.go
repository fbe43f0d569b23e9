package home

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/buildinfo"
	"github.com/overlane/overlane/internal/local/client"
)

const (
	// Long enough to download Postgres, or to recover from a crash.
	startTimeout = 5 * time.Minute
	stopTimeout  = time.Minute
	largestLog   = 4 << 20
)

// Ensure returns the address of a local server no older than this binary, starting or
// replacing one if need be, in which case it tells notify.
func (l Local) Ensure(ctx context.Context, notify func(string)) (Address, error) {
	build := buildinfo.Current()
	if address, ok := l.Running(); ok && !build.NewerThan(address.Build) {
		return address, nil
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	if err := MakePrivate(string(l.Dir)); err != nil {
		return Address{}, err
	}
	turn := flock.New(l.Path("start.lock"))
	if _, err := turn.TryLockContext(ctx, lockRetry); err != nil {
		return Address{}, err
	}
	defer turn.Close()

	// A server may be on its way up, left by a command that gave up on it, or on its way down.
	if err := poll(ctx, func() bool { _, ready := l.Running(); return ready || !l.alive() }); err != nil {
		return Address{}, err
	}
	notice := "started the local server, with its data in " + string(l.Dir)
	if address, ok := l.Running(); ok {
		if !build.NewerThan(address.Build) {
			return address, nil
		}
		if _, err := l.Stop(ctx); err != nil {
			return Address{}, err
		}
		notice = "replaced the local server with this newer build"
	}
	address, err := l.start(ctx)
	if err == nil {
		notify(notice)
	}
	return address, err
}

func (l Local) start(ctx context.Context) (address Address, err error) {
	self, err := os.Executable()
	if err = errors.Join(err, l.Withdraw()); err != nil {
		return address, err
	}
	log, logged, err := l.openLog()
	if err != nil {
		return address, err
	}
	defer log.Close()
	server := exec.Command(self, "serve", "--local")
	server.Env = append(os.Environ(), "OVERLANE_HOME="+l.Path(".."))
	server.Dir, server.Stdout, server.Stderr = string(l.Dir), log, log
	if err := startDetached(server); err != nil {
		return address, err
	}
	exited := make(chan error, 1)
	go func() { exited <- server.Wait() }()

	var ready bool
	err = poll(ctx, func() bool { address, ready = l.Running(); return ready || len(exited) > 0 })
	if err == nil && !ready {
		err = l.lastWords(logged)
	}
	return address, err
}

// lastWords is the error that a server printed as it gave up, or else all that it said.
func (l Local) lastWords(from int) error {
	log, _ := os.ReadFile(l.LogPath())
	said := string(log[min(from, len(log)):])
	if _, failure, found := strings.Cut("\n"+said, "\nerror: "); found {
		said, _, _ = strings.Cut(failure, "\nnext: ")
	}
	return errors.New(strings.ReplaceAll(strings.TrimSpace(said), "\n  ", "\n"))
}

// openLog also returns how much the log already holds.
func (l Local) openLog() (*os.File, int, error) {
	flags, size := os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0
	if old, err := os.Stat(l.LogPath()); err == nil && old.Size() < largestLog {
		size = int(old.Size())
	} else {
		flags |= os.O_TRUNC
	}
	log, err := os.OpenFile(l.LogPath(), flags, 0o600)
	return log, size, err
}

// Stop stops the local server and waits for its end. It reports whether one was running.
func (l Local) Stop(ctx context.Context) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, stopTimeout)
	defer cancel()
	was := l.alive()
	err := poll(ctx, func() bool {
		if address, ready := l.Running(); ready {
			// If the request is lost, the server stays ready and is asked again.
			_, _ = address.Client().StopServer(ctx)
		}
		return !l.alive()
	})
	if err != nil {
		err = api.Fail(api.CodeUnavailable, "the local server did not stop: %v; its log is %s", err, l.LogPath())
	}
	return was, err
}

// Client calls this very server, and starts no other if it has gone.
func (a Address) Client() client.Client {
	return client.Client{URL: LocalURL, Token: a.Token, Agent: api.DefaultAgent, Transport: socketTransport(a.Socket), RetryFor: time.Millisecond}
}

func poll(ctx context.Context, done func() bool) error {
	for !done() {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(lockRetry):
		}
	}
	return nil
}
