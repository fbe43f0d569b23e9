package scope

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/overlane/overlane/api"
)

const (
	maxBytes        = 1024
	maxAlternatives = 64
	maxScopes       = 1000

	// Two claims are compared alternative by alternative, so these bound the
	// time that takes. One that searches costs the other side's whole length.
	maxClaimAlternatives = 4096
	maxClaimSearches     = 128
	maxClaimGlobBytes    = 128 << 10
)

// An expansion is the size of a claim's globs once their braces are expanded.
type expansion struct{ alternatives, searches, bytes int }

func (e *expansion) add(patterns []*pattern) error {
	for _, p := range patterns {
		e.alternatives++
		e.bytes += len(p.text)
		if p.searches {
			e.searches++
		}
	}
	if e.searches > maxClaimSearches {
		return errors.New("the globs are past the limit of 128 alternatives with something between two * " +
			"or two ** in one claim; name their directories instead")
	}
	if e.alternatives > maxClaimAlternatives || e.bytes > maxClaimGlobBytes {
		return errors.New("the globs are past the limit of 4,096 alternatives and 128 KiB in one claim " +
			"after braces expand; name their directories instead")
	}
	return nil
}

// normalise gives a scope its one spelling. It leaves a glob uncompiled.
func normalise(s api.Scope) (item, error) {
	text, err := checkText(s.Pattern)
	if err != nil {
		return item{}, err
	}
	if s.Lines != nil && s.Kind != api.ScopeFile {
		return item{}, fmt.Errorf("%.80q has lines, which only a scope of the kind file can have", s.Pattern)
	}
	switch s.Kind {
	case api.ScopeFile:
		text, err = cleanPath(text)
		if err == nil && text == "" {
			err = fmt.Errorf("%q is the whole repository, which is a directory and not a file", s.Pattern)
		}
		it := item{text: text, kind: file}
		if err == nil && s.Lines != nil {
			if it.lines, err = newLineTable(*s.Lines); err != nil {
				err = fmt.Errorf("%.80q: %w", text, err)
			}
		}
		return it, err
	case api.ScopeDirectory:
		text, err = cleanPath(text)
		return item{text: text, kind: directory}, err
	case api.ScopeGlob:
		text, err = cleanGlob(text)
		return item{text: text, kind: glob}, err
	default:
		return item{}, fmt.Errorf("scope kind %.40q is not file, directory or glob", s.Kind)
	}
}

// checkText refuses what no path or glob may be, and returns the rest in NFC.
func checkText(text string) (string, error) {
	if !utf8.ValidString(text) {
		return "", fmt.Errorf("path %.80q is not valid UTF-8", text)
	}
	text = norm.NFC.String(text)
	switch {
	case text == "":
		return "", errors.New(`a path is empty; the whole repository is "."`)
	case len(text) > maxBytes:
		return "", errTooLong(text)
	case strings.ContainsFunc(text, unicode.IsControl):
		return "", fmt.Errorf("path %q contains a control character", text)
	}
	return text, nil
}

func errTooLong(text string) error {
	return fmt.Errorf("path %.40q... has %d bytes, past the limit of 1,024 bytes", text, len(text))
}

func errOutside(text string) error {
	return fmt.Errorf("%q is outside the repository; give a path from the repository root", text)
}

// cleanPath returns a literal path's shortest spelling, "" for the root.
func cleanPath(text string) (string, error) {
	clean := path.Clean(strings.ReplaceAll(text, `\`, "/"))
	switch {
	case isAbsolute(clean) || within(clean, ".."):
		return "", errOutside(text)
	case clean == ".":
		return "", nil
	}
	return clean, nil
}

// isAbsolute knows Windows drives on every system, since a team mixes systems.
func isAbsolute(p string) bool {
	drive := len(p) >= 3 && p[1:3] == ":/" && unicode.IsLetter(rune(p[0]))
	return drive || strings.HasPrefix(p, "/")
}

// within reports whether p is dir or lies below it. The root is "".
func within(p, dir string) bool {
	if len(p) > len(dir) {
		return dir == "" || p[len(dir)] == '/' && p[:len(dir)] == dir
	}
	return p == dir
}

// comparePaths sorts the separator lowest, so that everything below a path
// comes directly after it.
func comparePaths(a, b string) int {
	for i := range min(len(a), len(b)) {
		switch {
		case a[i] == b[i]:
		case a[i] == '/':
			return -1
		case b[i] == '/':
			return 1
		default:
			return cmp.Compare(a[i], b[i])
		}
	}
	return cmp.Compare(len(a), len(b))
}

// Parent returns the directory of a clean path, "" for the root.
func Parent(p string) string { return p[:max(strings.LastIndexByte(p, '/'), 0)] }

// OfFile returns the narrowest scope that covers a file as git names it. Where no path can spell the
// name, that is a glob with a ? for each character in the way, or else the nearest directory.
func OfFile(name string) api.Scope {
	s := api.Scope{Kind: api.ScopeFile, Pattern: name}
	if _, err := normalise(s); err == nil {
		return s
	}
	s = api.Scope{Kind: api.ScopeGlob, Pattern: strings.Map(func(r rune) rune {
		if r == utf8.RuneError || unicode.IsControl(r) {
			return '?'
		}
		return r
	}, escape(name))}
	for _, err := normalise(s); err != nil; _, err = normalise(s) {
		name = Parent(name)
		s = api.Scope{Kind: api.ScopeDirectory, Pattern: cmp.Or(name, ".")}
	}
	return s
}
