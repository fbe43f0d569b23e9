package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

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

// Open finds the repository that holds dir. Every command and hook pays for it, so an ordinary
// checkout costs two git processes, side by side.
func Open(ctx context.Context, dir string) (*Repo, error) {
	dir, err := realPath(dir)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNotRepository, err)
	}
	git := runner{dir, append(userEnv(), separateGitDir(dir)...)}

	var configured settings
	var configErr error
	var reading sync.WaitGroup
	reading.Go(func() { configured, configErr = readSettings(ctx, git) })
	r, err := locate(ctx, git)
	reading.Wait()
	if err = cmp.Or(err, configErr); err != nil {
		return nil, err
	}
	r.settings = configured
	r.Origin = r.absoluteURL(r.Setting(originURL))
	return r, nil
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

func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// separateGitDir keeps GIT_DIR only where it is paired with a GIT_WORK_TREE that holds dir. A hook
// gets GIT_DIR alone, with which git would take any directory for the top of that hook's worktree.
func separateGitDir(dir string) []string {
	gitDir, workTree := os.Getenv("GIT_DIR"), os.Getenv("GIT_WORK_TREE")
	if gitDir == "" || workTree == "" {
		return nil
	}
	gitDir, gitDirErr := realPath(gitDir)
	workTree, workTreeErr := realPath(workTree)
	below, belowErr := filepath.Rel(workTree, dir)
	if errors.Join(gitDirErr, workTreeErr, belowErr) != nil || !filepath.IsLocal(below) {
		return nil
	}
	return []string{"GIT_DIR=" + gitDir, "GIT_WORK_TREE=" + workTree}
}

// locate fills in all of a Repo but its origin. rev-parse prints a line for each question, and
// with --revs-only none for an unborn HEAD.
func locate(ctx context.Context, git runner) (*Repo, error) {
	places := []string{"rev-parse", "--absolute-git-dir", "--git-common-dir", "--show-object-format"}
	workTree := []string{"--show-toplevel", "--show-prefix"}
	head := []string{"--revs-only", "HEAD", "--symbolic-full-name", "HEAD"}
	out, err := git.run(ctx, "", slices.Concat(places, workTree, head)...)
	if err == nil && strings.Contains(out.stderr, "must be run in a work tree") {
		workTree = nil
		out, err = git.run(ctx, "", slices.Concat(places, head)...)
	}
	if err != nil {
		return nil, err
	}
	if out.status != 0 {
		return nil, openFailure(git.dir, out)
	}
	answers := records(out.stdout, '\n')
	headAt := len(places) - 1 + len(workTree)
	if len(answers) < headAt || len(answers) > headAt && !isObjectID(answers[headAt]) {
		return nil, fmt.Errorf("cannot use the repository at %q: its path has a line break", git.dir)
	}

	r := &Repo{GitDir: filepath.Clean(answers[0]), CommonDir: absoluteFrom(git.dir, answers[1]), objectFormat: answers[2]}
	r.online = runner{r.GitDir, git.env}.with("GIT_DIR=" + r.GitDir)
	if workTree != nil {
		r.Root, r.Prefix = filepath.Clean(answers[3]), strings.TrimSuffix(answers[4], "/")
		r.online = runner{r.Root, r.online.env}.with("GIT_WORK_TREE=" + r.Root)
	}
	r.git = r.online.offline()
	return r, r.setHead(ctx, answers[headAt:])
}

func (r *Repo) setHead(ctx context.Context, idAndRef []string) (err error) {
	var ref string
	if len(idAndRef) > 0 {
		r.Head = api.Commit(idAndRef[0])
	}
	if len(idAndRef) > 1 {
		ref = idAndRef[1]
	} else if ref, err = r.git.lookup(ctx, "symbolic-ref", "-q", "HEAD"); err != nil {
		return err
	}
	if branch, ok := strings.CutPrefix(ref, localRefs); ok {
		r.Branch = branch
	}
	return nil
}

func openFailure(dir string, out outcome) error {
	switch {
	case strings.Contains(out.stderr, "safe.directory"):
		_, owned, _ := strings.Cut(out.stderr, "safe.directory")
		return fmt.Errorf("git refuses the repository at %s because another user owns it; "+
			"if you trust it, run: git config --global --add safe.directory %s", dir, strings.TrimSpace(owned))
	case strings.Contains(out.stderr, "not a git repository"):
		return fmt.Errorf("%w: %s", ErrNotRepository, dir)
	}
	return out.failure([]string{"rev-parse"})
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

// Shallow reports whether the repository's history is cut short.
func (r *Repo) Shallow(ctx context.Context) (bool, error) {
	answer, err := r.git.text(ctx, "rev-parse", "--is-shallow-repository")
	return answer == "true", err
}

// Worktree is one checkout of a repository.
type Worktree struct {
	Path   string
	Branch string     // "" when detached
	Head   api.Commit // "" when unborn
}

// Worktrees lists the checkouts that exist on disk, the main one first.
func (r *Repo) Worktrees(ctx context.Context) ([]Worktree, error) {
	out, err := r.git.text(ctx, "worktree", "list", "--porcelain")
	if err != nil {
		return nil, err
	}
	var worktrees []Worktree
	// Each worktree is a paragraph of "key value" lines.
	for paragraph := range strings.SplitSeq(strings.TrimSuffix(out, "\n"), "\n\n") {
		facts := map[string]string{}
		for line := range strings.SplitSeq(paragraph, "\n") {
			key, value, _ := strings.Cut(line, " ")
			facts[key] = value
		}
		w := Worktree{Path: filepath.Clean(facts["worktree"]), Branch: strings.TrimPrefix(facts["branch"], localRefs)}
		if isObjectID(facts["HEAD"]) {
			w.Head = api.Commit(facts["HEAD"])
		}
		if len(worktrees) == 0 && w.Path == r.GitDir && r.Root != "" {
			// git names a submodule's checkout, or any with a separate git directory, by that directory.
			w.Path = r.Root
		} else if _, bare := facts["bare"]; bare || !exists(filepath.Join(w.Path, ".git")) {
			continue
		}
		worktrees = append(worktrees, w)
	}
	return worktrees, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
