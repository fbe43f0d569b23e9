package agenttool

import "os"

// Claude is Claude Code.
const Claude Name = "claude"

func init() { adapters[Claude] = claude{} }

type claude struct{}

func (claude) Setup() Setup {
	return Setup{
		Files: []File{
			{Path: ".claude/settings.json", Hooks: claudeHooks("Edit|MultiEdit|Write|NotebookEdit|mcp__overlane__.*")},
			{Path: ".mcp.json", Servers: "mcpServers", Server: `{"type":"stdio","command":"overlane","args":["mcp"]}`},
		},
		Notes: []string{
			"Claude Code asks once before it starts the MCP server of a project",
			"Claude Code gives subagents no id of their own: in one checkout they count as their conversation",
		},
	}
}

func claudeHooks(edits string) []Hook {
	return []Hook{
		{"PreToolUse", edits, hookSeconds}, {"PostToolUse", "", hookSeconds},
		{"SessionStart", "", hookSeconds}, {"SessionEnd", "", 0},
	}
}

// Identify names the call, since an MCP server's variable goes stale at /clear.
func (claude) Identify(meta map[string]any) (c Caller) {
	c.Call, _ = meta["claudecode/toolUseId"].(string)
	if id := os.Getenv("CLAUDE_CODE_SESSION_ID"); id != "" || os.Getenv("CLAUDECODE") != "" {
		c.Tool = Tool{Name: Claude, Conversation: id}
	}
	return c
}

// claudeWords are also those of the tools that copied its hooks.
var claudeWords = vocabulary{
	before: "PreToolUse",
	events: map[string]Kind{
		"PreToolUse": Working, "PostToolUse": Working, "UserPromptSubmit": Working,
		"SessionStart": Resuming, "PreCompact": Resuming, "SessionEnd": Ending,
	},
	unheard:  set("PreCompact", "SessionEnd"),
	edits:    set("Edit", "MultiEdit", "Write", "NotebookEdit", "Delete", "apply_patch"),
	overlane: "mcp__overlane__",
}

func (c claude) Read(input []byte) (Event, error) {
	p, err := decode[cursorPayload](input)
	if p.Version != "" || p.Conversation != "" {
		// Cursor also runs Claude Code's hooks.
		return p.event(err)
	}
	tool := Tool{Name: Claude, Conversation: p.Session}
	if c.Identify(nil).Tool == (Tool{Name: Claude}) {
		// An old Claude Code gives the id to its hooks alone.
		tool.Conversation = ""
	}
	return claudeWords.read(tool, p.payload, err)
}

type claudeReply struct {
	ForUser  string         `json:"systemMessage,omitempty"`
	ForEvent *claudeOutcome `json:"hookSpecificOutput,omitempty"`
}

type claudeOutcome struct {
	Event    string `json:"hookEventName"`
	ForModel string `json:"additionalContext,omitempty"`
	// Decision is never "allow", which would approve the call on the user's behalf.
	Decision string `json:"permissionDecision,omitempty"`
	Reason   string `json:"permissionDecisionReason,omitempty"`
}

func (claude) Reply(e Event, message string, refuse bool) []byte {
	var r claudeReply
	switch {
	case e.Tool.Name == Cursor:
		return encode(cursorReplyTo(e, message, refuse))
	case refuse:
		r.ForEvent = &claudeOutcome{Event: e.name, Decision: "deny", Reason: message}
	case message != "" && e.ReachesModel:
		r.ForEvent = &claudeOutcome{Event: e.name, ForModel: message}
	}
	if !refuse && (e.Kind == Editing || e.Kind == Unknown) {
		r.ForUser = message
	}
	return encode(r)
}
