package localpg

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const pidFileName = dataName + "/postmaster.pid"

// A pidFile is postmaster.pid, whose lines are: process id, data directory,
// start time, port, socket directory, address, shared memory key, status.
type pidFile struct {
	pid    int
	socket string
	ready  bool
}

// readPIDFile gives zero values for what is not written yet.
func (s *site) readPIDFile() pidFile {
	text, _ := s.cluster.ReadFile(pidFileName)
	var lines [8]string
	copy(lines[:], strings.Split(string(text), "\n"))
	pid, _ := strconv.Atoi(lines[0])
	return pidFile{pid, filepath.Join(lines[4], ".s.PGSQL."+lines[3]), strings.TrimSpace(lines[7]) == "ready"}
}

// takeOver takes the lock, ending what an earlier run left, and clears that
// run's traces. The lock, not a process id, proves that nothing is left: ids
// are reused after a reboot, and PostgreSQL would take a stranger for itself.
func (s *site) takeOver(ctx context.Context, log io.Writer) error {
	socketDir, err := s.lastSocketDir()
	if err != nil {
		return err
	}
	if err := s.awaitLock(ctx, socketDir, log); err != nil {
		return err
	}
	socket := filepath.Join(socketDir, socketName)
	if other := s.readPIDFile(); other.socket != socket && answers(other.socket) {
		return fmt.Errorf("a PostgreSQL that Overlane did not start (process %d) is using %s; stop it first",
			other.pid, s.clusterPath())
	}
	// A socket that still answers serves the cluster that this one is a copy of.
	if strings.HasPrefix(socketDir, "/tmp/"+tempSocketPrefix) && !answers(socket) {
		_ = os.RemoveAll(socketDir) // only tidiness: the next run gets a new one
	}
	if err := s.cluster.Remove(pidFileName); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// awaitLock shuts down an orphaned server. What else may hold the lock, initdb
// or the children of a killed server, ends by itself.
func (s *site) awaitLock(ctx context.Context, socketDir string, log io.Writer) error {
	signals := []os.Signal{syscall.SIGINT, syscall.SIGQUIT}
	var signalled time.Time
	for deadline := time.Now().Add(2 * stopGrace); time.Now().Before(deadline); {
		if locked, err := tryLock(s.lock); locked || err != nil {
			return err
		}
		if len(signals) > 0 && time.Since(signalled) > stopGrace {
			if pid := s.readPIDFile().pid; signalServer(pid, socketDir, signals[0]) {
				fmt.Fprintf(log, "Restarting the PostgreSQL that an earlier run left behind (process %d).\n", pid)
				signals, signalled = signals[1:], time.Now()
			}
		}
		select {
		case <-time.After(pollInterval):
		case <-ctx.Done():
			return fmt.Errorf("waiting for an earlier PostgreSQL to end: %w", context.Cause(ctx))
		}
	}
	return fmt.Errorf("processes of an earlier PostgreSQL still hold %s; end them and try again", s.lock.Name())
}

// signalServer signals a process only if its command line shows it to be the
// server that was started on this socket directory.
func signalServer(pid int, socketDir string, signal os.Signal) bool {
	if pid <= 0 || socketDir == "" {
		return false
	}
	process, err := os.FindProcess(pid)
	if err != nil {
		return false
	}
	defer func() { _ = process.Release() }()
	var line []byte
	if runtime.GOOS == "linux" {
		line, err = os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	} else {
		line, err = exec.Command("ps", "-ww", "-o", "command=", "-p", strconv.Itoa(pid)).Output()
	}
	return err == nil && strings.HasSuffix(strings.TrimRight(string(line), "\x00\n "), socketArgument(socketDir)) &&
		process.Signal(signal) == nil
}
