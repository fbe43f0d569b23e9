package scope

import (
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/overlane/overlane/api"
)

// oracleCovers is doublestar under our two rules. A final /** is spelled so as
// to lie strictly below, and the generated classes exclude the separator.
func oracleCovers(s api.Scope, path string) bool {
	switch s.Kind {
	case api.ScopeFile:
		return path == s.Pattern
	case api.ScopeDirectory:
		return s.Pattern == "." || path == s.Pattern || strings.HasPrefix(path, s.Pattern+"/")
	default:
		pattern := s.Pattern
		if strings.HasSuffix(pattern, "/**") {
			pattern += "/*"
		}
		return doublestar.MatchUnvalidated(pattern, path)
	}
}

func pick(r *rand.Rand, choices ...string) string { return choices[r.IntN(len(choices))] }

func randomPath(r *rand.Rand) string {
	names := make([]string, 1+r.IntN(3))
	for i := range names {
		names[i] = pick(r, "a", "b", "ab", "a.b", "b.a", ".a", "é")
	}
	return strings.Join(names, "/")
}

func randomGlob(r *rand.Rand) string {
	segments := make([]string, 1+r.IntN(3))
	for i := range segments {
		switch r.IntN(8) {
		case 0, 1:
			segments[i] = "**"
		case 2:
			segments[i] = pick(r, "a", "b", "{a,b/a}", "{ab,{b,a.b}}", "*.a", "*.b")
		default:
			for range 1 + r.IntN(3) {
				token := pick(r, "a", "b", `\a`, "é", "?", "*", "*", "[ab]", "[!a/]", "[.a]", "[a-é]", "{a,b}", ".a")
				if token != "*" || !strings.HasSuffix(segments[i], "*") {
					segments[i] += token
				}
			}
		}
	}
	return strings.Join(segments, "/")
}

func randomScope(r *rand.Rand) api.Scope {
	switch r.IntN(6) {
	case 0:
		return api.Scope{Kind: api.ScopeFile, Pattern: randomPath(r)}
	case 1:
		return api.Scope{Kind: api.ScopeDirectory, Pattern: randomPath(r)}
	}
	return api.Scope{Kind: api.ScopeGlob, Pattern: randomGlob(r)}
}

func mustSet(t testing.TB, scopes ...api.Scope) Set {
	t.Helper()
	s, err := NewSet(scopes)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// universe lists the paths of up to three short names.
func universe() []string {
	short := []string{"a", "b", "é", ".a", "aa", "ab", "ba", "a.b"}
	names := append(slices.Clone(short), "bb", "a.", "b.", ".b", "aé", "éa", "b.a", "a.a", "aab", "aba", "abb", "bab",
		"..a", "...")
	paths := slices.Clone(names)
	for _, a := range names {
		for _, b := range names {
			paths = append(paths, a+"/"+b)
			if slices.Contains(short, a) && slices.Contains(short, b) {
				for _, c := range short {
					paths = append(paths, a+"/"+b+"/"+c)
				}
			}
		}
	}
	return paths
}

// spelledBelow reports whether the example lies below the file because the
// other set names it outright.
func spelledBelow(f api.Scope, other Set, example string) bool {
	return f.Kind == api.ScopeFile && strings.HasPrefix(example, f.Pattern+"/") &&
		slices.ContainsFunc(other.Parts(), func(p Part) bool {
			return within(p.Prefix, f.Pattern) && p.Set.Covers(example)
		})
}

func TestOverlapAgreesWithDoublestar(t *testing.T) {
	type sample struct {
		scope   api.Scope
		set     Set
		covered []bool
	}
	r, paths := rand.New(rand.NewPCG(1, 2)), universe()
	samples := make([]sample, 300)
	for i := range samples {
		s := sample{scope: randomScope(r)}
		s.set = mustSet(t, s.scope)
		for _, path := range paths {
			want := oracleCovers(s.scope, path)
			if s.set.Covers(path) != want {
				t.Fatalf("%v covers %s: got %v", s.scope, path, !want)
			}
			s.covered = append(s.covered, want)
		}
		samples[i] = s
	}
	for i, a := range samples {
		for _, b := range samples[:i+1] {
			example, ok := a.set.Overlap(b.set)
			if back, _ := b.set.Overlap(a.set); back != example {
				t.Fatalf("%v and %v: %q, but reversed %q", a.scope, b.scope, example, back)
			}
			if ok {
				inA := oracleCovers(a.scope, example) || spelledBelow(a.scope, b.set, example)
				inB := oracleCovers(b.scope, example) || spelledBelow(b.scope, a.set, example)
				if !inA || !inB || !fs.ValidPath(example) || example == "." {
					t.Fatalf("%v and %v: wrong example %q", a.scope, b.scope, example)
				}
				continue
			}
			for k, path := range paths {
				if a.covered[k] && b.covered[k] {
					t.Fatalf("%v and %v: no overlap, but both cover %s", a.scope, b.scope, path)
				}
			}
		}
	}
}

func randomSet(t testing.TB, r *rand.Rand, most int) Set {
	scopes := make([]api.Scope, 1+r.IntN(most))
	for i := range scopes {
		if scopes[i] = randomScope(r); r.IntN(4) > 0 {
			scopes[i].Pattern = randomPath(r) + "/" + scopes[i].Pattern
		}
	}
	return mustSet(t, scopes...)
}

func TestSetsOverlapWhenTwoOfTheirPartsDo(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 3000 {
		a, b := randomSet(t, r, 6), randomSet(t, r, 6)
		want := false
		for _, x := range a.Parts() {
			for _, y := range b.Parts() {
				_, ok := x.Set.Overlap(y.Set)
				want = want || ok
			}
		}
		example, got := a.Overlap(b)
		if back, _ := b.Overlap(a); got != want || back != example {
			t.Fatalf("%v and %v: %v (%q, reversed %q), want %v", a.Scopes(), b.Scopes(), got, example, back, want)
		}
	}
}

// Long runs that fail late are what makes search keep its culprits.
func TestSearchFindsTheFirstPlace(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	chars := func(n int, rare rune) []char {
		run := slices.Repeat([]char{{r: anyRune}}, n)
		for range n / 4 {
			run[r.IntN(n)].r = rare
		}
		return run
	}
	for range 3000 {
		run, text := chars(10+r.IntN(20), 'a'), chars(30+r.IntN(60), 'b')
		want := -1
		for at := len(text) - len(run); at >= 0; at-- {
			if headsMeet(run, text[at:]) {
				want = at
			}
		}
		if got := search(run, text); got != want {
			t.Fatalf("search(%v, %v) = %d, want %d", run, text, got, want)
		}
	}
}
