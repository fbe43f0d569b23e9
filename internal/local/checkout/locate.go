package checkout

import (
	"os"
	"path/filepath"
)

// Locate finds the worktree around an absolute path, which need not exist, and the path's
// name in it. It runs no git, and follows symbolic links, as a write does.
func Locate(path string) (root, name string, ok bool) {
	missing := ""
	for path = filepath.Clean(path); path != filepath.Dir(path); path = filepath.Dir(path) {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			path = resolved
			break
		}
		missing = filepath.Join(filepath.Base(path), missing)
	}
	for root = path; filepath.Base(root) != ".git"; root = filepath.Dir(root) {
		if _, err := os.Lstat(filepath.Join(root, ".git")); err == nil {
			name, err := filepath.Rel(root, filepath.Join(path, missing))
			return root, filepath.ToSlash(name), err == nil
		}
		if root == filepath.Dir(root) {
			break
		}
	}
	return "", "", false
}
