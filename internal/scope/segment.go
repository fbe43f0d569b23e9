package scope

import (
	"errors"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A segment matches one name of a path: whatever any of its shapes matches.
// Only the likes of ?? have two shapes; see withoutDots.
type segment []sequence[char]

// parseSegment compiles a valid glob segment without braces.
func parseSegment(text string) (segment, error) {
	var shape sequence[char]
	var run []char
	for i := 0; i < len(text); {
		switch text[i] {
		case '*':
			if len(run) > 0 || len(shape) == 0 {
				shape, run = append(shape, run), nil
			}
			i++
		case '?':
			run = append(run, char{r: anyRune})
			i++
		case '[':
			end := tokenEnd(text, i)
			c, err := parseClass(text[i+1 : end-1])
			if err != nil {
				return nil, err
			}
			run, i = append(run, c), end
		case '\\':
			i++
			fallthrough
		default:
			r, size := utf8.DecodeRuneInString(text[i:])
			run, i = append(run, char{r: r}), i+size
		}
	}
	if len(shape) > 0 || len(run) > 2 {
		return segment{append(shape, run)}, nil
	}
	return withoutDots(run)
}

// withoutDots compiles one or two characters so that they match neither "."
// nor "..", which name no file: one position or the other must be no dot.
func withoutDots(run []char) (segment, error) {
	if slices.ContainsFunc(run, func(c char) bool { return !c.meets(char{r: '.'}) }) {
		return segment{{run}}, nil
	}
	var shapes segment
	for i := range run {
		if c, ok := run[i].runes().intersect(class{{0, '.' - 1}, {'.' + 1, unicode.MaxRune}}).char(); ok {
			narrowed := slices.Clone(run)
			narrowed[i] = c
			shapes = append(shapes, sequence[char]{narrowed})
		}
	}
	if len(shapes) == 0 {
		return nil, errors.New(`".." after a wildcard, or dots in a class, could leave the repository`)
	}
	return shapes, nil
}

func (s segment) meets(o segment) bool {
	for _, a := range s {
		if slices.ContainsFunc(o, a.meets) {
			return true
		}
	}
	return false
}

// example returns a name that matches two segments that meet.
func (s segment) example(o segment) string {
	shape := s[slices.IndexFunc(s, func(a sequence[char]) bool { return o.meets(segment{a}) })]
	a, b, gap := shape.align(o[slices.IndexFunc(o, shape.meets)])
	name := make([]rune, len(a))
	for i := range a {
		name[i] = a[i].example(b[i])
	}
	// x.md reads better than .md, and dots alone are no name.
	if gap == 0 || gap > 0 && strings.Trim(string(name), ".") == "" {
		name = slices.Insert(name, gap, 'x')
	}
	return string(name)
}

// ends returns the text that every matching name starts and ends with, and
// whether that is the whole name.
func (s segment) ends() (start, end string, whole bool) {
	if len(s) > 1 {
		return "", "", false
	}
	head, tail := s[0].head(), s[0].tail()
	n, from := 0, len(tail)
	for n < len(head) && head[n].r >= 0 {
		n++
	}
	for from > 0 && tail[from-1].r >= 0 {
		from--
	}
	return spell(head[:n]), spell(tail[from:]), s[0].closed() && n == len(head)
}

// longestText returns the longest text that every matching name holds.
func (s segment) longestText() string {
	if len(s) > 1 {
		return ""
	}
	var longest []char
	for _, run := range s[0] {
		from := 0
		for i, c := range run {
			if c.r < 0 {
				from = i + 1
			}
			longest = longer(run[from:i+1], longest)
		}
	}
	return spell(longest)
}

func spell(run []char) string {
	var text strings.Builder
	for _, c := range run {
		text.WriteRune(c.r)
	}
	return text.String()
}
