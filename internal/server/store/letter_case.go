package store

import (
	"regexp"
	"strings"
	"unicode"
)

// What Postgres takes for a letter's other case depends on the database's locale, so the cases are spelled out here.

// casesOf lists, for each character of a name, all that strings.EqualFold takes for it.
func casesOf(name string) [][]string {
	var all [][]string
	for _, r := range name {
		cases := []string{string(r)}
		for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
			cases = append(cases, string(other))
		}
		all = append(all, cases)
	}
	return all
}

// inAnyCase is a regular expression for a whole name, or "" for none.
func inAnyCase(name string) string {
	if name == "" {
		return ""
	}
	var pattern strings.Builder
	for _, cases := range casesOf(name) {
		if len(cases) == 1 {
			pattern.WriteString(regexp.QuoteMeta(cases[0]))
		} else {
			pattern.WriteString("(?:" + strings.Join(cases, "|") + ")")
		}
	}
	return "^" + pattern.String() + "$"
}
