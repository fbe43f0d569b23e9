package setup

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/overlane/overlane/internal/local/git"
)

const (
	shebang = "#!/bin/sh\n"
	// Only a refusal, exit 5, stops the commit: a colleague without Overlane can still commit.
	unlessRefused = ` || [ $? -ne 5 ]`
	// A hook that is no shell script is renamed, and run from ours.
	movedSuffix = ".before-overlane"
	runMoved    = `exec "$0` + movedSuffix + `" "$@"` + "\n"
)

// prepareGit sets up the hook that git runs now, and the files from which a manager will write it again.
func prepareGit(ctx context.Context, repo *git.Repo, options Options) (plan Plan, err error) {
	dir, husky, err := scriptDir(ctx, repo)
	if err != nil {
		return plan, err
	}
	var managed []Change
	forScript := options
	for _, m := range managers {
		if config := m.configIn(repo.Root); config != "" {
			change, err := rewrite(config, func(old string) (string, error) { return m.edit(old, options) })
			if err != nil {
				return plan, err
			}
			managed = append(managed, change)
			forScript.Remove = forScript.Remove || strings.Contains(readText(dir, "pre-commit"), m.signature)
		}
	}
	if info, err := os.Stat(filepath.Join(repo.Root, ".husky")); err == nil && info.IsDir() &&
		dir != filepath.Join(repo.Root, ".husky") {
		later, err := prepareScript(repo, filepath.Join(repo.Root, ".husky"), true, options)
		if err != nil {
			return plan, err
		}
		managed = append(managed, later.Changes...)
	}
	plan, err = prepareScript(repo, dir, husky, forScript)
	plan.Changes = append(plan.Changes, managed...)
	return plan, err
}

// scriptDir finds the pre-commit script. husky rewrites its own directory at every install,
// and runs the script above it with sh.
func scriptDir(ctx context.Context, repo *git.Repo) (dir string, husky bool, err error) {
	if dir, err = repo.HooksDir(ctx); filepath.Base(dir) == "_" {
		return filepath.Dir(dir), true, nil
	}
	return dir, false, err
}

// gitInstalled reports whether a commit would now run our hook, directly or through a manager.
func gitInstalled(ctx context.Context, repo *git.Repo) (bool, error) {
	dir, _, err := scriptDir(ctx, repo)
	script := readText(dir, "pre-commit")
	run := strings.Split(script, "\n")
	for _, m := range managers {
		if strings.Contains(script, m.signature) {
			run = append(run, strings.Split(readText(m.configIn(repo.Root)), "\n")...)
		}
	}
	return slices.ContainsFunc(run, runsGitHook), err
}

func runsGitHook(line string) bool {
	return strings.Contains(line, "overlane") && hookCommand(Git).MatchString(line) &&
		!strings.HasPrefix(strings.TrimSpace(line), "#")
}

// prepareScript puts one line at the top of the pre-commit hook, where an exec or an exit
// further down cannot skip it.
func prepareScript(repo *git.Repo, dir string, husky bool, options Options) (plan Plan, err error) {
	path := filepath.Join(dir, "pre-commit")
	var before string
	change, err := rewrite(path, func(old string) (string, error) {
		before = old
		info, err := os.Stat(path)
		if err == nil && info.Mode()&0o100 == 0 && runtime.GOOS != "windows" && !husky && !options.Remove {
			return "", errors.New("git skips this hook because it is not executable; make it so, or remove it")
		}
		return editHookScript(old, options, husky), nil
	})
	change.mode = 0o755
	plan.Changes = []Change{change}
	switch {
	case err != nil:
	case options.Remove && string(change.content) == shebang+runMoved:
		plan.Changes = []Change{{Path: path, Action: Updated, movedFrom: path + movedSuffix}}
	case !options.Remove && !husky && !isShellScript(before):
		if _, err := os.Lstat(path + movedSuffix); !errors.Is(err, fs.ErrNotExist) {
			return plan, errors.New(path + movedSuffix + " is in the way; remove it")
		}
		change.content = []byte(editHookScript(shebang+runMoved, options, false))
		plan.Changes = []Change{{Path: path + movedSuffix, Action: Created, movedFrom: path}, change}
	}
	if !options.Remove {
		plan.Notes = gitNotes(repo, dir, before, husky, options)
	}
	return plan, err
}

// isShellScript also holds for text without a shebang, which git runs with sh.
func isShellScript(content string) bool {
	if !strings.HasPrefix(content, "#!") {
		return !strings.ContainsRune(content, 0)
	}
	first, _, _ := strings.Cut(content, "\n")
	return regexp.MustCompile(`[/ ](ba|da|z|k|a)?sh(\s|$)`).MatchString(first)
}

func editHookScript(old string, options Options, husky bool) string {
	lines := slices.Collect(strings.Lines(old))
	slot := slices.IndexFunc(lines, runsGitHook)
	line := "overlane hook git" + options.flags() + unlessRefused + " || exit 1\n"
	switch {
	case options.Remove && slot >= 0:
		if lines = slices.DeleteFunc(lines, runsGitHook); slices.Equal(lines, []string{shebang}) {
			return ""
		}
	case options.Remove:
	case slot >= 0:
		lines[slot] = withFlags(Git, lines[slot], options.flags())
	case old == "" && !husky:
		return shebang + line
	case strings.HasPrefix(old, "#!"):
		lines[0] = strings.TrimSuffix(lines[0], "\n") + "\n" + line
	default:
		return line + old
	}
	return strings.Join(lines, "")
}

func gitNotes(repo *git.Repo, dir, script string, husky bool, options Options) (notes []string) {
	within := func(parent string) bool {
		relative, err := filepath.Rel(parent, dir)
		return err == nil && filepath.IsLocal(relative)
	}
	switch {
	case husky:
		notes = append(notes, "husky runs hooks in a new worktree only once its packages are installed there")
	case !within(repo.CommonDir) && !within(repo.Root):
		notes = append(notes,
			"core.hooksPath is outside this repository, so the hook also runs in every other one that uses "+dir)
	}
	if strings.Contains(script, "lefthook") {
		notes = append(notes, "lefthook will rewrite this hook; to keep the check, give it a pre-commit job that "+
			"runs: overlane hook git"+options.flags())
	}
	return notes
}
