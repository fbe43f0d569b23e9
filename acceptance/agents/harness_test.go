// Package agents_test runs the overlane command as coding tools and git do: as a hook, as an
// MCP server under the TypeScript SDK, and around another command.
package agents_test

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/cli"
	"github.com/overlane/overlane/internal/local/gittest"
	"github.com/overlane/overlane/internal/local/home"
	"github.com/overlane/overlane/internal/server/daemon"
	"github.com/overlane/overlane/internal/server/pgtest"
)

const adminToken = "ovl_administrator_of_these_tests"

func TestMain(m *testing.M) {
	testscript.Main(pgtest.Wrap(m), map[string]func(){"overlane": func() {
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
		context.AfterFunc(ctx, stop)
		os.Exit(cli.Run(ctx, os.Args[1:],
			cli.Environment{In: os.Stdin, Out: os.Stdout, Err: os.Stderr, Serve: daemon.Run}))
	}})
}

// checkout is a directory in which programs run with one environment.
type checkout struct {
	*gittest.Repo
	t   *testing.T
	env []string
	// url and database are the team server's.
	url, database string
}

// offline returns a repository with a few files, and no server.
func offline(t *testing.T) checkout {
	t.Helper()
	t.Parallel()
	env := slices.DeleteFunc(gittest.Env(), func(entry string) bool {
		return slices.ContainsFunc([]string{"CLAUDE", "CODEX", "CURSOR", "GEMINI", "OPENCODE", "OVERLANE", "HUSKY"},
			func(prefix string) bool { return strings.HasPrefix(entry, prefix) })
	})
	c := checkout{
		Repo: gittest.New(t),
		t:    t,
		env:  append(env, "GORACE=atexit_sleep_ms=0", "OVERLANE_HOME="+t.TempDir()),
	}
	c.Commit(gittest.Files{"a.go": "a\n", "b.go": "b\n", "src/c.go": "c\n"})
	return c
}

// alone returns a repository whose first command starts a local server.
func alone(t *testing.T) checkout {
	t.Helper()
	c, state := offline(t), filepath.Join(t.TempDir(), "state")
	t.Cleanup(func() { _, _ = home.Dir(state).Local().Stop(context.Background()) })
	return c.with("OVERLANE_HOME=" + state)
}

// project returns a repository with a team server and a database of its own.
func project(t *testing.T) checkout {
	t.Helper()
	c := offline(t)
	c.database = pgtest.Database(t)
	server := c.with("OVERLANE_ADMIN_TOKEN="+adminToken).command("overlane", "serve", "--json", "--listen",
		"127.0.0.1:0", "--database-url", c.database)
	announced, err := server.StdoutPipe()
	if err != nil || server.Start() != nil {
		t.Fatal("the server did not start", err)
	}
	t.Cleanup(func() { _ = server.Process.Kill(); _ = server.Wait() })
	var ready struct{ URL string }
	if err := json.NewDecoder(announced).Decode(&ready); err != nil || ready.URL == "" {
		t.Fatal("the server gave no address", err)
	}
	c.url = ready.URL
	c = c.with("OVERLANE_SERVER="+c.url, "OVERLANE_TOKEN="+adminToken, "OVERLANE_PROJECT=shop")
	c.ok("project", "create", "shop")
	return c
}

func (c checkout) with(env ...string) checkout {
	c.env = slices.Concat(c.env, env)
	return c
}

func (c checkout) worktree(branch string) checkout {
	c.Repo = c.Worktree(branch)
	return c
}

func (c checkout) advance(d time.Duration) { pgtest.Advance(c.t, c.database, d) }

func (c checkout) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = c.Dir, c.env
	return cmd
}

type result struct {
	stdout, stderr string
	code           int
}

func (c checkout) run(input, program string, args ...string) result {
	c.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := c.command(program, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		c.t.Errorf("%s: %v", cmd, err)
	}
	return result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

func (c checkout) exits(code int, args ...string) result {
	c.t.Helper()
	r := c.run("", "overlane", args...)
	if r.code != code {
		c.t.Fatalf("overlane %q: %+v; want exit %d", args, r, code)
	}
	return r
}

func (c checkout) ok(args ...string) result {
	c.t.Helper()
	return c.exits(0, args...)
}

func decode[T any](t *testing.T, encoded string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(encoded), &value); err != nil {
		t.Fatalf("%v in %q", err, encoded)
	}
	return value
}

func (c checkout) acquire(args ...string) api.Claim {
	c.t.Helper()
	return decode[api.ClaimResult](c.t, c.ok(append([]string{"claim", "acquire", "--json"}, args...)...).stdout).Claim
}

func (c checkout) claims(flags ...string) []api.Claim {
	c.t.Helper()
	return decode[api.ClaimList](c.t, c.ok(append([]string{"claim", "list", "--json"}, flags...)...).stdout).Claims
}

// only returns the one claim that passes the flags.
func (c checkout) only(flags ...string) api.Claim {
	c.t.Helper()
	claims := c.claims(flags...)
	if len(claims) != 1 {
		c.t.Fatalf("claim list %q has %d claims: %+v", flags, len(claims), claims)
	}
	return claims[0]
}

func mentions[S ~string](t *testing.T, text string, parts ...S) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, string(part)) {
			t.Errorf("%q is missing from: %s", part, text)
		}
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

// fromNPM returns the absolute path of a file in an installed package.
func fromNPM(t *testing.T, name string) string {
	t.Helper()
	path, _ := filepath.Abs(filepath.Join("node_modules", name))
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("%v; run: npm ci --prefix acceptance/agents", err)
	}
	return path
}

func encode(value any) string {
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

func (r result) all() string { return r.stdout + r.stderr }
