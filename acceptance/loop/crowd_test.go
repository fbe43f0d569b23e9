package loop

import (
	"bufio"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/server/pgtest"
)

var crowdSize = flag.Int("scripts", 8, "how many scripts take turns beside a lander")

const turnsPerScript = 3

// sharedFile is a file as one checkout would have it. Only the holder of the claim on it may touch it.
type sharedFile struct {
	sync.Mutex
	name        string
	now, before text
}

type crowd struct {
	*world
	files []*sharedFile
	// landed has a key for each head that the lander has reported.
	landed sync.Map
	// deadline only keeps a test that has failed from hanging.
	deadline time.Time
}

// Each script uses its branch for several turns. Every other one waits for its landing in between.
func TestScriptsThatReuseTheirBranchesBesideASquashingLander(t *testing.T) {
	t.Parallel()
	url, _ := serve(t, pgtest.Database(t), "127.0.0.1:0")
	c := &crowd{
		world:    newWorld(t, url, *firstSeed),
		deadline: time.Now().Add(5*time.Minute + time.Duration(*crowdSize)*15*time.Second),
	}
	t.Logf("-seed %d -scripts %d", c.seed, *crowdSize)
	for i := range 4 {
		name := fmt.Sprint("f", i)
		c.files = append(c.files, &sharedFile{name: name, now: newText(name), before: newText(name)})
		c.main.write(name, string(newText(name)))
	}
	c.main.commit("start")
	for i := range *crowdSize {
		c.main.must(fmt.Sprintf("git worktree add -q -b s%d ../s%[1]d", i))
	}

	stopLander := c.startLander()
	var working sync.WaitGroup
	for i := range *crowdSize {
		working.Go(func() { c.script(i) })
	}
	working.Wait()
	c.await("the base to have the right files", func() bool { return c.wrongInBase() == "" })
	stopLander()
	if t.Failed() {
		t.Fatal(c.wrongInBase())
	}
	// Nothing may be left that would change the files again.
	c.main.must("overlane claim land --all --method squash")
	if wrong := c.wrongInBase(); wrong != "" {
		t.Error(wrong)
	}
}

func (c *crowd) startLander() (stop func()) {
	lander := c.main.command("exec overlane claim land --all --watch --json --method squash --verify 'sleep 0.3'")
	results, written := io.Pipe()
	lander.Stdout = written
	if err := lander.Start(); err != nil {
		c.Fatal(err)
	}
	var reading sync.WaitGroup
	reading.Go(func() {
		defer func() { _, _ = io.Copy(io.Discard, results) }()
		for decoder := json.NewDecoder(bufio.NewReader(results)); decoder.More(); {
			var result api.LandResult
			if err := decoder.Decode(&result); err != nil {
				c.Error(err)
				return
			}
			for _, landed := range result.Landed {
				c.landed.Store(string(landed.Head), true)
			}
			for _, refused := range result.Refused {
				if refused.Reason != api.ReasonParent {
					c.Errorf("the lander refused %s: %s", refused.Branch, refused.Message)
				}
			}
		}
	})
	stop = sync.OnceFunc(func() {
		if err := errors.Join(lander.Process.Signal(syscall.SIGTERM), lander.Wait(), written.Close()); err != nil {
			c.Errorf("the lander did not stop cleanly: %v", err)
		}
		reading.Wait()
	})
	c.Cleanup(stop)
	return stop
}

func (c *crowd) await(what string, holds func() bool) {
	for !c.Failed() && !holds() {
		if time.Sleep(200 * time.Millisecond); time.Now().After(c.deadline) {
			c.Errorf("waited in vain for %s", what)
		}
	}
}

func (c *crowd) wrongInBase() (wrong string) {
	for _, f := range c.files {
		if got := text(c.main.execute("git", "show", "main:"+f.name).stdout); got != f.now {
			wrong += fmt.Sprintf("the base has %s as %s, want %s\n", f.name, got.brief(), f.now.brief())
		}
	}
	return wrong
}

func (c *crowd) script(i int) {
	p, random := c.at(fmt.Sprint("s", i)), rand.New(rand.NewPCG(c.seed, uint64(i)))
	for turn := 0; turn < turnsPerScript && !c.Failed(); turn++ {
		f, mark := c.files[random.IntN(len(c.files))], fmt.Sprintf("%s-turn%d", p.name, turn)
		c.await(p.name+"'s claim", func() bool {
			claim := ask[reply](p, "overlane claim acquire --wait --timeout 10s "+f.name, 0, 6).Claim
			return claim != nil && claim.State == api.StateActive
		})
		if c.Failed() {
			return
		}
		// The check that follows a sync has no verdict yet when somebody has moved meanwhile.
		outcome := ask[reply](p, "overlane claim sync", 0, 6).Outcome
		if !slices.Contains([]api.SyncOutcome{api.SyncCurrent, api.SyncRebased, api.SyncMerged}, outcome) {
			c.Fatalf("%s's sync is %s", p.name, outcome)
		}
		f.edit(p, mark, random)
		p.commit(mark)
		head := strings.TrimSpace(p.execute("git", "rev-parse", "HEAD").stdout)
		p.must("overlane claim release --done")
		c.await(mark+" to land", func() bool {
			_, landed := c.landed.Load(head)
			return landed || i%2 == 1
		})
	}
}

func (f *sharedFile) edit(p place, mark string, random *rand.Rand) {
	f.Lock()
	defer f.Unlock()
	if got := text(p.read(f.name)); got != f.now {
		p.Fatalf("after sync, %s has %s as %s, want %s", p.name, f.name, got.brief(), f.now.brief())
	}
	var next text
	switch roll := random.IntN(7); {
	case roll < 2 && f.before != f.now:
		next = f.before
	case f.now == "":
		next = newText(mark)
	case roll != 2:
		next = f.now.withBody(0, append(f.now.body(0), mark+"\n"))
	}
	f.before, f.now = f.now, next
	p.save(f.name, next)
}
