package scope

import (
	"path"
	"strings"
	"unicode"
)

// trim drops what copying from a file or a page leaves around a value.
func trim(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' })
}

// looksLikeFile judges a path that does not exist. The dot that starts a name
// like .github begins no extension.
func looksLikeFile(typed string) bool {
	_, name := path.Split(typed)
	return len(path.Ext(strings.TrimLeft(name, "."))) > 1
}

// choices marks the braces that pair up around a comma, and those commas. Any
// other brace, as in {{name}}, is part of a name.
func choices(text string) map[int]bool {
	if !strings.Contains(text, "{") {
		return nil
	}
	marked := map[int]bool{}
	var groups [][]int // for each open brace: its place, then those of its commas
	for i := range len(text) {
		switch last := len(groups) - 1; {
		case text[i] == '{':
			groups = append(groups, []int{i})
		case last < 0:
		case text[i] == ',':
			groups[last] = append(groups[last], i)
		case text[i] == '}':
			if len(groups[last]) > 1 {
				for _, at := range append(groups[last], i) {
					marked[at] = true
				}
			}
			groups = groups[:last]
		}
	}
	return marked
}

// pathAsGlob rewrites a --path in the full glob syntax, if it has a wildcard.
func pathAsGlob(text string) (pattern string, wild bool) {
	marked := choices(text)
	if len(marked) == 0 && !strings.ContainsAny(text, "*?") {
		return "", false
	}
	var rewritten strings.Builder
	for i := range len(text) {
		if strings.IndexByte("[]{}", text[i]) >= 0 && !marked[i] {
			rewritten.WriteByte('\\')
		}
		rewritten.WriteByte(text[i])
	}
	return rewritten.String(), true
}

// SplitList splits the value of --paths at the commas outside braces. It trims
// each piece and drops the empty ones.
func SplitList(list string) []string {
	marked := choices(list)
	var pieces []string
	start := 0
	for i := range len(list) + 1 {
		if i == len(list) || list[i] == ',' && !marked[i] {
			if piece := trim(list[start:i]); piece != "" {
				pieces = append(pieces, piece)
			}
			start = i + 1
		}
	}
	return pieces
}
