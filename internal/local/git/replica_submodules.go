package git

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/overlane/overlane/api"
)

// replicateSubmodules makes each submodule a replica of a bare repository that is kept beside the parent's state.
// `git submodule update` would keep whatever an earlier run did to the submodule's repository.
func (r *Repo) replicateSubmodules(ctx context.Context, to Replica, commits map[string]string, parentURL string) error {
	if len(commits) == 0 {
		return nil
	}
	declared, err := r.submoduleURLs(ctx, to.Commit)
	if err != nil {
		return err
	}
	parentURL = cmp.Or(parentURL, r.mainCheckout(), r.CommonDir)
	for _, name := range slices.Sorted(maps.Keys(commits)) {
		if declared[name] == "" {
			continue
		}
		sub := Replica{
			Dir:    filepath.Join(to.Dir, filepath.FromSlash(name)),
			State:  filepath.Join(to.State, fmt.Sprintf("%.8x", sha256.Sum256([]byte(name)))),
			Commit: api.Commit(commits[name]),
		}
		url := resolveSubmoduleURL(parentURL, declared[name])
		source, err := r.fetchSubmodule(ctx, sub, url, filepath.IsAbs(strings.TrimPrefix(parentURL, "file://")))
		if err == nil {
			err = source.replicate(ctx, sub, "origin", url)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// submoduleURLs returns, by path, the URL of each submodule that a recursive clone of a commit would fetch.
func (r *Repo) submoduleURLs(ctx context.Context, commit api.Commit) (map[string]string, error) {
	blob, err := r.git.lookup(ctx, "rev-parse", "--quiet", "--verify", string(commit)+":.gitmodules")
	if err != nil || blob == "" {
		return nil, err
	}
	out, err := r.online.feed(ctx, "", "config", "-z", "--list", "--no-includes", "--blob", blob)
	if err != nil {
		return nil, err
	}
	values, urls := map[string]string{}, map[string]string{}
	for _, entry := range records(out, '\x00') {
		key, value, _ := strings.Cut(entry, "\n")
		values[key] = value
	}
	for key, name := range values {
		if section, isPath := strings.CutSuffix(key, ".path"); isPath && values[section+".update"] != "none" {
			urls[name] = values[section+".url"]
		}
	}
	return urls, nil
}

// resolveSubmoduleURL reads a URL that starts with ./ or ../ against its parent's.
func resolveSubmoduleURL(parent, url string) string {
	if !strings.HasPrefix(url, "./") && !strings.HasPrefix(url, "../") {
		return url
	}
	parent = strings.TrimRight(filepath.ToSlash(parent), "/") + "/"
	for {
		if rest, up := strings.CutPrefix(url, "../"); up {
			url, parent = rest, parent[:strings.LastIndexAny(strings.TrimSuffix(parent, "/"), "/:")+1]
		} else if rest, here := strings.CutPrefix(url, "./"); here {
			url = rest
		} else {
			return parent + url
		}
	}
}

// fetchSubmodule returns a repository that has the submodule's commit. It asks the remote only if that is new.
func (r *Repo) fetchSubmodule(ctx context.Context, sub Replica, url string, parentIsLocal bool) (*Repo, error) {
	gitDir := filepath.Join(sub.State, "git")
	if _, err := (runner{dir: sub.Dir, env: userEnv()}).text(ctx,
		"init", "--quiet", "--bare", "--template=", "--object-format="+r.objectFormat, gitDir); err != nil {
		return nil, err
	}
	source := opened{GitDir: gitDir, CommonDir: gitDir, ObjectFormat: r.objectFormat}.repo(userEnv())
	// The URL may hold a token, which must not be on a command line.
	git := source.unprompted().with("OVERLANE_SUBMODULE_URL=" + url)
	// The URL is not the user's own, so git's protocol.allow applies as it does to any submodule.
	if !parentIsLocal {
		git = git.with("GIT_PROTOCOL_FROM_USER=0")
	}
	has := func() bool {
		id, _ := source.git.lookup(ctx, "rev-parse", "--quiet", "--verify", string(sub.Commit)+"^{commit}")
		return id != ""
	}
	fetch := func(wanted ...string) error {
		_, err := git.text(ctx, append([]string{
			"--config-env", "remote.source.url=OVERLANE_SUBMODULE_URL",
			"fetch", "--quiet", "--prune", "--no-write-fetch-head", "--no-auto-gc", "--", "source",
		}, wanted...)...)
		return err
	}
	if has() {
		return source, nil
	}
	if err := fetch("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"); err != nil {
		return nil, err
	}
	if !has() && fetch(string(sub.Commit)) != nil {
		return nil, fmt.Errorf("%s has no commit %s", withoutCredentials(url), sub.Commit.Short())
	}
	return source, nil
}
