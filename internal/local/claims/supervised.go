package claims

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/home"
)

// SupervisedLease is the lease of every claim made under a supervisor. The supervisor renews them, so
// they lapse soon after it is killed.
const SupervisedLease = 2 * time.Minute

const offeredBySupervisor = "the scope is free, and the branch is offered once the whole task has succeeded"

// refusedDir has a file for each scope in which an edit was refused.
func refusedDir(w *checkout.Workspace) string { return filepath.Join(w.Keys.Dir(), "refused") }

func refusedFile(w *checkout.Workspace, s api.Scope) (path, content string) {
	encoded, _ := json.Marshal(s) // A scope always encodes.
	return filepath.Join(refusedDir(w), home.Digest(string(encoded), 16)), string(encoded)
}

// NoteRefused records, for a supervisor, that edits in some scopes were refused.
func NoteRefused(w *checkout.Workspace, scopes []api.Scope) error {
	for _, s := range scopes {
		if err := home.WritePrivate(refusedFile(w, s)); err != nil {
			return err
		}
	}
	return nil
}

// Refused lists the files and lines in which the agent was refused an edit, and which it has not held
// since. A grant that comes after its conversation has ended does not count, as the edit is still to
// be made. The scopes can be given to Acquire as they are.
func Refused(w *checkout.Workspace) (scopes []api.Scope, err error) {
	entries, err := os.ReadDir(refusedDir(w))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		var s api.Scope
		// Another hook may be writing or removing the file.
		if saved, _ := os.ReadFile(filepath.Join(refusedDir(w), entry.Name())); json.Unmarshal(saved, &s) == nil {
			scopes = append(scopes, s)
		}
	}
	return scopes, err
}

// ForgetRefused is for a supervisor that has got the lines for its agent, and is about to resume it.
func ForgetRefused(w *checkout.Workspace) error { return os.RemoveAll(refusedDir(w)) }

// ClearRefused forgets the refusals in scopes that the agent now knows to be its own.
func ClearRefused(ctx context.Context, w *checkout.Workspace) error {
	refused, err := Refused(w)
	if err != nil || len(refused) == 0 {
		return err
	}
	live, err := w.Client.Claims(ctx, api.ClaimFilter{Mine: true})
	if err != nil {
		return err
	}
	known := w.Keys.Known()
	held := slices.DeleteFunc(live.Claims, func(c api.Claim) bool {
		return !slices.Contains(known, api.KnownClaim{ID: c.ID, State: api.StateActive})
	})
	for _, s := range refused {
		if len(Uncovered(ctx, w, []api.Scope{s}, held)) == 0 {
			path, _ := refusedFile(w, s)
			_ = os.Remove(path) // Another hook may have been quicker.
		}
	}
	return nil
}
