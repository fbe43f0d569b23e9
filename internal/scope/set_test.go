package scope

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/overlane/overlane/api"
)

func fileAt(p string) api.Scope { return api.Scope{Kind: api.ScopeFile, Pattern: p} }
func dirAt(p string) api.Scope  { return api.Scope{Kind: api.ScopeDirectory, Pattern: p} }
func globOf(p string) api.Scope { return api.Scope{Kind: api.ScopeGlob, Pattern: p} }

func numbered(n int, kind func(string) api.Scope, format string) []api.Scope {
	scopes := make([]api.Scope, n)
	for i := range scopes {
		scopes[i] = kind(fmt.Sprintf(format, i))
	}
	return scopes
}

func TestNewSetNormalises(t *testing.T) {
	got := mustSet(t,
		globOf("./z//*/"), fileAt("./a//b.go"), fileAt(`a\b.go`), dirAt("src/x/../"), dirAt("./"),
		fileAt("cafe\u0301"), globOf("a/../{b,c}/./*"), globOf("z/*/**"),
	)
	want := []api.Scope{
		globOf("z/*/**"),
		fileAt("a/b.go"),
		dirAt("src"),
		dirAt("."),
		fileAt("caf\u00e9"),
		globOf("{b,c}/*"),
	}
	if !slices.Equal(got.Scopes(), want) {
		t.Errorf("got %v, want %v", got.Scopes(), want)
	}
	slices.Reverse(want)
	if !got.Equal(mustSet(t, want...)) || got.Equal(mustSet(t, want[1:]...)) ||
		mustSet(t, fileAt("a")).Equal(mustSet(t, dirAt("a"))) {
		t.Error("Equal must ignore the order and nothing else")
	}
}

func TestNewSetRefuses(t *testing.T) {
	for cause, scopes := range map[string][]api.Scope{
		"outside the repository": {
			fileAt("../x"), fileAt("a/../../x"), fileAt(`..\x`), dirAt("/etc"), dirAt("/:/x"), fileAt(`C:\x`),
			dirAt(".."),
			globOf("/*"), globOf("{..,a}/x"), globOf("{/etc,a}/x"), globOf("{,a}/x"), globOf(`\.\./*`),
			globOf(".{.,a}/x"),
		},
		"leave the repository":     {globOf("**/../x"), globOf("[.][.]/x")},
		"control character":        {fileAt("a\x00"), dirAt("a\nb"), globOf("\x1b*"), fileAt("a\u009b")},
		"UTF-8":                    {fileAt("a\xff")},
		"empty":                    {fileAt(""), globOf("{,}")},
		"whole repository":         {fileAt("."), globOf(".")},
		"is invalid":               {globOf("[a"), globOf("{a,b"), globOf("a}"), globOf("[]"), globOf(`a\`)},
		"backwards":                {globOf("[z-a]")},
		"matches no character":     {globOf("a[/]b")},
		"not file, directory":      {{Kind: "module", Pattern: "a"}},
		"limit of 1,024 bytes":     {fileAt(strings.Repeat("a", 1025)), globOf(strings.Repeat("?", 1025))},
		"limit of 64 alternatives": {globOf(strings.Repeat("{a,b}", 200)), globOf("{x," + strings.Repeat("{a,b}", 6) + "}")},
	} {
		for _, s := range scopes {
			if _, err := NewSet([]api.Scope{s}); err == nil || !strings.Contains(err.Error(), cause) {
				t.Errorf("%.60q: got %v, want %q", s.Pattern, err, cause)
			}
		}
	}
}

func TestLimitsOfAClaim(t *testing.T) {
	braces := strings.Repeat("{a,b}", 6)
	for _, c := range []struct {
		most   int
		kind   func(string) api.Scope
		format string
		limit  string
	}{
		{1000, fileAt, "%01024d", "1,000 scopes"},
		{64, globOf, "%d" + braces, "4,096 alternatives"},
		{2, globOf, "*%d*" + braces, "128 alternatives"},
		{2, globOf, "**/%d/**/" + braces, "128 alternatives"},
		{2, globOf, "%0994d" + braces, "128 KiB"},
	} {
		mustSet(t, numbered(c.most, c.kind, c.format)...)
		if _, err := NewSet(numbered(c.most+1, c.kind, c.format)); err == nil ||
			!strings.Contains(err.Error(), c.limit) {
			t.Errorf("got %v, want the limit of %s", err, c.limit)
		}
	}
}

func TestParts(t *testing.T) {
	var got []string
	for _, p := range typed(t, ".", "a/b.go", "{cmd,internal/cli}/x*/y", "**/*.md", "app/[id]/*").Parts() {
		got = append(got, p.Prefix+" "+p.Set.Scopes()[0].Pattern)
	}
	slices.Sort(got)
	want := []string{
		" **/*.md",
		" .",
		"a/b.go a/b.go",
		`app/[id] app/\[id\]/*`,
		"cmd cmd/x*/y",
		"internal/cli internal/cli/x*/y",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
