package checkout

import (
	"os"
	"path/filepath"
	"time"

	"github.com/overlane/overlane/internal/local/agenttool"
	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/internal/local/home"
)

func heardFile(repo *git.Repo, tool agenttool.Name) string {
	return filepath.Join(worktreeState(repo), "heard", string(tool))
}

// NoteHeard records that a tool has just run its hook in a worktree. It is only a hint for doctor.
func NoteHeard(repo *git.Repo, tool agenttool.Name) {
	if now := time.Now(); os.Chtimes(heardFile(repo, tool), now, now) != nil {
		_ = home.WritePrivate(heardFile(repo, tool), "")
	}
}

// LastHeard returns when a tool last ran its hook in a worktree, or the zero time.
func LastHeard(repo *git.Repo, tool agenttool.Name) time.Time {
	info, err := os.Stat(heardFile(repo, tool))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}
