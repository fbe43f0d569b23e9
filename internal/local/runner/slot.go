package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/internal/local/home"
)

// slot is a checkout that one run has to itself.
type slot struct {
	dir, state string
	lock       *flock.Flock
	throwAway  bool
}

// takeSlot locks the first checkout below parent that no process is using.
func takeSlot(parent string, throwAway bool) (*slot, error) {
	if err := home.MakePrivate(filepath.Dir(parent)); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return nil, err
	}
	first := filepath.Join(parent, "checkout")
	if throwAway {
		first = filepath.Join(parent, "fork")
	}
	for dir, n := first, 2; ; dir, n = fmt.Sprintf("%s-%d", first, n), n+1 {
		s := &slot{dir: dir, state: dir + ".state", lock: flock.New(dir + ".lock"), throwAway: throwAway}
		if locked, err := s.lock.TryLock(); locked || err != nil {
			return s, err
		}
	}
}

func (s *slot) release() {
	if s.throwAway {
		// What is left is tried again before the next run here.
		_ = s.wipe()
	}
	_ = s.lock.Unlock()
}

// fill makes the slot hold the job's commit. If that cannot be done, the base shows whose fault it is.
func (s *slot) fill(ctx context.Context, repo *git.Repo, job Job) Result {
	replica := git.Replica{Dir: s.dir, State: s.state, Commit: job.Commit, Base: job.Base}
	if present, err := repo.Present(ctx, []api.Commit{job.Commit}); err != nil {
		return ended(api.RunBroken, "%v", err)
	} else if !present[job.Commit] {
		return ended(api.RunBroken, "the lander's repository has no commit %s", job.Commit.Short())
	}
	if !s.throwAway && s.update(ctx, repo, replica) == nil {
		return Result{Outcome: api.RunPassed}
	}
	// An earlier run may have left anything behind, such as a directory that cannot be written to.
	err := ctx.Err()
	if err == nil {
		err = s.wipe()
	}
	if err == nil && s.update(ctx, repo, replica) == nil {
		return Result{Outcome: api.RunPassed}
	}
	if err == nil {
		err = s.update(ctx, repo, git.Replica{Dir: s.dir, State: s.state, Commit: job.Base.Commit, Base: job.Base})
	}
	if err == nil {
		if err = s.update(ctx, repo, replica); err == nil {
			return Result{Outcome: api.RunPassed}
		} else if ctx.Err() == nil {
			return ended(api.RunUnprepared, "it cannot be checked out: %v", err)
		}
	}
	return ended(api.RunBroken, "checking out into %s, which is safe to delete: %v", s.dir, err)
}

func (s *slot) update(ctx context.Context, repo *git.Repo, replica git.Replica) error {
	if s.throwAway {
		return repo.Replicate(ctx, replica)
	}
	// Included files are ignored ones, so they would stay after their originals have gone. They go first, since the
	// commit may track one of those names.
	record := filepath.Join(s.state, "included")
	if earlier, err := os.ReadFile(record); err == nil {
		names := slices.DeleteFunc(strings.Split(string(earlier), "\x00"), func(name string) bool { return name == "" })
		if err := eachBelow(s.dir, names, (*os.Root).RemoveAll); err != nil {
			return err
		}
	}
	if err := repo.Replicate(ctx, replica); err != nil {
		return err
	}
	placed, err := include(ctx, repo, s.dir)
	return errors.Join(err, os.WriteFile(record, []byte(strings.Join(placed, "\x00")), 0o600))
}

func (s *slot) wipe() error {
	// Some tools, such as Go's, make the directories of their caches read-only.
	_ = filepath.WalkDir(s.dir, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return errors.Join(os.RemoveAll(s.state), os.RemoveAll(s.dir))
}

// include copies the files that the repository's .worktreeinclude lists into another checkout.
func include(ctx context.Context, repo *git.Repo, dir string) ([]string, error) {
	names, err := repo.Included(ctx, dir)
	if err == nil {
		err = eachBelow(dir, names, func(root *os.Root, name string) error {
			return copyInto(root, name, filepath.Join(repo.Root, name))
		})
	}
	if err != nil {
		return names, fmt.Errorf("copying what .worktreeinclude lists: %w", err)
	}
	return names, nil
}

// eachBelow works through a root, so that no link in the checkout can lead outside it.
func eachBelow(dir string, names []string, do func(root *os.Root, name string) error) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range names {
		if err := do(root, filepath.FromSlash(name)); err != nil {
			return err
		}
	}
	return nil
}

func copyInto(root *os.Root, name, source string) error {
	info, err := os.Lstat(source)
	if err != nil {
		return err
	}
	if err := errors.Join(root.MkdirAll(filepath.Dir(name), 0o777), root.RemoveAll(name)); err != nil {
		return err
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		target, err := os.Readlink(source)
		if err != nil {
			return err
		}
		return root.Symlink(target, name)
	}
	from, err := os.Open(source)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	// The original's time keeps a build from taking the file for new.
	return errors.Join(err, to.Close(), root.Chtimes(name, info.ModTime(), info.ModTime()))
}
