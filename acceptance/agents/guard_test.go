package agents_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/overlane/overlane/internal/local/gittest"
)

// shell runs a command between the two events with which a tool surrounds it.
func (c checkout) shell(command string, flags ...string) hookReply {
	c.t.Helper()
	event, args := c.event("PreToolUse", "s"), append([]string{"claude"}, flags...)
	event["tool_input"] = object{"command": command}
	if reply := c.hook(event, args...); reply != silence {
		return reply
	}
	equal(c.t, "the exit code of "+command, c.run("", "sh", "-c", command).code, 0)
	event["hook_event_name"] = "PostToolUse"
	return c.hook(event, args...)
}

func TestACommitThatNoHookSawIsJudgedAfterwards(t *testing.T) {
	main := project(t)
	main.Commit(gittest.Files{"long.txt": numbered()})
	a, b := main.worktree("a"), main.worktree("b")
	held := a.acquire("a.go", "src", "--lines", "long.txt:2")
	a.Commit(gittest.Files{"src/c.go": "theirs\n"})
	shell := func(command string) hookReply { return b.shell(command, "--block", "--auto-claim", "--by-line") }
	change := func(line string) string {
		return "sed 's/line " + line + "[.]/x/' long.txt >.new && mv .new long.txt && git commit -qam Change"
	}

	equal(t, "a free line", shell(change("10")), silence)
	equal(t, "what was claimed", covers(b.only("--mine")), "long.txt:10-10")
	mentions(t, shell(change("2")+" && "+change("15")).Outcome.Context, "long.txt:2 is held", "undo that change")
	mentions(t, shell("echo x >>a.go && git commit -qa --amend --no-edit").Outcome.Context, string(held.ID))
	equal(t, "the holder's own commit, brought in", shell("git rebase -q a"), silence)
}

func TestARefusalNamesTheConversationsOwnSubagent(t *testing.T) {
	main := project(t)
	parent, sub := main.worktree("parent"), main.worktree("sub")
	parent.edit("s", "a.go", "--auto-claim")
	refused := sub.edit("s", "a.go", "--auto-claim", "--block").Outcome.Reason
	mentions(t, refused, "your own conversation", "release_claim with claim "+string(parent.only().ID), parent.Dir)
	main.omits(refused, "queue for it")
	main.omits(sub.edit("t", "a.go", "--block").Outcome.Reason, "your own conversation")
}

func TestCodexIsToldHowToCommit(t *testing.T) {
	main := project(t)
	mentions(t, main.ok("setup", "codex", "--auto-claim").stdout, "--add-dir")
	main.hook(main.patch("s", "*** Begin Patch\n*** Delete File: a.go\n*** End Patch"), "codex")
	main.Write(gittest.Files{"a.go": "changed\n"})
	mentions(t, main.run(encode(main.event("Stop", "s")), "overlane", "hook", "codex").stdout, "--add-dir")
}

func TestAPersonsCommitInTheMainCheckoutClaimsNothing(t *testing.T) {
	main := project(t)
	main.ok("setup", "claude", "git", "--block", "--auto-claim", "--by-line")
	main.Git("add", "-A")
	equal(t, "exit code", main.commit().code, 0)
	equal(t, "claims", len(main.claims()), 0)

	for file, agent := range map[string]checkout{"a.go": main.worktree("a"), "b.go": main.with("OVERLANE_AGENT=bot")} {
		agent.Write(gittest.Files{file: "changed\n"})
		agent.commit("-a")
		equal(t, "an agent's claim", agent.only("--mine").Scope[0].Pattern, file)
	}
}

func TestGeminisShortPathsAreJudgedAsItReadsThem(t *testing.T) {
	main := project(t)
	main.Commit(gittest.Files{"@types/c.go": "c\n", "src/deep/d.go": "d\n", "src/b.go": "b\n"})
	main.worktree("a").acquire("src")
	refused := func(tool, path string) bool {
		event := main.event("BeforeTool", "s")
		event["tool_name"], event["tool_input"] = tool, object{"file_path": path, "old_string": "d", "new_string": "x"}
		return strings.Contains(main.run(encode(event), "overlane", "hook", "gemini", "--block").stdout, `"deny"`)
	}
	for path, want := range map[string]bool{
		"d.go": true, "deep/d.go": true, "@d.go": true, "@src/c.go": true, "@/src/c.go": true,
		"b.go": false, "@types/c.go": false, "new.go": false,
	} {
		equal(t, "replace in "+path+" is refused", refused("replace", path), want)
	}
	equal(t, "a new file of that name is refused", refused("write_file", "d.go"), false)
	equal(t, "a write with @ is refused", refused("write_file", "@src/new.go"), true)
}

func TestDoctorNamesHooksThatCannotWork(t *testing.T) {
	main := project(t)
	main = main.with("PATH=" + main.Path(".git/bin") + ":" + os.Getenv("PATH"))
	main.ok("setup", "opencode", "gemini", "--block")
	main.script(".git/bin/opencode", "#!/bin/sh\necho opencode v2.2.5\n")
	mentions(t, main.ok("doctor").stdout, "opencode 2.2.5 does not load Overlane's plugin")
	main.script(".git/bin/opencode", "#!/bin/sh\necho 1.18.33\n")
	main.omits(main.ok("doctor").stdout, "does not load")
	main.omits(main.ok("doctor").stdout, "lacks what")

	// As earlier releases wrote them: Gemini CLI's hooks got no token, and opencode's told of no stop.
	const settings, plugin = ".gemini/settings.json", ".opencode/plugins/overlane.js"
	main.Write(gittest.Files{
		settings: regexp.MustCompile(`(?s)(5000),\s*"env": \{.*?\n *\}`).ReplaceAllString(main.read(settings), "$1"),
		plugin:   strings.ReplaceAll(main.read(plugin), `"Stop"`, `""`),
	})
	mentions(t, main.ok("doctor").stdout, settings+" lacks what", plugin+" lacks what")
	main.ok("setup", "opencode", "gemini", "--block")
	main.omits(main.ok("doctor").stdout, "lacks what")
	equal(t, "entries that get the token", strings.Count(main.read(settings), "${OVERLANE_TOKEN"), 7)
}
