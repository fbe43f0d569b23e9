package merges

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/internal/text"
)

// marker tells a rebase or a merge that sync started from one of the user's own. It has the head at which that began,
// and then the one before the whole sync.
func marker(repo *git.Repo) string { return filepath.Join(repo.GitDir, "overlane", "syncing") }

// headBeforeSync returns the head before a sync that has stopped half way in this worktree, or "".
func headBeforeSync(repo *git.Repo, op git.Operation) api.Commit {
	saved, _ := os.ReadFile(marker(repo))
	if before, ours := strings.CutPrefix(string(saved), string(op.From)+" "); ours {
		return api.Commit(before)
	}
	return ""
}

// stoppedSync reports whether a sync has stopped half way in this worktree.
func stoppedSync(repo *git.Repo) bool { return headBeforeSync(repo, repo.Stopped()) != "" }

func errUnderWay(op git.Operation) error {
	return api.Fail(api.CodeInvalid, "a git %s is under way here; finish or abort it first", op.Command).
		Run("git status")
}

func (s *syncing) resume(ctx context.Context, op git.Operation) error {
	repo := s.w.Repo
	if s.result.Before = headBeforeSync(repo, op); s.result.Before == "" {
		return errUnderWay(op)
	}
	s.result.After = op.From
	conflicts, err := repo.Unmerged(ctx)
	if err != nil || len(conflicts) > 0 {
		return cmp.Or(err, s.note(ctx, repo, op.Command, conflicts))
	}
	if op.AtConflict {
		conflicts, err = repo.Continue(ctx, op)
		return cmp.Or(err, s.note(ctx, repo, op.Command, conflicts))
	}
	// git was killed, perhaps between taking a commit off its list and applying it. Going on could skip that commit.
	if dirty, err := repo.Dirty(ctx); err != nil || len(dirty) > 0 {
		return cmp.Or(
			err,
			error(
				api.Fail(
					api.CodeInvalid,
					"a sync was cut short here, and %s changed since; the branch itself is as it was, "+
						"so save what you want of that and abort the rebase",
					text.List(fileNames(dirty), 5),
				).Run("git rebase", "--abort"),
			),
		)
	}
	return repo.Abort(ctx, op)
}

// note puts the end of a rebase or a merge into the result.
func (s *syncing) note(ctx context.Context, repo *git.Repo, command string, conflicts []string) (err error) {
	if len(conflicts) > 0 {
		s.result.Outcome, s.result.Files = api.SyncConflict, fileNames(conflicts)
		s.result.Message = "resolve the conflicts and git add the files; sync then goes on with the " + command
		again := api.Action{Verb: api.DoSync, Base: s.Base}
		if s.Merge {
			again.Words = []string{"--merge"}
		}
		s.result.Advise(again)
		return nil
	}
	if repo.Stopped().Command != "" {
		return nil
	}
	os.Remove(marker(repo))
	s.result.Outcome = map[string]api.SyncOutcome{"rebase": api.SyncRebased, "merge": api.SyncMerged}[command]
	s.result.After, err = repo.Tip(ctx, s.result.Branch)
	return err
}
