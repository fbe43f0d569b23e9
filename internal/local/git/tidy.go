package git

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/overlane/overlane/internal/local/pause"
)

const (
	tidyEvery = time.Minute
	// inUse is the file in a temporary directory that its maker keeps locked. The kernel unlocks it after a kill.
	inUse = "overlane-in-use"
)

// tempDir makes a directory that KeepTidy removes if discard is never called.
func tempDir(kind string) (dir string, discard func(), err error) {
	parent, err := filepath.Abs(os.TempDir())
	if err != nil {
		return "", nil, err
	}
	if dir, err = os.MkdirTemp(parent, "overlane-"+kind+"-"); err != nil {
		return "", nil, err
	}
	lock := flock.New(filepath.Join(dir, inUse))
	discard = func() {
		_ = lock.Close() // Windows removes no open file.
		os.RemoveAll(dir)
	}
	if err := lock.Lock(); err != nil {
		discard()
		return "", nil, err
	}
	return dir, discard, nil
}

// sweepTempDirs removes the directories of killed processes, if they were made before a time.
func sweepTempDirs(before time.Time) {
	marks, _ := filepath.Glob(filepath.Join(os.TempDir(), "overlane-*", inUse))
	for _, mark := range marks {
		// A new one may be just about to be locked.
		if info, err := os.Lstat(mark); err != nil || !info.ModTime().Before(before) {
			continue
		}
		lock := flock.New(mark, flock.SetFlag(os.O_RDONLY))
		free, _ := lock.TryLock()
		if _ = lock.Close(); free {
			os.RemoveAll(filepath.Dir(mark))
		}
	}
}

// KeepTidy does, until it is stopped, the housekeeping that a repository needs if Overlane alone works in it all
// night, and some further chores. git starts its own only after commands such as commit. What fails is left for the
// next time.
func (r *Repo) KeepTidy(ctx context.Context, chores ...func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var tidying sync.WaitGroup
	tidying.Go(func() {
		for ; ctx.Err() == nil; _ = pause.For(ctx, tidyEvery) {
			for _, chore := range chores {
				_ = chore(ctx)
			}
			sweepTempDirs(time.Now().Add(-tidyEvery))
			r.packObjects(ctx)
		}
	})
	return func() { cancel(); tidying.Wait() }
}

// packObjects is git gc --auto, which by itself leaves loose what no ref reaches, as all of a discarded build is.
func (r *Repo) packObjects(ctx context.Context) {
	if r.Setting("gc.auto") == "0" {
		return
	}
	// git maintenance would do this, but not after a kill of any git commit that has left its lock behind.
	const worthAPack = 1000
	if loose := r.looseObjects(); len(loose) >= worthAPack {
		pack := filepath.Join(r.CommonDir, "objects", "pack", "loose")
		_, _ = r.git.run(ctx, lines(loose), "pack-objects", "--quiet", pack)
		_, _ = r.git.run(ctx, "", "prune-packed", "--quiet")
	}
	// Without --cruft, a git before 2.41 would unpack them again.
	_, _ = r.git.run(ctx, "", "-c", "gc.autoDetach=false", "gc", "--auto", "--quiet", "--cruft")
}

func (r *Repo) looseObjects() (ids []string) {
	paths, _ := fs.Glob(os.DirFS(r.CommonDir), "objects/??/*")
	for _, path := range paths {
		if id := strings.ReplaceAll(strings.TrimPrefix(path, "objects/"), "/", ""); isObjectID(id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// PruneTracking deletes the tracking refs of those of some branches that the PushRemote no longer has.
func (r *Repo) PruneTracking(ctx context.Context, branches []string) error {
	refs, err := r.Refs(ctx)
	tracked := slices.DeleteFunc(slices.Clone(branches), func(name string) bool { return refs.Remote[name] == "" })
	if len(tracked) == 0 {
		return err
	}
	tips, err := r.RemoteBranches(ctx, r.PushRemote())
	if err != nil {
		return err
	}
	deleted := slices.DeleteFunc(tracked, func(name string) bool { return tips[name] != "" })
	// A git that is killed would leave the lock on all packed refs.
	return r.forgetTracking(context.WithoutCancel(ctx), r.PushRemote(), deleted)
}

func (r *Repo) forgetTracking(ctx context.Context, remote string, branches []string) (err error) {
	var deletions []string
	for _, name := range branches {
		deletions = append(deletions, "delete "+remoteRefs+remote+"/"+name)
	}
	if len(deletions) > 0 {
		_, err = r.git.feed(ctx, lines(deletions), "update-ref", "--stdin")
	}
	return err
}
