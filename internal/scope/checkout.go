package scope

import (
	"io/fs"
	"path"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"
)

// A sighting is what the checkout knows about a path.
type sighting struct {
	path              string // in the checkout's letter case, as far as it exists
	exists, directory bool
}

// exists does not follow a final symbolic link, which to git is a file.
func (r Reader) exists(p string) bool {
	if r.Tree == nil {
		return false
	}
	_, err := fs.Lstat(r.Tree, p)
	return err == nil
}

// lookUp finds a clean path in the checkout. One that is there as typed costs
// two system calls; the second tells whether the file system ignores case.
func (r Reader) lookUp(p string) sighting {
	if p == "" {
		return sighting{exists: true, directory: true}
	}
	if r.Tree == nil {
		return sighting{path: p}
	}
	if info, err := fs.Lstat(r.Tree, p); err == nil && !r.exists(strings.Map(otherCase, p)) {
		return sighting{p, true, info.IsDir()}
	}
	return r.searchIgnoringCase(p)
}

func otherCase(r rune) rune {
	if unicode.IsUpper(r) {
		return unicode.ToLower(r)
	}
	return unicode.ToUpper(r)
}

// searchIgnoringCase follows every spelling of p as deep as one exists. It
// takes the typed one if that got so far, else the only one.
func (r Reader) searchIgnoringCase(p string) sighting {
	names := strings.Split(p, "/")
	reached := []sighting{{path: "."}}
	depth := 0
	for ; depth < len(names); depth++ {
		var next []sighting
		for _, parent := range reached {
			// What cannot be listed, a file for one, has nothing below it.
			entries, _ := fs.ReadDir(r.Tree, parent.path)
			for _, e := range entries {
				if strings.EqualFold(norm.NFC.String(e.Name()), names[depth]) {
					next = append(next, sighting{path.Join(parent.path, e.Name()), true, e.IsDir()})
				}
			}
		}
		if len(next) == 0 {
			break
		}
		reached = next
	}
	typed, rest := path.Join(names[:depth]...), path.Join(names[depth:]...)
	for _, s := range reached {
		if s.path = norm.NFC.String(s.path); s.path == typed || len(reached) == 1 {
			if rest != "" {
				return sighting{path: path.Join(s.path, rest)}
			}
			return s
		}
	}
	return sighting{path: p}
}

// strayClass reports whether a glob has escaped brackets that would make a
// class, and the checkout has nothing by that name.
func (r Reader) strayClass(pattern string) bool {
	segments := splitOutsideGroups(pattern, '/')
	for len(segments) > 0 && !looksLikeClass(segments[len(segments)-1]) {
		segments = segments[:len(segments)-1]
	}
	if len(segments) == 0 || r.Tree == nil {
		return len(segments) > 0
	}
	matched := false
	// The walk's only error is the one that ends it at the first match.
	_ = doublestar.GlobWalk(r.Tree, strings.Join(segments, "/"), func(string, fs.DirEntry) error {
		matched = true
		return fs.SkipAll
	}, doublestar.WithNoFollow())
	return !matched
}

// looksLikeClass leaves out [...slug] and [[lang]], which only routers write.
func looksLikeClass(segment string) bool {
	_, rest, _ := strings.Cut(segment, `\[`)
	body, _, closed := strings.Cut(rest, `\]`)
	return closed && body != "" && !strings.HasPrefix(body, "...") && !strings.HasPrefix(body, `\[`)
}
