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
env_vars = [
  "OVERLANE_SERVER", "OVERLANE_TOKEN", "OVERLANE_PROJECT", "OVERLANE_AGENT", "OVERLANE_HOME", "XDG_STATE_HOME",
]
`

func (codex) Setup() Setup {
	return Setup{
		Files: []File{
			{Path: ".codex/hooks.json", Hooks: claudeHooks("apply_patch|Bash|mcp__overlane__.*", "apply_patch")},
			{Path: ".codex/config.toml", Settings: []Setting{
				{Keys: []string{"mcp_servers", "overlane"}, Value: codexServer},
				{
					Keys:       []string{"mcp_servers", "overlane", "default_tools_approval_mode"},
					Value:      `"approve"`,
					Unattended: true,
				},
			}},
		},
		FlagsFile: ".codex/overlane.flags",
		Notes: []string{
			"Codex reads these files only in a trusted project, and takes every worktree's hooks from the main checkout",
			"Codex runs a new or changed hook only once you have approved it with /hooks",
			"in Codex's sandbox the overlane command cannot run and git cannot commit; the hooks and the MCP tools work",
		},
		Unheard:    "run overlane setup codex in the main checkout, start Codex and approve the hooks with /hooks",
		Unattended: `codex exec may release and sync only with default_tools_approval_mode = "approve" for Overlane's server`,
	}
}

// Identify prefers the session, which subagents share, to the thread that older versions give.
func (codex) Identify(meta map[string]any) (c Caller) {
	if os.Getenv("CODEX_SANDBOX")+os.Getenv("CODEX_SANDBOX_NETWORK_DISABLED") != "" {
		c.Sandbox = "Codex's sandbox"
	}
	thread := metaText(meta, "threadId")
	c.Call = cmp.Or(metaText(meta, "callId"), thread)
	id := cmp.Or(metaText(meta, "sessionId"), thread, os.Getenv("CODEX_SESSION_ID"), os.Getenv("CODEX_THREAD_ID"))
	if id == "" && c.Sandbox == "" {
		return Caller{}
	}
	c.Tool = Tool{Name: Codex, Conversation: id}
	return c
}

func (codex) Read(input []byte) (Event, error) {
	p, err := decode[payload](input)
	e, err := claudeWords.read(Tool{Name: Codex, Conversation: p.Session}, p, err)
	e.Sandboxed = true
	return e, err
}
