package scope_test

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/scope"
)

func blob(digit string) api.Blob { return api.Blob(strings.Repeat(digit, 40)) }

func ranges(ends ...int) (all []api.LineRange) {
	for pair := range slices.Chunk(ends, 2) {
		all = append(all, api.LineRange{From: pair[0], To: pair[1]})
	}
	return all
}

func in(digit string, ends ...int) api.Version {
	return api.Version{Blob: blob(digit), Ranges: ranges(ends...)}
}

// linesOfF shows its lines as the first version numbers them.
func linesOfF(versions ...api.Version) api.Scope {
	shown := slices.Clone(versions[0].Ranges)
	for i, r := range shown {
		shown[i].To = max(r.From, r.To)
	}
	return api.Scope{Kind: api.ScopeFile, Pattern: "d/f", Lines: &api.Lines{Ranges: shown, Versions: versions}}
}

func bareLines(ends ...int) api.Scope {
	return api.Scope{Kind: api.ScopeFile, Pattern: "d/f", Lines: &api.Lines{Ranges: ranges(ends...)}}
}

func lineSet(t *testing.T, scopes ...api.Scope) scope.Set {
	t.Helper()
	set, err := scope.NewSet(scopes)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func TestLinesOverlapWhenNoLineLiesBetween(t *testing.T) {
	held := linesOfF(in("a", 10, 12, 30, 30), in("b", 15, 17, 35, 35))
	for name, c := range map[string]struct {
		asked           api.Scope
		overlap, reason bool
	}{
		"a shared line":                {asked: linesOfF(in("a", 12, 20)), overlap: true},
		"the next line":                {asked: linesOfF(in("a", 13, 13)), overlap: true},
		"a line between":               {asked: linesOfF(in("a", 1, 8, 14, 28, 32, 40))},
		"an insertion after them":      {asked: linesOfF(in("a", 13, 12)), overlap: true},
		"an insertion a line later":    {asked: linesOfF(in("a", 14, 13))},
		"translated onto them":         {asked: linesOfF(in("c", 1, 1), in("a", 30, 30)), overlap: true},
		"translated beside them":       {asked: linesOfF(in("c", 10, 10), in("a", 1, 1))},
		"in a version that they offer": {asked: linesOfF(in("b", 10, 12), in("a"))},
		"on them in that version":      {asked: linesOfF(in("b", 35, 35), in("a")), overlap: true},
		"no common version":            {asked: linesOfF(in("c", 1, 1), in("a")), overlap: true, reason: true},
		"no version at all":            {asked: bareLines(1, 1), overlap: true, reason: true},
		"the file":                     {asked: api.Scope{Kind: api.ScopeFile, Pattern: "d/f"}, overlap: true},
		"its directory":                {asked: api.Scope{Kind: api.ScopeDirectory, Pattern: "d"}, overlap: true},
		"a glob":                       {asked: api.Scope{Kind: api.ScopeGlob, Pattern: "**/f"}, overlap: true},
		"another file":                 {asked: api.Scope{Kind: api.ScopeFile, Pattern: "d/g"}},
	} {
		a, b := lineSet(t, held), lineSet(t, c.asked)
		for _, sides := range [][2]scope.Set{{a, b}, {b, a}} {
			if m, overlap := sides[0].Meeting(sides[1]); overlap != c.overlap || (m.Reason != "") != c.reason {
				t.Errorf("%s: %+v, %t", name, m, overlap)
			}
		}
	}
}

func TestLinesOfOneFileAreJoined(t *testing.T) {
	set := lineSet(t, linesOfF(in("a", 9, 9, 1, 2), in("b", 19, 19, 11, 12), in("c", 9, 9, 1, 2)),
		linesOfF(in("b", 50, 50)), linesOfF(in("a", 3, 4), in("b", 13, 14)))
	want := []api.Scope{linesOfF(in("a", 1, 4, 9, 9), in("b", 11, 14, 19, 19)), linesOfF(in("b", 50, 50))}
	if got := set.Scopes(); !reflect.DeepEqual(got, want) || !reflect.DeepEqual(lineSet(t, got...).Scopes(), want) {
		t.Errorf("got %+v and %+v", got[0].Lines, got[1:])
	}
	if !set.Contains(linesOfF(in("b", 12, 13, 50, 50), in("a", 2, 3, 40, 40))) ||
		set.Contains(linesOfF(in("a", 4, 5))) {
		t.Error("Contains must go by each range")
	}
	whole := api.Scope{Kind: api.ScopeFile, Pattern: "d/f"}
	if got := lineSet(t, want[0], whole, want[1]).Scopes(); !slices.Equal(got, []api.Scope{whole}) ||
		set.Contains(whole) {
		t.Errorf("with the whole file: %+v", got)
	}
}

func TestBadLinesAreRefused(t *testing.T) {
	var most []int
	for n := range api.MaxLineRanges {
		most = append(most, 2*n+1, 2*n+1)
	}
	if kept := lineSet(t, bareLines(most...)).Scopes()[0].Ranges; len(kept) != api.MaxLineRanges {
		t.Errorf("%d ranges were kept", len(kept))
	}
	mismatched, short := linesOfF(in("a", 1, 1), in("b", 1, 1, 5, 5)), linesOfF(in("a", 1, 1))
	short.Versions[0].Blob = "abc"
	for want, s := range map[string]api.Scope{
		"limit of 10,000":  bareLines(append(most, 1, 1)...),
		"reversed":         bareLines(5, 3),
		"counted from 1":   bareLines(0, 3),
		"lines is empty":   bareLines(),
		"appears twice":    linesOfF(in("a", 1, 1), in("a", 2, 2)),
		"one valid range":  mismatched,
		"full blob id":     short,
		"of the kind file": {Kind: api.ScopeDirectory, Pattern: "d", Lines: bareLines(1, 1).Lines},
	} {
		if _, err := scope.NewSet([]api.Scope{s}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTheIndexFindsEveryOverlapOfLines(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var (
		index                   scope.Index[int]
		held                    = map[int]scope.Set{}
		overlapping, passedOver int
	)
	for key := range 600 {
		var versions []api.Version
		a, b := 1+random.IntN(300), 1+random.IntN(300)
		for _, v := range random.Perm(3)[:2+random.IntN(2)] {
			versions = append(versions, in("abc"[v:v+1], a+5*v, a+5*v+2, b+5*v, b+5*v))
		}
		asked := lineSet(t, linesOfF(versions...))
		found := slices.Collect(index.Candidates(asked))
		for other, set := range held {
			_, overlap := asked.Overlap(set)
			switch candidate := slices.Contains(found, other); {
			case overlap && !candidate:
				t.Fatalf("%d overlaps %d, which the index passed over", key, other)
			case overlap:
				overlapping++
			case !candidate:
				passedOver++
			}
		}
		index.Add(key, asked)
		if held[key] = asked; key >= 40 {
			index.Remove(key-40, held[key-40])
			delete(held, key-40)
		}
	}
	if overlapping < 500 || passedOver < 10_000 {
		t.Errorf("%d overlaps, and %d passed over", overlapping, passedOver)
	}
}
