//go:build linux && soak

package faults

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/gittest"
)

var (
	nightTasks  = flag.Int("tasks", 1000, "how many tasks the night has")
	nightAgents = flag.Int("agents", 50, "how many of its agents work at once")
)

const (
	sharedFiles, sharedLines, reusedFiles = 4, 100, 10
	mostReceipts                          = 50
	// longestLull is how long nothing may land before the night is given up.
	longestLull = 5 * time.Minute
)

// program is a process that the night starts again after it has ended.
type program struct {
	in    *gittest.Repo
	args  []string
	log   string
	cmd   *exec.Cmd
	ended chan struct{}
	out   strings.Builder
}

type night struct {
	*testing.T
	random *rand.Rand
	// disk has the clones and Overlane's home, and can be filled if it is mounted.
	disk, desk, temp, binary string
	mounted                  bool
	env                      []string

	db               *postgres
	server           *server
	network          *relay
	origin, outsider *gittest.Repo
	work             *program
	landers          []*program
	// quirks has each task's: none, fails or crashes.
	quirks map[string]string
	// landed has the tasks whose receipts have been seen in the base.
	landed map[string]bool
}

func newNight(t *testing.T) *night {
	n := &night{
		T: t, random: rand.New(rand.NewPCG(*seed, 0)), disk: t.TempDir(), desk: t.TempDir(),
		db: newPostgres(t, nil), network: newRelay(t), quirks: map[string]string{}, landed: map[string]bool{},
	}
	// Under scripts/loopback-only.sh the mounts are this test's own.
	if n.mounted = os.Getppid() == 1 && syscall.Mount("tmpfs", n.disk, "tmpfs", 0, "size=2g") == nil; n.mounted {
		t.Cleanup(func() { check(t, syscall.Unmount(n.disk, syscall.MNT_DETACH)) })
	} else {
		t.Log("no disk is filled, since mounting one takes root")
	}
	n.binary = filepath.Join(t.TempDir(), "overlane")
	must(exec.Command("go", "build", "-o", n.binary, "../../cmd/overlane").Output())(t)
	n.temp = t.TempDir()
	n.db.start(t)
	n.startServer()
	n.server.newProject(t, "night")
	n.env = append(gittest.Env(), "OVERLANE_SERVER=http://"+n.network.Addr().String(), "OVERLANE_TOKEN="+adminToken,
		"OVERLANE_PROJECT=night", "DESK="+n.desk, "PATH="+filepath.Dir(n.binary)+":"+os.Getenv("PATH"),
		// That is git's default, which other tests turn off.
		"GIT_CONFIG_PARAMETERS='gc.auto=6700'", "TMPDIR="+n.temp)

	first, files := gittest.New(t), gittest.Files{}
	for i := range sharedFiles {
		for line := range sharedLines {
			files[fmt.Sprint("shared/", i)] += fmt.Sprintf("line%d\n", line+1)
		}
	}
	first.Commit(files)
	n.origin = first.Clone("--bare")
	n.origin.Git("config", "core.logAllRefUpdates", "true")
	n.outsider = n.origin.Clone()
	for _, name := range []string{"lander-a", "lander-b"} {
		n.landers = append(n.landers, n.program(name, "claim", "land", "--watch", "--push", "--jobs", "4",
			"--verify", "sleep 0.5; ! ls broken-* 2>/dev/null"))
	}
	n.work = n.program("work", append([]string{
		"work", "--json", "--command", must(filepath.Abs("testdata/night-agent.sh"))(t), "--attempts", "10",
		"--jobs", strconv.Itoa(*nightAgents),
	}, n.writeTasks()...)...)
	return n
}

func (n *night) writeTasks() (paths []string) {
	dir := n.TempDir()
	for i := range *nightTasks {
		// Half of the tasks keep to a few lines, so that they meet also in a short night.
		line := 1 + 2*n.random.IntN([]int{2, sharedLines / 2}[n.random.IntN(2)])
		verb := []string{"add", "add", "undo"}[n.random.IntN(3)]
		job := fmt.Sprintf("%s shared/%d %d", verb, n.random.IntN(sharedFiles), line)
		if n.random.IntN(8) == 0 {
			job = fmt.Sprintf("reuse reused/%d 1", n.random.IntN(reusedFiles))
		}
		name := fmt.Sprintf("t%04d", i)
		if n.quirks[name] = "none"; i%10 == 3 {
			n.quirks[name] = "fails"
		} else if i%40 == 7 {
			n.quirks[name] = "crashes"
		}
		paths = append(paths, filepath.Join(dir, name))
		check(n.T, os.WriteFile(paths[i], []byte(job+" "+n.quirks[name]), 0o644))
	}
	return paths
}

func (n *night) startServer() {
	n.server = startServer(n.T, n.db.url())
	n.network.leadTo(strings.TrimPrefix(n.server.URL, "http://"))
}

// program starts overlane in a clone of its own.
func (n *night) program(name string, args ...string) *program {
	dir := filepath.Join(n.disk, name)
	n.origin.Git("clone", "--quiet", "--no-local", ".", dir)
	p := &program{in: n.origin.At(dir), args: args, log: filepath.Join(n.desk, name+".log")}
	n.start(p)
	n.Cleanup(func() {
		if p.kill(); n.Failed() {
			logged := must(os.ReadFile(p.log))(n.T)
			n.Logf("the log of %s ends:\n%s", name, logged[max(0, len(logged)-3000):])
		}
	})
	return p
}

func (n *night) start(p *program) {
	log := must(os.OpenFile(p.log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644))(n.T)
	defer log.Close()
	p.out.Reset()
	cmd, ended := exec.Command(n.binary, p.args...), make(chan struct{})
	cmd.Dir, cmd.Stdout, cmd.Stderr = p.in.Dir, &p.out, log
	cmd.Env = append(slices.Clip(n.env), "OVERLANE_HOME="+p.in.Dir+"-home")
	check(n.T, cmd.Start())
	p.cmd, p.ended = cmd, ended
	go func() { _ = cmd.Wait(); close(ended) }()
}

func (p *program) kill() {
	_ = p.cmd.Process.Kill()
	<-p.ended
}

func (p *program) hasEnded() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

// mishaps each report whether they struck.
func (n *night) mishaps() map[string]func() bool {
	return map[string]func() bool{
		"work killed":     func() bool { n.work.kill(); return true },
		"lander killed":   func() bool { n.landers[n.random.IntN(2)].kill(); return true },
		"server killed":   func() bool { n.server.end(syscall.SIGKILL); n.startServer(); return true },
		"Postgres killed": func() bool { n.db.crash(n.T); n.db.start(n.T); return true },
		"agent killed":    n.killAnAgent,
		"disk full":       n.fillTheDisk,
		"network cut": func() bool {
			link := []*relay{n.network, n.db.relay}[n.random.IntN(2)]
			was := *link.socket.Load()
			link.leadTo("/")
			link.cut()
			time.Sleep(time.Second)
			link.leadTo(was)
			return true
		},
		"push from outside": n.pushFromOutside,
	}
}

// pushFromOutside also clears away the receipts that have been seen, or every checkout would grow with the night.
func (n *night) pushFromOutside() bool {
	n.outsider.Git("fetch", "--quiet", "origin", "main")
	n.outsider.Git("reset", "--quiet", "--hard", "FETCH_HEAD")
	receipts, _ := os.ReadDir(n.outsider.Path("receipts"))
	for _, receipt := range receipts {
		if n.landed[receipt.Name()] {
			check(n.T, os.Remove(n.outsider.Path("receipts/"+receipt.Name())))
		}
	}
	n.outsider.Git("add", "--all")
	n.outsider.Commit(gittest.Files{"outside": fmt.Sprintln(n.random.Int())})
	_, err := n.outsider.Try("", "push", "origin", "main")
	return err == nil
}

// killAnAgent takes the ids that agents have written down, and makes sure that the process is still that agent.
func (n *night) killAnAgent() bool {
	for task := range n.quirks {
		written, _ := os.ReadFile(filepath.Join(n.desk, task))
		pid, _ := strconv.Atoi(strings.TrimSpace(string(written)))
		env, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
		if strings.Contains(string(env), "DESK="+n.desk+"\x00") &&
			strings.Contains(string(env), "OVERLANE_TASK="+task) {
			return syscall.Kill(-pid, syscall.SIGKILL) == nil
		}
	}
	return false
}

func (n *night) diskUsed() int64 {
	var disk syscall.Statfs_t
	check(n.T, syscall.Statfs(n.disk, &disk))
	return int64(disk.Blocks-disk.Bfree) * disk.Bsize
}

func (n *night) fillTheDisk() bool {
	resize := func(size string) error { return syscall.Mount("", n.disk, "", syscall.MS_REMOUNT, "size="+size) }
	if !n.mounted || resize(fmt.Sprint(n.diskUsed())) != nil {
		return false
	}
	time.Sleep(time.Second)
	check(n.T, resize("2g"))
	return true
}

// sample is the night when a number of tasks had landed.
type sample struct {
	at     time.Time
	landed int
	// diskKB leaves out the tasks' records and output, which are there to stay.
	diskKB, residentMB int64
}

func (n *night) sample() sample {
	receipts := strings.Fields(n.origin.Git("ls-tree", "--name-only", "main", "receipts/"))
	for _, path := range receipts {
		n.landed[filepath.Base(path)] = true
	}
	if len(receipts) > mostReceipts {
		n.pushFromOutside()
	}
	s := sample{at: time.Now(), landed: len(n.landed)}
	statm, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", n.work.cmd.Process.Pid))
	_, _ = fmt.Sscan(string(statm), new(int64), &s.residentMB) // It is 0 while work is dead.
	s.residentMB = s.residentMB * int64(os.Getpagesize()) >> 20
	return s
}

// diskKB is 0 unless the disk is the night's own.
func (n *night) diskKB() int64 {
	if !n.mounted {
		return 0
	}
	used := n.diskUsed()
	kept, _ := filepath.Glob(n.work.in.Path(".git/overlane/work/*/*"))
	for _, path := range kept {
		var file syscall.Stat_t
		if syscall.Lstat(path, &file) == nil {
			used -= 512 * file.Blocks
		}
	}
	return used >> 10
}

// over reports whether overlane work has ended with nothing left to do but the tasks that always crash.
func (n *night) over() bool {
	var worked api.Worked
	return json.Unmarshal([]byte(n.work.out.String()), &worked) == nil && len(worked.Tasks) == *nightTasks &&
		!slices.ContainsFunc(worked.Tasks, func(r api.TaskResult) bool {
			return n.quirks[r.Name] != "crashes" && (r.Outcome != api.TaskLanded || r.Worktree != "")
		})
}

func TestTheNight(t *testing.T) {
	t.Log("seed", *seed)
	n := newNight(t)
	mishaps, struck, total := n.mishaps(), map[string]int{}, 0
	kinds, samples := slices.Sorted(maps.Keys(mishaps)), []sample{n.sample()}
	for ; !n.work.hasEnded() || !n.over(); time.Sleep(time.Second / 2) {
		for _, p := range append([]*program{n.work}, n.landers...) {
			if p.hasEnded() && (p != n.work || !n.over()) {
				n.start(p)
			}
		}
		now, last := n.sample(), samples[len(samples)-1]
		if now.landed > last.landed {
			now.diskKB = n.diskKB()
			if samples = append(samples, now); 20*now.landed / *nightTasks > 20*last.landed / *nightTasks {
				t.Logf("%s: %d tasks have landed, %d mishaps have struck; work has %d MB and the disk %d",
					now.at.Sub(samples[0].at).Round(time.Second), now.landed, total, now.residentMB, now.diskKB>>10)
			}
		} else if time.Since(last.at) > longestLull {
			queue := must(n.server.client("night").Queue(t.Context(), api.QueueFilter{Open: true}))(t)
			for _, e := range queue.Entries {
				t.Log(e.Branch, e.State, e.Reason)
			}
			t.Fatalf("nothing has landed for %s, after %d tasks and %v", longestLull, now.landed, struck)
		}
		// The mishaps keep a little ahead of the tasks, so that all have struck before the end.
		due := min(*faultCount, 1+5*(*faultCount)*now.landed/(4*(*nightTasks)))
		if kind := kinds[n.random.IntN(len(kinds))]; total < due && mishaps[kind]() {
			struck[kind]++
			total++
		}
	}
	t.Logf("%d tasks in %s, with %v", *nightTasks, time.Since(samples[0].at).Round(time.Second), struck)
	if total < *faultCount {
		t.Errorf("only %d mishaps struck", total)
	}
	n.judgeTheBase()
	n.judgeWhatIsLeft()
	n.judgeThePace(samples)
}
