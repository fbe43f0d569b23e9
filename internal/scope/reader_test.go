package scope

import (
	"io/fs"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/overlane/overlane/api"
)

func checkout(dir string) Reader {
	tree := fstest.MapFS{"link": {Mode: fs.ModeSymlink, Data: []byte("src")}}
	for _, name := range []string{
		"Makefile", "README.md", "v1.2/x.go", "src/main.go", "src/billing/Invoice.go", "app/[id]/page.tsx",
		"odd/{a,b}.txt", "odd/what?.md", "odd/space ", "twin/a.go", "twin/A.go", "nfd/Cafe\u0301", "Two/x.go",
		"two/y.go",
	} {
		tree[name] = &fstest.MapFile{}
	}
	return Reader{Tree: tree, Dir: dir, Locate: func(abs string) (string, bool) {
		rel, ok := strings.CutPrefix(abs+"/", "/repo/")
		return strings.TrimSuffix(rel, "/"), ok
	}}
}

func TestPath(t *testing.T) {
	for _, c := range []struct {
		dir, input string
		want       api.Scope
		warning    string
	}{
		{"", "Makefile", fileAt("Makefile"), ""},
		{"", "v1.2", dirAt("v1.2"), ""},
		{"", "link", fileAt("link"), ""},
		{"", "new.go", fileAt("new.go"), ""},
		{"", "new.d/", dirAt("new.d"), ""},
		{"", "new:12/", dirAt("new:12"), ""},
		{"", "10:30.log", fileAt("10:30.log"), ""},
		{"", "new", dirAt("new"), ""},
		{"", ".github", dirAt(".github"), ""},
		{"", ".", dirAt("."), ""},
		{"", `a\b.go`, fileAt("a/b.go"), ""},
		{"", "./a//b.go", fileAt("a/b.go"), ""},
		{"", "\ufeff src/main.go \r\n", fileAt("src/main.go"), ""},
		{"", "odd/space ", fileAt("odd/space "), ""},
		{"src", ".", dirAt("src"), ""},
		{"src", "..", dirAt("."), ""},
		{"src", "./main.go", fileAt("src/main.go"), ""},
		{"src", "../README.md", fileAt("README.md"), ""},
		{"src", "README.md", fileAt("README.md"), ""},
		{"src", "billing/new.go", fileAt("billing/new.go"), `"./billing/new.go"`},
		{"src", "/repo", dirAt("."), ""},
		{"src", "/repo/x.d/", dirAt("x.d"), ""},
		{"src", "/repo/app/*", globOf("app/*"), ""},
		{"src", "../*.md", globOf("*.md"), ""},
		{"app/[id]", "./*.tsx", globOf(`app/\[id\]/*.tsx`), ""},
		{"", "packages/*/", globOf("packages/*/**"), ""},
		{"", "app/[id]/new.tsx", fileAt("app/[id]/new.tsx"), ""},
		{"", "**/[id]/*", globOf(`**/\[id\]/*`), ""},
		{"", "app/[...slug]/a.tsx", fileAt("app/[...slug]/a.tsx"), ""},
		{"", "src/[a-c].go", fileAt("src/[a-c].go"), "--glob"},
		{"", "src/[a-c]*", globOf(`src/\[a-c\]*`), "--glob"},
		{"", "tpl/{{name}}/x.py", fileAt("tpl/{{name}}/x.py"), ""},
		{"", "tpl/{{name}}/*.{py,md}", globOf(`tpl/\{\{name\}\}/*.{py,md}`), ""},
		{"", "odd/{a,b}.txt", fileAt("odd/{a,b}.txt"), ""},
		{"", "odd/what?.md", fileAt("odd/what?.md"), ""},
		{"", "{src,app}", globOf("{src,app}"), `"{src,app}/"`},
		{"", "makefile", fileAt("Makefile"), "spells it"},
		{"", "SRC/billing/invoice.go", fileAt("src/billing/Invoice.go"), "spells it"},
		{"", "SRC/New.go", fileAt("src/New.go"), "spells it"},
		{"", "SRC/*.go", globOf("src/*.go"), "spells it"},
		{"", "two/x.go", fileAt("Two/x.go"), "spells it"},
		{"", "twin/A.go", fileAt("twin/A.go"), ""},
		{"", "twin/a.GO", fileAt("twin/a.GO"), ""},
		{"", "nfd/Caf\u00e9", fileAt("nfd/Caf\u00e9"), ""},
	} {
		got, warning, err := checkout(c.dir).Path(c.input)
		if err != nil || got != c.want || !strings.Contains(warning, c.warning) || c.warning == "" && warning != "" {
			t.Errorf("%q in %q: got %v, warning %q, error %v; want %v, warning %q", c.input, c.dir, got, warning, err,
				c.want, c.warning)
		}
	}
}

func TestPathRefuses(t *testing.T) {
	for _, c := range [][3]string{
		{"", "..", "outside"},
		{"src", "../../x", "outside"},
		{"", "/etc/passwd", "outside"},
		{"", "/repo/../x", "outside"},
		{"", "~/x", "outside"},
		{"", "{..,a}/x", "outside"},
		{"", " ", "empty"},
		{"", "src/main.go:120-160", `names lines, and only a whole path will do here; write "src/main.go"`},
		{"", "src/main.go:12,20–30\r\n", "names lines"},
		{"", "src/main.go:12:5:", `write "src/main.go"`},
		{"", "src/main.go#L12-L20", `write "src/main.go"`},
		{"", "src/*.go:12", "names lines"},
		{"", "a\tb", "control"},
		{"src", "main.go", `"./main.go" or "src/main.go"`},
		{"src", "billing/*.go", `"./billing/*.go" or "src/billing/*.go"`},
		{"src", "./" + strings.Repeat("a", 1022), "1,024"},
	} {
		if got, _, err := checkout(c[0]).Path(c[1]); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%.40q in %q: got %v, error %v; want %q", c[1], c[0], got, err, c[2])
		}
	}
}

// foldingFS ignores letter case in a tree of lower-case names, as macOS would.
type foldingFS struct{ tree fs.FS }

func (f foldingFS) Open(name string) (fs.File, error) { return f.tree.Open(strings.ToLower(name)) }

func TestPathOnAFileSystemThatIgnoresCase(t *testing.T) {
	got, _, err := Reader{Tree: foldingFS{fstest.MapFS{"src/main.go": {}}}}.Path("SRC/Main.go")
	if err != nil || got != fileAt("src/main.go") {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestGlob(t *testing.T) {
	for input, want := range map[string]string{"docs/[a-c]*": "docs/[a-c]*", `./\*.go`: `src/\*.go`, "../app/": "app/**", "/repo/{a}": "{a}"} {
		if got, err := checkout("src").Glob(input); err != nil || got != globOf(want) {
			t.Errorf("%s: got %v, %v; want %s", input, got, err, want)
		}
	}
}

func TestSplitList(t *testing.T) {
	got := SplitList("a, docs/{b,{c,d}}.md,,{{name}},e{,f,")
	if want := []string{"a", "docs/{b,{c,d}}.md", "{{name}}", "e{", "f"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOfFile(t *testing.T) {
	for name, want := range map[string]api.Scope{
		"src/[id].go":                       fileAt("src/[id].go"),
		"caf\xe9.txt":                       globOf("caf?.txt"),
		"\xff\xfe/*\n.c":                    globOf(`??/\*?.c`),
		"deep/" + strings.Repeat("a", 1024): dirAt("deep"),
	} {
		got := OfFile(name)
		if set, err := NewSet([]api.Scope{got}); got != want || err != nil || !set.Covers(name) {
			t.Errorf("%.40q: got %v, error %v; want %v, which covers it", name, got, err, want)
		}
	}
}
