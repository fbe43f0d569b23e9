// Package agenttool knows the coding tools that agents run in.
package agenttool

import "os"

// Name names a coding tool.
type Name string

// The coding tools that Overlane recognises. Other is any other MCP client.
const (
	Claude Name = "claude"
	Codex  Name = "codex"
	Cursor Name = "cursor"
	Other  Name = "other"
)

// Tool is the coding tool that a process runs under. Under one, a person's token counts
// as an agent's.
type Tool struct {
	Name Name `json:"name"`
	// Conversation tells apart the agents that share the main checkout. It is empty unless
	// the tool gives one id to commands, hooks and MCP calls alike, since otherwise an
	// agent would be kept out of its own claims.
	Conversation string `json:"conversation"`
}

// FromEnvironment recognises a coding tool by what it gives its commands.
func FromEnvironment() Tool {
	switch {
	case os.Getenv("CLAUDECODE") != "" || os.Getenv("CLAUDE_CODE_SESSION_ID") != "":
		// Subagents get their conversation's id.
		return Tool{Name: Claude, Conversation: os.Getenv("CLAUDE_CODE_SESSION_ID")}
	case os.Getenv("CODEX_THREAD_ID") != "" || os.Getenv("CODEX_SANDBOX") != "":
		// Each subagent has a thread of its own.
		return Tool{Name: Codex, Conversation: os.Getenv("CODEX_THREAD_ID")}
	case os.Getenv("CURSOR_AGENT") != "":
		// Its MCP calls name no conversation.
		return Tool{Name: Cursor}
	}
	return Tool{}
}
