package scope

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestIndexMissesNoOverlap(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	deep := strings.Repeat("a/", maxDepth-2)
	next := func() Set {
		if r.IntN(10) == 0 {
			s := randomScope(r)
			s.Pattern = deep + s.Pattern
			return mustSet(t, s)
		}
		return randomSet(t, r, 3)
	}
	var x Index[int]
	held := map[int]Set{}
	for range 3000 {
		key := r.IntN(150)
		if s, ok := held[key]; ok {
			x.Remove(key, s)
			delete(held, key)
		} else {
			held[key] = next()
			x.Add(key, held[key])
		}
		query, found := next(), map[int]bool{}
		for k := range x.Candidates(query) {
			if _, ok := held[k]; !ok || found[k] {
				t.Fatalf("key %d was removed, or came twice", k)
			}
			found[k] = true
		}
		for k, s := range held {
			if _, ok := s.Overlap(query); ok && !found[k] {
				t.Fatalf("%v misses %v", query.Scopes(), s.Scopes())
			}
		}
		for range x.Candidates(query) {
			break // the runtime panics if the iterator goes on
		}
	}
	for k, s := range held {
		x.Remove(k, s)
	}
	if !reflect.DeepEqual(x, Index[int]{}) {
		t.Errorf("the emptied index still holds %+v", x)
	}
}

// crowd indexes n claims of one file each, but for 5% that hold a glob.
func crowd(t testing.TB, n int, globFormat string) *Index[int] {
	x := new(Index[int])
	for i := range n {
		s := fileAt(fmt.Sprintf("src/pkg%d/file%d.go", i/20, i))
		if i%20 == 0 {
			s = globOf(strings.ReplaceAll(globFormat, "#", fmt.Sprint(i)))
		}
		x.Add(i, mustSet(t, s))
	}
	return x
}

func TestIndexYieldsFewOthers(t *testing.T) {
	for _, c := range []struct {
		globs, query string
		want         []int
	}{
		{"**/*.md", "src/pkg1/file21.go", []int{21}},
		{"**/*.ext#", "src/a.ext40", []int{40}},
		{"**/*.ext#", "**/*.ext40", []int{40}},
		{"src/**/gen#/*.go", "src/x/gen60/a.go", []int{60}},
		{"src/**/gen#/*.go", "src/**/gen60/*.go", []int{60}},
		{"**/gen#_*", "gen80_a.go", []int{80}},
	} {
		if got := slices.Sorted(crowd(t, 1000, c.globs).Candidates(typed(t, c.query))); !slices.Equal(got, c.want) {
			t.Errorf("%s among %s: got %v, want %v", c.query, c.globs, got, c.want)
		}
	}
}
