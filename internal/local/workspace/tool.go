package workspace

// ToolName names a coding tool.
type ToolName string

// The coding tools that Overlane recognises. OtherTool is any other MCP client.
const (
	Claude    ToolName = "claude"
	Codex     ToolName = "codex"
	Cursor    ToolName = "cursor"
	OtherTool ToolName = "other"
)

// Tool is the coding tool that a process runs under. Under one, a person's token counts
// as an agent's.
type Tool struct {
	Name ToolName `json:"name"`
	// Conversation tells apart the agents that share the main checkout. It is empty unless
	// the tool gives one id to commands, hooks and MCP calls alike, since otherwise an
	// agent would be kept out of its own claims.
	Conversation string `json:"conversation"`
}

// ToolFromEnvironment recognises a coding tool by what it gives its commands.
func ToolFromEnvironment() Tool {
	switch {
	case env("CLAUDECODE") != "" || env("CLAUDE_CODE_SESSION_ID") != "":
		// Subagents get their conversation's id.
		return Tool{Name: Claude, Conversation: env("CLAUDE_CODE_SESSION_ID")}
	case env("CODEX_THREAD_ID") != "" || env("CODEX_SANDBOX") != "":
		// Each subagent has a thread of its own.
		return Tool{Name: Codex, Conversation: env("CODEX_THREAD_ID")}
	case env("CURSOR_AGENT") != "":
		// Its MCP calls name no conversation.
		return Tool{Name: Cursor}
	}
	return Tool{}
}
