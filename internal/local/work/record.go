package work

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/internal/local/home"
)

// record is what outlives the supervisor of a task. It is saved after every stage.
type record struct {
	progress
	// Digest stands for the prompt.
	Digest string
	// Worktree is set before the branch is made, and so shows that the branch is the supervisor's.
	Worktree string
	// Whole says that the worktree has been checked out and prepared to the end.
	Whole bool
	// Placed are the untracked files that were there before the agent.
	Placed []string
	// Marked are the files into which the last sync wrote conflict markers.
	Marked []string
	Pushed api.Commit
	// OutputFrom is where the output of a conversation under way begins in the log.
	OutputFrom *int64
}

func (t *supervision) path(name string) string { return filepath.Join(t.dir, name) }

func (t *supervision) save() error {
	encoded, err := json.Marshal(t.record)
	if err != nil {
		return err
	}
	return home.WritePrivate(t.path("record.json"), string(encoded))
}

// take locks a task and reads how far it has come. It refuses one whose branch is somebody else's.
func (s *supervisor) take(ctx context.Context, task Task, refs git.Refs) (t *supervision, err error) {
	t = &supervision{supervisor: s, Task: task}
	t.dir = filepath.Join(s.w.Repo.SharedFile("work"), url.PathEscape(task.Name))
	if err := os.MkdirAll(t.dir, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(t.path("lock"))
	if free, err := lock.TryLock(); err != nil {
		return nil, err
	} else if !free {
		return nil, api.Fail(api.CodeAlreadyExists, "another overlane work has the task %s", task.Name).Run(api.DoQueue)
	}
	s.locks = append(s.locks, lock)
	saved, err := os.ReadFile(t.path("record.json"))
	if err == nil {
		err = json.Unmarshal(saved, &t.record)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("reading %s: %w", t.path("record.json"), err)
	}
	digest := home.Digest(task.Prompt, 32)
	if t.Digest == digest && t.Stage == finished {
		return t, nil
	}
	if t.Worktree != "" && refs.Local[task.Name] != "" {
		if t.Digest != digest {
			return nil, api.Fail(api.CodeAlreadyExists, "the branch %s has the work of another prompt; give this task "+
				"another name, or remove the worktree %s and the branch", task.Name, t.Worktree)
		}
		return t, nil
	}
	if t.Digest == digest && (t.Stage == awaiting || t.Stage == removing) {
		// Somebody has deleted the branch, which does not undo its landing.
		if e, _, err := t.entry(ctx); err != nil || t.Stage == removing || e.State == api.EntryLanded {
			return t, err
		}
	}
	t.record = record{Digest: digest}
	for _, branches := range []map[string]api.Commit{refs.Local, refs.Remote} {
		for name := range branches {
			if clash(name, task.Name) {
				return nil, api.Fail(api.CodeAlreadyExists,
					"the task %s needs a branch of its name, and the branch %s is in the way; rename one of them",
					task.Name, name)
			}
		}
	}
	return t, nil
}

// clash reports whether two branches cannot both exist, at least where file names have no case.
func clash(a, b string) bool {
	a, b = strings.ToLower(a)+"/", strings.ToLower(b)+"/"
	return strings.HasPrefix(a, b) || strings.HasPrefix(b, a)
}

func (t *supervision) result() api.TaskResult {
	r := api.TaskResult{
		Name: t.Name, Branch: t.Name, Outcome: t.Outcome, Attempts: t.Attempts, CostUSD: t.CostUSD, Commit: t.Offered,
		Reason: t.Reason, NewFiles: append([]string{}, t.NewFiles...), Worktree: t.Worktree, Next: t.Next,
	}
	if t.Stage == removing || t.Stage == finished {
		r.Commit = t.LandedIn
	}
	if t.Attempts > 0 || exists(t.path(prepareLog)) {
		r.Log = t.dir
	}
	return r
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
