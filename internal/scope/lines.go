package scope

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/refname"
)

// lineTable is some lines of one file. It has a row for each range and a column for each version.
// Rows are in order and apart in the home version, and in order in the others. It is immutable.
type lineTable struct {
	shown []api.LineRange // as the holder numbers them; never compared
	// versions begins with the home version. For lines that name none it is the blob "".
	versions []api.Version
}

func (t *lineTable) home() api.Version { return t.versions[0] }

// in returns the rows in one version, or nil if they were not translated into it.
func (t *lineTable) in(blob api.Blob) []api.LineRange {
	if i := t.column(blob); i >= 0 {
		return t.versions[i].Ranges
	}
	return nil
}

func (t *lineTable) column(blob api.Blob) int {
	return slices.IndexFunc(t.versions, func(v api.Version) bool { return v.Blob == blob })
}

func (t *lineTable) wire() *api.Lines {
	switch {
	case t == nil:
		return nil
	case t.home().Blob == "":
		return &api.Lines{Ranges: t.shown}
	}
	return &api.Lines{Ranges: t.shown, Versions: slices.Clip(t.versions)}
}

// equal compares what is claimed, and not how it is numbered elsewhere.
func (t *lineTable) equal(o *lineTable) bool {
	if t == nil || o == nil {
		return t == o
	}
	return t.home().Blob == o.home().Blob && slices.Equal(t.home().Ranges, o.home().Ranges)
}

var errTooManyRanges = errors.New("the lines are past the limit of 10,000 ranges in a claim; claim whole files instead")

// checkLineLimits refuses too many ranges before any work is spent on them.
func checkLineLimits(scopes []api.Scope) error {
	var ranges, translated int
	for _, s := range scopes {
		if s.Lines == nil {
			continue
		}
		ranges += len(s.Ranges)
		for _, v := range s.Versions {
			translated += len(v.Ranges)
		}
		if len(s.Versions) > api.MaxVersions {
			return fmt.Errorf("%.80q is past the limit of %d versions of a file", s.Pattern, api.MaxVersions)
		}
	}
	if ranges > api.MaxLineRanges {
		return errTooManyRanges
	}
	if translated > api.MaxVersionRanges {
		return fmt.Errorf("%d ranges in all versions are past the limit of 80,000; name fewer versions", translated)
	}
	return nil
}

// checkRange refuses what is no range of a file's lines.
func checkRange(r api.LineRange) error {
	switch {
	case r.From < 1 || r.To < 1:
		return fmt.Errorf("there is no line %d: lines are counted from 1", min(r.From, r.To))
	case r.To < r.From:
		return fmt.Errorf("the range %d-%d is reversed; write %d-%d", r.From, r.To, r.To, r.From)
	case r.To > math.MaxInt32:
		return fmt.Errorf("no file has a line %d", r.To)
	}
	return nil
}

func newLineTable(lines api.Lines) (*lineTable, error) {
	if len(lines.Ranges) == 0 {
		return nil, errors.New("lines is empty; leave it out to mean the whole file")
	}
	for _, r := range lines.Ranges {
		if err := checkRange(r); err != nil {
			return nil, err
		}
	}
	t := &lineTable{shown: lines.Ranges, versions: lines.Versions}
	for i, v := range lines.Versions {
		misplaced := func(r api.LineRange) bool { return r.From < 1 || r.To < r.From-1 || r.To > math.MaxInt32 }
		switch {
		case !refname.IsID(v.Blob):
			return nil, fmt.Errorf("the version %.70q is not a full blob id in lower-case hex", v.Blob)
		case t.column(v.Blob) != i:
			return nil, fmt.Errorf("the version %s appears twice", v.Blob.Short())
		case len(v.Ranges) != len(lines.Ranges) &&
			(i == 0 || len(v.Ranges) > 0), slices.ContainsFunc(v.Ranges, misplaced):
			return nil, fmt.Errorf("the version %s must have one valid range for each of lines", v.Blob.Short())
		}
	}
	if len(t.versions) == 0 {
		t.versions = []api.Version{{Ranges: t.shown}}
	}
	return t.tidied(), nil
}

// tidied returns a copy with the rows in order, and those that meet in the home version joined.
func (t *lineTable) tidied() *lineTable {
	home := t.home().Ranges
	order := make([]int, len(home))
	for row := range order {
		order[row] = row
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(home[a].From, home[b].From) })
	joinedAs, rows, end := make([]int, len(home)), 0, -1
	for _, row := range order {
		if home[row].From-1 > end {
			rows++
		}
		joinedAs[row], end = rows-1, max(end, home[row].To)
	}
	join := func(column []api.LineRange) []api.LineRange {
		if len(column) == 0 {
			return nil
		}
		joined := slices.Repeat([]api.LineRange{{From: math.MaxInt32}}, rows)
		for row, r := range column {
			into := &joined[joinedAs[row]]
			into.From, into.To = min(into.From, r.From), max(into.To, r.To)
		}
		return joined
	}
	tidy := &lineTable{shown: join(t.shown)}
	for _, v := range t.versions {
		column := join(v.Ranges)
		// A translation keeps the order. One that does not is stretched until it does.
		for row := len(column) - 2; row >= 0; row-- {
			column[row].From = min(column[row].From, column[row+1].From)
		}
		tidy.versions = append(tidy.versions, api.Version{Blob: v.Blob, Ranges: column})
	}
	return tidy
}

// union joins tables of one home version. It keeps the other versions that all of them have.
func union(tables []*lineTable) *lineTable {
	all := &lineTable{}
	for _, t := range tables {
		all.shown = append(all.shown, t.shown...)
	}
	for _, v := range tables[0].versions {
		var column []api.LineRange
		for _, t := range tables {
			column = append(column, t.in(v.Blob)...)
		}
		if len(column) == len(all.shown) {
			all.versions = append(all.versions, api.Version{Blob: v.Blob, Ranges: column})
		}
	}
	return all.tidied()
}

// meet finds a row of each table that git could not merge. The rows are -1 when neither table is
// translated into the other's home version, which counts as meeting. When both are, either
// version can show them apart: a translation errs only by being too wide.
func (t *lineTable) meet(o *lineTable) (row, otherRow int, met bool) {
	row, otherRow = -1, -1
	for _, blob := range slices.Compact([]api.Blob{t.home().Blob, o.home().Blob}) {
		if ours, theirs := t.in(blob), o.in(blob); ours != nil && theirs != nil {
			if row, otherRow, met = firstMeeting(ours, theirs); !met {
				return 0, 0, false
			}
		}
	}
	return row, otherRow, true
}

// firstMeeting walks two lists that are ordered by their first lines.
func firstMeeting(a, b []api.LineRange) (i, j int, met bool) {
	for i < len(a) && j < len(b) {
		switch {
		case a[i].Meets(b[j]):
			return i, j, true
		case a[i].To < b[j].To:
			i++
		default:
			j++
		}
	}
	return 0, 0, false
}

// holds reports whether a range of the home version lies within one row.
func (t *lineTable) holds(r api.LineRange) bool {
	rows := t.home().Ranges
	row, _ := slices.BinarySearchFunc(rows, r.To, func(held api.LineRange, to int) int {
		return cmp.Compare(held.To, to)
	})
	return row < len(rows) && rows[row].From <= r.From
}
