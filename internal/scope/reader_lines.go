package scope

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/overlane/overlane/api"
)

// lineNumbers matches what editors, compilers and forges put after a path: ":12", ":12-20,30", ":12:5" or
// "#L12-L20". It takes the mistyped forms too.
var lineNumbers = regexp.MustCompile(`(: *L?|#L)\d[\d L,:–-]*$`)

// linesError refuses lines, as they were typed, in place of a path.
type linesError string

func (e linesError) Error() string {
	return fmt.Sprintf("%q names lines, and only a whole path will do here; write %q, or end with a slash "+
		"if the numbers are part of the name", string(e), lineNumbers.ReplaceAllString(string(e), ""))
}

// NamesLines reports whether a path ends in line numbers, and is not the name of something in the checkout.
func (r Reader) NamesLines(input string) bool {
	if !lineNumbers.MatchString(trim(input)) {
		return false
	}
	_, _, err := r.Path(input)
	_, lines := errors.AsType[linesError](err)
	return lines
}

// Lines reads values of --lines: PATH:FROM-TO or PATH:LINE, with more ranges after commas. It gives
// one scope for each file, numbered as typed. Whether the file has those lines is not looked at.
func (r Reader) Lines(inputs []string) (scopes []api.Scope, warnings []string, err error) {
	byPath, count := map[string]*api.Lines{}, 0
	for _, input := range inputs {
		path, ranges, err := splitLines(input)
		if err != nil {
			return nil, nil, fmt.Errorf("%.80q: %w", input, err)
		}
		if count += len(ranges); count > api.MaxLineRanges {
			return nil, nil, errTooManyRanges
		}
		if byPath[path] == nil {
			s, warning, err := r.file(path)
			if err != nil {
				return nil, nil, err
			}
			scopes, byPath[path] = append(scopes, s), s.Lines
			if warning != "" {
				warnings = append(warnings, warning)
			}
		}
		byPath[path].Ranges = append(byPath[path].Ranges, ranges...)
	}
	return scopes, warnings, nil
}

// file reads a path that has to be one file. Through a link, the lines are those of its target.
func (r Reader) file(input string) (api.Scope, string, error) {
	s, warning, err := r.Path(input)
	if err != nil {
		return s, "", err
	}
	targets := r.ThroughLinks(s)
	s = targets[len(targets)-1]
	switch {
	case s.Kind == api.ScopeGlob:
		return s, "", fmt.Errorf("%q is a glob; lines belong to one file", input)
	case s.Kind == api.ScopeDirectory && (r.exists(s.Pattern) || strings.HasSuffix(input, "/")):
		return s, "", fmt.Errorf("%q is a directory; lines belong to one file", input)
	}
	return api.Scope{Kind: api.ScopeFile, Pattern: s.Pattern, Lines: &api.Lines{}}, warning, nil
}

// splitLines cuts at the last colon, so a path may have colons of its own.
func splitLines(input string) (path string, ranges []api.LineRange, err error) {
	malformed := errors.New("write PATH:FROM-TO or PATH:LINE, such as src/app.py:120-160")
	input = trim(input)
	colon := strings.LastIndexByte(input, ':')
	if colon < 1 {
		return "", nil, malformed
	}
	for typed := range strings.SplitSeq(input[colon+1:], ",") {
		from, to, isRange := strings.Cut(strings.ReplaceAll(typed, "–", "-"), "-")
		if !isRange {
			to = from
		}
		first, firstErr := strconv.Atoi(strings.TrimSpace(from))
		last, lastErr := strconv.Atoi(strings.TrimSpace(to))
		if firstErr != nil || lastErr != nil {
			return "", nil, malformed
		}
		ranges = append(ranges, api.LineRange{From: first, To: last})
		if err := checkRange(ranges[len(ranges)-1]); err != nil {
			return "", nil, err
		}
	}
	return input[:colon], ranges, nil
}
