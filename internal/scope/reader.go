package scope

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/overlane/overlane/api"
)

// A Reader turns what a user typed into scopes. The zero Reader works outside
// a checkout, from the spelling alone. Every error is the user's bad input.
type Reader struct {
	// Tree is the checkout's root, or nil outside a checkout.
	Tree fs.FS
	// Dir is the current directory relative to the root, "" at the root.
	Dir string
	// Locate maps an absolute path, which has forward slashes and need not
	// exist, to its path inside any worktree. It may be nil.
	Locate func(abs string) (rel string, ok bool)
}

// An anchored input is text, to be read from the directory base.
type anchored struct {
	base, text string
	bare       bool // the user did not say where it starts, and is not at the root
}

func (r Reader) anchor(input string) (anchored, error) {
	switch {
	case isAbsolute(input) && r.Locate != nil:
		rel, ok := r.Locate(path.Clean(input))
		if !ok {
			return anchored{}, errOutside(input)
		}
		rel = cmp.Or(rel, ".")
		if strings.HasSuffix(input, "/") {
			rel += "/"
		}
		return anchored{text: rel}, nil
	case isAbsolute(input), strings.HasPrefix(input, "~/") && !r.exists("~"):
		return anchored{}, errOutside(input)
	case within(input, "."), within(input, ".."):
		return anchored{base: r.Dir, text: input}, nil
	}
	return anchored{text: input, bare: r.Dir != ""}, nil
}

// Path reads the value of --path: a file, a directory, or a glob in which
// brackets are literal. It refuses lines, which would be a file that nobody edits.
// The warning, if any, is one line for the user.
func (r Reader) Path(input string) (s api.Scope, warning string, err error) {
	if trimmed := trim(input); trimmed != input && !r.exists(input) && !r.exists(path.Join(r.Dir, input)) {
		input = trimmed
	}
	if input, err = checkText(input); err != nil {
		return api.Scope{}, "", err
	}
	in, err := r.anchor(strings.ReplaceAll(input, `\`, "/"))
	if err != nil {
		return api.Scope{}, "", err
	}
	pattern, wild := pathAsGlob(in.text)
	typed, err := cleanPath(path.Join(in.base, in.text))
	if err != nil {
		return api.Scope{}, "", errOutside(input)
	}
	found := r.lookUp(typed)
	if in.bare && !found.exists && r.exists(path.Join(r.Dir, typed)) {
		return api.Scope{}, "", r.errAmbiguous(in.text)
	}
	if !found.exists && lineNumbers.MatchString(input) {
		return api.Scope{}, "", linesError(input)
	}
	if wild && !found.exists {
		in.text = pattern
		return r.pathGlob(in, input)
	}

	s = api.Scope{Kind: api.ScopeDirectory, Pattern: cmp.Or(found.path, ".")}
	if found.exists && !found.directory || !found.exists && looksLikeFile(in.text) {
		s.Kind = api.ScopeFile
	}
	if len(s.Pattern) > maxBytes {
		return api.Scope{}, "", errTooLong(s.Pattern)
	}
	var warnings []string
	if found.path != typed {
		warnings = append(warnings, respelled(typed, found.path))
	}
	if !found.exists {
		if parent := path.Dir(typed); in.bare && parent != "." && r.onlyBelowDir(parent) {
			warnings = append(warnings, fmt.Sprintf(
				"%q is read from the repository root; write %q for the one under the current directory",
				typed, "./"+typed))
		}
		if r.strayClass(escape(found.path)) {
			warnings = append(warnings, literalBrackets(input))
		}
	}
	return s, strings.Join(warnings, "; "), nil
}

// pathGlob finishes a --path that turned out to be a glob.
func (r Reader) pathGlob(in anchored, input string) (api.Scope, string, error) {
	it, warnings, err := r.glob(in, input)
	if err != nil {
		return api.Scope{}, "", err
	}
	if r.strayClass(it.text) {
		warnings = append(warnings, literalBrackets(input))
	}
	for _, p := range *it.patterns {
		if _, plain := plainName(p.text); plain && r.lookUp(p.prefix).directory {
			warnings = append(warnings, fmt.Sprintf("%q matches the directory %q but nothing in it; write %q for that",
				input, p.prefix, input+"/"))
			break
		}
	}
	return it.scope(), strings.Join(warnings, "; "), nil
}

// Glob reads the value of --glob, in the full syntax.
func (r Reader) Glob(input string) (api.Scope, error) {
	input, err := checkText(trim(input))
	if err != nil {
		return api.Scope{}, err
	}
	in, err := r.anchor(input)
	if err != nil {
		return api.Scope{}, err
	}
	if r.NamesLines(input) {
		return api.Scope{}, linesError(input)
	}
	it, _, err := r.glob(in, input)
	if err != nil {
		return api.Scope{}, err
	}
	return it.scope(), nil
}

// glob compiles an anchored glob, and holds the literal segments that it
// starts with to the rules for paths.
func (r Reader) glob(in anchored, input string) (it item, warnings []string, err error) {
	if in.base != "" {
		in.text = escape(in.base) + "/" + in.text
	}
	text, err := cleanGlob(in.text)
	if err != nil {
		return item{}, nil, err
	}
	names, rest := literalStart(text)
	if prefix := strings.Join(names, "/"); prefix != "" {
		found := r.lookUp(prefix)
		if in.bare && !found.exists && r.exists(path.Join(r.Dir, prefix)) {
			return item{}, nil, r.errAmbiguous(input)
		}
		if found.path != prefix {
			warnings = append(warnings, respelled(prefix, found.path))
			text = strings.Join(append([]string{escape(found.path)}, rest...), "/")
		}
	}
	set, err := NewSet([]api.Scope{{Kind: api.ScopeGlob, Pattern: text}})
	if err != nil {
		return item{}, nil, err
	}
	return set.items[0], warnings, nil
}

func (r Reader) onlyBelowDir(p string) bool {
	return r.exists(path.Join(r.Dir, p)) && !r.exists(p)
}

func (r Reader) errAmbiguous(text string) error {
	return fmt.Errorf("%q is ambiguous: paths start at the repository root, but it exists only "+
		"under the current directory; write %q or %q",
		text, "./"+text, r.Dir+"/"+text)
}

func respelled(typed, actual string) string {
	return fmt.Sprintf("%q is read as %q, as the checkout spells it", typed, actual)
}

func literalBrackets(input string) string {
	return fmt.Sprintf("the brackets in %q are literal and match nothing in the checkout; "+
		"for a character class use --glob", input)
}
