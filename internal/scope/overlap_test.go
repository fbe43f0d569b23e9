package scope

import (
	"strings"
	"testing"

	"github.com/overlane/overlane/api"
)

// typed builds a set from --path values, or --glob values marked "glob:".
func typed(t testing.TB, inputs ...string) Set {
	t.Helper()
	scopes := make([]api.Scope, len(inputs))
	for i, input := range inputs {
		var err error
		if pattern, ok := strings.CutPrefix(input, "glob:"); ok {
			scopes[i], err = Reader{}.Glob(pattern)
		} else {
			scopes[i], _, err = Reader{}.Path(input)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	s, err := NewSet(scopes)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestOverlap(t *testing.T) {
	for _, c := range []struct {
		a, b string
		want bool
	}{
		{"src/billing/a.go", "src/billing/a.go", true},
		{"src/billing/a.go", "src/billing/b.go", false},
		{"src/bill", "src/billing", false},
		{"src/billing", "src/billing/a.go", true},
		{"lib", "lib/deep/foo.ts", true},
		{"src/a_b/", "src/aXb/c.go", false},
		{"src/100%/", "src/100x/c.go", false},
		{"packages/v1.2", "packages/v1.2/x.go", true},
		{"src/**/*.go", "src/billing/", true},
		{"docs/*.md", "docs/a*", true},
		{"src/billing/**", "src/billing/sub/b.go", true},
		{"src/*/a.go", "src/billing/*.go", true},
		{"docs/*.md", "docs/*.png", false},
		{"**/*.md", "src/**/*.go", false},
		{"**/*.md", "src/main.go", false},
		{"**/*.md", "src/", true},
		{"**/*.md", "README.md", true},
		{"*.md", "src/billing/", false},
		{"src/*/a.go", "src/*/b.go", false},
		{"src/*.go", "src/billing/", false},
		{"src/*", "src/billing/a.go", false},
		{"src/*/**", "src/main.go", false},
		{"packages/*/", "packages/ui/src/x.ts", true},
		{"?/a", "b/a", true},
		{"**/*_test.go", "**/api*.go", true},
		{"**/test/**", "**/src/**", true},
		{"**", ".github/ci.yml", true},
		{"docs/{a,b}.md", "docs/b.md", true},
		{"docs/{a,b}.md", "docs/c.md", false},
		{"app/[id]/page.tsx", "app/[id]/page.tsx", true},
		{"app/[id]/page.tsx", "app/i/page.tsx", false},
		{"app/[id]/**", "app/[id]/page.tsx", true},
		{"app/[id]/page.tsx", "app/*/page.tsx", true},
		{"tpl/{{name}}/x.py", "tpl/name/x.py", false},
		{"glob:docs/[a-c]*", "glob:docs/[x-z]*", false},
		{"glob:docs/[a-c]*", "glob:docs/[c-z]*", true},
		{"glob:docs/[!a]*", "docs/api.md", false},
		{"glob:a[!x]b.go", "a/b.go", false},
		{"glob:{cmd,internal/cli}/**", "internal/cli/root.go", true},
		{"glob:db/*[0-9].sql", "glob:db/*[a-z].sql", false},
		{"a/b.go", `a\b.go`, true},
		{"a/b.go", "./a//b.go", true},
		{"dir/file.md", "dir/**", true},
		{"caf\u00e9.md", "cafe\u0301.*", true},
		{"packages/v1.2", "packages/v1.2/*.go", true},
		{"packages/v1.2", "{lib,packages/v1.2}/*.go", true},
		{"packages/v1.2", "packages/*/x.go", false},
		{"glob:a", "a/**", false},
		{"src/*", "src/billing/", true},
		{"glob:[]]", "]", true},
		{"glob:[!]]", "]", false},
		{"glob:[]-a]", "^", false},
		{"glob:{[],],b}", "glob:[,]", true},
		// Only "." and ".." would match both, and they name no file.
		{".*", "?", false},
		{".?", "?.", false},
		{"*.*", "?", false},
		{"glob:[.a][.b]", "glob:[.c][.d]", false},
		{"glob:*.*", "glob:[.a].", true},
	} {
		a, b := typed(t, c.a), typed(t, c.b)
		example, got := a.Overlap(b)
		back, gotBack := b.Overlap(a)
		if got != c.want || gotBack != c.want || example != back {
			t.Errorf("%s and %s: %v (%q), reversed %v (%q), want %v", c.a, c.b, got, example, gotBack, back, c.want)
		}
	}
}

func TestExamplesAreReadable(t *testing.T) {
	for _, c := range [][3]string{
		{"src/", "src/a.go", "src/a.go"},
		{".", ".", "."},
		{".", "**/*.md", "x.md"},
		{"src/**/*.go", "src/billing/", "src/billing/x.go"},
		{"docs/*.md", "docs/a*", "docs/a.md"},
		{"**/*_test.go", "**/api*.go", "api_test.go"},
		{"**/test/**", "**/src/**", "src/test/x"},
		{"glob:docs/[a-c]*", "glob:docs/[c-z]*", "docs/c"},
		{"glob:[!a-z]", "?", "0"},
		{".*", ".*", ".x"},
		{"v1.2", "v1.2/*.go", "v1.2/x.go"},
	} {
		if got, _ := typed(t, c[0]).Overlap(typed(t, c[1])); got != c[2] {
			t.Errorf("%s and %s: example %q, want %q", c[0], c[1], got, c[2])
		}
	}
}
