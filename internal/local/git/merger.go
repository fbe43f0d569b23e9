package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// pinnedConfig is all the configuration that a merge sees. The merge settings are git's defaults.
// Objects are thrown away, so they are neither compressed nor synced.
const pinnedConfig = `[core]
	repositoryFormatVersion = 1
	bare = false
	attributesFile = /dev/null
	looseCompression = 0
	fsync = none
[merge]
	renames = true
	renameLimit = 7000
	directoryRenames = conflict
	renormalize = false
[extensions]
	objectFormat = %s
`

// Merger merges commits in a temporary repository that borrows the real one's objects and nothing
// else: no configuration, refs, grafts, attributes or hooks. It is safe for concurrent use.
type Merger struct {
	repo    *Repo
	dir     string
	discard func()
	git     runner

	mu        sync.Mutex
	version   version // asked for by the first merge
	objects   *objectReader
	user      *user                // read by the first commit that is to be kept
	settings  map[string][]setting // by tree id
	workTrees map[string]runner    // by layout key
}

// NewMerger makes the temporary repository. An old git is no error here: every verdict says so.
func (r *Repo) NewMerger() (*Merger, error) {
	dir, discard, err := tempDir("merge")
	if err != nil {
		return nil, fmt.Errorf("make a temporary directory for merging: %w", err)
	}
	m := &Merger{repo: r, dir: dir, discard: discard, settings: map[string][]setting{}, workTrees: map[string]runner{}}
	m.git = runner{dir: filepath.Join(dir, "empty"), env: sandboxEnv(dir, r)}.offline()
	err = writeFiles(dir, map[string]string{
		"git/HEAD":                    "ref: refs/heads/none\n",
		"git/config":                  fmt.Sprintf(pinnedConfig, r.objectFormat),
		"git/objects/info/alternates": filepath.ToSlash(filepath.Join(r.CommonDir, "objects")) + "\n",
	})
	err = errors.Join(err, os.Mkdir(filepath.Join(dir, "git", "refs"), 0o700), os.Mkdir(m.git.dir, 0o700))
	if err != nil {
		m.Close()
		return nil, err
	}
	return m, nil
}

// Close removes the temporary repository and with it every object that merging wrote.
func (m *Merger) Close() {
	if m.objects != nil {
		m.objects.close()
	}
	m.discard()
}

func (m *Merger) objectsDir() string { return filepath.Join(m.dir, "git", "objects") }

// asOverlane names the author and the committer of commits that are nobody's work.
var asOverlane = []string{
	"GIT_AUTHOR_NAME=Overlane", "GIT_AUTHOR_EMAIL=overlane@localhost",
	"GIT_COMMITTER_NAME=Overlane", "GIT_COMMITTER_EMAIL=overlane@localhost",
}

// sandboxEnv drops every git variable but those that say where git and borrowed objects are.
func sandboxEnv(dir string, r *Repo) []string {
	env := slices.DeleteFunc(userEnv(), func(entry string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(entry), "=")
		return strings.HasPrefix(name, "GIT_") && name != "GIT_EXEC_PATH" && name != "GIT_ALTERNATE_OBJECT_DIRECTORIES"
	})
	env = append(env,
		"GIT_DIR="+filepath.Join(dir, "git"),
		"GIT_WORK_TREE=.",
		"GIT_SHALLOW_FILE="+r.shallowFile(),
		"GIT_CONFIG_NOSYSTEM=1",
		"GIT_CONFIG_GLOBAL="+filepath.Join(dir, "none"),
		"GIT_ATTR_NOSYSTEM=1",
	)
	return append(env, asOverlane...)
}

// writeFiles makes new files under dir. The names may come from a commit, so none may leave dir,
// and two that the file system takes for the same are an error.
func writeFiles(dir string, files map[string]string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for name, content := range files {
		name = filepath.FromSlash(name)
		if err := root.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			return err
		}
		file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		_, err = file.WriteString(content)
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
	}
	return nil
}

// GitVersion is the version of the git that has merged, such as "2.39.5".
func (m *Merger) GitVersion() string { return m.version.text }

// reader starts the one process that reads objects for as long as the Merger lives. The caller holds m.mu.
func (m *Merger) reader(ctx context.Context) (objects *objectReader, err error) {
	if m.objects == nil {
		m.objects, err = m.git.readObjects(context.WithoutCancel(ctx))
	}
	return m.objects, err
}

// CheckRoom returns an error if the temporary repository cannot be written to, which makes every merge fail.
func (m *Merger) CheckRoom() error {
	probe := filepath.Join(m.dir, "room")
	defer os.Remove(probe)
	if err := os.WriteFile(probe, make([]byte, 1<<20), 0o600); err != nil {
		return fmt.Errorf("there is no room for merging: %w", err)
	}
	return nil
}
