package api

// Limits on the lines of one claim or request.
const (
	MaxLineRanges = 10_000
	// MaxVersions is for one file.
	MaxVersions = 256
	// MaxVersionRanges counts the ranges of all versions, and keeps a request within MaxBodyBytes.
	MaxVersionRanges = 80_000
)

// Blob is git's id for one content of a file, in lower-case hex.
type Blob string

// Short abbreviates the id for display.
func (b Blob) Short() string { return Commit(b).Short() }

// LineRange is the lines From to To, both included, counted from 1. In a Version, a To of From-1
// is the place after line To, where lines are inserted.
type LineRange struct {
	From int `json:"from"`
	To   int `json:"to"`
}

// Meets reports whether git could not merge edits of both ranges: they share a line, or no line
// lies between them.
func (r LineRange) Meets(o LineRange) bool { return r.From-1 <= o.To && o.From-1 <= r.To }

// Lines narrows a file's Scope to some of its lines.
type Lines struct {
	Ranges []LineRange `json:"lines,omitempty" doc:"Only these lines of the file, numbered as its holder has it."`
	// Versions begins with the home version, which is the file where the holder's branch left its base.
	Versions []Version `json:"versions,omitempty" doc:"Where those lines lie in versions of the file that others have; first, the one where the branch left its base. With none, lines compare only with others that have none."`
}

// Version says where the Ranges of a Lines lie in one content of the file.
type Version struct {
	Blob   Blob        `json:"blob" doc:"git's id for this content."`
	Ranges []LineRange `json:"lines,omitempty" doc:"One for each of the scope's lines; a to of from-1 is an insertion. None says that the caller lacks this version."`
}

// FileVersion names one content of one file.
type FileVersion struct {
	Path string `json:"path"`
	Blob Blob   `json:"blob"`
}
