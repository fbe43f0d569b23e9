package codemap

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"
	"golang.org/x/mod/modfile"

	"github.com/overlane/overlane/internal/text"
)

// memberList returns how to read the members from a file that lists a workspace's, or nil. A member is a
// path or a glob relative to that file, and one that starts with ! is left out.
func memberList(file string) func(content []byte) ([]string, error) {
	switch file {
	case "package.json":
		return npmMembers
	case "pnpm-workspace.yaml":
		return pnpmMembers
	case "Cargo.toml", "pyproject.toml":
		return cargoOrUVMembers
	case "go.work":
		return goMembers
	case "pom.xml":
		return mavenMembers
	case "settings.gradle", "settings.gradle.kts":
		return gradleMembers
	}
	return nil
}

// declaredMembers finds the directories that a workspace lists. A glob counts only those with a manifest.
func declaredMembers(tree fs.FS, files []string) (members map[string]bool, warnings []string) {
	var lists, withManifest []string
	for _, file := range files {
		name, dir := path.Base(file), path.Dir(file)
		if memberList(name) != nil && !slices.ContainsFunc(strings.Split(dir, "/"), isForeign) {
			lists = append(lists, file)
		}
		if isManifest(name) && !slices.Contains(strings.Split(dir, "/"), "node_modules") {
			withManifest = append(withManifest, dir)
		}
	}
	members = map[string]bool{}
	for _, file := range lists {
		content, err := fs.ReadFile(tree, file)
		if err != nil {
			continue
		}
		patterns, err := memberList(path.Base(file))(text.FromFile(content))
		if err != nil && !isManifest(path.Base(file)) { // A broken manifest is reported where its name is read.
			warnings = append(warnings, fmt.Sprintf("%q is ignored: %v", file, err))
		}
		for _, dir := range expand(path.Dir(file), patterns, withManifest) {
			members[dir] = true
		}
	}
	return members, warnings
}

func expand(root string, patterns, withManifest []string) (dirs []string) {
	matches := func(pattern, dir string) bool {
		below, inside := strings.CutPrefix(dir, root+"/")
		return (inside || root == ".") && doublestar.MatchUnvalidated(path.Clean(pattern), below)
	}
	for _, pattern := range patterns {
		switch {
		case strings.HasPrefix(pattern, "!"):
		case strings.ContainsAny(pattern, "*?[{"):
			for _, dir := range withManifest {
				if matches(pattern, dir) {
					dirs = append(dirs, dir)
				}
			}
		default:
			dirs = append(dirs, path.Join(root, pattern))
		}
	}
	for _, pattern := range patterns {
		if leftOut, ok := strings.CutPrefix(pattern, "!"); ok {
			dirs = slices.DeleteFunc(dirs, func(dir string) bool { return matches(leftOut, dir) })
		}
	}
	return dirs
}

func npmMembers(content []byte) ([]string, error) {
	var npm struct{ Workspaces []string }
	if json.Unmarshal(content, &npm) == nil {
		return npm.Workspaces, nil
	}
	var yarn struct{ Workspaces struct{ Packages []string } }
	err := json.Unmarshal(content, &yarn)
	return yarn.Workspaces.Packages, err
}

func pnpmMembers(content []byte) ([]string, error) {
	var m struct{ Packages []string }
	err := yaml.Unmarshal(content, &m)
	return m.Packages, err
}

func cargoOrUVMembers(content []byte) (members []string, err error) {
	type workspace struct{ Members, Exclude []string }
	var m struct {
		Workspace workspace
		Tool      struct{ UV struct{ Workspace workspace } }
	}
	err = toml.Unmarshal(content, &m)
	for _, w := range []workspace{m.Workspace, m.Tool.UV.Workspace} {
		members = append(members, w.Members...)
		for _, leftOut := range w.Exclude {
			members = append(members, "!"+leftOut)
		}
	}
	return members, err
}

func goMembers(content []byte) (members []string, err error) {
	work, err := modfile.ParseWork("go.work", content, nil)
	if err != nil {
		return nil, err
	}
	for _, use := range work.Use {
		members = append(members, use.Path)
	}
	return members, nil
}

type pom struct {
	ArtifactID string   `xml:"artifactId"`
	Modules    []string `xml:"modules>module"`
	InProfiles []string `xml:"profiles>profile>modules>module"`
}

func readPOM(content []byte) (m pom, err error) {
	// Ids and paths are ASCII, whatever encoding the file declares for its other text.
	decoder := xml.NewDecoder(strings.NewReader(strings.ToValidUTF8(string(content), "")))
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	decoder.Entity = xml.HTMLEntity
	err = decoder.Decode(&m)
	return m, err
}

func mavenMembers(content []byte) (members []string, err error) {
	m, err := readPOM(content)
	for _, module := range slices.Concat(m.Modules, m.InProfiles) {
		members = append(members, strings.TrimSuffix(strings.TrimSpace(module), "/pom.xml"))
	}
	return members, err
}
