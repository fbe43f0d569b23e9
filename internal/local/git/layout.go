package git

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/overlane/overlane/api"
)

const attributesFile = ".gitattributes"

// setting is a part of a commit that a merge looks for on disk instead of in the commit: an
// attributes file, or a submodule.
type setting struct {
	path       string
	submodule  bool
	attributes string
}

// layout is what a merge would find on disk with a commit checked out.
type layout struct {
	settings []setting
	key      string // equal for equal settings
	merging  string // equal when the attributes that bear on a merge are
}

func newLayout(settings []setting) layout {
	var key, attributes strings.Builder
	bearsOnMerges := false
	for _, s := range settings {
		fmt.Fprintf(&key, "%q %t %q\n", s.path, s.submodule, s.attributes)
		if !s.submodule {
			fmt.Fprintf(&attributes, "%q %q\n", s.path, s.attributes)
		}
		// Rename detection reads the diff attribute, and the binary macro unsets both.
		bearsOnMerges = bearsOnMerges ||
			slices.ContainsFunc([]string{"merge", "diff", "binary", "conflict-marker-size"},
				func(attribute string) bool { return strings.Contains(s.attributes, attribute) })
	}
	l := layout{settings: settings, key: key.String()}
	if bearsOnMerges {
		l.merging = attributes.String()
	}
	return l
}

// withoutAttributes is the layout under which every text file merges line by line.
func (l layout) withoutAttributes() layout {
	return newLayout(slices.DeleteFunc(slices.Clone(l.settings), func(s setting) bool { return !s.submodule }))
}

// layoutOf also proves that all of a commit's trees are here, which some versions of merge-tree do
// not notice. The caller holds m.mu.
func (m *Merger) layoutOf(objects *objectReader, c api.Commit) (layout, error) {
	tree, err := objects.treeOf(c)
	if err != nil {
		return layout{}, err
	}
	settings, err := m.settingsIn(objects, tree)
	return newLayout(settings), err
}

// settingsIn remembers each tree, so a further branch costs only the directories that it changed.
func (m *Merger) settingsIn(objects *objectReader, tree string) ([]setting, error) {
	if settings, ok := m.settings[tree]; ok {
		return settings, nil
	}
	entries, err := objects.entries(tree)
	if err != nil {
		return nil, err
	}
	var settings []setting
	for _, entry := range entries {
		switch {
		case entry.mode == treeMode:
			below, err := m.settingsIn(objects, entry.id)
			if err != nil {
				return nil, err
			}
			for _, s := range below {
				s.path = entry.name + "/" + s.path
				settings = append(settings, s)
			}
		case entry.mode == submoduleMode:
			settings = append(settings, setting{path: entry.name, submodule: true})
		case entry.name == attributesFile && entry.mode != symlinkMode: // git follows no link to attributes
			attributes, err := objects.read("blob", entry.id)
			if err != nil {
				return nil, err
			}
			settings = append(settings, setting{path: entry.name, attributes: attributes})
		}
	}
	m.settings[tree] = settings
	return settings, nil
}

// workTree returns a runner in a directory that holds the layout and nothing else. That is the one
// way to give merge-tree a commit's attributes that every supported git has. The caller holds m.mu.
func (m *Merger) workTree(l layout) (runner, error) {
	if len(l.settings) == 0 {
		return m.git, nil
	}
	if git, ok := m.workTrees[l.key]; ok {
		return git, nil
	}
	files := map[string]string{}
	for _, s := range l.settings {
		if !s.submodule {
			files[s.path] = s.attributes
		} else if gitDir := m.repo.submoduleGitDir(s.path); gitDir != "" {
			files[path.Join(s.path, ".git")] = "gitdir: " + filepath.ToSlash(gitDir) + "\n"
		}
	}
	dir, err := os.MkdirTemp(m.dir, "work-")
	if err != nil {
		return runner{}, err
	}
	if err := writeFiles(dir, files); err != nil {
		return runner{}, err
	}
	m.workTrees[l.key] = runner{dir: dir, env: m.git.env}
	return m.workTrees[l.key], nil
}

// submoduleGitDir finds the history with which git sees that one side's submodule commit contains
// the other's. Without it, two different commits conflict, as they do in a real merge.
func (r *Repo) submoduleGitDir(name string) string {
	if name = filepath.FromSlash(name); !filepath.IsLocal(name) {
		return ""
	}
	var places []string
	for _, checkout := range []string{r.Root, r.mainCheckout()} {
		if checkout != "" {
			places = append(places, filepath.Join(checkout, name, ".git"))
		}
	}
	places = append(places, filepath.Join(r.GitDir, "modules", name), filepath.Join(r.CommonDir, "modules", name))
	for _, place := range places {
		if link, err := os.ReadFile(place); err == nil {
			place = absoluteFrom(filepath.Dir(place), strings.TrimSpace(strings.TrimPrefix(string(link), "gitdir:")))
		}
		if exists(filepath.Join(place, "HEAD")) {
			return place
		}
	}
	return ""
}

func (l layout) whole() layout { return l }
