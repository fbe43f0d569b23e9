package codemap

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"github.com/overlane/overlane/api"
)

func index(contents map[string]string) ([]api.Module, []string) {
	tree := fstest.MapFS{}
	for name, content := range contents {
		tree[name] = &fstest.MapFile{Data: []byte(content)}
	}
	return Index(tree, slices.Sorted(maps.Keys(contents)))
}

func describe(modules []api.Module) string {
	var lines []string
	for _, m := range modules {
		lines = append(lines, fmt.Sprintf("%s: %s %s %v", m.Scope[0].Pattern, m.Kind, m.Name, m.Aliases))
	}
	return strings.Join(lines, "\n")
}

func TestIndex(t *testing.T) {
	for name, c := range map[string]struct {
		files map[string]string
		want  []string
	}{
		"Go": {map[string]string{
			"go.mod":              "\ufeffmodule example.com/shop\r\n",
			"cmd/shop/main.go":    "package main",
			"client/v2/go.mod":    "module example.com/shop/sdk/v2",
			"client/v2/a_test.go": "package other_test",
			"client/v2/client.go": "// Comment.\npackage clientv2",
			"build/half.go":       "pack",
		}, []string{
			".: go . [example.com/shop]",
			"build: go build [example.com/shop/build]",
			"client: directory client []",
			"client/v2: go sdk [client/v2 clientv2 example.com/shop/sdk/v2 v2]",
			"cmd: directory cmd []",
			"cmd/shop: go shop [cmd/shop example.com/shop/cmd/shop]",
		}},
		"npm": {map[string]string{
			"package.json":                  `{"private": true}`,
			"packages/pay/package.json":     "\ufeff" + `{"name": "@acme/billing"}`,
			"packages/unnamed/package.json": `{}`,
		}, []string{
			"packages: directory packages []",
			"packages/pay: npm billing [@acme/billing packages/pay pay]",
			"packages/unnamed: directory unnamed [packages/unnamed]",
		}},
		"Cargo with bindings": {map[string]string{
			"Cargo.toml":        "[workspace]\nmembers = ['core']",
			"core/Cargo.toml":   "[package]\nname = 'acme-core'\nversion.workspace = true",
			"core/package.json": `{"name": "core-wasm"}`,
		}, []string{"core: cargo acme-core [core core-wasm]"}},
		"Python": {map[string]string{
			"sdk/pyproject.toml":           "[project]\nname = 'sdk'",
			"sdk/src/acme/sdk/__init__.py": "",
			"old/pyproject.toml":           "[tool.poetry]\nname = 'legacy'",
			"app/__init__.py":              "",
			"app/db/__init__.py":           "",
		}, []string{
			"app: python app []",
			"app/db: python db [app.db app/db]",
			"old: python legacy [old]",
			"sdk: python sdk []",
			"sdk/src: directory src [sdk/src]",
			"sdk/src/acme: directory acme [sdk/src/acme]",
			"sdk/src/acme/sdk: python sdk/src/acme/sdk [acme.sdk]",
		}},
		"a contested name is nobody's": {map[string]string{"api/a.ts": "", "web/api/b.ts": ""}, []string{
			"api: directory ./api [api]",
			"web: directory web []",
			"web/api: directory web/api [api]",
		}},
		"a test mirror contests nothing": {map[string]string{"src/billing/a.rb": "", "spec/billing/a.rb": ""}, []string{
			"spec: directory spec []",
			"spec/billing: directory spec/billing []",
			"src: directory src []",
			"src/billing: directory billing [src/billing]",
		}},
		"a declared name that is another's path": {map[string]string{"a/b/x.c": "", "z/go.mod": "module a/b"}, []string{
			"a: directory a []",
			"a/b: directory ./a/b [a/b b]",
			"z: go ./z [a/b b z]",
		}},
		"what is not the project's source": {map[string]string{
			"vendor/x/x.go": "", "web/node_modules/y/package.json": "{",
			".github/run.sh": "", "docs/billing/a.md": "", "x/generated/a.ts": "",
		}, nil},
		"a listed member is a module in any folder": {map[string]string{
			"package.json":                       `{"workspaces": ["./packages/*/", "!packages/dist"]}`,
			"packages/generated/package.json":    `{"name": "@acme/client"}`,
			"packages/generated/src/a.ts":        "",
			"packages/dist/package.json":         `{"name": "copy"}`,
			"js/pnpm-workspace.yaml":             "packages:\n  - 'generated/**' # all\n",
			"js/generated/api/package.json":      `{"name": "api"}`,
			"js/generated/other/a.ts":            "",
			"js/generated/node_modules/x/go.mod": "module x",
			"Cargo.toml": "[workspace]\nmembers = ['third_party/*']\nexclude = " +
				"['third_party/b']",
			"third_party/a/Cargo.toml": "[package]\nname = 'a'",
			"third_party/b/Cargo.toml": "[package]\nname = 'b'",
			"go.work":                  "use (\n\t./generated\n\t../outside\n)",
			"generated/go.mod":         "module example.com/stubs",
			"testdata/package.json":    `{"workspaces": ["x"]}`,
			"testdata/x/package.json":  `{"name": "x"}`,
		}, []string{
			"generated: go stubs [example.com/stubs generated]",
			"js: directory js []",
			"js/generated/api: npm api [js/generated/api]",
			"packages: directory packages []",
			"packages/generated: npm client [@acme/client generated packages/generated]",
			"packages/generated/src: directory src [packages/generated/src]",
			"third_party/a: cargo a [third_party/a]",
		}},
		"a Maven module beats a Java package": {map[string]string{
			"pom.xml": "<project><modules><module>libs/pay</module></modules></project>",
			"libs/pay/pom.xml": "<?xml version='1.0' " +
				"encoding='ISO-8859-1'?><project><parent><artifactId>shop</artifactId></parent>" +
				"<name>Caf\xe9</name><artifactId>billing</artifactId></project>",
			"com/billing/Use.java": "",
		}, []string{
			"com: directory com []",
			"com/billing: directory com/billing []",
			"libs: directory libs []",
			"libs/pay: maven billing [libs/pay pay]",
		}},
		"so does a Gradle project": {map[string]string{
			"settings.gradle.kts": "include(\r\n  \":libs:core\",\r\n  \":generated\"\r\n)\r\n// " +
				"include(\":dist\")\r\n",
			"libs/core/A.kt":        "",
			"generated/B.kt":        "",
			"dist/C.kt":             "",
			"core/D.kt":             "",
			"web/build.gradle.kts":  "",
			"libs/core/web/Page.kt": "",
		}, []string{
			"core: directory ./core []",
			"generated: gradle generated [:generated]",
			"libs: directory libs []",
			"libs/core: gradle core [:libs:core libs/core libs:core]",
			"libs/core/web: directory libs/core/web []",
			"web: gradle web [:web]",
		}},
		"Gradle's paths start at the nearest settings, which may place a project": {map[string]string{
			"jvm/settings.gradle":      "include 'api'\nproject(':api').projectDir = file('public')\n",
			"jvm/public/build.gradle":  "",
			"jvm/a/b/build.gradle.kts": "",
		}, []string{
			"jvm: directory jvm []",
			"jvm/a: directory a [jvm/a]",
			"jvm/a/b: gradle b [:a:b a:b jvm/a/b]",
			"jvm/public: gradle public [:api api jvm/public]",
		}},
		"both Unicode spellings": {map[string]string{"caf\u00e9/a.c": "", "cafe\u0301/b.c": ""},
			[]string{"caf\u00e9: directory caf\u00e9 []"}},
	} {
		modules, warnings := index(c.files)
		if got, want := describe(modules), strings.Join(c.want, "\n"); got != want || len(warnings) > 0 {
			t.Errorf("%s: got\n%s\nwant\n%s\nwarnings: %q", name, got, want, warnings)
		}
	}
}

func TestBrokenInputIsAWarning(t *testing.T) {
	modules, warnings := index(map[string]string{
		"a/package.json": "{", "b/Cargo.toml": "[package", "c/go.mod": "go " +
			"1.22", "d/pyproject.toml": "=", "e\x1b/x.go": "", `f\g/x.go`: "",
	})
	if got, want := describe(modules), "a: directory a []\nb: directory b []\nc: directory c []\nd: "+
		"directory d []"; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	for _, culprit := range []string{"a/package.json", "b/Cargo.toml", "c/go.mod", "d/pyproject.toml", `e\x1b`,
		`f\\g`} {
		if !strings.Contains(strings.Join(warnings, "\n"), culprit) {
			t.Errorf("no warning names %s: %q", culprit, warnings)
		}
	}
}

func TestManifestSavedAsUTF16(t *testing.T) {
	saved, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(`{"name": "billing"}`)
	modules, warnings := index(map[string]string{"pay/package.json": saved})
	if got := describe(modules); err != nil || got != "pay: npm billing [pay]" || len(warnings) > 0 {
		t.Errorf("got %s, warnings %q, error %v", got, warnings, err)
	}
}

func TestDeletedManifestIsNoWarning(t *testing.T) {
	modules, warnings := Index(fstest.MapFS{}, []string{"a/package.json"})
	if got := describe(modules); got != "a: directory a []" || len(warnings) > 0 {
		t.Errorf("got %s, warnings %q", got, warnings)
	}
}

func TestNamesAreUniqueAndWithinTheLimit(t *testing.T) {
	long := strings.Repeat("é", 210)
	modules, _ := index(map[string]string{
		"a/" + long + "/x/f.c": "", "b/" + long + "/x/f.c": "",
		"c/package.json": `{"name": "` + long + `"}`, "d/package.json": `{"name": "bell\u0007"}`,
	})
	taken := map[string]bool{}
	for _, m := range modules {
		if taken[m.Name] || m.Aliases == nil {
			t.Errorf("%s: name taken twice, or nil aliases", m.Name)
		}
		taken[m.Name] = true
		for _, name := range append(m.Aliases, m.Name) {
			if utf8.RuneCountInString(name) > 200 || strings.Contains(name, "\a") {
				t.Errorf("unusable name %q", name)
			}
		}
	}
	if len(modules) != 8 {
		t.Errorf("got %d modules, want 8", len(modules))
	}
}

// BenchmarkIndex maps 100,000 files in 1,000 npm and 9,000 Go packages. Only
// the files that Index reads are put on disk.
func BenchmarkIndex(b *testing.B) {
	root := b.TempDir()
	var files []string
	for i := range 10_000 {
		dir := fmt.Sprintf("services/s%d/pkg%d", i/10, i)
		first, content := "a.go", "package p\n"+strings.Repeat("var _ = 1\n", 500)
		if i%10 == 0 {
			first, content = "package.json", fmt.Sprintf(`{"name": "@acme/p%d"}`, i)
		}
		if err := os.MkdirAll(filepath.Join(root, dir), 0o700); err != nil {
			b.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(root, dir, first), []byte(content), 0o600); err != nil {
			b.Fatal(err)
		}
		files = append(files, dir+"/"+first)
		for j := range 9 {
			files = append(files, fmt.Sprintf("%s/f%d.ts", dir, j))
		}
	}
	for b.Loop() {
		if modules, _ := Index(os.DirFS(root), files); len(modules) != 11_001 {
			b.Fatalf("got %d modules", len(modules))
		}
	}
}
