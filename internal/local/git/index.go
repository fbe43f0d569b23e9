package git

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

func (r *Repo) index() string { return filepath.Join(r.GitDir, "index") }

// commitIndex is the index that a commit in progress uses. `git commit -a` tells its hooks of a
// temporary one, which is not ours if it lies in another worktree's git directory.
func (r *Repo) commitIndex() string {
	if named := os.Getenv("GIT_INDEX_FILE"); named != "" {
		index := absoluteFrom(r.Root, named)
		dir, err := filepath.EvalSymlinks(filepath.Dir(index))
		if err == nil && exists(index) && (dir == r.GitDir || !exists(filepath.Join(dir, "HEAD"))) {
			return index
		}
	}
	return r.index()
}

// scratchIndex returns a runner on a copy of the worktree's index, so that nobody's index is changed or even locked.
func (r *Repo) scratchIndex() (git runner, discard func(), err error) {
	dir, discard, err := tempDir("index")
	if err != nil {
		return runner{}, nil, err
	}
	index := filepath.Join(dir, "index")
	if err := copyIndex(r.index(), index); err != nil && !errors.Is(err, fs.ErrNotExist) {
		discard()
		return runner{}, nil, err
	}
	return r.git.with("GIT_INDEX_FILE=" + index), discard, nil
}

// copyIndex keeps the index's date, by which git knows the entries whose own dates it cannot trust.
func copyIndex(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	// As git does, so that a full disk leaves no half of an index.
	draft := to + ".lock"
	if err := os.WriteFile(draft, content, 0o600); err != nil {
		return err
	}
	if err := os.Chtimes(draft, info.ModTime(), info.ModTime()); err != nil {
		return err
	}
	return os.Rename(draft, to)
}

// onScratchIndex keeps a command that writes the copy from writing a shared index beside the real
// one, running a hook, or refusing a file for its line endings.
func onScratchIndex(args ...string) []string {
	return append([]string{
		"-c", "core.splitIndex=false", "-c", "core.hooksPath=" + os.DevNull, "-c", "core.safecrlf=false",
	}, args...)
}
