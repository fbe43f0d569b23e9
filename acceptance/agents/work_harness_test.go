package agents_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/gittest"
)

// slowest is how long one step may take on a busy machine.
const slowest = time.Minute

func eventually(holds func() bool) bool {
	for deadline := time.Now().Add(slowest); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// scriptedAgent keeps each prompt in $DESK, and runs it as a shell script, in which $try counts the runs.
const scriptedAgent = `#!/bin/sh
try=1
while [ -e "$DESK/$OVERLANE_TASK.$try" ]; do try=$((try + 1)); done
cat >"$DESK/$OVERLANE_TASK.$try"
put() { sed "$1s/.*/$2/" long.txt >"$DESK/$$" && cat "$DESK/$$" >long.txt; }
say() { : >"$DESK/$1"; }
hear() { until [ -e "$DESK/$1" ]; do sleep 0.05; done; }
# edit asks the hook as a coding tool would, and fails if that refuses.
edit() {
	printf '{"tool_name":"Edit","tool_input":{"file_path":"long.txt","old_string":"%s","new_string":"%s"}}' \
		"$(sed -n "$1p" long.txt)" "$2" | overlane hook claude | grep -q '"deny"' && return 1
	put "$1" "$2"
}
. "$DESK/$OVERLANE_TASK.$try"
`

// workshop is a repository whose verify command fails on the word broken.
type workshop struct {
	checkout
	desk string
	// tool are the flags that choose the agent.
	tool []string
}

func (c checkout) workshop() workshop {
	c.t.Helper()
	desk := c.t.TempDir()
	w := workshop{
		checkout: c.with("DESK=" + desk),
		desk:     desk,
		tool:     []string{"--command", filepath.Join(desk, "agent")},
	}
	w.save("agent", scriptedAgent)
	c.Commit(gittest.Files{"long.txt": numbered()})
	c.Git("config", "overlane.verify", "! grep broken long.txt")
	return w
}

func (w workshop) save(name, content string) string {
	w.t.Helper()
	path := filepath.Join(w.desk, name)
	if err := os.WriteFile(path, []byte(content), 0o755); err != nil {
		w.t.Fatal(err)
	}
	return path
}

// task writes a prompt for the scripted agent, and returns its file.
func (w workshop) task(name, script string) string {
	return w.save(name+".md", "# Do "+name+"\n"+script+"\nexit\n")
}

// note returns a file of the desk, such as "tax.2" for the second prompt of the task tax.
func (w workshop) note(name string) string {
	content, _ := os.ReadFile(filepath.Join(w.desk, name))
	return string(content)
}

func (w workshop) await(what string, holds func() bool) {
	w.t.Helper()
	if !eventually(holds) {
		w.t.Fatal("it never came about that", what)
	}
}

func (w workshop) hear(name string) {
	w.t.Helper()
	w.await(name, func() bool { _, err := os.Stat(filepath.Join(w.desk, name)); return err == nil })
}

func (w workshop) awaitQueuedClaim(task string) {
	w.t.Helper()
	w.await(task+" waits for lines", func() bool {
		return strings.Contains(encode(w.claims("--task", task)), `"state":"queued"`)
	})
}

// supervisor is a running overlane work.
type supervisor struct {
	t              *testing.T
	cmd            *exec.Cmd
	stdout, stderr strings.Builder
	ended          chan struct{}
}

func (w workshop) start(args ...string) *supervisor {
	w.t.Helper()
	s := &supervisor{t: w.t, ended: make(chan struct{})}
	s.cmd = w.command("overlane", append(append([]string{"work", "--json"}, w.tool...), args...)...)
	s.cmd.Stdout, s.cmd.Stderr = &s.stdout, &s.stderr
	if err := s.cmd.Start(); err != nil {
		w.t.Fatal(err)
	}
	go func() { _ = s.cmd.Wait(); close(s.ended) }()
	w.t.Cleanup(func() {
		if s.signal(syscall.SIGKILL); w.t.Failed() {
			w.t.Logf("overlane work printed:\n%s%s", &s.stderr, &s.stdout)
			logs, _ := filepath.Glob(w.Path(".git/overlane/work/*/errors.log"))
			for _, path := range logs {
				logged, _ := os.ReadFile(path)
				w.t.Logf("%s ends:\n%s", path, logged[max(0, len(logged)-1000):])
			}
		}
	})
	return s
}

// signal returns once the supervisor has ended.
func (s *supervisor) signal(signal syscall.Signal) {
	_ = s.cmd.Process.Signal(signal)
	<-s.ended
}

// ends holds the exit code, and each task's name, outcome and attempts, to what is expected.
func (s *supervisor) ends(code int, summary string) []api.TaskResult {
	s.t.Helper()
	select {
	case <-s.ended:
	case <-time.After(2 * slowest):
		s.t.Fatal("overlane work does not end")
	}
	tasks := decode[api.Worked](s.t, s.stdout.String()).Tasks
	var got []string
	for _, task := range tasks {
		got = append(got, fmt.Sprintf("%s %s %d", task.Name, task.Outcome, task.Attempts))
	}
	if got, exit := strings.Join(got, ", "), s.cmd.ProcessState.ExitCode(); got != summary || exit != code {
		s.t.Fatalf("got exit %d with %q, want %d with %q", exit, got, code, summary)
	}
	return tasks
}

// inBase gives some lines of long.txt as main has them.
func (w workshop) inBase(numbers ...int) string {
	lines, picked := strings.Split(w.Git("show", "main:long.txt"), "\n"), []string{}
	for _, n := range numbers {
		picked = append(picked, lines[n-1])
	}
	return strings.Join(picked, ", ")
}

func (w workshop) nothingIsLeft() {
	w.t.Helper()
	equal(w.t, "worktrees", strings.Count(w.Git("worktree", "list", "--porcelain"), "worktree "), 1)
	equal(w.t, "branches", w.Git("for-each-ref", "--format=%(refname:short)", "refs/heads"), "main")
	equal(w.t, "live claims", len(w.claims()), 0)
	for _, e := range decode[api.Queue](w.t, w.ok("queue", "--json").stdout).Entries {
		equal(w.t, "the state of "+e.Branch, e.State, api.EntryLanded)
	}
	w.noProcessIsLeft()
}

// noProcessIsLeft knows the processes of this test's tasks by their environment, where /proc shows that.
func (w workshop) noProcessIsLeft() {
	w.t.Helper()
	w.await("the tasks' processes have ended", func() bool {
		paths, _ := filepath.Glob("/proc/[0-9]*/environ")
		for _, path := range paths {
			env, _ := os.ReadFile(path)
			if strings.Contains(string(env), "DESK="+w.desk+"\x00") && strings.Contains(string(env), "OVERLANE_TASK=") {
				return false
			}
		}
		return true
	})
}
