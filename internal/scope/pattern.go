package scope

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// A pattern is a compiled glob without braces.
type pattern struct {
	text   string
	prefix string // the whole literal segments that it starts with
	// Every match starts with start, and its last name ends with end. Most
	// comparisons are settled by these two.
	start, end string
	needle     string // the longest text past the prefix that every match holds
	folder     string // a directory past the prefix that every match is in, if there is one
	searches   bool   // it has something between two * or two **
	segments   sequence[segment]
}

// compileGlob compiles each alternative of a glob that cleanGlob returned.
func compileGlob(text string) ([]*pattern, error) {
	alternatives, ok := expandBraces(text)
	if !ok {
		return nil, fmt.Errorf("glob %.80q is past the limit of 64 alternatives after braces expand", text)
	}
	patterns := make([]*pattern, len(alternatives))
	for i, alternative := range alternatives {
		if alternative == "" {
			return nil, fmt.Errorf("glob %q has an empty alternative", text)
		}
		clean, err := cleanGlob(norm.NFC.String(alternative))
		if err == nil {
			patterns[i], err = compilePattern(clean)
		}
		if err != nil {
			return nil, fmt.Errorf("glob %q: %w", text, err)
		}
	}
	return patterns, nil
}

func compilePattern(text string) (*pattern, error) {
	p := &pattern{text: text}
	names := splitOutsideGroups(text, '/')
	if names[len(names)-1] == "**" {
		names = append(names, "*") // strictly below
	}
	var run []segment
	for _, name := range names {
		if name == "**" {
			if len(run) > 0 || len(p.segments) == 0 {
				p.segments, run = append(p.segments, run), nil
			}
			continue
		}
		s, err := parseSegment(name)
		if err != nil {
			return nil, err
		}
		run = append(run, s)
	}
	p.segments = append(p.segments, run)

	var fixed []string
	whole := 0
	for _, s := range p.segments.head() {
		start, _, isWhole := s.ends()
		fixed = append(fixed, start)
		if !isWhole {
			break
		}
		whole++
	}
	p.prefix, p.start = strings.Join(fixed[:whole], "/"), strings.Join(fixed, "/")
	_, p.end, _ = run[len(run)-1].ends()
	p.searches = len(p.segments) > 2
	rest := slices.Concat(p.segments...)[whole:]
	for i, s := range rest {
		if name, _, isWhole := s.ends(); isWhole && i < len(rest)-1 {
			p.folder = name
		}
		p.searches = p.searches || len(s[0]) > 2
		if text := s.longestText(); len(text) > len(p.needle) {
			p.needle = text
		}
	}
	return p, nil
}

func (p *pattern) meets(o *pattern) bool {
	return endAlike(p.end, o.end) && startAlike(p.start, o.start) && p.segments.meets(o.segments)
}

func startAlike(a, b string) bool {
	n := min(len(a), len(b))
	return a[:n] == b[:n]
}

func endAlike(a, b string) bool {
	n := min(len(a), len(b))
	return a[len(a)-n:] == b[len(b)-n:]
}

// examplePath returns a path that matches two sequences that meet.
func examplePath(s, o sequence[segment]) string {
	a, b, _ := s.align(o)
	names := make([]string, len(a))
	for i := range a {
		names[i] = a[i].example(b[i])
	}
	return strings.Join(names, "/")
}

// A literal is a file or directory being held against patterns. It is compiled
// only once a pattern gets past the cheap tests.
type literal struct {
	path      string
	directory bool
	segments  sequence[segment]
}

// meets reports whether the literal covers a path that p matches.
func (l *literal) meets(p *pattern) bool {
	if !startAlike(l.path, p.start) {
		return false
	}
	if !l.directory && (!strings.HasSuffix(l.path, p.end) || !strings.Contains(l.path, p.needle)) {
		return false
	}
	if l.segments == nil {
		l.compile()
	}
	return l.segments.meets(p.segments)
}

// overlaps is meets, but a file also overlaps what is spelled as lying below it.
func (l *literal) overlaps(p *pattern) bool {
	return within(p.prefix, l.path) || l.meets(p)
}

// example returns a path in which the literal overlaps p.
func (l *literal) example(p *pattern) string {
	if within(p.prefix, l.path) {
		return examplePath(p.segments, p.segments)
	}
	return examplePath(l.segments, p.segments)
}

// compile cuts all segments from the same few arrays, however deep the path.
func (l *literal) compile() {
	depth := strings.Count(l.path, "/") + 1
	chars := make([]char, 0, len(l.path))
	runs := make([][]char, 0, depth)
	shapes := make([]sequence[char], 0, depth)
	segments := make([]segment, 0, depth)
	for name := range strings.SplitSeq(l.path, "/") {
		from := len(chars)
		for _, r := range name {
			chars = append(chars, char{r: r})
		}
		runs = append(runs, chars[from:])
		shapes = append(shapes, runs[len(runs)-1:])
		segments = append(segments, shapes[len(shapes)-1:])
	}
	l.segments = sequence[segment]{segments, nil}
	if !l.directory {
		l.segments = l.segments[:1]
	}
}
