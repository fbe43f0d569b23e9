// Package codemap finds the modules of a checkout: the directories that people
// know by a name, such as a Go package, an npm workspace or src/billing.
package codemap

import (
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/overlane/overlane/api"
)

// A unit is a directory that becomes a module.
type unit struct {
	*directory
	kind api.ModuleKind
	// names are all that it goes by besides its path, its short name first.
	names []string
	// What a Go or Python program would import it as, if anything.
	goImport, pythonImport string
	// Below a Python project's src, a directory is imported with or without __init__.py.
	inPythonSource bool
}

// Index maps a checkout, given its root and git's list of its files. Modules
// are sorted by path, one for a directory, each with a unique Name. What cannot
// be read costs a warning, and the directory keeps its own name.
func Index(tree fs.FS, files []string) (modules []api.Module, warnings []string) {
	members, warnings := declaredMembers(tree, files)
	dirs, leftOut := sourceDirectories(files, members)
	warnings = append(warnings, leftOut...)
	units := make([]*unit, 0, len(dirs))
	byDirectory := make(map[*directory]*unit, len(dirs))
	inGradle := gradlePaths(tree, files)
	for _, d := range dirs {
		u := &unit{directory: d, kind: api.ModuleDirectory}
		byDirectory[d] = u
		warnings = append(warnings, u.readManifests(tree)...)
		u.findPackages(tree, byDirectory[d.parent])
		if project := inGradle[d.onDisk]; project != "" {
			// Gradle takes a project's path with or without its first colon.
			u.declare(api.ModuleGradle, project, project[1:])
		}
		if !d.foreign && (d.parent != nil || len(u.names) > 0) { // the root has no name but a declared one
			units = append(units, u)
		}
	}
	return nameModules(units), warnings
}

// declare records a kind and names; the first to be declared lead.
func (u *unit) declare(kind api.ModuleKind, names ...string) {
	if u.kind == api.ModuleDirectory {
		u.kind = kind
	}
	for _, name := range names {
		if usableName(name) {
			u.names = append(u.names, name)
		}
	}
}

func (u *unit) readManifests(tree fs.FS) (warnings []string) {
	for _, m := range manifests() {
		if !u.has(m.file) {
			continue
		}
		file := path.Join(u.onDisk, m.file)
		name, err := m.declaredName(tree, file)
		switch {
		case err != nil:
			warnings = append(warnings, fmt.Sprintf("%q is ignored: %v", file, err))
		case m.kind == api.ModuleGo && name != "":
			u.goImport = name
			u.declare(m.kind, shortGoName(name), name)
		case name != "":
			u.declare(m.kind, path.Base(name), name) // @scope/name is known as name
		case m.kind == api.ModuleGradle:
			u.declare(m.kind)
			// Settings are a program, and often include their projects in a loop.
			u.member = true
		}
	}
	return warnings
}

// findPackages adds the directory's own name, and those that its language gives
// it. The parent, nil for the root, has been through this already.
func (u *unit) findPackages(tree fs.FS, parent *unit) {
	if parent == nil {
		return
	}
	own := path.Base(u.path)
	u.declare(api.ModuleDirectory, own)
	if u.goImport == "" && parent.goImport != "" {
		u.goImport = parent.goImport + "/" + own
	}
	if u.goFile != "" {
		u.declare(api.ModuleGo, goPackageName(tree, u.goFile), u.goImport)
	}
	if own == "src" && (parent.has("pyproject.toml") || parent.has("setup.py")) {
		u.inPythonSource = true
	} else if u.inPythonSource = parent.inPythonSource; u.inPythonSource || u.has("__init__.py") {
		u.pythonImport = strings.TrimPrefix(parent.pythonImport+"."+own, ".")
	}
	if u.has("__init__.py") {
		u.declare(api.ModulePython, u.pythonImport)
	}
	if u.has("setup.py") {
		u.declare(api.ModulePython)
	}
}
