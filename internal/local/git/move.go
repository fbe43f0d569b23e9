package git

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/overlane/overlane/api"
)

// Move takes a branch from exactly one commit to another.
type Move struct {
	Branch   string
	From, To api.Commit
	// Reason goes into the reflog.
	Reason string
	// Edits, if set, has uncommitted edits come along that touch the same files as the move.
	Edits *CarriedEdits
}

// CarriedEdits is commits that hold the tracked files as they are on disk, before and after a move, and the index
// after it.
type CarriedEdits struct{ Before, After, Staged api.Commit }

// Files is the way that the worktree's files go.
func (m Move) Files() Span {
	if m.Edits != nil {
		return Span{m.Edits.Before, m.Edits.After}
	}
	return Span{m.From, m.To}
}

// MoveRef moves a branch that is checked out nowhere.
func (r *Repo) MoveRef(ctx context.Context, m Move) error {
	ctx = context.WithoutCancel(ctx)
	_, err := r.online.text(ctx, "update-ref", "--create-reflog", "-m", m.Reason,
		localRefs+m.Branch, string(m.To), string(m.From))
	if err != nil {
		if tip, unknown := r.Tip(ctx, m.Branch); unknown == nil && tip != m.From {
			return ErrMoved
		}
	}
	return err
}

// MoveHead moves the branch that is checked out here, with its files. git's own commands leave half the files
// changed when they are killed or the disk is full, with nothing to tell those from the user's edits. So this notes
// the move first, changes the files and a copy of the index, then the branch, and then puts the copy in place. All the
// while it holds git's index.lock, as a second name of its note.
func (r *Repo) MoveHead(ctx context.Context, m Move) error {
	ctx = context.WithoutCancel(ctx)
	lock, err := lockFile(ctx, r.OwnFile("moving.lock"))
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := r.settleMove(ctx); err != nil {
		return err
	}
	note, _ := json.Marshal(m)
	if err := os.WriteFile(r.moveNote(), note, 0o600); err != nil {
		os.Remove(r.moveNote())
		return err
	}
	if err := r.lockIndex(); err != nil {
		os.Remove(r.moveNote())
		return err
	}
	if err := errors.Join(r.moveFilesAndRef(ctx, m), r.settleMove(ctx)); err != nil {
		return err
	}
	// As after git's own merge, the hook cannot change the outcome.
	_, _ = r.online.run(ctx, "", "hook", "run", "--ignore-missing", "post-merge", "--", "0")
	return nil
}

func (r *Repo) moveNote() string  { return r.OwnFile("moving") }
func (r *Repo) nextIndex() string { return filepath.Join(r.GitDir, "overlane-index") }

// lockIndex waits a little, since editors and prompts take the lock for a moment.
func (r *Repo) lockIndex() (err error) {
	for range 200 {
		if err = os.Link(r.moveNote(), r.index()+".lock"); !errors.Is(err, fs.ErrExist) {
			return err
		}
		time.Sleep(10 * time.Millisecond)
	}
	return fmt.Errorf("%s.lock exists; if no git command is running in %s, remove it", r.index(), r.Root)
}

func (r *Repo) moveFilesAndRef(ctx context.Context, m Move) error {
	head, err := r.git.text(ctx, "rev-parse", "HEAD", "--symbolic-full-name", "HEAD")
	if err != nil {
		return err
	} else if head != string(m.From)+"\n"+localRefs+m.Branch {
		return ErrMoved
	}
	if err := copyIndex(r.index(), r.nextIndex()); err != nil {
		return err
	}
	files := m.Files()
	refresh := []string{"update-index", "-q", "--refresh"}
	checkOut := []string{"read-tree", "-m", "-u", "--no-recurse-submodules", string(files.From), string(files.To)}
	steps := [][]string{refresh, checkOut}
	if m.Edits != nil {
		// With the edits in the index, git moves them along with the other files.
		indexAs := func(c api.Commit) []string { return []string{"read-tree", "--reset", string(c)} }
		steps = [][]string{indexAs(files.From), refresh, checkOut, indexAs(m.Edits.Staged)}
	}
	for _, args := range steps {
		if _, err := r.online.with("GIT_INDEX_FILE="+r.nextIndex()).text(ctx, args...); err != nil {
			return err
		}
	}
	if _, err := r.online.text(ctx, "update-ref", "--no-deref", "ORIG_HEAD", string(m.From)); err != nil {
		return err
	}
	return r.MoveRef(ctx, m)
}

// SettleMove finishes or takes back a move that was cut short in this worktree.
func (r *Repo) SettleMove(ctx context.Context) error {
	if !exists(r.moveNote()) {
		return nil
	}
	lock, err := lockFile(ctx, r.OwnFile("moving.lock"))
	if err != nil {
		return err
	}
	defer lock.Close()
	return r.settleMove(context.WithoutCancel(ctx))
}

// settleMove goes by the branch: once that has moved only the index is left to do, and until then the files go back.
func (r *Repo) settleMove(ctx context.Context) error {
	info, err := os.Stat(r.moveNote())
	if err != nil {
		return nil //nolint:nilerr // No move was under way.
	}
	lockInfo, _ := os.Stat(r.index() + ".lock")
	locked := os.SameFile(info, lockInfo)
	var m Move
	// A note that cannot be read was never finished, so nothing was changed under it.
	if note, err := os.ReadFile(r.moveNote()); err == nil && json.Unmarshal(note, &m) == nil && exists(r.nextIndex()) {
		if err := r.settleFiles(ctx, m, locked); err != nil {
			if locked {
				os.Remove(r.index() + ".lock")
			}
			return fmt.Errorf("settling a move of %s that was cut short in %s: %w", m.Branch, r.Root, err)
		}
	}
	if os.Remove(r.nextIndex()); locked {
		os.Remove(r.index() + ".lock")
	}
	return os.Remove(r.moveNote())
}

func (r *Repo) settleFiles(ctx context.Context, m Move, locked bool) error {
	os.Remove(r.nextIndex() + ".lock")
	head, err := r.git.text(ctx, "rev-parse", "HEAD")
	switch {
	case err != nil:
	case api.Commit(head) == m.To && locked:
		err = os.Rename(r.nextIndex(), r.index())
	case api.Commit(head) == m.To:
		// Somebody has removed the lock, and may have changed the index since.
		_, _ = r.git.text(ctx, "read-tree", "-i", "-m", string(m.From), string(m.To))
	case api.Commit(head) == m.From:
		err = r.takeBack(ctx, m.Files())
	}
	return err
}

// takeBack restores the files that a move had begun to change. One that somebody has edited since stays as it is.
func (r *Repo) takeBack(ctx context.Context, span Span) error {
	changes, err := r.Changes(ctx, []Span{span})
	if err != nil {
		return err
	}
	var restore strings.Builder
	for _, name := range changes[span] {
		path := filepath.Join(r.Root, name)
		content, err := readFileOrLink(path)
		if err == nil {
			written, _ := r.online.feed(ctx, "", "cat-file", "--filters", string(span.To)+":"+name)
			// A full disk leaves the start of a file.
			if !strings.HasPrefix(written, content) {
				continue
			}
			if err := os.Remove(path); err != nil {
				return err
			}
			os.Remove(filepath.Dir(path)) // A file may have to take the place of a directory that is now empty.
		}
		restore.WriteString(name + "\x00")
	}
	git := r.online.with("GIT_INDEX_FILE=" + r.nextIndex())
	if _, err := git.text(ctx, "read-tree", "--reset", string(span.From)); err != nil {
		return err
	}
	// The status is 1 for the files that the move had added, which are not to come back.
	out, err := git.run(ctx, restore.String(), "checkout-index", "--quiet", "-z", "--stdin")
	if err == nil && (out.status > 1 || out.reportedError()) {
		err = out.failure([]string{"checkout-index"})
	}
	return err
}

func readFileOrLink(path string) (string, error) {
	if target, err := os.Readlink(path); err == nil {
		return target, nil
	}
	content, err := os.ReadFile(path)
	return string(content), err
}

// SaveEdits returns a commit of the tracked files as they are on disk, whose second parent has the index. It changes
// neither them nor the list of stashes.
func (r *Repo) SaveEdits(ctx context.Context) (api.Commit, error) {
	id, err := r.git.text(ctx, "stash", "create")
	return api.Commit(id), err
}
