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

// opened is all that Open learns from git.
type opened struct {
	Root, GitDir, CommonDir, Prefix, Branch, ObjectFormat string
	Head                                                  api.Commit
	Settings                                              settings
}

// Open finds the repository that holds dir. Every command and hook pays for it, so it costs two git
// processes, side by side, and at the top of a worktree none until HEAD or the configuration changes.
func Open(ctx context.Context, dir string) (*Repo, error) {
	dir, err := realPath(dir)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNotRepository, err)
	}
	git, gitDir := runner{dir: dir, env: append(userEnv(), separateGitDir(dir)...)}, gitDirAt(dir)
	ask := func() (opened, []string, error) {
		o, configFiles, err := askGit(ctx, git)
		if err != nil || o.Root != dir || o.GitDir != gitDir || o.Settings.holdCredentials() {
			return o, nil, err
		}
		return o, o.files(configFiles), nil
	}
	var o opened
	if gitDir == "" {
		o, _, err = ask()
	} else {
		o, err = remember(filepath.Join(gitDir, stateDir, "opened.json"), openQuestion(git), ask)
	}
	if err != nil {
		return nil, err
	}
	return o.repo(git.env), nil
}

func (o opened) repo(env []string) *Repo {
	r := &Repo{
		Root: o.Root, GitDir: o.GitDir, CommonDir: o.CommonDir, Prefix: o.Prefix, Branch: o.Branch, Head: o.Head,
		objectFormat: o.ObjectFormat, settings: o.Settings,
	}
	r.online = runner{dir: r.GitDir, env: env}.with("GIT_DIR=" + r.GitDir)
	if r.Root != "" {
		r.online = runner{dir: r.Root, env: r.online.env}.with("GIT_WORK_TREE=" + r.Root)
	}
	r.git = r.online.offline()
	r.Origin = r.absoluteURL(r.Setting(originURL))
	return r
}

// gitDirAt returns the git directory that dir's own .git stands for, or "".
func gitDirAt(dir string) string {
	dotGit := filepath.Join(dir, ".git")
	if info, err := os.Stat(dotGit); err == nil && info.IsDir() {
		return dotGit
	}
	link, _ := os.ReadFile(dotGit)
	if target, ok := strings.CutPrefix(strings.TrimSpace(string(link)), "gitdir: "); ok {
		return absoluteFrom(dir, target)
	}
	return ""
}

// openQuestion is what Open's answer depends on, beside files: the directory, which git runs, and where
// that finds its configuration.
func openQuestion(git runner) string {
	question := []string{settingKeys, git.dir}
	for _, entry := range git.env {
		name, _, _ := strings.Cut(entry, "=")
		if strings.HasPrefix(name, "GIT_CONFIG") || strings.HasPrefix(name, "GIT_TEST") ||
			slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "HOME", "XDG_CONFIG_HOME", "PATH"}, name) {
			question = append(question, entry)
		}
	}
	return strings.Join(sortedSet(question), "\x00")
}

// files lists what the answer rests on, or nothing where that is not known.
func (o opened) files(configFiles []string) []string {
	head := filepath.Join(o.GitDir, "HEAD")
	files := []string{
		filepath.Join(o.Root, ".git"), head, filepath.Join(o.GitDir, "commondir"),
		filepath.Join(o.GitDir, "config.worktree"), filepath.Join(o.CommonDir, "config"),
	}
	direct := string(o.Head)
	if o.Branch != "" {
		direct, files = "ref: "+localRefs+o.Branch, append(files, refFiles(o.CommonDir, localRefs+o.Branch)...)
	}
	// HEAD may lead through a further symbolic ref, or be kept in a reftable.
	if content, _ := os.ReadFile(head); strings.TrimSpace(string(content)) != direct {
		return nil
	}
	return sortedSet(append(files, configFiles...))
}

func askGit(ctx context.Context, git runner) (o opened, configFiles []string, err error) {
	var configured settings
	var configErr error
	var reading sync.WaitGroup
	reading.Go(func() { configured, configFiles, configErr = readSettings(ctx, git) })
	o, err = askPlace(ctx, git)
	reading.Wait()
	o.Settings = configured
	return o, configFiles, cmp.Or(err, configErr)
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

// locate is Open for a caller that needs no settings.
func locate(ctx context.Context, git runner) (*Repo, error) {
	o, err := askPlace(ctx, git)
	return o.repo(git.env), err
}

// askPlace asks for all but the settings. rev-parse prints a line for each question, and
// with --revs-only none for an unborn HEAD.
func askPlace(ctx context.Context, git runner) (o opened, err error) {
	places := []string{"rev-parse", "--absolute-git-dir", "--git-common-dir", "--show-object-format"}
	workTree := []string{"--show-toplevel", "--show-prefix"}
	head := []string{"--revs-only", "HEAD", "--symbolic-full-name", "HEAD"}
	out, err := git.run(ctx, "", slices.Concat(places, workTree, head)...)
	if err == nil && strings.Contains(out.stderr, "must be run in a work tree") {
		workTree = nil
		out, err = git.run(ctx, "", slices.Concat(places, head)...)
	}
	if err != nil {
		return o, err
	}
	if out.status != 0 {
		return o, openFailure(git.dir, out)
	}
	answers := records(out.stdout, '\n')
	headAt := len(places) - 1 + len(workTree)
	if len(answers) < headAt || len(answers) > headAt && !isObjectID(answers[headAt]) {
		return o, fmt.Errorf("cannot use the repository at %q: its path has a line break", git.dir)
	}

	o = opened{GitDir: filepath.Clean(answers[0]), CommonDir: absoluteFrom(git.dir, answers[1]),
		ObjectFormat: answers[2]}
	if workTree != nil {
		o.Root, o.Prefix = filepath.Clean(answers[3]), strings.TrimSuffix(answers[4], "/")
	}
	err = o.setHead(ctx, git, answers[headAt:])
	return o, err
}

func (o *opened) setHead(ctx context.Context, git runner, idAndRef []string) (err error) {
	var ref string
	if len(idAndRef) > 0 {
		o.Head = api.Commit(idAndRef[0])
	}
	if len(idAndRef) > 1 {
		ref = idAndRef[1]
	} else if ref, err = git.lookup(ctx, "symbolic-ref", "-q", "HEAD"); err != nil {
		return err
	}
	if branch, ok := strings.CutPrefix(ref, localRefs); ok {
		o.Branch = branch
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
