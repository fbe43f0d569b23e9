package agenttool

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/overlane/overlane/api"
)

// Opencode is the tool of that name.
const Opencode Name = "opencode"

func init() { adapters[Opencode] = opencode{} }

// opencode has plugins in place of hooks. Ours sends Claude Code's events, and reads its replies.
type opencode struct{ claude }

const opencodePlugin = `// Written by overlane setup, which replaces this file whole.
import { execFile } from "node:child_process";

const [program, ...words] = "HOOK".split(" ");

export const Overlane = async ({ directory }) => {
  // Each conversation's current turn, and each subagent's conversation.
  const turns = new Map();
  const parents = new Map();
  const conversation = (id) => (parents.has(id) ? conversation(parents.get(id)) : id);
  let agents = {};
  let stopping;
  // Whatever goes wrong, the edit goes through.
  const send = (hook_event_name, { sessionID, callID, tool }, args) =>
    new Promise((resolve) => {
      const session_id = conversation(sessionID);
      if (!turns.has(session_id)) turns.set(session_id, { steps: new Set() });
      const hook = execFile(program, words, { cwd: directory, timeout: 5000 }, (_, reply) => resolve(reply));
      const cwd = args?.workdir ?? directory;
      hook.stdin.on("error", () => {});
      const call = { tool_use_id: callID, tool_name: tool, tool_input: args };
      hook.stdin.end(JSON.stringify({ hook_event_name, cwd, session_id, ...call }));
    })
      .then((reply) => JSON.parse(reply).hookSpecificOutput ?? {})
      .catch(() => ({}));

  // At its step limit opencode has the model sum up, which looks like any other last word.
  const rest = ({ sessionID }) => {
    const { steps, last } = turns.get(sessionID) ?? {};
    if (!last) return;
    turns.set(sessionID, { steps: new Set() });
    if (steps.size >= (agents[last.agent]?.steps ?? agents[last.agent]?.maxSteps ?? Infinity)) {
      if (process.env.OVERLANE_TASK) console.error("` + opencodeAtLimit + `");
    } else if (last.finish === "stop" && !last.error) stopping = send("Stop", { sessionID });
  };

  return {
    config: async (config) => {
      agents = config.agent ?? {};
    },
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
      if (parents.has(message.sessionID)) return;
      if (!turns.has(message.sessionID)) await send("SessionStart", message);
      await stopping;
      await send("UserPromptSubmit", message);
    },
    event: async ({ event: { type, properties } }) => {
      const { info } = properties;
      const turn = turns.get(info?.sessionID);
      if (/^session.(created|updated)$/.test(type) && info.parentID) parents.set(info.id, info.parentID);
      if (type === "message.updated" && info.role === "assistant" && turn) {
        turn.steps.add(info.id);
        turn.last = info;
      }
      if (type === "session.status" && properties.status.type === "idle") rest(properties);
      if (type === "session.compacted") await send("SessionStart", properties);
    },
    dispose: async () => {
      await stopping;
      for (const sessionID of [...turns.keys()]) await send("SessionEnd", { sessionID });
    },
  };
};
`

// opencodeAtLimit is what the plugin prints for a supervisor.
const opencodeAtLimit = "overlane: opencode has reached its step limit"

const opencodeServer = `{"type":"local","command":["overlane","mcp"]}`

func (opencode) Setup() Setup {
	return Setup{
		Files: []File{
			{Path: ".opencode/plugins/overlane.js", Script: opencodePlugin},
			{Path: "opencode.json", Comments: true, Settings: []Setting{
				{Keys: []string{"mcp", "overlane"}, Value: opencodeServer},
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
	unheard: []string{"PreToolUse", "SessionStart", "UserPromptSubmit"},
	edits:   []string{"write", "edit", "apply_patch"},
	shell:   "bash", overlane: "overlane_",
}

func (opencode) Read(input []byte) (Event, error) {
	p, err := decode[payload](input)
	e, err := opencodeWords.read(Tool{Name: Opencode}, p, err)
	if e.Kind == Stopping {
		e.Kind = Stopped
	}
	return e, err
}

// Unsupported knows that opencode 2 has another kind of plugin, and passes over ours.
func (opencode) Unsupported(ctx context.Context, job Job) error {
	ctx, cancel := context.WithTimeout(ctx, checkTime)
	defer cancel()
	out, _ := job.command(ctx, string(Opencode), "--version").Output()
	version := regexp.MustCompile(`(\d+)\.\d+\.\d+`).FindStringSubmatch(string(out))
	if version == nil || version[1] == "0" || version[1] == "1" {
		return nil
	}
	return api.Fail(api.CodeInvalid, "opencode %s does not load Overlane's plugin, so nothing guards its edits; "+
		"use opencode 1", version[0]).Then("npm install --global opencode-ai@1")
}

const (
	opencodePluginFile = "overlane-opencode.mjs"
	opencodeConfig     = "OPENCODE_CONFIG_CONTENT"
)

func (opencode) Files() []File {
	return []File{{Tool: Opencode, InGitDir: true, Path: opencodePluginFile, Script: opencodePlugin}}
}

// Check cannot ask for an account, since opencode has models that need none.
func (o opencode) Check(ctx context.Context, job Job) error {
	if err := installed(Opencode, "opencode-ai@1"); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, checkTime)
	defer cancel()
	if err := o.Unsupported(ctx, job); err != nil {
		return err
	}
	if _, err := opencodeConfigFor(job); err != nil {
		return notReady("%s has to be plain JSON, since Overlane adds to it: %v", opencodeConfig, err)
	}
	models, err := job.command(ctx, string(Opencode), "models").Output()
	if err != nil {
		return notReady("opencode did not list its models: %v", err).Then("opencode models")
	}
	offered := strings.Fields(string(models))
	if len(offered) == 0 {
		return notReady("opencode is signed in to no provider").Then("opencode auth login")
	}
	if model := opencodeModel(job.Arguments); model != "" && !slices.Contains(offered, model) {
		return notReady("opencode does not offer %s; sign in to its provider, or choose among: opencode models", model).
			Then("opencode auth login")
	}
	return nil
}

func opencodeModel(args []string) (model string) {
	for i, arg := range args {
		if value, found := strings.CutPrefix(arg, "--model="); found {
			model = value
		} else if (arg == "-m" || arg == "--model") && i+1 < len(args) {
			model = args[i+1]
		}
	}
	return model
}

// opencodeConfigFor adds the plugin and the MCP server to what the user gives opencode in its variable.
func opencodeConfigFor(job Job) (string, error) {
	var (
		given  = []byte(cmp.Or(job.variable(opencodeConfig), "{}"))
		config = map[string]json.RawMessage{}
		ours   struct {
			Plugin []json.RawMessage
			MCP    map[string]json.RawMessage
		}
	)
	err := errors.Join(json.Unmarshal(given, &config), json.Unmarshal(given, &ours))
	servers := map[string]json.RawMessage{}
	maps.Copy(servers, ours.MCP)
	servers["overlane"] = []byte(opencodeServer)
	plugin := url.URL{Scheme: "file", Path: filepath.Join(job.GitDir, opencodePluginFile)}
	merged := map[string]json.RawMessage{}
	maps.Copy(merged, config)
	ours.Plugin = append(ours.Plugin, []byte(asJSON(plugin.String())))
	merged["plugin"] = []byte(asJSON(ours.Plugin))
	merged["mcp"] = []byte(asJSON(servers))
	return asJSON(merged), err
}

func (opencode) Command(ctx context.Context, job Job) *exec.Cmd {
	cmd := job.conversation(ctx, string(Opencode), []string{"run", "--format=json"}, job.resuming("--session"),
		job.Arguments)
	config, err := opencodeConfigFor(job)
	cmd.Env, cmd.Err = append(cmd.Env, opencodeConfig+"="+config), cmp.Or(cmd.Err, err)
	return cmd
}

type opencodeLine struct {
	Type    string
	Session string `json:"sessionID"`
	Part    struct {
		Reason string
		Cost   float64
	}
	Error struct {
		Name string
		Data struct {
			Message     string
			StatusCode  int
			IsRetryable bool
		}
	}
}

// Judge needs the plugin's word on the step limit, at which opencode ends as it does after a success.
func (opencode) Judge(exit Exit) (o Outcome) {
	var last opencodeLine
	cost := 0.0
	for last = range jsonLines[opencodeLine](exit.Stdout) {
		o.Conversation, o.CostUSD = cmp.Or(o.Conversation, last.Session), &cost
		cost += last.Part.Cost
	}
	switch failure := last.Error.Data; {
	case last.Type == "error":
		outage := failure.IsRetryable || isOutage(failure.StatusCode)
		return o.afterError(outage, cmp.Or(failure.Message, last.Error.Name))
	case strings.Contains(exit.Stderr, opencodeAtLimit):
		return o.as(Unsuccessful, atTurnLimit)
	case last.Type != "step_finish" || last.Part.Reason != "stop" || exit.Code != 0:
		return o.cutShort(exit)
	}
	return o.as(Succeeded, "")
}

func (opencode) ReportsCost() bool { return true }
