package main

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/overlane/overlane/internal/local/gittest"
)

// checkout is a repository of 500 files with a local server of its own.
type checkout struct {
	*lab
	root     string
	env      []string
	branches []string
	// edits lists the three files that each branch has changed.
	edits [][]string
}

func fileText(name, edit string) string {
	return name + "\n" + strings.Repeat("a line of the file\n", 10) + edit + "\n" + strings.Repeat("another line\n", 10)
}

func (l *lab) newCheckout(branches int) *checkout {
	env := slices.DeleteFunc(gittest.Env(), func(entry string) bool {
		return strings.HasPrefix(entry, "OVERLANE_") && !strings.HasPrefix(entry, "OVERLANE_POSTGRES_")
	})
	c := &checkout{lab: l, root: l.newDir(), env: append(env, "OVERLANE_HOME="+l.newDir())}
	var stream strings.Builder
	commit := func(branch, from string, files []string) {
		fmt.Fprintf(&stream, "commit refs/heads/%s\ncommitter Bench <bench@example.com> 1700000000 +0000\ndata 0\n%s",
			branch, from)
		for _, name := range files {
			text := fileText(name, branch)
			fmt.Fprintf(&stream, "M 100644 inline %s\ndata %d\n%s\n", name, len(text), text)
		}
	}
	var files []string
	for i := range 500 {
		files = append(files, fmt.Sprintf("pkg%d/file%d.go", i%25, i))
	}
	commit("main", "", files)
	random := rand.New(rand.NewPCG(1, 1))
	for i := range branches {
		name, edited := fmt.Sprint("feat/", i), []string{
			files[random.IntN(500)],
			files[random.IntN(500)],
			files[random.IntN(500)],
		}
		commit(name, "from refs/heads/main\n", edited)
		c.branches, c.edits = append(c.branches, name), append(c.edits, edited)
	}
	c.git("init", "--quiet", "--initial-branch=main")
	c.run(stream.String(), "git", []string{"fast-import", "--quiet"}, 0)
	c.git("checkout", "--quiet", "--force", "main")
	c.git("remote", "add", "origin", filepath.Join(c.root, "unused.git"))
	l.onClose(func() {
		// Not through the context, which an interrupt has ended.
		stop := exec.Command(l.binary, "server", "stop")
		stop.Env, stop.Stderr = c.env, os.Stderr
		check(stop.Run())
	})
	c.overlane("claim", "list")
	return c
}

// run returns the output of a program, which must end with one of the exit codes.
func (c *checkout) run(input, program string, args []string, codes ...int) []byte {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(c.ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stderr = c.root, c.env, strings.NewReader(input), &stderr
	output, err := cmd.Output()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		check(err)
	}
	expect(slices.Contains(codes, cmd.ProcessState.ExitCode()), "%s: %v\n%s%s", cmd, err, output, &stderr)
	return output
}

func (c *checkout) git(args ...string) string {
	return strings.TrimSpace(string(c.run("", "git", args, 0)))
}

func (c *checkout) overlane(args ...string) []byte { return c.run("", c.binary, args, 0) }
