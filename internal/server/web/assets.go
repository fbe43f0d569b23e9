package web

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"sync"
	"unicode"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/queue"
	"github.com/overlane/overlane/internal/text"
)

//go:embed static templates
var assets embed.FS

// templates has a set for each page, by the name of its file.
var templates = sync.OnceValue(func() map[string]*template.Template {
	shared := template.Must(template.New("").Funcs(template.FuncMap{
		"count": text.Count, "list": text.List, "printable": text.Escape, "scope": text.Scope, "scopes": text.Scopes,
		"coloured": coloured, "span": text.Span, "static": staticAddress, "projectPath": projectPath,
		"initial": initial, "lineRange": text.Range, "ranges": text.Ranges, "numberedApart": text.NumberedApart,
		"when": when, "leaseOf": leaseOf, "paths": pathsOf, "allPaths": allPathsOf,
		"describeRun": queue.DescribeRun, "describeHold": queue.DescribeHold, "outcome": outcomeOf, "took": took,
	}).ParseFS(assets, "templates/layout.html", "templates/parts.html", "templates/queue.html"))
	pages := map[string]*template.Template{}
	files, _ := fs.Glob(assets, "templates/pages/*.html") // The pattern is well formed.
	for _, file := range files {
		name := strings.TrimSuffix(path.Base(file), ".html")
		pages[name] = template.Must(template.Must(shared.Clone()).ParseFS(assets, file))
	}
	return pages
})

// staticVersion changes with any static file, so browsers may keep them for good.
var staticVersion = sync.OnceValue(func() string {
	hash := sha256.New()
	files, _ := fs.Glob(assets, "static/*")
	for _, file := range files {
		content, _ := assets.ReadFile(file) // It is embedded, and was just listed.
		hash.Write(content)
	}
	return fmt.Sprintf("%.6x", hash.Sum(nil))
})

func staticAddress(file string) string { return "/static/" + file + "?v=" + staticVersion() }

func serveStatic(w http.ResponseWriter, r *http.Request) {
	if r.URL.Query().Get("v") == staticVersion() {
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	http.ServeFileFS(w, r, assets, "static/"+path.Base(r.PathValue("file")))
}

func initial(name string) string {
	for _, r := range name {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return string(unicode.ToUpper(r))
		}
	}
	return "?"
}

// paths is the start of a scope, as the template "paths" draws it.
type paths struct {
	Shown []api.Scope
	More  int
	// MostRanges is how many ranges of lines each file shows.
	MostRanges int
}

func pathsOf(scopes []api.Scope, most int) paths {
	return paths{Shown: scopes[:min(len(scopes), most)], More: max(0, len(scopes)-most), MostRanges: 4}
}

// allPathsOf is for the one page that has room for a whole scope.
func allPathsOf(scopes []api.Scope) paths { return paths{Shown: scopes, MostRanges: api.MaxLineRanges} }
