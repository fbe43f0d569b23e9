package api

// ModuleKind says where an entry of the code map came from.
type ModuleKind string

// The kinds of module. Entries of kind ModuleSet win over the rest and survive re-indexing.
const (
	ModuleSet       ModuleKind = "set"
	ModuleGo        ModuleKind = "go"
	ModuleNPM       ModuleKind = "npm"
	ModuleCargo     ModuleKind = "cargo"
	ModulePython    ModuleKind = "python"
	ModuleMaven     ModuleKind = "maven"
	ModuleGradle    ModuleKind = "gradle"
	ModuleDirectory ModuleKind = "directory"
)

// Module is a name for some paths.
type Module struct {
	Name    string     `json:"name"`
	Aliases []string   `json:"aliases" required:"false" doc:"Other names. One that several modules share is ambiguous."`
	Kind    ModuleKind `json:"kind" required:"false" enum:"set,go,npm,cargo,python,maven,gradle,directory"`
	Scope   []Scope    `json:"scope"`
}

// ModuleList is a code map, or the part of one that an index run found.
type ModuleList struct {
	Modules []Module `json:"modules"`
}
