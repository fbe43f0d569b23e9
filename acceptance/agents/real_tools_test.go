//go:build realtools

package agents_test

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// codingTool is how to start a real tool, and how its model calls for each kind of work.
type codingTool struct {
	name string
	// program is a pattern below tools/node_modules.
	program string
	// prepare does in a new home what the tool's user does once, and returns variables for the tool.
	prepare func(u user) []string
	// approve, if set, goes through the dialog in which the tool's user approves new hooks.
	approve func(u user, arguments ...string)
	// unattended are the arguments of a run that nobody watches.
	unattended []string
	// model are the arguments that choose the stand-in, where its configuration does not.
	model []string
	// limit has a run end after about a number of the model's answers, and returns arguments for that.
	limit func(u user, turns int) []string

	read    func(path string) move
	replace func(path, old, text string) move
	write   func(path, content string) move
	shell   func(command string) move
	mcp     func(tool string, arguments object) move
}

// path is "" if the tool is not installed.
func (tool codingTool) path() string {
	pattern, _ := filepath.Abs(filepath.Join("tools", "node_modules", tool.program))
	programs, _ := filepath.Glob(pattern)
	return cmp.Or(programs...)
}

var claudeCode = codingTool{
	name: "claude", program: "@anthropic-ai/claude-code-*/claude",
	prepare: func(u user) []string {
		u.save(".claude.json", encode(object{"hasCompletedOnboarding": true, "projects": object{
			u.main: object{"hasTrustDialogAccepted": true, "enabledMcpjsonServers": []string{"overlane"}},
		}, "customApiKeyResponses": object{"approved": []string{"made-up"}}}))
		return []string{
			"ANTHROPIC_BASE_URL=" + u.model.url,
			"ANTHROPIC_API_KEY=made-up",
			"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
			"CLAUDE_CODE_MAX_RETRIES=1",
		}
	},
	limit:      func(_ user, turns int) []string { return []string{"--max-turns", strconv.Itoa(turns)} },
	unattended: []string{"-p", "Work.", "--permission-mode", "default", "--allowedTools", "Edit,Write,Bash,Agent"},
	read:       func(path string) move { return move{"Read", object{"file_path": path}} },
	replace: func(path, old, text string) move {
		return move{"Edit", object{"file_path": path, "old_string": old, "new_string": text}}
	},
	write: func(path, content string) move { return move{"Write", object{"file_path": path, "content": content}} },
	shell: func(command string) move { return move{"Bash", object{"command": command}} },
	mcp:   func(tool string, arguments object) move { return move{"mcp__overlane__" + tool, arguments} },
}

func codexCall(tool string, input any) move {
	return move{"exec",
		fmt.Sprintf("// @exec: {\"yield_time_ms\": 120000}\ntext(await tools.%s(%s))", tool, encode(input))}
}

func codexPatch(path, old, text string) string {
	return fmt.Sprintf("*** Begin Patch\n*** Update File: %s\n@@\n-%s\n+%s\n*** End Patch\n", path,
		strings.ReplaceAll(old, "\n", "\n-"), text)
}

var codex = codingTool{
	name: "codex", program: "@openai/codex-*/vendor/*/bin/codex",
	prepare: func(u user) []string {
		u.save(".codex/config.toml", fmt.Sprintf(`model_provider = "stand-in"
check_for_update_on_startup = false
[model_providers.stand-in]
name = "stand-in"
base_url = "%s/v1"
env_key = "STAND_IN_KEY"
wire_api = "responses"
request_max_retries = 1
stream_max_retries = 1
[projects.%q]
trust_level = "trusted"
`, u.model.url, u.main))
		return []string{"STAND_IN_KEY=made-up"}
	},
	approve: func(u user, arguments ...string) {
		s := u.open(append(arguments, "--no-daemon")...)
		s.at("Trust all and continue", "2", "Enter")
		s.at("Ask Codex")
		eventually(func() bool {
			config, _ := os.ReadFile(filepath.Join(u.home, ".codex/config.toml"))
			return strings.Contains(string(config), "trusted_hash")
		})
		s.close()
	},
	unattended: []string{"exec", "-s", "workspace-write", "Work."},
	replace:    func(path, old, text string) move { return codexCall("apply_patch", codexPatch(path, old, text)) },
	write: func(path, content string) move {
		return codexCall("apply_patch", "*** Begin Patch\n*** Add File: "+path+"\n+"+content+"*** End Patch\n")
	},
	shell: func(command string) move {
		return codexCall("exec_command", object{"cmd": command, "login": false, "yield_time_ms": 30000})
	},
	mcp: func(tool string, arguments object) move { return codexCall("mcp__overlane__"+tool, arguments) },
}

// geminiSettings has Gemini CLI hold back what looks like a secret, as the token for the tests' server does.
func geminiSettings(turns int) string {
	return fmt.Sprintf(`{"security": {"auth": {"selectedType": "gemini-api-key"},
"environmentVariableRedaction": {"enabled": true}}, "model": {"maxSessionTurns": %d},
"privacy": {"usageStatisticsEnabled": false}, "general": {"enableAutoUpdate": false, "maxAttempts": 1}}`, turns)
}

var geminiCLI = codingTool{
	name: "gemini", program: "@google/gemini-cli/bundle/gemini.js",
	prepare: func(u user) []string {
		u.save(".gemini/settings.json", geminiSettings(-1))
		u.save(".gemini/trustedFolders.json", encode(object{u.Dir: "TRUST_FOLDER"}))
		return []string{"GOOGLE_GEMINI_BASE_URL=" + u.model.url, "GEMINI_API_KEY=made-up"}
	},
	model: []string{"-m", "gemini-2.5-pro"},
	limit: func(u user, turns int) []string { u.save(".gemini/settings.json", geminiSettings(turns)); return nil },
	unattended: []string{
		"-m", "gemini-2.5-pro", "--approval-mode", "auto_edit", "--allowed-tools", "run_shell_command", "-p", "Work.",
	},
	replace: func(path, old, text string) move {
		return move{"replace", object{"file_path": path, "instruction": "Edit.", "old_string": old, "new_string": text}}
	},
	write: func(path, content string) move {
		return move{"write_file", object{"file_path": path, "content": content}}
	},
	shell: func(command string) move { return move{"run_shell_command", object{"command": command}} },
	mcp:   func(tool string, arguments object) move { return move{"mcp_overlane_" + tool, arguments} },
}

var opencode = codingTool{
	name: "opencode", program: "opencode-*/bin/opencode",
	prepare: func(u user) []string {
		u.save(".config/opencode/opencode.json", encode(object{"provider": object{"anthropic": object{
			"options": object{"baseURL": u.model.url + "/v1", "apiKey": "made-up"},
		}}}))
		// It would install its plugin library, which Overlane's plugin does not need.
		u.save(".config/opencode/node_modules/.keep", "")
		u.save(
			".config/opencode/package-lock.json",
			`{"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}`,
		)
		return []string{
			"OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1",
			"npm_config_offline=true",
		}
	},
	model: []string{"-m", "anthropic/claude-sonnet-4-5"},
	limit: func(u user, turns int) []string {
		u.save(".config/opencode/config.json", encode(object{"agent": object{"build": object{"steps": turns + 1}}}))
		return nil
	},
	unattended: []string{"run", "-m", "anthropic/claude-sonnet-4-5", "Work."},
	replace: func(path, old, text string) move {
		return move{"edit", object{"filePath": path, "oldString": old, "newString": text}}
	},
	write: func(path, content string) move { return move{"write", object{"filePath": path, "content": content}} },
	shell: func(command string) move { return move{"bash", object{"command": command, "description": "Run"}} },
	mcp:   func(tool string, arguments object) move { return move{"overlane_" + tool, arguments} },
}

// user has one coding tool, a new home and a model of their own.
type user struct {
	checkout
	tool  codingTool
	model *model
	// main is the main checkout, by which tools remember what their user trusts.
	home, main, program string
}

// recorder stands before overlane on the PATH, and keeps the events that the hooks get.
const recorder = `#!/bin/sh
[ "$1" = hook ] && [ "$2" != git ] || exec %[1]s "$@"
event=$(cat)
printf '%%s\n' "$event" >>%[2]s
printf '%%s\n' "$event" | %[1]s "$@"
`

// userOf returns a user who has approved the project's hooks.
func (c checkout) userOf(tool codingTool) user {
	c.t.Helper()
	u := c.newUser(tool)
	if tool.approve != nil {
		tool.approve(u)
	}
	return u
}

func (c checkout) newUser(tool codingTool) user {
	c.t.Helper()
	if interfaces, err := net.Interfaces(); err != nil || slices.ContainsFunc(interfaces, func(i net.Interface) bool {
		return i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0
	}) {
		c.t.Fatal("real coding tools run only where nothing but loopback is in reach; run: make test-agents")
	}
	if tool.path() == "" {
		c.t.Fatalf("%s is not installed; run: make test-agents", tool.name)
	}
	u := user{checkout: c, tool: tool, model: newModel(c.t), home: c.t.TempDir(), program: tool.path()}
	u.main = filepath.Dir(c.Git("rev-parse", "--path-format=absolute", "--git-common-dir"))
	overlane, _ := exec.LookPath("overlane")
	u.save("bin/overlane", fmt.Sprintf(recorder, overlane, filepath.Join(u.home, "events")))
	u.save(".gitconfig", "[user]\nname = Test\nemail = test@example.com\n")
	u.env = slices.DeleteFunc(slices.Clone(c.env),
		func(entry string) bool { return !strings.HasPrefix(entry, "OVERLANE_") })
	u.checkout = u.with("HOME="+u.home, "PATH="+u.home+"/bin:"+os.Getenv("PATH"), "TERM=xterm", "SHELL=/bin/bash",
		"LANG=C.UTF-8")
	u.checkout = u.with(tool.prepare(u)...)
	return u
}

func (u user) save(name, content string) {
	u.t.Helper()
	path := filepath.Join(u.home, name)
	if os.MkdirAll(filepath.Dir(path), 0o755) != nil || os.WriteFile(path, []byte(content), 0o755) != nil {
		u.t.Fatal("could not write", path)
	}
}

// events returns what the tool has sent to its hooks.
func (u user) events() string {
	recorded, _ := os.ReadFile(filepath.Join(u.home, "events"))
	return string(recorded)
}

// agent is a running tool whose model awaits the test's next move.
type agent struct {
	user
	asked question
	// told counts the texts that the model has seen.
	told  map[string]int
	ended chan struct{}
	// opening is what the model was told first.
	opening string
	// group is the tool's process group.
	group int
	// The output may be read once the tool has ended.
	cmd            *exec.Cmd
	stdout, stderr *strings.Builder
}

// start runs the tool with nobody watching.
func (u user) start(arguments ...string) *agent {
	u.t.Helper()
	return u.launch(u.command(u.program, slices.Concat(u.tool.unattended, arguments)...))
}

func (u user) launch(cmd *exec.Cmd) *agent {
	u.t.Helper()
	a := &agent{user: u, ended: make(chan struct{}), cmd: cmd, stdout: &strings.Builder{}, stderr: &strings.Builder{}}
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = a.stdout, a.stderr, time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		u.t.Fatal(err)
	}
	a.group = cmd.Process.Pid
	go func() { _ = cmd.Wait(); close(a.ended) }()
	u.t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		if <-a.ended; u.t.Failed() {
			u.t.Logf("%s printed:\n%s%s\nIts hooks got:\n%s", u.tool.name, a.stdout, a.stderr, u.events())
		}
	})
	a.opening = a.listen()
	return a
}

// listen returns what is new in the tool's next request to the model, or "" if the tool ends first.
func (a *agent) listen() string {
	a.t.Helper()
	select {
	case a.asked = <-a.model.questions:
	case <-a.ended:
		a.asked = question{}
		return ""
	case <-time.After(slowest):
		a.t.Fatalf("%s neither asks nor ends", a.tool.name)
	}
	var news []string
	told := map[string]int{}
	for _, text := range texts(a.asked.body) {
		if told[text]++; told[text] > a.told[text] {
			news = append(news, text)
		}
	}
	a.told = told
	return strings.Join(news, "\n")
}

func (a *agent) answer(next move) {
	a.t.Helper()
	if a.asked.answer == nil {
		a.t.Fatalf("%s has ended", a.tool.name)
	}
	a.asked.answer <- next
}

// do makes a move, and returns what the model hears of it.
func (a *agent) do(next move) string {
	a.t.Helper()
	a.answer(next)
	return a.listen()
}

func (a *agent) replace(file, old, text string) string {
	a.t.Helper()
	heard := ""
	if a.tool.read != nil {
		heard = a.do(a.tool.read(a.Path(file)))
	}
	return heard + a.do(a.tool.replace(a.Path(file), old, text))
}

func (a *agent) shell(command string) string { return a.do(a.tool.shell(command)) }

func (a *agent) call(tool string, arguments object) string { return a.do(a.tool.mcp(tool, arguments)) }

// stop has the model say that it is done until the tool ends, and returns what it was told meanwhile.
func (a *agent) stop() (heard string) {
	a.t.Helper()
	for range 3 {
		if heard += a.do(move{}); a.asked.answer == nil {
			return heard
		}
	}
	a.t.Fatalf("%s is not let go: %s", a.tool.name, heard)
	return heard
}

// terminal is the tool's own interface, in tmux.
type terminal struct {
	*agent
	socket string
}

func (u user) open(arguments ...string) terminal {
	u.t.Helper()
	dir, err := os.MkdirTemp("", "tmux")
	if err != nil {
		u.t.Fatal(err)
	}
	s := terminal{agent: &agent{user: u}, socket: filepath.Join(dir, "socket")}
	u.t.Cleanup(func() { s.close(); _ = os.RemoveAll(dir) })
	s.tmux(append([]string{"new-session", "-d", "-x", "160", "-y", "50", "env", u.program}, arguments...)...)
	return s
}

// close hangs up, and waits for the tool's last writes.
func (s terminal) close() {
	pid, err := strconv.Atoi(strings.TrimSpace(s.tmux("display-message", "-p", "#{pane_pid}").stdout))
	if err == nil && syscall.Kill(pid, syscall.SIGHUP) == nil {
		// tmux ends with its last pane.
		eventually(func() bool { return s.tmux("has-session").code != 0 })
	}
	s.tmux("kill-server")
}

func (s terminal) tmux(arguments ...string) result {
	return s.run("", "tmux", append([]string{"-S", s.socket}, arguments...)...)
}

// at waits for a text on the screen, and then presses keys.
func (s terminal) at(text string, keys ...string) {
	s.t.Helper()
	screen := ""
	if !eventually(
		func() bool { screen = s.tmux("capture-pane", "-p").stdout; return strings.Contains(screen, text) },
	) {
		s.t.Fatalf("%q is not on the screen:\n%s", text, screen)
	}
	for _, key := range keys {
		// Keys that come at once are taken for a paste.
		time.Sleep(400 * time.Millisecond)
		s.tmux("send-keys", key)
	}
}
