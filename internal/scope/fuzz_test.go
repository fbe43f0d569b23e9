package scope

import (
	"io/fs"
	"slices"
	"testing"

	"github.com/overlane/overlane/api"
)

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"a/b.go", `.\a//b`, "../*.{a,b}", "app/[id]/**", "[]]", "{..,a}/x", "/repo/src/", `[!\]a-c]\/?`, "e\u0301/{{n}}"} {
		f.Add(seed)
	}
	r := checkout("src")
	f.Fuzz(func(t *testing.T, input string) {
		var normal []api.Scope
		if s, _, err := r.Path(input); err == nil {
			normal = append(normal, s)
		}
		if s, err := r.Glob(input); err == nil {
			normal = append(normal, s)
		}
		for _, s := range []api.Scope{fileAt(input), dirAt(input), globOf(input)} {
			if set, err := NewSet([]api.Scope{s}); err == nil {
				normal = append(normal, set.Scopes()...)
			}
		}
		for _, s := range normal {
			set := mustSet(t, s)
			if again := set.Scopes()[0]; again != s {
				t.Fatalf("%v normalises further, to %v", s, again)
			}
			if example, ok := set.Overlap(set); !ok || !fs.ValidPath(example) {
				t.Fatalf("%v against itself: %v, %v", s, example, ok)
			}
		}
	})
}

func FuzzOverlap(f *testing.F) {
	f.Add("**/*_test.go", "**/api*.go", "api_test.go")
	f.Add("{a,b/**}/[!x]?", "*/**/.*", "a/.a")
	f.Add("*a?b*c*", "[a-c]????", "aabcc")
	f.Fuzz(func(t *testing.T, globA, globB, path string) {
		a, errA := NewSet([]api.Scope{globOf(globA)})
		b, errB := NewSet([]api.Scope{globOf(globB)})
		if errA != nil || errB != nil {
			return
		}
		example, ok := a.Overlap(b)
		if back, _ := b.Overlap(a); back != example {
			t.Fatalf("example %q, but reversed %q", example, back)
		}
		// Not Covers, which would compose a letter with an accent that follows it.
		matches := func(s Set) bool { return slices.ContainsFunc(*s.items[0].patterns, (&literal{path: example}).meets) }
		if ok && (!fs.ValidPath(example) || !matches(a) || !matches(b)) {
			t.Fatalf("wrong example %q", example)
		}
		if it, err := normalise(fileAt(path)); err == nil && !ok && a.Covers(it.text) && b.Covers(it.text) {
			t.Fatalf("no overlap, but both cover %q", it.text)
		}
	})
}
