package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// shell runs programs in one directory, cut off from the user's git and Overlane settings.
type shell struct {
	dir, program string
	env          []string
}

func newShell(scratch, program string) shell {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "GIT_") || strings.HasPrefix(entry, "OVERLANE_")
	})
	return shell{dir: scratch, program: program, env: append(env,
		"OVERLANE_HOME="+filepath.Join(scratch, "home"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+os.DevNull,
		"GIT_AUTHOR_NAME=Agent", "GIT_AUTHOR_EMAIL=agent@example.com", "GIT_COMMITTER_NAME=Agent",
		"GIT_COMMITTER_EMAIL=agent@example.com",
	)}
}

func (s shell) in(name string) shell {
	s.dir = filepath.Join(s.dir, name)
	return s
}

func (s shell) run(input, program string, args ...string) ([]byte, error) {
	var complaint bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stderr = s.dir, s.env, strings.NewReader(input), &complaint
	out, err := cmd.Output()
	if err != nil {
		return out, fmt.Errorf("%s: %w: %s%s", cmd, err, out, &complaint)
	}
	return out, nil
}

func (s shell) overlane(input string, args ...string) ([]byte, error) {
	return s.run(input, s.program, args...)
}

func (s shell) git(args ...string) error {
	_, err := s.run("", "git", args...)
	return err
}

// merge counts a conflict, and gives that merge up. There is something to abort only after one.
func (s shell) merge(revision string) (conflicts int, err error) {
	if err = s.git("merge", "--no-edit", revision); err != nil && s.git("merge", "--abort") == nil {
		return 1, nil
	}
	return 0, err
}
