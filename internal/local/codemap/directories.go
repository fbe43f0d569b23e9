package codemap

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/scope"
)

// A directory has source code or a manifest in or below it.
type directory struct {
	onDisk  string // "." for the root
	path    string // as a scope spells it
	parent  *directory
	markers []string // the manifests and Python markers directly in it
	goFile  string   // one of its Go files that is no test
	member  bool     // a workspace lists it
	foreign bool     // it is no module, and is kept only for a member below it
}

func (d *directory) has(marker string) bool { return slices.Contains(d.markers, marker) }

// A collector gathers directories from a list of files.
type collector struct {
	byDiskPath map[string]*directory // nil for one that is left out
	byPath     map[string]*directory
	members    map[string]bool
	// toMembers has the members and the directories above them, which no name makes foreign.
	toMembers map[string]bool
	kept      []*directory
	warnings  []string
}

// sourceDirectories returns the directories sorted by path, the root first.
func sourceDirectories(files []string, members map[string]bool) (dirs []*directory, warnings []string) {
	root := &directory{onDisk: ".", path: "."}
	s := collector{
		byDiskPath: map[string]*directory{".": root}, byPath: map[string]*directory{},
		members: members, toMembers: map[string]bool{},
	}
	for dir := range members {
		for ; !s.toMembers[dir]; dir = path.Dir(dir) {
			s.toMembers[dir] = true
		}
	}
	for _, file := range files {
		name := path.Base(file)
		marker := isMarker(name)
		if !marker && !isSource(name) {
			continue
		}
		switch d := s.directory(path.Dir(file)); {
		case d == nil:
		case marker:
			d.markers = append(d.markers, name)
		case d.goFile == "" && strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go"):
			d.goFile = file
		}
	}
	slices.SortFunc(s.kept, func(a, b *directory) int { return strings.Compare(a.path, b.path) })
	return append([]*directory{root}, s.kept...), s.warnings
}

// directory records a directory and those above it. It is nil for one that is
// not the project's own source.
func (s *collector) directory(onDisk string) *directory {
	if d, seen := s.byDiskPath[onDisk]; seen {
		return d
	}
	s.byDiskPath[onDisk] = nil
	foreignName := isForeign(path.Base(onDisk))
	if foreignName && !s.toMembers[onDisk] {
		return nil
	}
	parent := s.directory(path.Dir(onDisk))
	if parent == nil || parent.foreign && !s.toMembers[onDisk] {
		return nil
	}
	foreign := !s.members[onDisk] && (parent.foreign || foreignName)
	set, err := scope.NewSet([]api.Scope{{Kind: api.ScopeDirectory, Pattern: onDisk}})
	if err != nil {
		s.warnings = append(s.warnings, fmt.Sprintf("a directory is left out: %v", err))
		return nil
	}
	if strings.Contains(onDisk, `\`) {
		s.warnings = append(s.warnings,
			fmt.Sprintf(`a directory is left out: the \ in %q would be read as a separator`, onDisk))
		return nil
	}
	spelled := set.Scopes()[0].Pattern
	d := s.byPath[spelled]
	if d == nil {
		d = &directory{onDisk: onDisk, path: spelled, parent: parent, member: s.members[onDisk], foreign: foreign}
		s.byPath[spelled], s.kept = d, append(s.kept, d)
	}
	s.byDiskPath[onDisk] = d
	return d
}

func isMarker(name string) bool {
	return name == "__init__.py" || name == "setup.py" || isManifest(name)
}

func isManifest(name string) bool {
	return slices.ContainsFunc(manifests(), func(m manifest) bool { return m.file == name })
}

// isForeign knows vendored, generated and fixture trees. Names like build and
// target are not here: output is ignored by git, so a listed one is source.
func isForeign(name string) bool {
	switch name {
	case "vendor", "vendored", "_vendor", "third_party", "third-party", "node_modules", "bower_components",
		"site-packages", "venv", "Pods", "dist", "generated", "__generated__", "__pycache__",
		"testdata", "test_data", "fixtures", "__fixtures__", "__snapshots__":
		return true
	}
	return strings.HasPrefix(name, ".") && name != "."
}

func isSource(name string) bool {
	switch strings.TrimPrefix(path.Ext(name), ".") {
	case "go", "rs", "py", "pyi", "js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue", "svelte", "astro",
		"c", "h", "cc", "cpp", "cxx", "hpp", "m", "mm", "cu", "zig", "swift", "dart", "cs", "fs",
		"java", "kt", "scala", "groovy", "clj", "rb", "php", "pl", "pm", "lua", "r", "R", "jl",
		"ex", "exs", "erl", "hs", "ml", "elm", "sol", "sh", "sql", "proto", "graphql", "tf":
		return true
	}
	return false
}
