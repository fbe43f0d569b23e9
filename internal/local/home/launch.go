package home

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"time"

	"github.com/gofrs/flock"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/buildinfo"
	"github.com/overlane/overlane/internal/local/client"
	"github.com/overlane/overlane/internal/local/pause"
)

const (
	// Long enough to download Postgres, or to recover from a crash.
	startTimeout = 5 * time.Minute
	stopTimeout  = time.Minute
)

// ensure returns the address of a local server no older than this binary, starting or
// replacing one if need be, in which case it tells notify.
func (l Local) ensure(ctx context.Context, notify func(string)) (Address, error) {
	build := buildinfo.Current()
	if address, ok := l.Running(); ok && !build.NewerThan(address.Build) {
		return address, nil
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	starting, err := l.awaitStarts(ctx, notify)
	if err != nil {
		return Address{}, err
	}
	defer starting.Close()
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
	address, err := l.start(ctx, notify)
	if err == nil {
		notify(notice)
	}
	return address, err
}

// awaitStarts takes the lock that lets one command at a time start or stop the server.
func (l Local) awaitStarts(ctx context.Context, notify func(string)) (*flock.Flock, error) {
	if err := MakePrivate(string(l.Dir)); err != nil {
		return nil, err
	}
	starting, log := flock.New(l.Path("start.lock")), l.tailLog(notify)
	var lockErr error
	err := poll(ctx, func() bool {
		log.passOn()
		if _, lockErr = starting.TryLock(); !starting.Locked() {
			return lockErr != nil
		}
		// A server may be on its way up, left by a command that gave up on it, or on its way down.
		_, ready := l.Running()
		return ready || !l.alive()
	})
	if lockErr != nil || err != nil {
		return nil, errors.Join(lockErr, err, starting.Close())
	}
	return starting, nil
}

// WhileStopped stops the server and runs work. Commands that need the server wait meanwhile.
func (l Local) WhileStopped(ctx context.Context, work func() error) error {
	starting, err := l.awaitStarts(ctx, func(string) {})
	if err != nil {
		return err
	}
	defer starting.Close()
	if _, err := l.Stop(ctx); err != nil {
		return err
	}
	return work()
}

func (l Local) start(ctx context.Context, notify func(string)) (address Address, err error) {
	self, err := os.Executable()
	if err = errors.Join(err, l.Withdraw()); err != nil {
		return address, err
	}
	log, err := l.openLog()
	if err != nil {
		return address, err
	}
	defer log.Close()
	tail := l.tailLog(notify)
	server := exec.Command(self, "serve", "--local")
	server.Env = append(os.Environ(), "OVERLANE_HOME="+l.Path(".."))
	server.Dir, server.Stdout, server.Stderr = string(l.Dir), log, log
	if err := startDetached(server); err != nil {
		return address, err
	}
	exited := make(chan error, 1)
	go func() { exited <- server.Wait() }()

	var ready bool
	err = poll(ctx, func() bool {
		tail.passOn()
		address, ready = l.Running()
		return ready || len(exited) > 0
	})
	if err == nil && !ready {
		err = tail.lastWords()
	}
	return address, err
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
	return client.Client{
		URL: LocalURL, Token: a.Token, Agent: api.DefaultAgent,
		Transport: socketTransport(a.Socket), RetryFor: time.Millisecond,
	}
}

func poll(ctx context.Context, done func() bool) error {
	for !done() {
		if err := pause.For(ctx, lockRetry); err != nil {
			return err
		}
	}
	return nil
}
