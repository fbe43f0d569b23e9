package agenttool

import (
	"cmp"
	"os"
)

// Cursor is Cursor's editor and its command.
const Cursor Name = "cursor"

func init() { adapters[Cursor] = cursor{} }

type cursor struct{}

func (cursor) Setup() Setup {
	// Shell is left out: a hook before it would have to approve every command on the user's behalf.
	const before = "Write|StrReplace|ApplyPatch|Delete"
	// Cursor does not start a server in the project.
	const server = `{"type":"stdio","command":"overlane","args":["mcp","--dir","${workspaceFolder}"]}`
	version := []Setting{{Keys: []string{"version"}, Value: "1", Preamble: true}}
	return Setup{
		Files: []File{
			{Path: ".cursor/hooks.json", Flat: true, Settings: version, Hooks: []Hook{
				{Event: "preToolUse", Matcher: before, FormerMatcher: "Write|Delete", Timeout: hookSeconds},
				{Event: "postToolUse", Timeout: hookSeconds}, {Event: "sessionStart", Timeout: hookSeconds},
				{Event: "preCompact", Timeout: hookSeconds}, {Event: "stop", Timeout: hookSeconds},
				{Event: "sessionEnd", Timeout: hookSeconds},
			}},
			{Path: ".cursor/mcp.json", Settings: []Setting{{Keys: []string{"mcpServers", "overlane"}, Value: server}}},
		},
		Notes:   []string{oneAgentNote("Cursor")},
		Unheard: "open this checkout in Cursor, and trust the workspace",
	}
}

func (cursor) Identify(map[string]any) (c Caller) {
	if os.Getenv("CURSOR_AGENT") != "" {
		c.Name = Cursor
	}
	return c
}

type cursorPayload struct {
	payload
	Version      string   `json:"cursor_version"`
	Conversation string   `json:"conversation_id"`
	Roots        []string `json:"workspace_roots"`
	// Status is how a turn ended: completed, aborted or error.
	Status string `json:"status"`
}

func (cursor) Read(input []byte) (Event, error) {
	p, err := decode[cursorPayload](input)
	return p.event(err)
}

func (p cursorPayload) event(malformed error) (Event, error) {
	p.Session, p.Dir = cmp.Or(p.Conversation, p.Session), cmp.Or(p.Dir, cmp.Or(p.Roots...))
	words := claudeWords
	words.unheard = []string{"PreToolUse", "UserPromptSubmit", "PreCompact"}
	words.edits = []string{"Write", "StrReplace", "ApplyPatch", "Delete", "Edit"}
	e, err := words.read(Tool{Name: Cursor}, p.payload, malformed)
	if e.Kind == Stopping && p.Status != "" && p.Status != "completed" {
		e.Kind = Failed
	}
	return e, err
}

type cursorReply struct {
	Permission string `json:"permission,omitempty"`
	ForUser    string `json:"user_message,omitempty"`
	ForAgent   string `json:"agent_message,omitempty"`
	Context    string `json:"additional_context,omitempty"`
	FollowUp   string `json:"followup_message,omitempty"`
}

func (cursor) Reply(e Event, message string, refuse bool) []byte {
	if e.Kind == Editing && !refuse {
		// Cursor has no neutral answer, and takes a reply without a permission for a refusal.
		return encode(cursorReply{Permission: "allow", ForUser: message, ForAgent: message})
	}
	return encode(cursorReplyTo(e, message, refuse))
}

func cursorReplyTo(e Event, message string, refuse bool) cursorReply {
	switch {
	case refuse && e.Kind == Stopping:
		return cursorReply{FollowUp: message}
	case refuse:
		return cursorReply{Permission: "deny", ForUser: message, ForAgent: message}
	case e.ReachesModel:
		return cursorReply{Context: message}
	}
	return cursorReply{}
}
