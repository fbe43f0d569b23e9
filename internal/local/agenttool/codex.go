package agenttool

import (
	"cmp"
	"os"
)

// Codex is OpenAI's Codex CLI.
const Codex Name = "codex"

func init() { adapters[Codex] = codex{} }

// codex replies as Claude Code does, but refuses keys that it does not know.
type codex struct{ claude }

// codexServer names the variables to pass on, since Codex gives a server almost none.
const codexServer = `command = "overlane"
args = ["mcp"]
env_vars = ["OVERLANE_SERVER", "OVERLANE_TOKEN", "OVERLANE_PROJECT", "OVERLANE_AGENT", "OVERLANE_HOME", "XDG_STATE_HOME"]
`

func (codex) Setup() Setup {
	return Setup{
		Files: []File{
			{Path: ".codex/hooks.json", Hooks: claudeHooks("apply_patch")},
			{Path: ".codex/config.toml", Servers: "mcp_servers", Server: codexServer},
		},
		Notes: []string{
			"Codex reads these files only in a trusted project, and runs the hooks once you have approved them with /hooks",
		},
	}
}

// Identify finds a thread, of which each subagent has its own.
func (codex) Identify(meta map[string]any) (c Caller) {
	c.Call, _ = meta["threadId"].(string)
	if thread := cmp.Or(c.Call, os.Getenv("CODEX_THREAD_ID")); thread != "" || os.Getenv("CODEX_SANDBOX") != "" {
		c.Tool = Tool{Name: Codex, Conversation: thread}
	}
	return c
}

func (codex) Read(input []byte) (Event, error) {
	p, err := decode[payload](input)
	return claudeWords.read(Tool{Name: Codex, Conversation: cmp.Or(p.Subagent, p.Session)}, p, err)
}
