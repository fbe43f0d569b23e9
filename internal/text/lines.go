package text

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/overlane/overlane/api"
)

// Range writes "12" or "12-20".
func Range(r api.LineRange) string {
	if r.From == r.To {
		return strconv.Itoa(r.From)
	}
	return fmt.Sprintf("%d-%d", r.From, r.To)
}

// Ranges writes the first few ranges and counts the rest, as in "3,12-20 +7".
func Ranges(ranges []api.LineRange, most int) string {
	var first []string
	for _, r := range ranges[:min(len(ranges), most)] {
		first = append(first, Range(r))
	}
	words := strings.Join(first, ",")
	if len(ranges) > most {
		words += fmt.Sprintf(" +%d", len(ranges)-most)
	}
	return words
}

// Place writes what another claim has in the way: a path, or its lines. Where the reader's own
// file numbers those differently, it says which lines they are there.
func Place(o api.Overlap) string {
	if o.Lines == (api.LineRange{}) {
		return o.Example
	}
	place := o.Example + ":" + Range(o.Lines)
	if NumberedApart(o) {
		place += " (at your " + Range(o.Asked) + ", in another version of the file)"
	}
	return place
}

// NumberedApart reports lines that meet although their numbers do not, because each claim counts in its own
// version of the file.
func NumberedApart(o api.Overlap) bool {
	return o.Asked != (api.LineRange{}) && o.Reason == "" && !o.Asked.Meets(o.Lines)
}

// ScopeFlags returns the flags and values with which acquire asks for some scopes.
func ScopeFlags(scopes []api.Scope) (words []string) {
	for _, s := range scopes {
		switch {
		case s.Lines != nil:
			for _, r := range s.Ranges {
				words = append(words, "--lines", s.Pattern+":"+Range(r))
			}
		case s.Kind == api.ScopeGlob:
			words = append(words, "--glob", s.Pattern)
		default:
			words = append(words, "--path", Scope(s))
		}
	}
	return words
}
