package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/overlane/overlane/api"
)

// Replica is a checkout that is a repository of its own and borrows another's objects, so that what runs in it cannot
// reach that one's refs.
type Replica struct {
	// Dir is the working tree. State is a directory for what the next Replicate needs.
	Dir, State string
	Commit     api.Commit
	// Base gets the names that it has in a clone. A submodule has none.
	Base api.Side
}

// Replicate makes a replica hold its commit as a fresh clone would, with tags and submodules. Only the files that
// differ are written, and ignored ones stay. Anything else that was done there is undone.
func (r *Repo) Replicate(ctx context.Context, to Replica) error {
	remote := r.BaseRemote(to.Base.Ref)
	return r.replicate(ctx, to, remote, r.absoluteURL(r.Setting("remote."+remote+".url")))
}

func (r *Repo) replicate(ctx context.Context, to Replica, remote, remoteURL string) error {
	index := filepath.Join(to.State, "index")
	// Without the index, nothing says which of the ignored files were once tracked.
	if !exists(index) {
		if err := os.RemoveAll(to.Dir); err != nil {
			return err
		}
	}
	gitDir := filepath.Join(to.Dir, ".git")
	if err := errors.Join(os.RemoveAll(gitDir), os.RemoveAll(index+".lock"),
		os.MkdirAll(filepath.Join(gitDir, "refs"), 0o700), os.MkdirAll(to.State, 0o700)); err != nil {
		return err
	}
	submodules, err := r.writeTree(ctx, to, index)
	if err != nil {
		return err
	}
	files, err := r.replicaFiles(ctx, to, remote, remoteURL)
	if err != nil {
		return err
	}
	if err := errors.Join(writeFiles(gitDir, files), copyIndex(index, filepath.Join(gitDir, "index"))); err != nil {
		return err
	}
	return r.replicateSubmodules(ctx, to, submodules, remoteURL)
}

// writeTree puts the commit's files in place, and returns its submodules by path.
func (r *Repo) writeTree(ctx context.Context, to Replica, index string) (map[string]string, error) {
	// The user's own configuration applies, for its filters and for a partial clone's remote.
	git := runner{dir: to.Dir, env: r.unprompted().env}.with("GIT_WORK_TREE="+to.Dir, "GIT_INDEX_FILE="+index)
	run := func(args ...string) (string, error) {
		return git.text(ctx, append(
			[]string{"-c", "core.sparseCheckout=false", "-c", "core.fsmonitor=false"}, onScratchIndex(args...)...)...)
	}
	before, err := run("ls-files", "-z", "--stage")
	if err != nil {
		return nil, err
	}
	after, err := run("ls-tree", "-r", "-z", string(to.Commit))
	if err != nil {
		return nil, err
	}
	was, is := specialEntries(before, 1), specialEntries(after, 2)
	for name := range was.submodules {
		if is.submodules[name] == "" {
			if err := removeBelow(to.Dir, name); err != nil {
				return nil, err
			}
		}
	}
	trees := []string{string(to.Commit)}
	// git does not rewrite a file whose attributes alone have changed, so every file is taken away first.
	if !maps.Equal(was.attributes, is.attributes) {
		empty, err := run("hash-object", "-t", "tree", "--stdin")
		if err != nil {
			return nil, err
		}
		trees = []string{empty, string(to.Commit)}
	}
	for _, tree := range trees {
		if _, err := run("read-tree", "--reset", "-u", "--no-recurse-submodules", tree); err != nil {
			return nil, err
		}
	}
	_, err = run("clean", "-ffdq")
	return is.submodules, err
}

// special holds the ids of a tree's submodules and attribute files, by path.
type special struct{ submodules, attributes map[string]string }

// specialEntries reads a listing whose entries are three fields, the mode first, then a tab and the path.
func specialEntries(listing string, idField int) special {
	found := special{map[string]string{}, map[string]string{}}
	for _, entry := range records(listing, '\x00') {
		facts, name, _ := strings.Cut(entry, "\t")
		if strings.HasPrefix(facts, submoduleMode+" ") {
			found.submodules[name] = strings.Fields(facts)[idField]
		} else if path.Base(name) == attributesFile {
			found.attributes[name] = strings.Fields(facts)[idField]
		}
	}
	return found
}

func removeBelow(dir, name string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return root.RemoveAll(filepath.FromSlash(name))
}

// replicaFiles returns the content of the replica's git directory.
func (r *Repo) replicaFiles(ctx context.Context, to Replica, remote, remoteURL string) (map[string]string, error) {
	tags, err := r.git.feed(ctx, "", "for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")
	if err != nil {
		return nil, err
	}
	files := map[string]string{
		"HEAD":                    string(to.Commit) + "\n",
		"packed-refs":             tags,
		"objects/info/alternates": filepath.ToSlash(filepath.Join(r.CommonDir, "objects")) + "\n",
	}
	var config strings.Builder
	fmt.Fprintf(&config, "[core]\nrepositoryFormatVersion = 1\n[extensions]\nobjectFormat = %s\n", r.objectFormat)
	if to.Base.Ref != "" {
		files[localRefs+to.Base.Ref] = string(to.Base.Commit) + "\n"
	}
	for _, name := range sortedSet([]string{"origin", remote}) {
		if name != "" && to.Base.Ref != "" {
			tracking := remoteRefs + name + "/"
			files[tracking+to.Base.Ref] = string(to.Base.Commit) + "\n"
			files[tracking+"HEAD"] = "ref: " + tracking + to.Base.Ref + "\n"
		}
		// A run may fetch. It gets no password, and a push goes nowhere.
		if name != "" && remoteURL != "" {
			fmt.Fprintf(&config, "[remote %s]\nurl = %s\npushurl = %s\nfetch = %s\n",
				configQuote(name), configQuote(withoutCredentials(remoteURL)), configQuote(os.DevNull),
				configQuote("+"+localRefs+"*:"+remoteRefs+name+"/*"))
		}
	}
	files["config"] = config.String()
	for name, source := range map[string]string{
		"shallow": r.shallowFile(), "info/exclude": filepath.Join(r.CommonDir, "info", "exclude"),
	} {
		if content, err := os.ReadFile(source); err == nil {
			files[name] = string(content)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return files, nil
}

func configQuote(value string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(value) + `"`
}
