package workspace

// ToolName names a coding tool.
type ToolName string

// The coding tools that Overlane recognises.
const (
	Claude ToolName = "claude"
	Codex  ToolName = "codex"
	Cursor ToolName = "cursor"
)

// Tool is the coding tool that a process runs under. Under one, a person's token counts
// as an agent's.
type Tool struct {
	Name ToolName
	// Conversation tells apart the agents that share the main checkout; it may be empty.
	Conversation string
}

// ToolFromEnvironment recognises a coding tool by what it gives its commands.
func ToolFromEnvironment() Tool {
	switch {
	case env("CLAUDECODE") != "" || env("CLAUDE_CODE_SESSION_ID") != "":
		return Tool{Name: Claude, Conversation: env("CLAUDE_CODE_SESSION_ID")}
	case env("CODEX_THREAD_ID") != "" || env("CODEX_SANDBOX") != "":
		return Tool{Name: Codex, Conversation: env("CODEX_THREAD_ID")}
	case env("CURSOR_AGENT") != "":
		return Tool{Name: Cursor}
	}
	return Tool{}
}
