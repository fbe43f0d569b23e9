package agenttool

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/overlane/overlane/internal/text"
)

// Kind is what an event means for claims.
type Kind int

// The kinds of event.
const (
	Unknown Kind = iota
	Editing
	CallingOverlane
	Working
	Resuming
	Ending
)

// Event is a hook's input, in the same terms for every tool.
type Event struct {
	// Tool is what ran the hook, which may be another tool's.
	Tool Tool
	Kind Kind
	// Session is shared by a conversation and its subagents; Call names one use of a tool.
	Session, Call string
	Dir           string
	Files         []string
	// ReachesModel says that the tool shows the model a reply that refuses nothing.
	ReachesModel bool

	name string
}

// payload has the fields on whose names the tools agree.
type payload struct {
	Event     string          `json:"hook_event_name"`
	Session   string          `json:"session_id"`
	Subagent  string          `json:"agent_id"`
	Dir       string          `json:"cwd"`
	Call      string          `json:"tool_use_id"`
	ToolName  string          `json:"tool_name"`
	ToolInput json.RawMessage `json:"tool_input"`
}

func decode[T any](input []byte) (p T, err error) {
	if err := json.Unmarshal(text.FromFile(input), &p); err != nil {
		return p, fmt.Errorf("the hook's input is not the JSON of an event: %w", err)
	}
	return p, nil
}

// vocabulary is what a tool's names mean.
type vocabulary struct {
	// before is the event that precedes each use of a tool.
	before string
	events map[string]Kind
	// unheard are the events whose replies the model does not see.
	unheard map[string]bool
	// edits are the tools that change files, and overlane begins the names of our MCP tools.
	edits    map[string]bool
	overlane string
}

func set(names ...string) map[string]bool {
	members := map[string]bool{}
	for _, name := range names {
		members[name] = true
	}
	return members
}

func (v vocabulary) read(tool Tool, p payload, malformed error) (e Event, err error) {
	e = Event{Tool: tool, Session: p.Session, Call: p.Call}
	if e.Dir, err = filepath.Abs(p.Dir); err != nil || malformed != nil {
		return e, cmp.Or(malformed, err)
	}
	if p.Event = strings.TrimSpace(p.Event); p.Event == "" && p.ToolInput == nil {
		return e, errors.New("the hook's input names no event")
	}
	// Cursor's names start with a small letter.
	e.name = cmp.Or(p.Event, v.before)
	e.name = strings.ToUpper(e.name[:1]) + e.name[1:]
	if e.Kind = v.events[e.name]; e.Kind == Unknown {
		return e, fmt.Errorf("the hook's input has the event %q, which Overlane does not act on", p.Event)
	}
	e.ReachesModel = !v.unheard[e.name]
	switch {
	case e.name != v.before:
	case v.edits[p.ToolName] || p.ToolName == "":
		if e.Kind, e.Files = Editing, editedFiles(p.ToolInput); len(e.Files) == 0 {
			return e, fmt.Errorf("the input of the tool %q names no file", p.ToolName)
		}
	case strings.HasPrefix(p.ToolName, v.overlane):
		e.Kind = CallingOverlane
	}
	return e, nil
}

// encode gives nothing for a reply with nothing to say.
func encode[T comparable](reply T) []byte {
	var empty T
	if reply == empty {
		return nil
	}
	// Strings always encode.
	encoded, _ := json.Marshal(reply)
	return append(encoded, '\n')
}

// editedFiles finds the paths in the input of a tool that edits.
func editedFiles(toolInput json.RawMessage) []string {
	var input struct {
		File     string `json:"file_path"`
		Notebook string `json:"notebook_path"`
		Path     string `json:"path"`
		Patch    string `json:"command"`
	}
	// A field of another type stays empty, and the caller reports input that names no file.
	_ = json.Unmarshal(toolInput, &input)
	if path := cmp.Or(input.File, input.Notebook, input.Path); path != "" {
		return []string{path}
	}
	return patchedFiles(input.Patch)
}

// patchedFiles reads the headers of Codex's apply_patch:
//
//	*** Add File: PATH
//	*** Delete File: PATH
//	*** Update File: PATH
//	*** Move to: PATH
//
// Codex allows space around a header, except within an update, where a leading space marks context.
func patchedFiles(patch string) (paths []string) {
	updating := false
	for line := range strings.Lines(patch) {
		if updating && strings.HasPrefix(line, " ") {
			continue
		}
		switch header, path, _ := strings.Cut(strings.TrimSpace(line), ": "); header {
		case "*** Add File", "*** Delete File", "*** Update File", "*** Move to":
			paths = append(paths, strings.TrimSpace(path))
			updating = header == "*** Update File" || header == "*** Move to"
		}
	}
	return paths
}
