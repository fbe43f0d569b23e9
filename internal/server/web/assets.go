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
	"time"
	"unicode"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/text"
)

//go:embed static templates
var assets embed.FS

// templates has a set for each page, by the name of its file.
var templates = sync.OnceValue(func() map[string]*template.Template {
	shared := template.Must(template.New("").Funcs(template.FuncMap{
		"count": text.Count, "list": text.List, "inert": text.Escape, "scope": text.Scope, "scopes": text.Scopes, "shell": api.ShellWord, "span": text.Span,
		"static": staticAddress, "projectPath": projectPath, "initial": initial, "when": when, "leaseOf": leaseOf, "paths": pathsOf,
	}).ParseFS(assets, "templates/layout.html", "templates/parts.html"))
	pages := map[string]*template.Template{}
	files, _ := fs.Glob(assets, "templates/pages/*.html") // The pattern is well formed.
	for _, file := range files {
		pages[strings.TrimSuffix(path.Base(file), ".html")] = template.Must(template.Must(shared.Clone()).ParseFS(assets, file))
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

// moment is a time as the template "time" draws it.
type moment struct{ Exact, Relative string }

func when(t, now time.Time) moment {
	m := moment{Exact: t.UTC().Format(time.RFC3339), Relative: text.Relative(t, now)}
	if now.Sub(t).Abs() < time.Second {
		m.Relative = "just now"
	}
	return m
}

// lease is the time that a live claim has left, to hold or to wait.
type lease struct {
	Left    string
	Percent int
	// Ending marks the last fifth.
	Ending bool
}

func leaseOf(c api.Claim, now time.Time) lease {
	began := c.RequestedAt
	if c.RenewedAt != nil {
		began = *c.RenewedAt
	}
	left := c.ExpiresAt.Sub(now)
	percent := int(100 * float64(left) / float64(max(c.ExpiresAt.Sub(began), 1)))
	return lease{Left: text.Span(left), Percent: percent, Ending: percent < 20}
}

// paths is the start of a scope, as the template "paths" draws it.
type paths struct {
	Shown []api.Scope
	More  int
}

func pathsOf(scopes []api.Scope, most int) paths {
	return paths{Shown: scopes[:min(len(scopes), most)], More: max(0, len(scopes)-most)}
}
