package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/overlane/overlane/api"
)

// agent appends a line to each of its files, on a branch and in a worktree of its own.
type agent struct {
	shell
	branch string
	files  []string

	conflicts, handoffs int
	blocked             time.Duration
	committed           time.Time
}

// run starts all agents at once from one commit, and then lands their branches in the order they finished.
func (s scenario) run(dir shell, m manner) (outcome, error) {
	o, repo := outcome{manner: m}, dir.in("repo")
	agents, err := s.prepare(dir, repo)
	if err != nil {
		return o, err
	}
	var working sync.WaitGroup
	failures, began := make([]error, len(agents)), time.Now()
	for i, a := range agents {
		working.Go(func() { failures[i] = a.work(m, s.work) })
	}
	working.Wait()
	if err := errors.Join(failures...); err != nil {
		return o, err
	}
	slices.SortFunc(agents, func(a, b *agent) int { return a.committed.Compare(b.committed) })
	for _, a := range agents {
		conflicts, err := repo.merge(a.branch)
		if err != nil {
			return o, err
		}
		o.conflicts, o.handoffs = o.conflicts+a.conflicts+conflicts, o.handoffs+a.handoffs
		o.blocked, o.elapsed = o.blocked+a.blocked, a.committed.Sub(began)
	}
	for _, a := range agents {
		for _, file := range a.files {
			content, err := os.ReadFile(filepath.Join(repo.dir, file))
			if err != nil {
				return o, err
			}
			if o.made++; strings.Contains(string(content), a.branch+"\n") {
				o.kept++
			}
		}
	}
	return o, nil
}

func (s scenario) prepare(dir, repo shell) (agents []*agent, err error) {
	err = os.MkdirAll(repo.dir, 0o755)
	for n := range s.hotFiles {
		err = errors.Join(err, os.WriteFile(filepath.Join(repo.dir, hotFile(n)), []byte("routes:\n"), 0o644))
	}
	err = errors.Join(err, repo.git("init", "-b", "main"), repo.git("add", "."), repo.git("commit", "-m", "Start"))
	for i, files := range s.tasks() {
		name := fmt.Sprint("agent", i)
		agents = append(agents, &agent{shell: dir.in(name), branch: name, files: files})
		err = errors.Join(err, repo.git("worktree", "add", agents[i].dir))
	}
	return agents, err
}

func (a *agent) work(m manner, duration time.Duration) (err error) {
	if m != alone {
		defer func() {
			// Also after a failure, or the others would wait out the lease.
			_, releaseErr := a.overlane("", "claim", "release", "--all", "--done")
			err = errors.Join(err, releaseErr)
		}()
		if err := a.claim(m == withHandoff); err != nil {
			return err
		}
	}
	for _, file := range a.files {
		if err := a.edit(filepath.Join(a.dir, file), m != alone); err != nil {
			return err
		}
	}
	time.Sleep(duration)
	err = a.git("commit", "-am", a.branch)
	a.committed = time.Now()
	return err
}

func (a *agent) claim(takeHandoff bool) error {
	printed, err := a.overlane("", append([]string{"claim", "acquire", "--wait", "--json"}, a.files...)...)
	if err != nil {
		return err
	}
	var granted api.ClaimResult
	if err := json.Unmarshal(printed, &granted); err != nil {
		return err
	}
	a.blocked = granted.Claim.GrantedAt.Sub(granted.Claim.RequestedAt)
	if !takeHandoff {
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
func (a *agent) edit(path string, hooked bool) error {
	if hooked {
		quoted, _ := json.Marshal(path)
		event := fmt.Sprintf(`{"hook_event_name":"PreToolUse","session_id":%q,"tool_name":"Edit","tool_input":{"file_path":%s}}`, a.branch, quoted)
		if reply, err := a.overlane(event, "hook", "claude", "--block"); err != nil || strings.Contains(string(reply), `"deny"`) {
			return errors.Join(err, fmt.Errorf("the hook refused a claimed file: %s", reply))
		}
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(content, a.branch+"\n"...), 0o644)
}
