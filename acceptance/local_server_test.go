//go:build unix

package acceptance

import (
	"bufio"
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/overlane/overlane/api"
)

func TestFirstCommandsFromManyWorktreesStartOneServerAndGrantOnce(t *testing.T) {
	const worktrees = 50
	u, repo := newUser(t)
	dirs := make([]string, worktrees)
	for i := range dirs {
		dirs[i] = repo.Worktree("branch" + strconv.Itoa(i)).Dir
	}
	outputs := make([]output, worktrees)
	var running sync.WaitGroup
	for i, dir := range dirs {
		running.Go(func() { outputs[i] = u.in(dir).try("claim", "acquire", "a.go", "--json") })
	}
	running.Wait()

	agents, codes, starts := map[string]bool{}, map[int]int{}, 0
	for _, out := range outputs {
		agents[decode[api.ClaimResult](t, out).Claim.Holder.Agent] = true
		codes[out.code]++
		starts += strings.Count(out.stderr, "started the local server")
	}
	if len(agents) != worktrees || codes[0] != 1 || codes[6] != worktrees-1 || starts != 1 {
		t.Errorf("%d agents, exit codes %v, %d servers started", len(agents), codes, starts)
	}
}

func TestTheLocalServerComesBackWithEveryClaim(t *testing.T) {
	u, _ := newUser(t)
	held := u.acquire(0, "a.go")
	waiter, stdout := u.startWaiting("claim", "acquire", "a.go", "--agent", "waiter", "--wait", "--json")

	check(t, syscall.Kill(u.serverPID(), syscall.SIGKILL))
	u.run(0, "claim", "renew", "--fence", "1")

	// A power cut: the database dies too, and every lock and pid file stays behind.
	pidFile, err := os.ReadFile(u.local.Path("postgres", "cluster", "data", "postmaster.pid"))
	check(t, err)
	postmaster, err := strconv.Atoi(strings.Fields(string(pidFile))[0])
	check(t, err)
	check(t, syscall.Kill(u.serverPID(), syscall.SIGKILL))
	check(t, syscall.Kill(postmaster, syscall.SIGKILL))
	u.run(0, "claim", "release", "--claim", string(held.ID))

	check(t, waiter.Wait())
	if granted := decode[api.ClaimResult](t, output{stdout: stdout.String()}).Claim; granted.Seq != 2 ||
		granted.Fence != 2 {
		t.Errorf("the waiter got %+v", granted)
	}
}

// startWaiting returns once the command has said that it waits.
func (u user) startWaiting(args ...string) (*exec.Cmd, *bytes.Buffer) {
	u.t.Helper()
	cmd, stdout := u.command(args...), &bytes.Buffer{}
	cmd.Stdout = stdout
	stderr, err := cmd.StderrPipe()
	check(u.t, err)
	check(u.t, cmd.Start())
	if line, _ := bufio.NewReader(stderr).ReadString('\n'); !strings.Contains(line, "waiting") {
		u.t.Fatalf("it did not wait: %s", line)
	}
	return cmd, stdout
}

func TestCtrlCWithdrawsAWaitingClaim(t *testing.T) {
	u, _ := newUser(t)
	u = u.onNewTeam()
	u.acquire(0, "a.go", "--agent", "holder")
	queued := u.acquire(6, "a.go", "--wait", "--timeout", "1ms")
	waiter, _ := u.startWaiting("claim", "wait")
	check(t, waiter.Process.Signal(os.Interrupt))
	if _ = waiter.Wait(); waiter.ProcessState.ExitCode() != 130 || u.state(queued.ID) != api.StateReleased {
		t.Errorf("exit %d, and the claim is %s", waiter.ProcessState.ExitCode(), u.state(queued.ID))
	}
}

func TestANewerCLIReplacesAnOlderLocalServer(t *testing.T) {
	older, _ := newUser(t)
	held := older.acquire(0, "a.go")
	first := older.serverPID()

	path, err := exec.LookPath("overlane")
	check(t, err)
	binary, err := os.ReadFile(path)
	check(t, err)
	newer := older
	newer.program = filepath.Join(t.TempDir(), "overlane")
	// Written by a child, so that no other test's fork holds the file open when it is run.
	write := exec.Command("sh", "-c", `cat > "$0" && chmod +x "$0"`, newer.program)
	write.Stdin = bytes.NewReader(binary)
	check(t, write.Run())
	check(t, os.Chtimes(newer.program, time.Time{}, time.Now().Add(time.Hour)))

	if out := newer.run(0, "claim", "renew"); !strings.Contains(out.stderr, "replaced") {
		t.Errorf("it said %q", out.stderr)
	}
	second := newer.serverPID()
	if older.state(held.ID) != api.StateActive || second == first || older.serverPID() != second {
		t.Errorf("the servers were %d, %d and %d", first, second, older.serverPID())
	}
}

func TestSecretsAndTheSocketAreTheUsersAlone(t *testing.T) {
	u, repo := newUser(t)
	held := u.acquire(0, "a.go")
	secrets, err := filepath.Glob(repo.Path(".git/overlane/secrets/*/active/" + string(held.ID)))
	if err != nil || len(secrets) != 1 {
		t.Fatalf("found the secret at %v, %v", secrets, err)
	}
	address, _ := u.local.Running()
	for path, want := range map[string]fs.FileMode{secrets[0]: 0o600, string(u.local.Dir): 0o700, filepath.Dir(address.Socket): 0o700} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v; want mode %v", path, info.Mode(), err, want)
		}
	}
	address.Token = "not the owner's"
	if _, err := address.Client().Projects(t.Context()); err == nil || !strings.Contains(err.Error(), "token") {
		t.Errorf("the socket took a wrong token: %v", err)
	}
}

func TestWithNoPostgresTheCommandSaysWhatToDo(t *testing.T) {
	u, _ := newUser(t)
	out := u.with("OVERLANE_POSTGRES_BIN="+t.TempDir()).run(1, "claim", "list")
	if !strings.Contains(out.stderr, "OVERLANE_POSTGRES_BIN") || strings.Count(out.stderr, "next:") != 1 {
		t.Errorf("it said %q", out.stderr)
	}
}
