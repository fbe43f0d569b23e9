package agenttool

import "os"

// Gemini is Google's Gemini CLI.
const Gemini Name = "gemini"

func init() { adapters[Gemini] = gemini{} }

type gemini struct{}

func (gemini) Setup() Setup {
	const (
		milliseconds = 1000 * hookSeconds
		// Gemini CLI gives a server no variable that looks like a secret, unless the entry names it.
		server = `{"command":"overlane","args":["mcp"],"env":{"OVERLANE_TOKEN":"${OVERLANE_TOKEN:-}"}}`
	)
	return Setup{
		Files: []File{{
			Path: ".gemini/settings.json", Comments: true,
			Hooks: []Hook{
				{Event: "BeforeTool", Matcher: "^(write_file|replace|run_shell_command)$", Timeout: milliseconds},
				{Event: "AfterTool", Timeout: milliseconds}, {Event: "SessionStart", Timeout: milliseconds},
				{Event: "AfterAgent", Timeout: milliseconds}, {Event: "SessionEnd", Timeout: milliseconds},
			},
			Settings: []Setting{
				{Keys: []string{"mcpServers", "overlane"}, Value: server},
				{Keys: []string{"mcpServers", "overlane", "trust"}, Value: "true", Unattended: true},
			},
		}},
		Notes:      []string{"Gemini CLI reads this file only in a trusted folder", oneAgentNote("Gemini CLI")},
		Unheard:    "start Gemini CLI at the root of this checkout, and trust the folder",
		Unattended: `gemini -p may call Overlane's MCP tools only with "trust": true for its server`,
	}
}

func (gemini) Identify(map[string]any) (c Caller) {
	if os.Getenv("GEMINI_CLI") != "" {
		c.Name = Gemini
	}
	return c
}

var geminiWords = vocabulary{
	before: "BeforeTool",
	events: map[string]Kind{
		"BeforeTool":   Working,
		"AfterTool":    Working,
		"SessionStart": Resuming,
		"AfterAgent":   Stopping,
		"SessionEnd":   Ending,
	},
	unheard: set("BeforeTool"),
	edits:   set("write_file", "replace"),
	shell:   "run_shell_command", overlane: "mcp_overlane_",
}

func (gemini) Read(input []byte) (Event, error) {
	p, err := decode[payload](input)
	return geminiWords.read(Tool{Name: Gemini}, p, err)
}

func (gemini) Reply(e Event, message string, refuse bool) []byte {
	if refuse {
		return encode(claudeReply{Decision: "deny", Reason: message})
	}
	return claude{}.Reply(e, message, false)
}
