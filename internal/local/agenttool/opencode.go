package agenttool

import "os"

// Opencode is the tool of that name.
const Opencode Name = "opencode"

func init() { adapters[Opencode] = opencode{} }

// opencode has plugins in place of hooks. Ours sends Claude Code's events, and reads its replies.
type opencode struct{ claude }

const opencodePlugin = `// Written by overlane setup, which replaces this file whole.
import { execFile } from "node:child_process";

const [program, ...words] = "HOOK".split(" ");

export const Overlane = async ({ directory }) => {
  const sessions = new Set();
  // Whatever goes wrong, the edit goes through.
  const send = (hook_event_name, { sessionID, callID, tool }, args) =>
    new Promise((resolve) => {
      sessions.add(sessionID);
      const hook = execFile(program, words, { cwd: directory, timeout: 5000 }, (_, reply) => resolve(reply));
      const cwd = args?.workdir ?? directory;
      hook.stdin.on("error", () => {});
      const call = { tool_use_id: callID, tool_name: tool, tool_input: args };
      hook.stdin.end(JSON.stringify({ hook_event_name, cwd, session_id: sessionID, ...call }));
    })
      .then((reply) => JSON.parse(reply).hookSpecificOutput ?? {})
      .catch(() => ({}));

  return {
    "tool.execute.before": async (call, { args }) => {
      if (!/^(write|edit|apply_patch|bash)$/.test(call.tool)) return;
      const { permissionDecision, permissionDecisionReason } = await send("PreToolUse", call, args);
      if (permissionDecision === "deny") throw new Error(permissionDecisionReason);
    },
    "tool.execute.after": async (call, result) => {
      const { additionalContext: text } = await send("PostToolUse", call, call.args);
      if (text && result?.content) result.content.push({ type: "text", text });
      else if (text && result) result.output += "\n\n" + text;
    },
    "chat.message": async (message) => {
      if (!sessions.has(message.sessionID)) await send("SessionStart", message);
    },
    event: async ({ event }) => {
      if (event.type === "session.compacted") await send("SessionStart", event.properties);
    },
    dispose: async () => {
      for (const sessionID of [...sessions]) await send("SessionEnd", { sessionID });
    },
  };
};
`

func (opencode) Setup() Setup {
	return Setup{
		Files: []File{
			{Path: ".opencode/plugins/overlane.js", Script: opencodePlugin},
			{Path: "opencode.json", Comments: true, Settings: []Setting{
				{Keys: []string{"mcp", "overlane"}, Value: `{"type":"local","command":["overlane","mcp"]}`},
				// opencode would add this itself, and so leave each worktree with an uncommitted change.
				{Keys: []string{"$schema"}, Value: `"https://opencode.ai/config.json"`, Preamble: true},
			}},
		},
		Notes:   []string{oneAgentNote("opencode")},
		Unheard: "start opencode in this checkout, without --pure",
	}
}

func (opencode) Identify(map[string]any) (c Caller) {
	if os.Getenv("OPENCODE") != "" {
		c.Name = Opencode
	}
	return c
}

var opencodeWords = vocabulary{
	before: claudeWords.before, events: claudeWords.events,
	unheard: set("PreToolUse", "SessionStart"),
	edits:   set("write", "edit", "apply_patch"),
	shell:   "bash", overlane: "overlane_",
}

func (opencode) Read(input []byte) (Event, error) {
	p, err := decode[payload](input)
	return opencodeWords.read(Tool{Name: Opencode}, p, err)
}
