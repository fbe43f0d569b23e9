package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/overlane/overlane/api"
)

// Materialise makes dir a checkout of a commit, as a repository of its own that borrows this one's objects. Only the
// files that differ are written, and ignored ones stay. Whatever ran there before cannot have reached this
// repository's refs, and its changes are undone. state is a directory for what the next call needs.
func (r *Repo) Materialise(ctx context.Context, dir, state string, commit api.Commit) error {
	gitDir, index := filepath.Join(dir, ".git"), filepath.Join(state, "index")
	if err := errors.Join(
		os.RemoveAll(gitDir),
		os.RemoveAll(index+".lock"),
		os.MkdirAll(filepath.Join(gitDir, "refs"), 0o700),
	); err != nil {
		return err
	}
	// The user's own configuration applies, for its filters and for a partial clone's remote.
	git := runner{dir, r.online.env}.with("GIT_WORK_TREE="+dir, "GIT_INDEX_FILE="+index)
	for _, args := range [][]string{{"read-tree", "--reset", "-u", "--no-recurse-submodules", string(commit)}, {"clean", "-ffdq"}} {
		args = append(
			[]string{"-c", "core.sparseCheckout=false", "-c", "core.fsmonitor=false"},
			onScratchIndex(args...)...)
		if _, err := git.text(ctx, args...); err != nil {
			return err
		}
	}
	files := map[string]string{
		"HEAD":                    string(commit) + "\n",
		"config":                  "[core]\nrepositoryFormatVersion = 1\n[extensions]\nobjectFormat = " + r.objectFormat + "\n",
		"objects/info/alternates": filepath.ToSlash(filepath.Join(r.CommonDir, "objects")) + "\n",
	}
	if shallow, err := os.ReadFile(r.shallowFile()); err == nil {
		files["shallow"] = string(shallow)
	}
	return errors.Join(writeFiles(gitDir, files), copyIndex(index, filepath.Join(gitDir, "index")))
}
