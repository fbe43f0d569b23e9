//go:build unix

package faults

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/client"
	"github.com/overlane/overlane/internal/local/gittest"
	"github.com/overlane/overlane/internal/server/pgtest"
)

// pause stops at the point that is armed, until the test has done its harm.
const pause = `#!/bin/sh
if mv "$WORLD/armed.$1" "$WORLD/reached" 2>/dev/null; then
	while test -e "$WORLD/reached"; do sleep 0.02; done
fi
`

// yard is a remote, an author's clone, and landers in clones and homes of their own, as on other machines.
type yard struct {
	t       *testing.T
	dir     string
	env     []string
	client  client.Client
	landers map[string]*exec.Cmd
}

func (y *yard) sh(line string) string {
	y.t.Helper()
	cmd := exec.Command("sh", "-ec", line)
	cmd.Dir, cmd.Env = y.dir, y.env
	out, err := cmd.CombinedOutput()
	if err != nil {
		y.t.Fatalf("%s: %v\n%s", line, err, out)
	}
	return strings.TrimSpace(string(out))
}

// startLander starts one whose command has its name in it, so that the queue shows which one leads.
func (y *yard) startLander() {
	name := "lander-" + rand.Text()
	y.sh("git clone -q --template= origin.git " + name)
	cmd := exec.Command(must(os.Executable())(y.t), "claim", "land", "--watch", "--push", "--jobs", "2", "--verify",
		`"$WORLD/pause" verify; git rev-parse HEAD >>"$WORLD/passed" # `+name)
	log := must(os.Create(filepath.Join(y.dir, name+".log")))(y.t)
	defer log.Close()
	cmd.Dir, cmd.Stdout, cmd.Stderr = filepath.Join(y.dir, name), log, log
	cmd.Env = append(slices.Clone(y.env), "OVERLANE_HOME="+filepath.Join(y.dir, name+".home"))
	must(cmd.StdinPipe())(y.t)
	check(y.t, cmd.Start())
	y.landers[name] = cmd
	y.t.Cleanup(func() {
		_ = cmd.Process.Kill()
		if _ = cmd.Wait(); y.t.Failed() {
			y.t.Logf("%s:\n%s", name, must(os.ReadFile(log.Name()))(y.t))
		}
	})
}

func (y *yard) queue() api.Queue { return must(y.client.Queue(y.t.Context(), api.QueueFilter{}))(y.t) }

func (y *yard) finish(name string) {
	head := api.Commit(y.sh(fmt.Sprintf(`cd author; git switch -q -c %[1]s main; echo %[1]s >%[1]s; git add .
		git commit -qm %[1]s; git push -q origin %[1]s; git rev-parse HEAD`, name)))
	r := requestFor(name)
	r.Position = api.Position{Branch: name, Head: head, Pushed: head}
	granted := must(y.client.Acquire(y.t.Context(), r))(y.t)
	must(y.client.Release(y.t.Context(), granted.Claim.ID,
		api.ReleaseRequest{Proof: api.Proof{Secret: r.Secret}, Done: true}))(y.t)
}

// The lander, the server and PostgreSQL are each killed during a run, just before the base moves, and just after.
func TestKillingAnyPartOfTheQueueLosesNothing(t *testing.T) {
	t.Parallel()
	db := newPostgres(t, nil)
	db.start(t)
	s := startServer(t, db.url())
	y := &yard{t: t, dir: t.TempDir(), client: s.newProject(t, "shop"), landers: map[string]*exec.Cmd{}}
	y.env = append(gittest.Env(), "WORLD="+y.dir, "OVERLANE_SERVER="+s.URL, "OVERLANE_TOKEN="+adminToken,
		"OVERLANE_PROJECT=shop", "GORACE=atexit_sleep_ms=0")
	check(t, os.WriteFile(filepath.Join(y.dir, "pause"), []byte(pause), 0o755))
	y.sh(`git init -q -b main --template= author; git -C author commit -q --allow-empty -m start
		git clone -q --bare --template= author origin.git; git -C author remote add origin ../origin.git
		git -C origin.git config core.logAllRefUpdates always; mkdir origin.git/hooks; cd origin.git/hooks
		for hook in pre-receive post-receive; do
			printf '#!/bin/sh\ngrep -q refs/heads/main || exit 0\nexec "$WORLD/pause" %s\n' $hook >$hook; chmod +x $hook
		done`)
	y.startLander()
	y.startLander()

	kill := map[string]func(){
		"lander": func() {
			_, name, _ := strings.Cut(y.queue().Lander.Command, "# ")
			check(t, y.landers[name].Process.Kill())
			if _ = y.landers[name].Wait(); y.landers[name].ProcessState.ExitCode() != -1 {
				t.Fatal("the lander had ended before it was killed")
			}
			check(t, pgtest.AdvanceClock(t.Context(), db.url(), api.LanderLease))
			eventually(t, "the standby leads", func() bool {
				leader := y.queue().Lander
				return leader != nil && !strings.HasSuffix(leader.Command, name)
			})
			y.startLander()
		},
		"server": func() {
			if s.end(syscall.SIGKILL) != -1 {
				t.Fatal("the server had ended before it was killed")
			}
		},
		"postgres": func() { db.killBackend(t) },
	}
	var names []string
	for _, victim := range []string{"lander", "server", "postgres"} {
		for _, point := range []string{"verify", "pre-receive", "post-receive"} {
			name := victim + "-" + point
			names = append(names, name)
			y.sh("touch armed." + point)
			y.finish(name)
			eventually(t, name+" is reached", func() bool {
				_, err := os.Stat(filepath.Join(y.dir, "reached"))
				return err == nil
			})
			kill[victim]()
			y.sh("rm reached")
			if victim == "server" {
				s = launchServer(t, db.url(), strings.TrimPrefix(s.URL, "http://"))
			}
			eventually(t, name+" has landed, and no run is left", func() bool {
				q := y.queue()
				e, _ := q.Find(name)
				return e.State == api.EntryLanded && len(q.Runs) == 0
			})
		}
	}

	passed := y.sh("cat passed")
	for commit := range strings.FieldsSeq(y.sh("git -C origin.git log -g --format=%H main")) {
		if !strings.Contains(passed, commit) {
			t.Errorf("the base pointed to %s, which never passed", commit)
		}
	}
	if got := y.sh("git -C origin.git log --no-merges --reverse --topo-order --format=%s main"); got !=
		"start\n"+strings.Join(
			names,
			"\n",
		) || y.sh("git -C origin.git rev-list --merges --count main") != fmt.Sprint(len(names)) {
		t.Errorf("the base does not have each branch once:\n%s", got)
	}
	landings := must(y.client.Activity(t.Context(), api.ActivityFilter{Kind: api.EventLanded}))(t).Events
	if len(landings) != len(names) {
		t.Errorf("%d branches have %d landings in the log: %+v", len(names), len(landings), landings)
	}
	for _, run := range must(y.client.Runs(t.Context(), api.RunFilter{}))(t).Runs {
		if run.EndedAt.IsZero() || run.Outcome.Fails() {
			t.Errorf("a run was left as %+v", run)
		}
	}
}
