package hook

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/overlane/overlane/internal/local/agenttool"
	"github.com/overlane/overlane/internal/text"
)

// kind is what an event means for claims.
type kind int

const (
	unknown kind = iota
	editing
	callingOverlane
	working
	resuming
	ending
)

// Event names, as Claude Code and Codex spell them. Cursor's start with a small letter.
const (
	preToolUse       = "PreToolUse"
	postToolUse      = "PostToolUse"
	userPromptSubmit = "UserPromptSubmit"
	sessionStart     = "SessionStart"
	preCompact       = "PreCompact"
	sessionEnd       = "SessionEnd"
)

// event is a hook's input, in the same terms for every tool.
type event struct {
	// hook is the name that the hook was run under, and tool what ran it: Cursor also runs Claude Code's.
	hook agenttool.Name
	tool agenttool.Tool
	name string
	kind kind
	// session is shared by a conversation and its subagents; call names one use of a tool.
	session, call string
	dir           string
	files         []string
}

// payload has the fields that we read, of all three tools.
type payload struct {
	Event     string          `json:"hook_event_name"`
	Session   string          `json:"session_id"`
	Subagent  string          `json:"agent_id"`
	Dir       string          `json:"cwd"`
	Call      string          `json:"tool_use_id"`
	ToolName  string          `json:"tool_name"`
	ToolInput json.RawMessage `json:"tool_input"`

	CursorVersion      string   `json:"cursor_version"`
	CursorConversation string   `json:"conversation_id"`
	CursorRoots        []string `json:"workspace_roots"`
}

// parseEvent reads what a tool sent to the hook of a name. surroundings is the tool that
// the environment shows. Even with an error, the event says in which form to reply.
func parseEvent(hook agenttool.Name, data []byte, surroundings agenttool.Tool) (event, error) {
	var p payload
	err := json.Unmarshal(text.FromFile(data), &p)
	e := event{hook: hook, tool: p.tool(hook, surroundings), session: cmp.Or(p.CursorConversation, p.Session), call: p.Call}
	if err != nil {
		return e, fmt.Errorf("the hook's input is not the JSON of an event: %w", err)
	}
	if p.Dir == "" && len(p.CursorRoots) > 0 {
		p.Dir = p.CursorRoots[0]
	}
	if e.dir, err = filepath.Abs(p.Dir); err != nil {
		return e, err
	}
	if p.Event = strings.TrimSpace(p.Event); p.Event == "" && p.ToolInput == nil {
		return e, errors.New("the hook's input names no event")
	}
	e.name = cmp.Or(p.Event, preToolUse)
	e.name = strings.ToUpper(e.name[:1]) + e.name[1:]
	switch e.name {
	case preToolUse:
		e.kind = kindOfTool(p.ToolName)
	case postToolUse, userPromptSubmit:
		e.kind = working
	case sessionStart, preCompact:
		e.kind = resuming
	case sessionEnd:
		e.kind = ending
	default:
		return e, fmt.Errorf("the hook's input has the event %q, which Overlane does not act on", p.Event)
	}
	if e.kind == editing {
		if e.files = editedFiles(p.ToolInput); len(e.files) == 0 {
			return e, fmt.Errorf("the input of the tool %q names no file", p.ToolName)
		}
	}
	return e, nil
}

// tool gives the conversation the id by which its commands and MCP calls know it too.
func (p payload) tool(hook agenttool.Name, surroundings agenttool.Tool) agenttool.Tool {
	switch {
	case hook == agenttool.Cursor || p.CursorVersion != "" || p.CursorConversation != "":
		return agenttool.Tool{Name: agenttool.Cursor}
	case hook == agenttool.Codex:
		return agenttool.Tool{Name: hook, Conversation: cmp.Or(p.Subagent, p.Session)}
	case surroundings == agenttool.Tool{Name: agenttool.Claude}:
		// An old Claude Code gives the id to its hooks alone.
		return surroundings
	}
	return agenttool.Tool{Name: hook, Conversation: p.Session}
}

func kindOfTool(name string) kind {
	switch name {
	case "Edit", "MultiEdit", "Write", "NotebookEdit", "Delete", "apply_patch", "":
		return editing
	}
	if strings.HasPrefix(name, "mcp__overlane__") {
		return callingOverlane
	}
	return working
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
