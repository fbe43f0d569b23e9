package agents_test

import (
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/gittest"
)

func TestUncommittedEditsAreToldToBothHolders(t *testing.T) {
	main := project(t)
	a, b := main.worktree("a"), main.worktree("b")
	a.acquire("a.go", "src")
	a.Write(gittest.Files{"src/new file.go": "x\n", "b.go": "not claimed\n"})
	warned := a.ok("claim", "release", "--done").stderr
	mentions(t, warned, "uncommitted edits to src/new file.go")
	a.omits(warned, "b.go")
	mentions(t, b.ok("claim", "acquire", "src").all(), a.Dir)
	b.omits(b.ok("claim", "release", "--done").all(), "uncommitted")

	b.edit("s", "b.go", "--auto-claim")
	b.Write(gittest.Files{"b.go": "changed\n"})
	mentions(t, b.hook(b.event("SessionEnd", "s"), "claude").SystemMessage, "uncommitted edits to b.go")
	next := main.worktree("c").edit("t", "b.go", "--auto-claim", "--block")
	mentions(t, next.Outcome.Context, b.Dir)
}

func TestWhichClaimsEndWithAConversation(t *testing.T) {
	main := project(t)
	a := main.worktree("a")
	a.edit("s", "a.go", "--auto-claim")
	asked := a.acquire("a.go")
	a.edit("s", "new.go", "--auto-claim")
	a.hook(a.event("SessionEnd", "s"), "claude")
	equal(t, "the claim that the worktree asked for", main.only().ID, asked.ID)
	equal(t, "its scope", covers(main.only()), "a.go")

	inMain := func(conversation string) checkout {
		c := main.with("CLAUDECODE=1", "CLAUDE_CODE_SESSION_ID="+conversation)
		c.acquire("b.go")
		c.exits(6, "claim", "acquire", "a.go")
		return c
	}
	mentions(t, inMain("cleared").exits(6, "claim", "wait", "--timeout", "1ms").stdout, "queued")
	main.hook(main.event("SessionEnd", "cleared"), "claude")
	equal(t, "the claim left after an end", main.only().ID, asked.ID)

	inMain("killed")
	main.with("CLAUDECODE=1", "CLAUDE_CODE_SESSION_ID=another").ok("claim", "release", "--all")
	main.ok("claim", "release", "--all", "--agent", "named")
	equal(t, "claims after other agents' release --all", len(main.claims()), 3)
	main.ok("claim", "release", "--all")
	equal(t, "the claim left after the person's", main.only().ID, asked.ID)
}

func TestAStopIsRefusedOnceForEachReminder(t *testing.T) {
	a := project(t).worktree("a")
	stop := func(tool string, event object) string { return a.run(encode(event), "overlane", "hook", tool).stdout }
	equal(t, "with no claim", stop("claude", a.event("Stop", "s")), "")
	held := a.acquire("a.go")
	mentions(t, stop("claude", a.event("Stop", "s")), `"decision":"block"`, "release --done --claim "+string(held.ID))
	equal(t, "the second time", stop("claude", a.event("Stop", "s")), "")
	mentions(t, stop("cursor", a.event("stop", "c")), "followup_message", string(held.ID))
}

func TestWritesThroughTheShellAreNoticed(t *testing.T) {
	main := project(t)
	held := main.worktree("a").acquire("a.go", "src")
	b := main.worktree("b")
	shell := func(command string) hookReply { return b.shell(command, "--block", "--auto-claim") }
	mentions(t, shell("echo x >>a.go; echo x >>b.go").Outcome.Context, string(held.ID), "undo that change")
	equal(t, "what was claimed", covers(b.only("--mine")), "b.go")
	equal(t, "a command that changes nothing", shell("true"), silence)
	mentions(t, shell("rm -r src").Outcome.Context, "src/c.go is held")
	patch := "apply_patch <<'EOF'\n*** Begin Patch\n*** Delete File: a.go\n*** End Patch\nEOF"
	equal(t, "a patch", shell(patch).Outcome.Decision, "deny")
}

func TestEditsByLine(t *testing.T) {
	main := project(t)
	main.setUp("git", "--block", "--by-line")
	a, b := main.worktree("a"), main.worktree("b")
	replace := func(c checkout, old string, flags ...string) hookReply {
		event := c.event("PreToolUse", "s")
		event["tool_name"], event["tool_input"] = "Edit", object{"file_path": "long.txt", "old_string": old,
			"new_string": "x"}
		return c.hook(event, append([]string{"claude", "--block"}, flags...)...)
	}
	held := a.acquire("--lines", "long.txt:5-6")
	equal(t, "its own lines, without the flag", replace(a, "line 5."), silence)
	equal(t, "other lines, without the flag", replace(b, "line 12.").Outcome.Decision, "deny")
	equal(t, "the next line", replace(b, "line 7.", "--by-line").Outcome.Decision, "deny")
	equal(t, "text that is not there", replace(b, "no such line", "--by-line").Outcome.Decision, "deny")
	for _, line := range []string{"line 12.", "line 18."} {
		equal(t, line, replace(b, line, "--by-line", "--auto-claim"), silence)
	}
	equal(t, "the automatic claim", covers(b.only("--mine")), "long.txt:12-12 long.txt:18-18")
	equal(t, "the holder of some lines, on another's", replace(a, "line 18.").Outcome.Decision, "deny")

	git, _ := exec.LookPath("git")
	main.script(".git/broken/git", "#!/bin/sh\ncase $* in *diff*) exit 9; esac\nexec "+git+" \"$@\"\n")
	unknown := replace(a.with("PATH="+main.Path(".git/broken")+":"+os.Getenv("PATH")), "line 5.")
	mentions(t, unknown.SystemMessage, "goes through unchecked")

	b.Write(gittest.Files{"long.txt": strings.Replace(numbered(), "line 12.", "x", 1)})
	equal(t, "a commit of free lines", b.commit("-a").code, 0)
	b.Write(gittest.Files{"long.txt": strings.Replace(b.read("long.txt"), "line 6.", "x", 1)})
	mentions(t, b.commit("-a").stderr, string(held.ID), "refused")
}

func TestAnEditInASubmoduleIsJudgedAroundIt(t *testing.T) {
	main := project(t)
	library := gittest.New(t)
	library.Commit(gittest.Files{"lib.go": "lib\n"})
	main.Git("submodule", "add", library.Dir, "vendor/lib")
	main.Commit(nil)
	held := main.worktree("a").acquire("vendor/")
	mentions(t, main.edit("s", "vendor/lib/lib.go", "--block").Outcome.Reason, "vendor/lib/lib.go", string(held.ID))

	nested := main.Path("vendor/worktree")
	main.Git("worktree", "add", "-b", "nested", nested)
	equal(t, "a worktree that merely lies there", main.edit("s", nested+"/b.go", "--block"), silence)
}

func TestOneNameInTwoWorktreesIsWarnedOfOnce(t *testing.T) {
	main := project(t).with("OVERLANE_AGENT=bot")
	a, b := main.worktree("a"), main.worktree("b")
	a.acquire("a.go")
	equal(t, "in its own worktree", a.hook(a.event("PostToolUse", "a"), "codex"), silence)
	mentions(t, b.hook(b.event("SessionStart", "b"), "codex").Outcome.Context, "OVERLANE_AGENT names bot")
	equal(t, "again", b.hook(b.event("PostToolUse", "b"), "codex"), silence)
}

func TestASandboxIsNamedWithTheToolToCall(t *testing.T) {
	main := offline(t).with("CODEX_SANDBOX_NETWORK_DISABLED=1")
	// A file stands in for a .git that cannot be written.
	main.Write(gittest.Files{".git/overlane": ""})
	mentions(t, main.exits(1, "claim", "acquire", "a.go").stderr, "Codex's sandbox", "MCP tool claim_path")
	main.omits(main.exits(2, "claim", "acquire", "--no-such-flag").stderr, "sandbox")
}

func TestDoctorAndMCPNoticeHooksThatDoNotRun(t *testing.T) {
	main := project(t)
	main.ok("setup", "codex")
	hooks := main.read(".codex/hooks.json")
	mentions(t, main.ok("doctor").stdout, "never run", "/hooks")
	m := main.connect("stdio")
	mentions(t, strings.Join(m.callWith("list_claims", object{}, object{"callId": "1", "sessionId": "s"}).Warnings, ""),
		"/hooks")

	main.hook(main.event("SessionStart", "s"), "codex")
	main.ok("setup", "codex", "--block", "--by-line")
	equal(t, "the hooks, with other flags", main.read(".codex/hooks.json"), hooks)
	mentions(t, main.ok("doctor").stdout, "its hooks last ran")
	later := time.Now().Add(time.Minute)
	if err := os.Chtimes(main.Path(".codex/hooks.json"), later, later); err != nil {
		t.Fatal(err)
	}
	mentions(t, main.ok("doctor").stdout, "not run since .codex/hooks.json changed")
}

func TestCallersOverHTTPAreNeverOneByAccident(t *testing.T) {
	main := project(t)
	claim := func(origin string) (int, toolReply) {
		call := `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"claim_path","arguments":{"path":"a.go"}}}`
		request, _ := http.NewRequest(http.MethodPost, main.url+"/mcp?project=shop", strings.NewReader(call))
		request.Header = http.Header{
			"Authorization": {"Bearer " + adminToken}, "Origin": {origin},
			"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		var reply struct {
			Result struct{ StructuredContent toolReply }
		}
		// A refusal is not JSON, and leaves the reply empty.
		_ = json.NewDecoder(response.Body).Decode(&reply)
		return response.StatusCode, reply.Result.StructuredContent
	}
	status, _ := claim("https://elsewhere.example")
	equal(t, "from another site's page", status, http.StatusForbidden)
	_, first := claim("")
	_, second := claim(main.url)
	equal(t, "the first", first.Claim.State, api.StateActive)
	equal(t, "the second", second.Claim.State, api.StateQueued)
	mentions(t, strings.Join(first.Warnings, ""), "give agent "+first.Claim.Holder.Agent)
}
