// Package setup adds Overlane to the configuration of coding tools and to git's hooks,
// and takes it out again. It changes only its own entries, and plans every change before
// it makes one, so a file that it cannot read leaves all files as they are.
package setup

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/agenttool"
	"github.com/overlane/overlane/internal/local/atomicfile"
	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/internal/text"
)

// Target is something that Overlane can be set up for.
type Target string

// Git is the one target that is no coding tool.
const Git Target = "git"

// Targets lists them all.
func Targets() (targets []Target) {
	for _, name := range agenttool.Names() {
		targets = append(targets, Target(name))
	}
	return append(targets, Git)
}

// Instructions are a few lines for a repository's AGENTS.md.
const Instructions = `## Sharing this repository
Other agents work here too. Use Overlane's MCP tools, which also work from a sandbox.
Before editing, call claim_path, and sync_branch if it gives you a hand-off.
If queued, call wait_claim or work elsewhere; never go round a claim through the shell.
Commit, then call release_claim with done.`

// Options say what to install.
type Options struct {
	Block, AutoClaim, ByLine bool
	// Unattended also writes the permission that a tool needs to call Overlane with nobody there to ask.
	Unattended bool
	// Remove takes out what was installed.
	Remove bool
}

func (o Options) flags() (flags string) {
	if o.Block {
		flags += " --block"
	}
	if o.AutoClaim {
		flags += " --auto-claim"
	}
	if o.ByLine {
		flags += " --by-line"
	}
	return flags
}

// Action is what happens to a file.
type Action string

// The actions.
const (
	Created   Action = "created"
	Updated   Action = "updated"
	Removed   Action = "removed"
	Unchanged Action = "unchanged"
)

// Change is one file's new content.
type Change struct {
	Path   string `json:"path"`
	Action Action `json:"action"`
	// content may hold the user's credentials, so it is not printed.
	content []byte
	mode    fs.FileMode
	// movedFrom is set when the file is another one renamed.
	movedFrom string
}

// Plan is all that setting up a target takes.
type Plan struct {
	Changes []Change
	// Notes are what the user has to know or do.
	Notes []string
}

// Prepare plans the changes to a checkout, and makes none.
func Prepare(ctx context.Context, repo *git.Repo, target Target, options Options) (Plan, error) {
	if target == Git {
		return prepareGit(ctx, repo, options)
	}
	return prepareTool(repo, target, options)
}

// readText returns "" for a file that cannot be read.
func readText(path ...string) string {
	saved, _ := os.ReadFile(filepath.Join(path...))
	return string(text.FromFile(saved))
}

// rewrite plans a file's change. edit sees its text without a byte order mark, and returns "" to remove it.
func rewrite(path string, edit func(old string) (string, error)) (Change, error) {
	change := Change{Path: path, Action: Updated, mode: 0o644}
	saved, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		change.Action, err = Created, nil
	}
	old, edited := string(text.FromFile(saved)), ""
	if err == nil {
		edited, err = edit(old)
	}
	switch mark := "\ufeff"; {
	case err != nil:
		return change, api.Fail(api.CodeInvalid,
			"%s: %v; nothing was changed, so mend that file and run this again", path, err)
	case edited == old:
		change.Action = Unchanged
	case edited == "":
		change.Action = Removed
	case bytes.HasPrefix(saved, []byte(mark)):
		change.content = []byte(mark + edited)
	default:
		change.content = []byte(edited)
	}
	return change, nil
}

func lineEnd(content string) string {
	if strings.Contains(content, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// Apply makes the changes.
func (p Plan) Apply() error {
	for _, c := range p.Changes {
		if err := c.apply(); err != nil {
			return fmt.Errorf("changing %s: %w", c.Path, err)
		}
	}
	return nil
}

func (c Change) apply() error {
	info, err := os.Lstat(c.Path)
	isLink := err == nil && info.Mode()&fs.ModeSymlink != 0
	switch {
	case c.Action == Unchanged:
		return nil
	case c.movedFrom != "":
		return os.Rename(c.movedFrom, c.Path)
	case c.Action == Removed && !isLink:
		return os.Remove(c.Path)
	case c.Action == Removed && filepath.Ext(c.Path) == ".json":
		// A linked file is shared, as by a dotfile manager, so it stays, empty but valid.
		c.content = []byte("{}\n")
	}
	return c.replace()
}

// replace swaps a whole file in, so that a tool that watches it never reads half. It keeps
// the file's mode, and a symbolic link to it.
func (c Change) replace() error {
	path, mode := c.Path, c.mode
	if info, err := os.Stat(path); err == nil {
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
		mode = info.Mode().Perm()
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return atomicfile.Replace(path, c.content, mode)
}

// Installed lists the targets whose hooks a checkout has.
func Installed(ctx context.Context, repo *git.Repo) (found []Target, err error) {
	for _, name := range agenttool.Names() {
		plan, unreadable := prepareTool(repo, Target(name), Options{Remove: true})
		err = errors.Join(err, unreadable)
		if unreadable == nil && plan.Changes[0].Action != Unchanged {
			found = append(found, Target(name))
		}
	}
	guarded, unknown := gitInstalled(ctx, repo)
	if guarded {
		found = append(found, Git)
	}
	return found, errors.Join(err, unknown)
}
