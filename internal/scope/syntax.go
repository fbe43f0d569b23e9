package scope

import (
	"fmt"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// tokenEnd returns the end of the escape, class or plain byte at text[i].
func tokenEnd(text string, i int) int {
	switch text[i] {
	case '\\':
		i++
	case '[':
		if i++; i < len(text) && (text[i] == '!' || text[i] == '^') {
			i++
		}
		// The first member may be a closing bracket.
		for first := i; i < len(text) && (text[i] != ']' || i == first); i++ {
			if text[i] == '\\' {
				i++
			}
		}
	}
	return min(i+1, len(text))
}

// splitOutsideGroups splits a glob at each separator that is in no braces or class.
func splitOutsideGroups(text string, separator byte) []string {
	var pieces []string
	start, depth := 0, 0
	for i := 0; i < len(text); i = tokenEnd(text, i) {
		switch {
		case text[i] == '{':
			depth++
		case text[i] == '}':
			depth--
		case depth > 0:
		case text[i] == separator:
			pieces, start = append(pieces, text[start:i]), i+1
		case separator == '/' && strings.HasPrefix(text[i:], `\/`): // no escape puts a slash in a name
			pieces, start = append(pieces, text[start:i]), i+2
		}
	}
	return append(pieces, text[start:])
}

// cleanGlob checks a glob's syntax and resolves the empty, "." and ".."
// segments that lie outside braces. A final "/" becomes "/**".
func cleanGlob(text string) (string, error) {
	if !doublestar.ValidatePattern(text) {
		return "", fmt.Errorf(`glob %q is invalid: it has an unpaired bracket or brace, an empty class, or a final \`,
			text)
	}
	segments := splitOutsideGroups(text, '/')
	if segments[0] == "" {
		return "", errOutside(text)
	}
	if last := len(segments) - 1; segments[last] == "" {
		segments[last] = "**"
	}
	var kept []string
	undoable := 0 // how many names at the end of kept a ".." can take back
	for _, s := range segments {
		name, isName := plainName(s)
		switch {
		case isName && (name == "" || name == "."):
		case isName && name == ".." && undoable > 0:
			kept, undoable = kept[:len(kept)-1], undoable-1
		case isName && name == ".." && len(kept) == 0:
			return "", errOutside(text)
		case isName && name != "..":
			kept, undoable = append(kept, s), undoable+1
		default:
			kept, undoable = append(kept, s), 0
		}
	}
	clean := strings.Join(kept, "/")
	switch {
	case clean == "":
		return "", fmt.Errorf("glob %q matches no path; the whole repository is **", text)
	case isAbsolute(clean):
		return "", errOutside(text)
	case len(clean) > maxBytes:
		return "", errTooLong(clean)
	}
	return clean, nil
}

// plainName returns the name that a glob segment spells, if it has no wildcard.
func plainName(segment string) (string, bool) {
	if !strings.ContainsAny(segment, `*?[{\`) {
		return segment, true
	}
	var name strings.Builder
	for i := 0; i < len(segment); i++ {
		switch segment[i] {
		case '*', '?', '[', '{':
			return "", false
		case '\\':
			i++
		}
		name.WriteByte(segment[i])
	}
	return name.String(), true
}

// escape returns the glob that matches just this text.
func escape(text string) string {
	var escaped strings.Builder
	for i := range len(text) {
		if strings.IndexByte(`*?[]{}\`, text[i]) >= 0 {
			escaped.WriteByte('\\')
		}
		escaped.WriteByte(text[i])
	}
	return escaped.String()
}

// expandBraces lists the alternatives of a valid glob. It gives up as soon as
// there are too many, since their number is exponential in the length.
func expandBraces(text string) (alternatives []string, ok bool) {
	alternatives = []string{""}
	done, open, depth := 0, 0, 0
	for i := 0; i < len(text); i = tokenEnd(text, i) {
		switch text[i] {
		case '{':
			if depth++; depth == 1 {
				open = i
			}
		case '}':
			if depth--; depth > 0 {
				continue
			}
			var longer []string
			for _, choice := range splitOutsideGroups(text[open+1:i], ',') {
				endings, ok := expandBraces(choice)
				if !ok || len(longer)+len(endings)*len(alternatives) > maxAlternatives {
					return nil, false
				}
				for _, ending := range endings {
					for _, start := range alternatives {
						longer = append(longer, start+text[done:open]+ending)
					}
				}
			}
			alternatives, done = longer, i+1
		}
	}
	for i := range alternatives {
		alternatives[i] += text[done:]
	}
	return alternatives, true
}
