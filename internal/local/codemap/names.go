package codemap

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/overlane/overlane/api"
)

const maxNameLength = 200 // characters

// usableName leaves names that start with a dot to paths.
func usableName(name string) bool {
	return name != "" && name[0] != '.' && utf8.ValidString(name) &&
		utf8.RuneCountInString(name) <= maxNameLength && !strings.ContainsFunc(name, unicode.IsControl)
}

// nameModules gives each unit its short name if no other goes by it, and else
// one made of its path. A contested name stays an alias of all its bearers.
func nameModules(units []*unit) []api.Module {
	bearers := make(map[string][]*unit, 2*len(units))
	for _, u := range units {
		for _, name := range u.allNames() {
			bearers[name] = append(bearers[name], u)
		}
	}
	for name, all := range bearers {
		if len(all) > 1 {
			bearers[name] = contenders(name, withoutPlainFolders(name, all))
		}
	}
	kept := make(map[*unit][]string, len(units))
	for name, all := range bearers {
		for _, u := range all {
			kept[u] = append(kept[u], name)
		}
	}
	modules := make([]api.Module, len(units))
	for i, u := range units {
		owns := func(name string) bool { return len(bearers[name]) == 1 && bearers[name][0] == u }
		name := pathName(u.path)
		switch {
		case len(u.names) > 0 && owns(u.names[0]):
			name = u.names[0]
		case strings.Contains(u.path, "/") && owns(u.path):
			name = u.path
		}
		aliases := slices.DeleteFunc(append([]string{}, kept[u]...), func(alias string) bool { return alias == name })
		slices.Sort(aliases)
		modules[i] = api.Module{Name: name, Aliases: aliases, Kind: u.kind,
			Scope: []api.Scope{{Kind: api.ScopeDirectory, Pattern: u.path}}}
	}
	return modules
}

func (u *unit) allNames() []string {
	names := slices.Clone(u.names)
	if usableName(u.path) {
		names = append(names, u.path)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// withoutPlainFolders lets a workspace's member have its name, against any folder that has no manifest,
// such as a Java package. A folder keeps a path of several parts, which is the only other name that it has.
func withoutPlainFolders(name string, all []*unit) []*unit {
	if !slices.ContainsFunc(all, func(u *unit) bool { return u.member && u.parent != nil }) {
		return all
	}
	return slices.DeleteFunc(all, func(u *unit) bool {
		ownPath := name == u.path && strings.Contains(name, "/")
		return !u.member && !ownPath && !slices.ContainsFunc(u.markers, isManifest)
	})
}

// contenders drops the bearers of a name that only echo another: the package
// billing/src/billing inside billing, the mirror tests/billing, and the whole
// repository named after its main package.
func contenders(name string, all []*unit) []*unit {
	bears := make(map[*directory]bool, len(all))
	for _, u := range all {
		bears[u.directory] = u.parent != nil
	}
	var outermost, outsideTests []*unit
	for _, u := range all {
		echo, inTests := u.parent == nil, false
		for d := u.parent; d != nil; d = d.parent {
			echo = echo || bears[d] && !isLayout(name)
			inTests = inTests || d.holdsTests()
		}
		if !echo {
			outermost = append(outermost, u)
			if !inTests {
				outsideTests = append(outsideTests, u)
			}
		}
	}
	if len(outsideTests) > 0 {
		return outsideTests
	}
	return outermost
}

// isLayout knows names that recur inside themselves with no common meaning.
func isLayout(name string) bool {
	return name == "src" || name == "lib" || name == "internal" || name == "pkg"
}

func (d *directory) holdsTests() bool {
	switch d.path[strings.LastIndexByte(d.path, '/')+1:] {
	case "test", "tests", "__tests__", "spec", "e2e":
		return true
	}
	return false
}

// pathName is a name that no other directory can have.
func pathName(dir string) string {
	if dir == "." {
		return dir
	}
	name := []rune("./" + dir)
	if len(name) <= maxNameLength {
		return string(name)
	}
	digest := sha256.Sum256([]byte(dir))
	start := fmt.Sprintf("./%x...", digest[:6])
	return start + string(name[len(name)-(maxNameLength-len(start)):])
}
