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
	// Cursor does not start a server in the project.
	const server = `{"type":"stdio","command":"overlane","args":["mcp","--dir","${workspaceFolder}"]}`
	return Setup{
		Files: []File{
			{Path: ".cursor/hooks.json", Flat: true, Hooks: []Hook{
				{"preToolUse", "Write|Delete", hookSeconds}, {"postToolUse", "", hookSeconds},
				{"sessionStart", "", hookSeconds}, {"preCompact", "", hookSeconds}, {"sessionEnd", "", hookSeconds},
			}},
			{Path: ".cursor/mcp.json", Servers: "mcpServers", Server: server},
		},
		Notes: []string{"Cursor gives MCP calls no conversation id, so its conversations in one checkout are one agent; " +
			"give each a worktree to keep them apart"},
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
}

func (cursor) Read(input []byte) (Event, error) {
	p, err := decode[cursorPayload](input)
	return p.event(err)
}

func (p cursorPayload) event(malformed error) (Event, error) {
	p.Session, p.Dir = cmp.Or(p.Conversation, p.Session), cmp.Or(p.Dir, cmp.Or(p.Roots...))
	words := claudeWords
	words.unheard = set("PreToolUse", "UserPromptSubmit", "PreCompact", "SessionEnd")
	return words.read(Tool{Name: Cursor}, p.payload, malformed)
}

type cursorReply struct {
	Permission string `json:"permission,omitempty"`
	ForUser    string `json:"user_message,omitempty"`
	ForAgent   string `json:"agent_message,omitempty"`
	Context    string `json:"additional_context,omitempty"`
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
	case refuse:
		return cursorReply{Permission: "deny", ForUser: message, ForAgent: message}
	case e.ReachesModel:
		return cursorReply{Context: message}
	}
	return cursorReply{}
}
