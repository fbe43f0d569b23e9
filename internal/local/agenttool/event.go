package agenttool

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/overlane/overlane/internal/text"
)

// Kind is what an event means for claims.
type Kind int

// The kinds of event. Their order counts: from Stopping on, the model does not see a reply that refuses nothing.
const (
	Unknown Kind = iota
	// Editing, Running and CallingOverlane come before an edit, a shell command and a call of our MCP server.
	Editing
	Running
	CallingOverlane
	// Working is any other sign of life, such as the end of a tool's use.
	Working
	// Resuming is a conversation's start, or a loss of its context.
	Resuming
	// Stopping is the model's last word for now, and Stopped the same where the tool cannot be kept going.
	Stopping
	Stopped
	// Failed is a turn that was interrupted or ended in an error, and Ending the conversation's end.
	Failed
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
	Edits         []Edit
	// Shell says that the event comes before or after a shell command.
	Shell bool
	// ReachesModel says that the tool shows the model a reply that refuses nothing.
	ReachesModel bool
	// Sandboxed says that the agent's own commands may not reach the server, so that advice names none.
	Sandboxed bool

	name string
}

// payload has the fields on whose names the tools agree.
type payload struct {
	Event     string          `json:"hook_event_name"`
	Session   string          `json:"session_id"`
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
	// unheard are the events, beside a stop and an end, whose replies the model does not see.
	unheard []string
	// edits are the tools that change files, and overlane begins the names of our MCP tools.
	edits           []string
	shell, overlane string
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
	e.ReachesModel = !slices.Contains(v.unheard, e.name) && e.Kind < Stopping
	e.Shell = p.ToolName == v.shell
	switch {
	case e.name != v.before:
	case e.Shell:
		if e.Kind, e.Edits = Running, shellEdits(readInput(p.ToolInput).Command); len(e.Edits) > 0 {
			e.Kind = Editing
		}
	case slices.Contains(v.edits, p.ToolName) || p.ToolName == "":
		if e.Kind, e.Edits = Editing, readInput(p.ToolInput).edits(); len(e.Edits) == 0 {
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
	return []byte(asJSON(reply) + "\n")
}

// asJSON is for values made of strings and numbers, which always encode.
func asJSON[T any](value T) string {
	encoded, _ := json.Marshal(value)
	return string(encoded)
}
