// Package localpg runs a private PostgreSQL cluster, which only the user who
// started it can reach, through a Unix socket.
//
// Below Options.Dir it keeps:
//
//	cluster/data     the data directory
//	cluster/socket*  the socket's directory, unless that has to be under /tmp
//	postgres.lock    locked for as long as any process of the cluster lives
//	postgres.log     this run's log; postgres.log.1 is the run before
package localpg

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	superuser    = "overlane"
	pollInterval = 3 * time.Millisecond
	// stopGrace is how long a shutdown gets before the next harder signal.
	stopGrace = 15 * time.Second
)

// Options says where a cluster lives and how it runs.
type Options struct {
	// Dir is created if need be, and the cluster lives below it.
	Dir string
	// Settings are PostgreSQL settings that override the defaults.
	Settings map[string]string
	// Log is told of slow or unusual steps. It may be nil.
	Log io.Writer
}

// A Cluster is a running PostgreSQL server.
type Cluster struct {
	socketDir  string
	postmaster *exec.Cmd
	exited     chan struct{}
	stop       func() error
}

// Start creates the cluster if there is none, starts it, and waits until it
// takes connections. A server that a killed caller left running is shut down
// cleanly first. The context bounds the start only. The caller sees to it that
// a Dir has one user at a time.
func Start(ctx context.Context, o Options) (*Cluster, error) {
	c, err := start(ctx, o, systemFinder())
	if err != nil {
		return nil, fmt.Errorf("cannot start the private PostgreSQL: %w", err)
	}
	return c, nil
}

func start(ctx context.Context, o Options, f finder) (*Cluster, error) {
	if o.Log == nil {
		o.Log = io.Discard
	}
	s, err := openSite(o.Dir)
	if err != nil {
		return nil, err
	}
	defer s.close()
	if err := s.takeOver(ctx, o.Log); err != nil {
		return nil, err
	}
	major, err := s.dataVersion()
	if err != nil {
		return nil, err
	}
	bin, err := f.findOrDownload(ctx, s.account, major, o.Log)
	if err != nil {
		if _, newest := f.newest(ctx, s.account); major != anyVersion && newest > major {
			err = fmt.Errorf("%w\n%w", err, ErrOutdated)
		}
		return nil, err
	}
	if major == anyVersion {
		if err := s.initialise(ctx, bin, o.Settings["fsync"] != "off"); err != nil {
			return nil, err
		}
	}
	if err := s.writeAccessRules(); err != nil {
		return nil, err
	}
	c, err := s.launch(bin, o.Settings)
	if err != nil {
		return nil, err
	}
	if err := c.awaitReady(ctx, s); err != nil {
		return nil, errors.Join(err, c.Stop())
	}
	return c, nil
}

func arguments(dataDir, socketDir string, overrides map[string]string) []string {
	settings := map[string]string{
		"cluster_name":               "overlane",
		"dynamic_shared_memory_type": "mmap", // leaves nothing outside the data directory after a kill
		"jit":                        "off",
		"log_checkpoints":            "off",
		"max_connections":            "50",
		"max_parallel_workers":       "0",
		"max_wal_size":               "256MB",
		"min_wal_size":               "32MB",
		"shared_buffers":             "32MB",
	}
	maps.Copy(settings, overrides)
	args := []string{"-D", dataDir}
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		args = append(args, "-c", name+"="+settings[name])
	}
	return append(args, "-c", "listen_addresses=", "-c", "port="+port, "-c", socketArgument(socketDir))
}

func (s *site) launch(bin string, settings map[string]string) (*Cluster, error) {
	if err := os.Rename(s.logPath(), s.logPath()+".1"); err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	// A file, not a pipe: the server may outlive this process.
	log, err := os.OpenFile(s.logPath(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	socketDir, err := s.makeSocketDir()
	if err != nil {
		return nil, err
	}
	cmd := s.command(context.Background(), bin, "postgres", arguments(s.childPath(dataName), socketDir, settings)...)
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, os.RemoveAll(socketDir))
	}
	c := &Cluster{socketDir: socketDir, postmaster: cmd, exited: make(chan struct{})}
	c.stop = sync.OnceValue(c.shutDown)
	go func() {
		_ = cmd.Wait() // the log says why, and better than the status
		close(c.exited)
	}()
	return c, nil
}

func (c *Cluster) awaitReady(ctx context.Context, s *site) error {
	for !s.readPIDFile().ready {
		select {
		case <-time.After(pollInterval):
		case <-ctx.Done():
			return fmt.Errorf("waiting for it to be ready (see %s): %w", s.logPath(), context.Cause(ctx))
		case <-c.exited:
			log, err := os.ReadFile(s.logPath())
			return errors.Join(fmt.Errorf("postgres ended with %s; %s says:\n%s", c.postmaster.ProcessState,
				s.logPath(), lastLines(log)), err)
		}
	}
	return nil
}

func lastLines(output []byte) string {
	lines := strings.Split(strings.TrimSpace(string(output)), "\n")
	return strings.Join(lines[max(0, len(lines)-6):], "\n")
}

// URL connects as the superuser to the database "postgres". It may differ
// after the next Start.
func (c *Cluster) URL() string {
	// Every part is spelled out, or PGPORT and its like would fill it in.
	return "postgres://" + superuser + "@/postgres?" +
		url.Values{"host": {c.socketDir}, "port": {port}, "sslmode": {"disable"}}.Encode()
}

// Exited is closed once the server has ended, for whatever reason.
func (c *Cluster) Exited() <-chan struct{} { return c.exited }

// Stop shuts the server down, cutting open connections, and waits for its end.
// It may be called again, and after the server has ended by itself.
func (c *Cluster) Stop() error { return c.stop() }

func (c *Cluster) shutDown() error {
	for _, signal := range []os.Signal{syscall.SIGINT, syscall.SIGQUIT, syscall.SIGKILL} {
		if err := c.postmaster.Process.Signal(signal); err != nil && !errors.Is(err, os.ErrProcessDone) {
			return fmt.Errorf("stopping PostgreSQL: %w", err)
		}
		select {
		case <-c.exited:
			return os.RemoveAll(c.socketDir)
		case <-time.After(stopGrace):
		}
	}
	return fmt.Errorf("PostgreSQL (process %d) does not stop", c.postmaster.Process.Pid)
}
