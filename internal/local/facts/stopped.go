package facts

import (
	"fmt"
	"os"
	"strings"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/internal/local/home"
)

// Syncing is the note of a sync that has handed over to git's own rebase or merge. It tells that from the user's own.
type Syncing struct {
	// From is the head at which git began, and Before the one before the whole sync.
	From, Before api.Commit
	// Own is the branch's own commits at From.
	Own []api.Commit
}

func syncingFile(repo *git.Repo) string { return repo.OwnFile("syncing") }

// Save writes the note, as commits with spaces between them.
func (s Syncing) Save(repo *git.Repo) error {
	note := fmt.Sprint(append([]api.Commit{s.From, s.Before}, s.Own...))
	return home.WritePrivate(syncingFile(repo), strings.Trim(note, "[]"))
}

// ForgetSyncing removes the note.
func ForgetSyncing(repo *git.Repo) { os.Remove(syncingFile(repo)) }

// StoppedSync returns the note of the sync that began an operation, if one did.
func StoppedSync(repo *git.Repo, op git.Operation) (_ Syncing, found bool) {
	saved, _ := os.ReadFile(syncingFile(repo))
	var ids []api.Commit
	for id := range strings.FieldsSeq(string(saved)) {
		ids = append(ids, api.Commit(id))
	}
	if len(ids) < 2 || ids[0] != op.From {
		return Syncing{}, false
	}
	return Syncing{ids[0], ids[1], ids[2:]}, true
}

// UnderWay refuses to go on in the middle of somebody else's operation.
func UnderWay(op git.Operation) error {
	return api.Fail(api.CodeInvalid, "a git %s is under way here; finish or abort it first", op.Command).
		Run("git status")
}
