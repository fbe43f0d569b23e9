package agenttool

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Claude is Claude Code.
const Claude Name = "claude"

func init() { adapters[Claude] = claude{} }

type claude struct{}

const claudeServer = `{"type":"stdio","command":"overlane","args":["mcp"]}`

func (claude) Setup() Setup {
	hooks := append(claudeHooks("Edit|MultiEdit|Write|NotebookEdit|Bash|mcp__overlane__.*",
		"Edit|MultiEdit|Write|NotebookEdit|mcp__overlane__.*"),
		Hook{Event: "PostToolUseFailure", Matcher: "Bash", Timeout: hookSeconds})
	allow := []Setting{
		{Keys: []string{"permissions", "allow"}, Value: `"mcp__overlane"`, InList: true, Unattended: true},
	}
	return Setup{
		Files: []File{
			{Path: ".claude/settings.json", Hooks: hooks, Settings: allow},
			// Started in a subdirectory, Claude Code reads only this one. It runs a hook that both name once.
			{Path: ".claude/settings.local.json", Personal: true, Hooks: hooks, Settings: allow},
			{Path: ".mcp.json", Settings: []Setting{{Keys: []string{"mcpServers", "overlane"}, Value: claudeServer}}},
		},
		Notes: []string{
			"Claude Code asks once before it starts the MCP server of a project",
			"started in a subdirectory, Claude Code reads only settings.local.json, so run this setup in each clone",
		},
		Unheard:    "run overlane setup claude in this clone, and start Claude Code again",
		Unattended: `claude -p may call Overlane's MCP tools only with "mcp__overlane" in permissions.allow`,
	}
}

func claudeHooks(before, former string) []Hook {
	return []Hook{
		{Event: "PreToolUse", Matcher: before, FormerMatcher: former, Timeout: hookSeconds},
		{Event: "PostToolUse", Timeout: hookSeconds}, {Event: "SessionStart", Timeout: hookSeconds},
		{Event: "UserPromptSubmit", Timeout: hookSeconds}, {Event: "Stop", Timeout: hookSeconds},
		// The most that Codex allows here. Left to themselves, the tools wait about a second.
		{Event: "SessionEnd", Timeout: 3},
	}
}

// Identify also gives the call's id, since the session id in an MCP server's environment is out of date after /clear.
func (claude) Identify(meta map[string]any) (c Caller) {
	c.Call = metaText(meta, "claudecode/toolUseId")
	if id := os.Getenv("CLAUDE_CODE_SESSION_ID"); id != "" || c.Call != "" || os.Getenv("CLAUDECODE") != "" {
		c.Tool = Tool{Name: Claude, Conversation: id}
	}
	return c
}

// claudeWords are also those of the tools that copied its hooks.
var claudeWords = vocabulary{
	before: "PreToolUse",
	events: map[string]Kind{
		"PreToolUse": Working, "PostToolUse": Working, "PostToolUseFailure": Working, "UserPromptSubmit": Working,
		"SessionStart": Resuming, "PreCompact": Resuming, "Stop": Stopping, "SessionEnd": Ending,
	},
	unheard: []string{"PreCompact"},
	edits:   []string{"Edit", "MultiEdit", "Write", "NotebookEdit", "apply_patch"},
	shell:   "Bash", overlane: "mcp__overlane__",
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
	// Decision refuses a stop, and in Gemini CLI a tool.
	Decision string `json:"decision,omitempty"`
	Reason   string `json:"reason,omitempty"`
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
	case refuse && e.Kind == Stopping:
		r.Decision, r.Reason = "block", message
	case refuse:
		r.ForEvent = &claudeOutcome{Event: e.name, Decision: "deny", Reason: message}
	case message != "" && e.ReachesModel:
		r.ForEvent = &claudeOutcome{Event: e.name, ForModel: message}
	}
	if !refuse && (e.Kind == Editing || e.Kind == Ending || e.Kind == Unknown) {
		r.ForUser = message
	}
	return encode(r)
}

// claudePlugin brings the hooks to a supervised run. With --settings, the user's own --settings would replace them.
const claudePlugin = "overlane-claude"

func (c claude) Files() []File {
	return []File{
		{Tool: Claude, InGitDir: true, Path: claudePlugin + "/hooks/hooks.json", Hooks: c.Setup().Files[0].Hooks},
	}
}

func (claude) Check(ctx context.Context, job Job) error {
	if err := installed(Claude, "@anthropic-ai/claude-code"); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, checkTime)
	defer cancel()
	// It exits 1 when nobody is signed in.
	out, err := job.command(ctx, string(Claude), "auth", "status").Output()
	var status struct{ LoggedIn bool }
	if unreadable := json.Unmarshal(out, &status); unreadable != nil {
		return notReady("Claude Code did not say whether it is signed in: %v", cmp.Or(err, unreadable)).
			Then("claude auth status")
	}
	if !status.LoggedIn {
		return notReady("Claude Code is not signed in").Then("claude auth login")
	}
	return nil
}

func (claude) Command(ctx context.Context, job Job) *exec.Cmd {
	allowed := []string{"mcp__overlane"}
	for _, command := range permitted {
		allowed = append(allowed, "Bash("+command+":*)")
	}
	// The stream names the conversation at once, and so also in a run that is killed. The = keeps a flag that
	// takes a list from taking the user's arguments.
	return job.conversation(ctx, string(Claude), []string{
		"-p", "--output-format=stream-json", "--verbose", "--permission-mode=acceptEdits",
		"--allowedTools=" + strings.Join(allowed, ","), "--plugin-dir=" + filepath.Join(job.GitDir, claudePlugin),
		`--mcp-config={"mcpServers":{"overlane":` + claudeServer + `}}`,
	}, job.resuming("--resume"), job.Arguments)
}

type claudeLine struct {
	Type, Result string
	Errors       []string
	Session      string   `json:"session_id"`
	IsError      bool     `json:"is_error"`
	Reason       string   `json:"terminal_reason"`
	Status       int      `json:"api_error_status"`
	Cost         *float64 `json:"total_cost_usd"`
}

// Judge goes by the result line, since Claude Code exits 0 at an interrupt too.
func (claude) Judge(exit Exit) (o Outcome) {
	var end claudeLine
	for line := range jsonLines[claudeLine](exit.Stdout) {
		switch line.Type {
		case "assistant":
			// Other lines have an id even when there is no such conversation.
			o.Conversation = line.Session
		case "result":
			end, o.CostUSD = line, line.Cost
		}
	}
	switch {
	case end.Type == "" || strings.HasPrefix(end.Reason, "aborted"):
		return o.cutShort(exit)
	case end.Reason == "max_turns":
		return o.as(Unsuccessful, atTurnLimit)
	case end.IsError || exit.Code != 0 || cmp.Or(end.Reason, "completed") != "completed":
		// An error of the API with no status is a connection that failed.
		outage := isOutage(end.Status) || end.Reason == "api_error" && end.Status == 0
		return o.afterError(outage, cmp.Or(end.Result, strings.Join(end.Errors, "; "), end.Reason))
	}
	return o.as(Succeeded, "")
}

func (claude) ReportsCost() bool { return true }
