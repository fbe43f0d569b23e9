package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/overlane/overlane/api"
)

// agent edits its places on a branch and in a worktree of its own.
type agent struct {
	shell
	branch string
	places []place
	delay  time.Duration

	conflicts, handoffs int
	blocked             time.Duration
	started, committed  time.Time
}

// run starts the agents, and lands each one's branch when it is finished.
func (s scenario) run(dir shell, m manner) (outcome, error) {
	o, repo := outcome{manner: m}, dir.in("repo")
	agents, err := s.prepare(dir, repo)
	if err != nil {
		return o, err
	}
	var (
		working sync.WaitGroup
		landing sync.Mutex
	)
	failures, began := make([]error, len(agents)), time.Now()
	for i, a := range agents {
		working.Go(func() {
			if failures[i] = a.work(m, s.work); failures[i] != nil {
				return
			}
			landing.Lock()
			defer landing.Unlock()
			var conflicts int
			conflicts, failures[i] = repo.merge(a.branch)
			o.conflicts, o.handoffs = o.conflicts+a.conflicts+conflicts, o.handoffs+a.handoffs
			o.blocked, o.taken = o.blocked+a.blocked, o.taken+a.committed.Sub(a.started)
			o.elapsed = max(o.elapsed, a.committed.Sub(began))
		})
	}
	working.Wait()
	if err := errors.Join(failures...); err != nil {
		return o, err
	}
	for _, a := range agents {
		for _, p := range a.places {
			content, err := os.ReadFile(filepath.Join(repo.dir, p.file))
			if err != nil {
				return o, err
			}
			o.made++
			if strings.Contains(string(content), a.branch+"\n") {
				o.kept++
			}
		}
	}
	return o, nil
}

func (s scenario) prepare(dir, repo shell) (agents []*agent, err error) {
	err = os.MkdirAll(repo.dir, 0o755)
	for n := range s.hotFiles {
		err = errors.Join(err, os.WriteFile(filepath.Join(repo.dir, hotFile(n)), []byte(firstContent(s.lines)), 0o644))
	}
	err = errors.Join(err, repo.git("init", "-b", "main"), repo.git("add", "."), repo.git("commit", "-m", "Start"))
	random := rand.New(rand.NewPCG(s.seed, 2))
	for i, places := range s.tasks() {
		name, delay := fmt.Sprint("agent", i), time.Duration(random.Float64()*float64(s.stagger))
		agents = append(agents, &agent{shell: dir.in(name), branch: name, places: places, delay: delay})
		err = errors.Join(err, repo.git("worktree", "add", agents[i].dir))
	}
	return agents, err
}

func (a *agent) work(m manner, duration time.Duration) (err error) {
	time.Sleep(a.delay)
	if a.delay > 0 {
		if err := a.git("merge", "--ff-only", "main"); err != nil {
			return err
		}
	}
	a.started = time.Now()
	if m != alone {
		defer func() {
			// Also after a failure, or the others would wait out the lease.
			_, releaseErr := a.overlane("", "claim", "release", "--all", "--done")
			err = errors.Join(err, releaseErr)
		}()
		if err := a.claim(m); err != nil {
			return err
		}
	}
	for _, p := range a.places {
		if err := a.edit(p, m); err != nil {
			return err
		}
	}
	time.Sleep(duration)
	err = a.git("commit", "-am", a.branch)
	a.committed = time.Now()
	return err
}

func (a *agent) claim(m manner) error {
	args := []string{"claim", "acquire", "--wait", "--json"}
	for _, p := range a.places {
		content, err := os.ReadFile(filepath.Join(a.dir, p.file))
		if err != nil {
			return err
		}
		if m == byLine {
			args = append(args, "--lines", p.numberedIn(string(content)))
		} else {
			args = append(args, p.file)
		}
	}
	printed, err := a.overlane("", args...)
	if err != nil {
		return err
	}
	var granted api.ClaimResult
	if err := json.Unmarshal(printed, &granted); err != nil {
		return err
	}
	a.blocked = granted.Claim.GrantedAt.Sub(granted.Claim.RequestedAt)
	if m == queueOnly {
		return nil
	}
	for _, h := range granted.Handoff {
		revision, ok := strings.CutPrefix(h.Command, "git merge ")
		if !ok {
			return fmt.Errorf("unexpected hand-off command %q", h.Command)
		}
		conflicts, err := a.merge(revision)
		if err != nil {
			return err
		}
		a.conflicts, a.handoffs = a.conflicts+conflicts, a.handoffs+1
	}
	return nil
}

// edit asks the hook first, as Claude Code does.
func (a *agent) edit(p place, m manner) error {
	path := filepath.Join(a.dir, p.file)
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	edited := p.edited(string(content), a.branch)
	if m != alone {
		event, _ := json.Marshal(map[string]any{
			"hook_event_name": "PreToolUse", "session_id": a.branch, "tool_name": "Write",
			"tool_input": map[string]string{"file_path": path, "content": edited},
		})
		reply, err := a.overlane(string(event), "hook", "claude", "--block",
			"--by-line="+strconv.FormatBool(m == byLine))
		if err != nil || strings.Contains(string(reply), `"deny"`) {
			return errors.Join(err, fmt.Errorf("the hook refused a claimed edit: %s", reply))
		}
	}
	return os.WriteFile(path, []byte(edited), 0o644)
}
