package codemap

import (
	"cmp"
	"encoding/json"
	"errors"
	"go/scanner"
	"go/token"
	"io/fs"
	"path"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/text"
)

// A manifest is a kind of file that names its directory. Each counts by itself,
// whether or not a workspace lists it.
type manifest struct {
	file  string
	kind  api.ModuleKind
	parse func(content []byte) (name string, err error)
}

// manifests are in the order in which they name a directory that has several.
func manifests() []manifest {
	return []manifest{
		{"go.mod", api.ModuleGo, goModuleName},
		{"Cargo.toml", api.ModuleCargo, crateName},
		{"pyproject.toml", api.ModulePython, pythonProjectName},
		{"package.json", api.ModuleNPM, npmName},
		{"pom.xml", api.ModuleMaven, artifactID},
		{"build.gradle", api.ModuleGradle, noName},
		{"build.gradle.kts", api.ModuleGradle, noName},
	}
}

// declaredName is "" for a manifest that declares none, such as a workspace's
// root, and for one that git lists but the user has deleted.
func (m manifest) declaredName(tree fs.FS, file string) (string, error) {
	content, err := fs.ReadFile(tree, file)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	name, err := m.parse(text.FromFile(content))
	return strings.TrimSpace(name), err
}

func goModuleName(content []byte) (string, error) {
	if name := modfile.ModulePath(content); name != "" {
		return name, nil
	}
	return "", errors.New("it has no module line")
}

// shortGoName is the last element of a module path, not counting a /v2.
func shortGoName(modulePath string) string {
	unversioned, _, _ := module.SplitPathVersion(modulePath)
	return path.Base(unversioned)
}

func artifactID(content []byte) (string, error) {
	m, err := readPOM(content)
	return m.ArtifactID, err
}

// noName is for Gradle, which names a project after its directory.
func noName([]byte) (string, error) { return "", nil }

type named struct{ Name string }

func npmName(content []byte) (string, error) {
	var m named
	err := json.Unmarshal(content, &m)
	return m.Name, err
}

func crateName(content []byte) (string, error) {
	var m struct{ Package named }
	err := toml.Unmarshal(content, &m)
	return m.Package.Name, err
}

func pythonProjectName(content []byte) (string, error) {
	var m struct {
		Project named
		Tool    struct{ Poetry named }
	}
	err := toml.Unmarshal(content, &m)
	return cmp.Or(m.Project.Name, m.Tool.Poetry.Name), err
}

// goPackageName reads a package clause. It is "" for a command, and for a file
// in mid-edit or deleted, whose directory is no less a package.
func goPackageName(tree fs.FS, file string) string {
	content, err := fs.ReadFile(tree, file)
	if err != nil {
		return ""
	}
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile(file, -1, len(content)), content, nil, 0)
	if _, first, _ := s.Scan(); first != token.PACKAGE {
		return ""
	}
	if _, second, name := s.Scan(); second == token.IDENT && name != "main" {
		return name
	}
	return ""
}
