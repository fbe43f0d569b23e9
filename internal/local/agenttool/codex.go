package agenttool

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/overlane/overlane/api"
)

// Codex is OpenAI's Codex CLI.
const Codex Name = "codex"

func init() { adapters[Codex] = codex{} }

// codex replies as Claude Code does, but refuses keys that it does not know.
type codex struct{ claude }

// codexServer names the variables to pass on, since Codex gives a server almost none.
var codexServer = "command = \"overlane\"\nargs = [\"mcp\"]\nenv_vars = " + asJSON(passedOn) + "\n"

const codexCannotCommit = `in Codex's sandbox git commits only with approval, or if Codex is started as: ` +
	`codex --add-dir "$(git rev-parse --git-common-dir)" --add-dir "$(git rev-parse --git-dir)"`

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
			"in Codex's sandbox the overlane command cannot run; the hooks and the MCP tools work",
			codexCannotCommit,
		},
		CannotCommit: codexCannotCommit,
		Unheard:      "run overlane setup codex in the main checkout, start Codex and approve the hooks with /hooks",
		Unattended:   `codex exec may release and sync only with default_tools_approval_mode = "approve" for Overlane's server`,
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

func (codex) Files() []File { return nil }

// codexHooksFlag is the value of the -c that brings the hooks to a supervised run. Codex remembers its user's
// approval of them for every repository, for as long as they stay the same.
func codexHooksFlag() string {
	var events []string
	for _, hook := range (codex{}).Setup().Files[0].Hooks {
		matcher := ""
		if hook.Matcher != "" {
			matcher = fmt.Sprintf("matcher=%q,", hook.Matcher)
		}
		events = append(events, fmt.Sprintf(`%s=[{%shooks=[{type="command",command=%q,timeout=%d}]}]`,
			hook.Event, matcher, codexHookCommand, hook.Timeout))
	}
	return "hooks={" + strings.Join(events, ",") + "}"
}

const codexHookCommand = "overlane hook codex"

func (codex) Command(ctx context.Context, job Job) *exec.Cmd {
	server := `mcp_servers.overlane={command="overlane",args=["mcp"],default_tools_approval_mode="approve",env_vars=` +
		asJSON(passedOn) + "}"
	// The sandbox is a setting here, and no flag, so that the user's own -s can replace it.
	return job.conversation(ctx, string(Codex), []string{
		"exec", "--json", "-c", `sandbox_mode="workspace-write"`, "--add-dir", job.CommonDir, "--add-dir", job.GitDir,
		"-c", codexHooksFlag(), "-c", server,
	}, job.Arguments, job.resuming("resume"), []string{"-"})
}

// codexState is what Codex's app server says of the account and of the hooks.
type codexState struct {
	Account   *struct{}
	NeedsAuth bool `json:"requiresOpenaiAuth"`
	Data      []struct{ Hooks []codexHook }
}

type codexHook struct {
	Event            string `json:"eventName"`
	Command, Matcher string
	Enabled          bool
	Trust            string `json:"trustStatus"`
}

// runs reports whether Codex would run one of our hooks, from the flag or from the project's own file.
func (s codexState) runs(wanted Hook) bool {
	return len(s.Data) > 0 && slices.ContainsFunc(s.Data[0].Hooks, func(h codexHook) bool {
		return strings.EqualFold(h.Event, wanted.Event) && h.Command == codexHookCommand &&
			h.Matcher == wanted.Matcher && h.Enabled && (h.Trust == "trusted" || h.Trust == "managed")
	})
}

func (c codex) Check(ctx context.Context, job Job) error {
	if err := installed(Codex, "@openai/codex"); err != nil {
		return err
	}
	state, err := askCodex(ctx, job)
	if err != nil {
		return notReady("Codex did not say whether it is ready: %v", err).Then("codex doctor")
	}
	// The app server knows nothing of codex exec's own key, or of a provider that the arguments choose.
	choosesProvider := slices.ContainsFunc(job.Arguments, func(arg string) bool {
		return arg == "--oss" || arg == "-p" || strings.HasPrefix(arg, "--profile") ||
			strings.Contains(arg, "model_provider")
	})
	if state.NeedsAuth && state.Account == nil && job.variable("CODEX_API_KEY") == "" && !choosesProvider {
		return notReady("Codex is not signed in").Then("codex login")
	}
	for _, hook := range c.Setup().Files[0].Hooks {
		if !state.runs(hook) {
			return notReady("Codex runs hooks only once you have approved them; start it as below, trust Overlane's "+
				"hooks when it asks or with /hooks, and quit").Then("%s", api.Run("codex", "-c", codexHooksFlag()))
		}
	}
	return nil
}

func askCodex(ctx context.Context, job Job) (state codexState, err error) {
	ctx, cancel := context.WithTimeout(ctx, checkTime)
	defer cancel()
	cmd := job.command(ctx, string(Codex), "-c", codexHooksFlag(), "app-server")
	requests, err := cmd.StdinPipe()
	if err != nil {
		return state, err
	}
	replies, err := cmd.StdoutPipe()
	if err != nil {
		return state, err
	}
	if err := cmd.Start(); err != nil {
		return state, err
	}
	// The server ends with its input, answered or not. Its exit status says nothing more.
	defer func() { _ = requests.Close(); _ = cmd.Wait() }()
	context.AfterFunc(ctx, func() { _ = replies.Close() })
	questions := `{"id":1,"method":"initialize","params":{"clientInfo":{"name":"overlane","version":"1"}}}
{"method":"initialized"}
{"id":2,"method":"account/read","params":{}}
{"id":3,"method":"hooks/list","params":{"cwds":[` + asJSON(job.Root) + "]}}\n"
	if _, err := io.WriteString(requests, questions); err != nil {
		return state, err
	}
	unanswered := 3
	for reply := range jsonLines[struct {
		Result json.RawMessage
		Error  *struct{ Message string }
	}](replies) {
		if reply.Error != nil {
			return state, errors.New(reply.Error.Message)
		}
		if reply.Result == nil {
			continue
		}
		if err := json.Unmarshal(reply.Result, &state); err != nil {
			return state, err
		}
		if unanswered--; unanswered == 0 {
			return state, nil
		}
	}
	return state, errors.New("its app server gave no answer")
}

type codexLine struct {
	Type   string
	Thread string `json:"thread_id"`
	Error  struct{ Message string }
}

func (codex) Judge(exit Exit) (o Outcome) {
	var last codexLine
	for last = range jsonLines[codexLine](exit.Stdout) {
		o.Conversation = cmp.Or(o.Conversation, last.Thread)
	}
	switch {
	case last.Type == "turn.failed":
		return o.afterError(wordsOfOutage.MatchString(last.Error.Message), last.Error.Message)
	case last.Type != "turn.completed" && o.Conversation != "" && exit.Code == 1:
		// That is how it answers SIGINT.
		return o.cutShort(Exit{Code: -1})
	case last.Type != "turn.completed" || exit.Code != 0:
		return o.cutShort(exit)
	}
	return o.as(Succeeded, "")
}

func (codex) ReportsCost() bool { return false }
