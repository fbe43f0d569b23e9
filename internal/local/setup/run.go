package setup

import (
	"context"
	"path"
	"path/filepath"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/agenttool"
	"github.com/overlane/overlane/internal/local/git"
)

// JobIn begins a job for a worktree.
func JobIn(ctx context.Context, repo *git.Repo) (job agenttool.Job, err error) {
	job = agenttool.Job{Root: repo.Root, GitDir: repo.GitDir, CommonDir: repo.CommonDir, GitConfig: map[string]string{}}
	for _, key := range agenttool.GitKeys {
		if job.GitConfig[key], err = repo.Config(ctx, key); err != nil {
			return job, err
		}
	}
	return job, nil
}

// PrepareRun plans the files that put the hooks and MCP in force for a supervised run in a worktree. placed
// names those that lie among the worktree's own files; git is told to ignore them, and no tracked file changes.
// For the main checkout, without Apply, its error tells early whether a run could be prepared.
func PrepareRun(ctx context.Context, repo *git.Repo, tool agenttool.Runner) (plan Plan, placed []string, err error) {
	add := func(path string, edit func(old string) (string, error)) error {
		change, err := rewrite(path, edit)
		plan.Changes = append(plan.Changes, change)
		return err
	}
	for _, file := range tool.Files() {
		// Under a supervisor the hooks need no flags.
		edit := toolFile{File: file, target: Target(file.Tool), Options: Options{Unattended: true}}.edit
		if file.InGitDir {
			if err := add(filepath.Join(repo.GitDir, file.Path), edit); err != nil {
				return plan, nil, err
			}
			continue
		}
		// The repository's own info/exclude would hide the file in every worktree, also from a later setup.
		ignoreFile := path.Join(path.Dir(file.Path), ".gitignore")
		tracked, err := repo.Tracked(ctx, file.Path, ignoreFile)
		switch {
		case err != nil:
			return plan, nil, err
		case slices.Contains(tracked, file.Path) && HasHooks(repo, file.Tool):
			continue
		case len(tracked) > 0:
			return plan, nil, api.Fail(api.CodeInvalid, "%s reads hooks only from %s, and git tracks %s, so the hooks "+
				"have to be committed; run this, and commit the file to the base", file.Tool, file.Path, tracked[0]).
				Then("overlane setup %s", file.Tool)
		}
		if err := add(filepath.Join(repo.Root, file.Path), edit); err != nil {
			return plan, nil, err
		}
		ignoreBoth := addingLines("/.gitignore", "/"+path.Base(file.Path))
		if err := add(filepath.Join(repo.Root, ignoreFile), ignoreBoth); err != nil {
			return plan, nil, err
		}
		placed = append(placed, file.Path, ignoreFile)
	}
	return plan, placed, nil
}
