package scope

import (
	"cmp"
	"io/fs"
	"path"
	"strings"

	"github.com/overlane/overlane/api"
)

// ThroughLinks returns the scopes that an edit of s changes. A path through a symbolic link
// becomes the path that git knows. A link itself stays, and its target comes with it.
func (r Reader) ThroughLinks(s api.Scope) []api.Scope {
	if r.Tree == nil {
		return []api.Scope{s}
	}
	if s.Kind == api.ScopeGlob {
		names, rest := literalStart(s.Pattern)
		prefix := path.Join(names...)
		if target := r.followLinks(prefix); target != prefix {
			s.Pattern = strings.TrimPrefix(strings.Join(append([]string{escape(target)}, rest...), "/"), "/")
		}
		return []api.Scope{s}
	}
	dir, name := path.Split(s.Pattern)
	s.Pattern = path.Join(r.followLinks(strings.TrimSuffix(dir, "/")), name)
	target := cmp.Or(r.followLinks(s.Pattern), ".")
	if target == s.Pattern {
		return []api.Scope{s}
	}
	kind := api.ScopeFile
	if info, err := fs.Stat(r.Tree, target); err == nil && info.IsDir() {
		kind = api.ScopeDirectory
	}
	return []api.Scope{{Kind: api.ScopeFile, Pattern: s.Pattern}, {Kind: kind, Pattern: target}}
}

// followLinks resolves the links in a clean path, which need not exist. It gives the path back
// if they lead out of the repository or round in a circle.
func (r Reader) followLinks(p string) string {
	const mostLinks = 40
	resolved, rest := "", p
	for links := 0; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		target, err := fs.ReadLink(r.Tree, path.Join(resolved, name))
		if err != nil {
			resolved = path.Join(resolved, name)
			continue
		}
		target, inside := r.linkTarget(resolved, strings.ReplaceAll(target, `\`, "/"))
		if links++; !inside || links > mostLinks {
			return p
		}
		resolved, rest = "", path.Join(target, rest)
	}
	return resolved
}

// linkTarget turns what a link in dir says into a path from the root.
func (r Reader) linkTarget(dir, target string) (_ string, inside bool) {
	if isAbsolute(target) {
		if r.Locate == nil {
			return "", false
		}
		if target, inside = r.Locate(path.Clean(target)); !inside {
			return "", false
		}
		dir = ""
	}
	target, err := cleanPath(path.Join(dir, target))
	return target, err == nil
}

// literalStart splits a glob into the plain names that it starts with and its other segments.
func literalStart(glob string) (names, rest []string) {
	for rest = splitOutsideGroups(glob, '/'); len(rest) > 0; rest = rest[1:] {
		name, plain := plainName(rest[0])
		if !plain {
			break
		}
		names = append(names, name)
	}
	return names, rest
}
