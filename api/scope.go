package api

// ScopeKind says how the pattern of a Scope is read.
type ScopeKind string

// The kinds of scope.
const (
	ScopeFile      ScopeKind = "file"
	ScopeDirectory ScopeKind = "directory"
	ScopeGlob      ScopeKind = "glob"
)

// Scope is one file, directory or glob, relative to the repository root. A file with Lines stands
// for those lines alone; Ranges and Versions may be read only when Lines is not nil.
type Scope struct {
	Kind    ScopeKind `json:"kind" enum:"file,directory,glob"`
	Pattern string    `json:"pattern" doc:"A literal path, or a doublestar glob. The directory . is the whole repository."`
	*Lines
}
