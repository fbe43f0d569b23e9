package agenttool

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

// Gemini is Google's Gemini CLI.
const Gemini Name = "gemini"

func init() { adapters[Gemini] = gemini{} }

type gemini struct{}

func (gemini) Setup() Setup {
	// Gemini CLI holds back variables that look like secrets, and in CI nearly all, unless an entry names them.
	env := map[string]string{}
	for _, name := range passedOn {
		env[name] = "${" + name + ":-}"
	}
	hook := func(event, matcher string) Hook {
		return Hook{Event: event, Matcher: matcher, Timeout: 1000 * hookSeconds, Env: env}
	}
	server := `{"command":"overlane","args":["mcp"],"env":` + asJSON(env) + `}`
	return Setup{
		Files: []File{{
			Path: ".gemini/settings.json", Comments: true,
			Hooks: []Hook{
				hook("BeforeTool", "^(write_file|replace|run_shell_command)$"), hook("AfterTool", ""),
				hook("SessionStart", ""), hook("BeforeAgent", ""), hook("AfterAgent", ""), hook("SessionEnd", ""),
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
		"BeforeAgent":  Working,
		"AfterAgent":   Stopping,
		"SessionEnd":   Ending,
	},
	unheard: []string{"BeforeTool"},
	edits:   []string{"write_file", "replace"},
	shell:   "run_shell_command", overlane: "mcp_overlane_",
}

func (gemini) Read(input []byte) (Event, error) {
	p, err := decode[payload](input)
	e, err := geminiWords.read(Tool{Name: Gemini}, p, err)
	for i := range e.Edits {
		edit := &e.Edits[i]
		edit.Path = geminiPath(e.Dir, edit.Path)
		edit.Short = p.ToolName == "replace" && !filepath.IsAbs(edit.Path) && !exists(e.Dir, edit.Path)
	}
	return e, err
}

// geminiPath drops the @ with which prompts mention files, as Gemini CLI does unless it is part of a name.
func geminiPath(dir, path string) string {
	first, _, _ := strings.Cut(path, "/")
	if bare, marked := strings.CutPrefix(path, "@"); marked && (first == "@" || !exists(dir, first)) {
		return strings.TrimLeft(bare, "/")
	}
	return path
}

func exists(dir, name string) bool {
	_, err := os.Stat(filepath.Join(dir, name))
	return err == nil
}

func (gemini) Reply(e Event, message string, refuse bool) []byte {
	if refuse {
		return encode(claudeReply{Decision: "deny", Reason: message})
	}
	return claude{}.Reply(e, message, false)
}

// Files puts the hooks in the worktree: Gemini CLI takes them from no flag, and from no other file that a user owns.
func (g gemini) Files() []File {
	file := g.Setup().Files[0]
	file.Tool = Gemini
	return []File{file}
}

// The exit statuses of Gemini CLI.
const (
	geminiNotSignedIn = 41
	geminiBadInput    = 42
	geminiTurnLimit   = 53
	geminiUntrusted   = 55
)

func (gemini) Check(ctx context.Context, job Job) error {
	if err := installed(Gemini, "@google/gemini-cli"); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, checkTime)
	defer cancel()
	// It checks the account and the folder before it finds that it has no prompt. In the git directory it has the
	// checkout's trust but not its hooks, whose words it would take for a prompt.
	job.Root = job.CommonDir
	cmd := job.command(ctx, string(Gemini), "--approval-mode=plan")
	out, err := cmd.CombinedOutput()
	switch cmd.ProcessState.ExitCode() {
	case geminiBadInput, 0:
		return nil
	case geminiNotSignedIn:
		return notReady("Gemini CLI is not signed in; start it and sign in, or set GEMINI_API_KEY").Then("gemini")
	case geminiUntrusted:
		return notReady("Gemini CLI does not trust this repository; " +
			"start it in the main checkout and trust the folder").Then("gemini")
	}
	return notReady("Gemini CLI did not say whether it is ready: %v: %s", err, out).Then("gemini")
}

func (gemini) Command(ctx context.Context, job Job) *exec.Cmd {
	allowed := []string{"mcp_overlane_*"}
	for _, command := range permitted {
		allowed = append(allowed, "run_shell_command("+command+")")
	}
	cmd := job.conversation(ctx, string(Gemini), []string{
		"--output-format=stream-json", "--approval-mode=auto_edit", "--allowed-tools=" + strings.Join(allowed, ","),
	}, job.resuming("--resume"), job.Arguments)
	// Check has found that the user trusts the checkout of which this is a worktree.
	cmd.Env = append(cmd.Env, "GEMINI_CLI_TRUST_WORKSPACE=true")
	// Its commands get no global git configuration, so without these git would not know who commits.
	count, _ := strconv.Atoi(job.variable("GIT_CONFIG_COUNT"))
	for _, key := range GitKeys {
		if value := job.GitConfig[key]; value != "" {
			cmd.Env = append(cmd.Env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, key),
				fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, value))
			count++
		}
	}
	cmd.Env = append(cmd.Env, "GIT_CONFIG_COUNT="+strconv.Itoa(count))
	return cmd
}

type geminiLine struct {
	Type, Status string
	Session      string `json:"session_id"`
	Error        struct{ Message string }
}

func (gemini) Judge(exit Exit) (o Outcome) {
	var last geminiLine
	for last = range jsonLines[geminiLine](exit.Stdout) {
		o.Conversation = cmp.Or(o.Conversation, last.Session)
	}
	switch {
	case exit.Code == geminiTurnLimit:
		return o.as(Unsuccessful, atTurnLimit)
	case last.Type == "result" && last.Error.Message != "":
		return o.afterError(wordsOfOutage.MatchString(last.Error.Message), last.Error.Message)
	case last.Type != "result" || last.Status != "success" || exit.Code != 0:
		return o.cutShort(exit)
	}
	return o.as(Succeeded, "")
}

func (gemini) ReportsCost() bool { return false }
