package acceptance

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/cli"
	"github.com/overlane/overlane/internal/local/home"
	"github.com/overlane/overlane/internal/server/daemon"
	"github.com/overlane/overlane/internal/server/pgtest"
)

const adminToken = "the-administrators-token"

func TestMain(m *testing.M) {
	testscript.Main(pgtest.Wrap(m), map[string]func(){"overlane": func() {
		ctx, _ := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
		os.Exit(cli.Run(ctx, os.Args[1:],
			cli.Environment{In: os.Stdin, Out: os.Stdout, Err: os.Stderr, Serve: daemon.Run}))
	}})
}

// isolated is the environment of a user with a new home, beside PATH.
func isolated(dir string) []string {
	return []string{
		"HOME=" + dir,
		"OVERLANE_HOME=" + filepath.Join(dir, "state"),
		"GIT_CONFIG_NOSYSTEM=1",
		"GIT_CEILING_DIRECTORIES=" + filepath.Dir(dir),
		"GIT_AUTHOR_NAME=test",
		"GIT_AUTHOR_EMAIL=test@example.com",
		"GIT_COMMITTER_NAME=test",
		"GIT_COMMITTER_EMAIL=test@example.com",
		"OVERLANE_POSTGRES_BIN=" + os.Getenv("OVERLANE_POSTGRES_BIN"),
		// By default the race detector sleeps for a second at every exit.
		"GORACE=atexit_sleep_ms=0",
	}
}

func TestScripts(t *testing.T) {
	root, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			env.Vars = append(append(env.Vars, isolated(env.WorkDir)...), "SOURCE="+root)
			env.Defer(func() { _, _ = home.Dir(env.Getenv("OVERLANE_HOME")).Local().Stop(context.Background()) })
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "json": expectJSON, "save": saveJSON, "team": startTeam, "advance": advance,
			"repo": newRepo, "worktree": newWorktree, "commit": commit,
			"project": newProject, "turn": takeTurn, "words": expectWords, "entry": awaitEntry, "until": until,
		},
	})
}

// exits CODE PROGRAM ARG... runs a program and holds it to an exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	if ts.Check(err); strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// lookUp follows a path such as claims.0.id through standard output, which must be one
// JSON object. The key length counts a list.
func lookUp(ts *testscript.TestScript, path string) string {
	raw := json.RawMessage(ts.ReadFile("stdout"))
	for key := range strings.SplitSeq(path, ".") {
		var (
			object map[string]json.RawMessage
			list   []json.RawMessage
		)
		index, notIndex := strconv.Atoi(key)
		switch isList := json.Unmarshal(raw, &list) == nil && list != nil; {
		case isList && key == "length":
			return strconv.Itoa(len(list))
		case isList && notIndex == nil && index < len(list):
			raw = list[index]
		case json.Unmarshal(raw, &object) == nil && object[key] != nil:
			raw = object[key]
		default:
			ts.Fatalf("the output has no %s", path)
		}
	}
	text := string(raw)
	_ = json.Unmarshal(raw, &text) // Anything but a string stays as written.
	return text
}

// json PATH VALUE [PATH VALUE]...
func expectJSON(ts *testscript.TestScript, _ bool, args []string) {
	for i := 0; i < len(args); i += 2 {
		if got := lookUp(ts, args[i]); got != args[i+1] {
			ts.Fatalf("%s is %q, want %q", args[i], got, args[i+1])
		}
	}
}

// save VARIABLE PATH
func saveJSON(ts *testscript.TestScript, _ bool, args []string) {
	ts.Setenv(args[0], lookUp(ts, args[1]))
}

// serveTeam runs a team server until stop is called.
func serveTeam(database string) (url string, stop func(), err error) {
	ctx, cancel := context.WithCancel(context.Background())
	ready, ended := make(chan string, 1), make(chan error, 1)
	go func() {
		ended <- daemon.Run(ctx, home.ServeOptions{
			Listen: "127.0.0.1:0", DatabaseURL: database, AdminToken: adminToken, Retention: 36500 * 24 * time.Hour,
			Ready: func(url, _ string) { ready <- url },
		})
	}()
	select {
	case url = <-ready:
		return url, func() { cancel(); <-ended }, nil
	case err = <-ended:
		cancel()
		return "", nil, err
	}
}

// team starts a team server on an empty database, and acts as its administrator.
func startTeam(ts *testscript.TestScript, _ bool, _ []string) {
	database, _, err := pgtest.NewDatabase(context.Background())
	ts.Check(err)
	url, stop, err := serveTeam(database)
	ts.Check(err)
	ts.Defer(stop)
	ts.Setenv("DATABASE", database)
	ts.Setenv("ADMIN", adminToken)
	ts.Setenv("OVERLANE_SERVER", url)
	ts.Setenv("OVERLANE_TOKEN", adminToken)
}

// advance DURATION moves the team server's clock.
func advance(ts *testscript.TestScript, _ bool, args []string) {
	d, err := api.ParseDuration(args[0])
	ts.Check(err)
	ts.Check(pgtest.AdvanceClock(context.Background(), ts.Getenv("DATABASE"), time.Duration(d)))
}

// repo commits what is in the current directory as the start of a new repository.
func newRepo(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(ts.Exec("git", "init", "-q", "-b", "main"))
	commit(ts, false, nil)
}

// worktree NAME... adds ../NAME on a new branch of that name.
func newWorktree(ts *testscript.TestScript, _ bool, names []string) {
	for _, name := range names {
		ts.Check(ts.Exec("git", "worktree", "add", "-q", "-b", name, "../"+name))
	}
}

// commit [FILE 'WORD WORD']... writes files, a word to a line, and commits everything.
func commit(ts *testscript.TestScript, _ bool, args []string) {
	for i := 0; i < len(args); i += 2 {
		path := ts.MkAbs(args[i])
		ts.Check(os.MkdirAll(filepath.Dir(path), 0o755))
		ts.Check(os.WriteFile(path, []byte(strings.ReplaceAll(args[i+1], " ", "\n")+"\n"), 0o644))
	}
	ts.Check(ts.Exec("git", "add", "-A"))
	ts.Check(ts.Exec("git", "commit", "-q", "--allow-empty", "-m", fmt.Sprint("change ", args)))
}
