package codemap

import (
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/overlane/overlane/internal/text"
)

// gradleProjects reads the literal statements of Gradle's settings, which are a program that is not run.
// It gives the directory of each project by its path, such as :libs:core.
func gradleProjects(content []byte) map[string]string {
	include := regexp.MustCompile(`(?m)^\s*include[\s(]+((?:["'][^"'\n]+["'][\s,]*)+)`)
	placed := regexp.MustCompile(`(?m)^\s*project\(["']([^"']+)["']\)\.projectDir\s*=\s*file\(["']([^"'$]+)["']\)`)
	between := func(r rune) bool { return strings.ContainsRune("\"', \t\r\n", r) }
	projects := map[string]string{}
	for _, statement := range include.FindAllStringSubmatch(string(content), -1) {
		for _, project := range strings.FieldsFunc(statement[1], between) {
			project = strings.TrimPrefix(project, ":")
			projects[":"+project] = strings.ReplaceAll(project, ":", "/")
		}
	}
	for _, statement := range placed.FindAllStringSubmatch(string(content), -1) {
		projects[":"+strings.TrimPrefix(statement[1], ":")] = statement[2]
	}
	return projects
}

func gradleMembers(content []byte) ([]string, error) {
	return slices.Collect(maps.Values(gradleProjects(content))), nil
}

// gradlePaths gives Gradle's own name for each directory that is one of its projects. A project that the
// settings do not spell out is named by its place below the nearest settings, as Gradle does by default.
func gradlePaths(tree fs.FS, files []string) map[string]string {
	byDirectory, roots := map[string]string{}, map[string]bool{}
	var builds []string
	for _, file := range files {
		switch dir := path.Dir(file); strings.TrimSuffix(path.Base(file), ".kts") {
		case "build.gradle":
			builds = append(builds, dir)
		case "settings.gradle":
			roots[dir] = true
			content, _ := fs.ReadFile(tree, file) // One that the user has deleted names nothing.
			for project, below := range gradleProjects(text.FromFile(content)) {
				byDirectory[path.Join(dir, below)] = project
			}
		}
	}
	for _, dir := range builds {
		root, project := dir, ""
		for ; !roots[root] && root != "."; root = path.Dir(root) {
			project = ":" + path.Base(root) + project
		}
		if roots[root] && byDirectory[dir] == "" {
			byDirectory[dir] = project
		}
	}
	return byDirectory
}
