package lines

import (
	"slices"
	"strings"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/git"
)

// unanchored returns the stretches of the old content in which a diff is only one of several ways
// to line the two up: each hunk that borders on repeated lines, such as blank ones, with those
// lines. One more change there, and git may pair them differently.
func unanchored(before, after string, hunks []git.Hunk) []api.LineRange {
	text := slices.Collect(strings.Lines(before))
	inBefore, inAfter := map[string]int{}, map[string]int{}
	for _, line := range text {
		inBefore[line]++
	}
	for line := range strings.Lines(after) {
		inAfter[line]++
	}
	repeated := func(n int) bool { return n >= 1 && n <= len(text) && inBefore[text[n-1]]+inAfter[text[n-1]] > 2 }
	var stretches []api.LineRange
	for _, h := range hunks {
		s, last := h.Old, len(stretches)-1
		for repeated(s.From-1) && (last < 0 || !s.Meets(stretches[last])) {
			s.From--
		}
		joins := last >= 0 && s.Meets(stretches[last])
		if joins {
			s = api.LineRange{From: stretches[last].From, To: max(s.To, stretches[last].To)}
		}
		for repeated(s.To + 1) {
			s.To++
		}
		if joins {
			stretches[last] = s
		} else if s != h.Old {
			stretches = append(stretches, s)
		}
	}
	return stretches
}

// stretched returns the ranges, each with the stretches that it meets.
func stretched(ranges, stretches []api.LineRange) []api.LineRange {
	wider := slices.Clone(ranges)
	for i, r := range ranges {
		first, _ := slices.BinarySearchFunc(stretches, r.From-1, func(s api.LineRange, to int) int { return s.To - to })
		for _, s := range stretches[first:] {
			if !s.Meets(r) {
				break
			}
			wider[i] = api.LineRange{From: min(wider[i].From, s.From), To: max(wider[i].To, s.To)}
		}
	}
	return wider
}
