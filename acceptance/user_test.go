package acceptance

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/gittest"
	"github.com/overlane/overlane/internal/local/home"
	"github.com/overlane/overlane/internal/server/pgtest"
)

// user runs the command as a process, for the tests that a script cannot express.
type user struct {
	t       *testing.T
	program string
	dir     string
	env     []string
	local   home.Local
}

func newUser(t *testing.T) (user, *gittest.Repo) {
	t.Parallel()
	repo := gittest.New(t)
	repo.Commit(gittest.Files{"a.go": "a\n"})
	dir := t.TempDir()
	u := user{t: t, program: "overlane", dir: repo.Dir, local: home.Dir(dir + "/state").Local()}
	u.env = append(isolated(dir), "PATH="+os.Getenv("PATH"))
	t.Cleanup(func() { _, _ = u.local.Stop(context.Background()) })
	return u, repo
}

// onTeam points the user, as its administrator, at a team server on a database.
func (u user) onTeam(database string) user {
	url, stop, err := serveTeam(database)
	if err != nil {
		u.t.Fatal(err)
	}
	u.t.Cleanup(stop)
	return u.with("OVERLANE_SERVER="+url, "OVERLANE_TOKEN="+adminToken)
}

// onNewTeam is onTeam with an empty database and the checkout's project.
func (u user) onNewTeam() user {
	u = u.onTeam(pgtest.Database(u.t))
	u.run(0, "project", "create")
	return u
}

func (u user) with(variables ...string) user {
	u.env = append(u.env[:len(u.env):len(u.env)], variables...)
	return u
}

func (u user) in(dir string) user {
	u.dir = dir
	return u
}

func (u user) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(u.t.Context(), u.program, args...)
	cmd.Dir, cmd.Env = u.dir, u.env
	return cmd
}

type output struct {
	stdout, stderr string
	code           int
}

func (u user) try(args ...string) output {
	var stdout, stderr bytes.Buffer
	cmd := u.command(args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		return output{stderr: err.Error(), code: -1}
	}
	return output{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

func (u user) run(code int, args ...string) output {
	u.t.Helper()
	out := u.try(args...)
	if out.code != code {
		u.t.Fatalf("overlane %s: exit %d, want %d\n%s%s", strings.Join(args, " "), out.code, code, out.stdout,
			out.stderr)
	}
	return out
}

func decode[T any](t *testing.T, out output) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(out.stdout), &value); err != nil {
		t.Fatalf("%v in %s%s", err, out.stdout, out.stderr)
	}
	return value
}

func (u user) acquire(code int, args ...string) api.Claim {
	u.t.Helper()
	return decode[api.ClaimResult](u.t, u.run(code, append([]string{"claim", "acquire", "--json"}, args...)...)).Claim
}

func (u user) state(id api.ClaimID) api.State {
	u.t.Helper()
	return decode[api.ClaimResult](u.t, u.run(0, "claim", "show", "--json", string(id))).Claim.State
}

func (u user) serverPID() int {
	u.t.Helper()
	pid := decode[api.ServerInfo](u.t, u.run(0, "server", "status", "--json")).PID
	if pid <= 0 {
		u.t.Fatal("the local server is not running")
	}
	return pid
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
