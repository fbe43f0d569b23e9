package git

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/overlane/overlane/api"
)

const originURL = "remote.origin.url"

// Repo is a repository as seen from one directory when it was opened.
type Repo struct {
	Root      string     // top of the working tree; "" when bare
	GitDir    string     // this worktree's own git directory, absolute
	CommonDir string     // the git directory that all worktrees share, absolute
	Prefix    string     // the opened directory relative to Root: "" or "a/b"
	Branch    string     // "" when detached; set when unborn
	Head      api.Commit // "" when unborn
	Origin    string     // remote.origin.url, made absolute if it is a relative path; or ""

	objectFormat string
	settings     settings
	online       runner // may reach origin
	git          runner // never does
}

// absoluteURL gives every directory of every worktree the same answer for a remote at a relative path.
func (r *Repo) absoluteURL(url string) string {
	if strings.HasPrefix(url, ".") {
		return filepath.Join(cmp.Or(r.mainCheckout(), r.git.dir), url)
	}
	return url
}

// mainCheckout returns the working tree that holds the common directory, or "".
func (r *Repo) mainCheckout() string {
	if filepath.Base(r.CommonDir) != ".git" {
		return ""
	}
	return filepath.Dir(r.CommonDir)
}

// MainRoot is the main checkout or, where the repository has none, this one.
func (r *Repo) MainRoot() string { return cmp.Or(r.mainCheckout(), r.Root) }

func (r *Repo) noWorkTree() error {
	return fmt.Errorf("%s has no working tree; run this in a checkout", r.GitDir)
}

func absoluteFrom(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// Config returns the value of a key in the user's git configuration, or "" when it is not set.
func (r *Repo) Config(ctx context.Context, key string) (string, error) {
	return r.git.lookup(ctx, "config", "--get", "--", key)
}

// HooksDir returns the absolute directory in which git looks for hooks, core.hooksPath included.
func (r *Repo) HooksDir(ctx context.Context) (string, error) {
	dir, err := r.git.text(ctx, "rev-parse", "--git-path", "hooks")
	if err != nil {
		return "", err
	}
	return absoluteFrom(r.git.dir, dir), nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
