package loop

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/cli"
	"github.com/overlane/overlane/internal/local/gittest"
	"github.com/overlane/overlane/internal/local/home"
	"github.com/overlane/overlane/internal/server/daemon"
	"github.com/overlane/overlane/internal/server/pgtest"
	"github.com/rogpeppe/go-internal/testscript"
)

var (
	seeds     = flag.Int("seeds", 2, "how many seeds each seeded test runs; odd and even ones differ in their set-up")
	firstSeed = flag.Uint64("seed", 1, "the first seed")
)

const adminToken = "the-administrators-token"

func TestMain(m *testing.M) {
	testscript.Main(pgtest.Wrap(m), map[string]func(){"overlane": func() {
		ctx, _ := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
		os.Exit(cli.Run(ctx, os.Args[1:], cli.Environment{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}))
	}})
}

// serve runs a team server until the test ends or stop is called.
func serve(t *testing.T, database, address string) (url string, stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	ready, ended := make(chan string, 1), make(chan error, 1)
	go func() {
		ended <- daemon.Run(ctx, home.ServeOptions{
			Listen: address, DatabaseURL: database, AdminToken: adminToken, Retention: 24 * time.Hour,
			Ready: func(url, _ string) { ready <- url },
		})
	}()
	select {
	case url = <-ready:
	case err := <-ended:
		t.Fatal(err)
	}
	stop = sync.OnceFunc(func() { cancel(); <-ended })
	t.Cleanup(stop)
	return url, stop
}

// eachSeed runs a test in a world of its own for each seed, all on one server.
func eachSeed(t *testing.T, test func(*world)) {
	url, _ := serve(t, pgtest.Database(t), "127.0.0.1:0")
	for seed := *firstSeed; seed < *firstSeed+uint64(*seeds); seed++ {
		t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) {
			t.Parallel()
			test(newWorld(t, url, seed))
		})
	}
}

// world is a project, a repository, and a transcript that is shown when the test fails.
type world struct {
	*testing.T
	*rand.Rand
	seed uint64
	dir  string
	env  []string
	main place

	mu         sync.Mutex
	transcript []string
}

func newWorld(t *testing.T, url string, seed uint64) *world {
	w := &world{T: t, Rand: rand.New(rand.NewPCG(seed, 0)), seed: seed, dir: t.TempDir()}
	w.env = append(gittest.Env(), "OVERLANE_HOME="+filepath.Join(w.dir, "home"), "OVERLANE_SERVER="+url, "WORLD="+w.dir,
		"OVERLANE_TRACE="+os.Getenv("OVERLANE_TRACE"),
		"OVERLANE_TOKEN="+adminToken, fmt.Sprint("OVERLANE_PROJECT=project-", seed), "GORACE=atexit_sleep_ms=0",
		"GIT_EDITOR=true")
	t.Cleanup(func() {
		if t.Failed() {
			t.Log("\n" + strings.Join(w.transcript, "\n"))
		}
	})
	w.main = w.at("main")
	w.at(".").must("git init -q -b main --template= main")
	w.main.must("overlane project create")
	return w
}

// place is a directory in which commands run.
type place struct {
	*world
	name string
}

func (w *world) at(name string) place { return place{w, name} }

func (p place) path(name string) string { return filepath.Join(p.dir, p.name, name) }

func quote(word string) string { return api.ShellWord(word) }

func (p place) command(line string) *exec.Cmd {
	cmd := exec.Command("sh", "-c", line)
	cmd.Dir, cmd.Env = p.path(""), p.env
	return cmd
}

// ran is how a program ended.
type ran struct {
	stdout, stderr string
	code           int
}

var longHash = regexp.MustCompile(`\b([0-9a-f]{8})[0-9a-f]{32}\b`)

func (r ran) describe(where, line string) string {
	said := r.stdout
	if compact := new(bytes.Buffer); json.Compact(compact, []byte(said)) == nil {
		said = longHash.ReplaceAllString(compact.String(), "$1")
	}
	return strings.TrimSpace(fmt.Sprintf("%s $ %s  [%d]\n%.1500s%s", where, line, r.code, said, r.stderr))
}

// execute runs a program with no shell, and leaves it out of the transcript.
func (p place) execute(argv ...string) ran {
	var out, complaint bytes.Buffer
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = p.path(""), p.env, &out, &complaint
	_ = cmd.Run() // The exit code says it all, and is -1 for a command that did not start.
	return ran{out.String(), complaint.String(), cmd.ProcessState.ExitCode()}
}

// run gives a line to the shell, as somebody would paste it.
func (p place) run(line string) (stdout string, code int) {
	r := p.execute("sh", "-c", line)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.transcript = append(p.transcript, r.describe(p.name, line))
	return strings.TrimSuffix(r.stdout, "\n"), r.code
}

func (p place) must(line string) string {
	p.Helper()
	out, code := p.run(line)
	if code != 0 {
		p.Fatalf("%s: %s exited %d", p.name, line, code)
	}
	return out
}

func (p place) succeeds(line string) bool {
	_, code := p.run(line)
	return code == 0
}

// ask runs an overlane command for its JSON, and fails the test on any exit code but those given.
func ask[T any](p place, line string, codes ...int) (reply T) {
	p.Helper()
	out, code := p.run(line + " --json")
	if err := json.Unmarshal([]byte(out), &reply); err != nil || !slices.Contains(codes, code) {
		p.Fatalf("%s: %s exited %d (%v)", p.name, line, code, err)
	}
	return reply
}

func (p place) read(name string) string {
	content, _ := os.ReadFile(p.path(name)) // A missing file is an empty one.
	return string(content)
}

func (p place) write(name, content string) {
	if err := errors.Join(os.MkdirAll(filepath.Dir(p.path(name)), 0o755),
		os.WriteFile(p.path(name), []byte(content), 0o755)); err != nil {
		p.Fatal(err)
	}
}

func (p place) commit(message string) {
	p.must("git add -A && git commit -q --allow-empty -m " + quote(message))
}

// publish gives the repository an origin, from which others can clone.
func (w *world) publish() {
	w.main.must(
		"git clone -q --bare --template= . ../origin.git && git -C ../origin.git config core.logAllRefUpdates always && " +
			"git remote add origin ../origin.git && git fetch -q && git branch -q -u origin/main",
	)
}

func (w *world) clone(name string) place {
	w.at(".").must("git clone -q --template= origin.git " + name)
	return w.at(name)
}

func pick[T any](w *world, choices ...T) T { return choices[w.IntN(len(choices))] }
