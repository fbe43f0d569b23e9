//go:build realtools

package agents_test

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/overlane/overlane/api"
)

var record = flag.Bool("record", false, "keep the tools' events in testdata/events, for the quick tests")

func TestRealToolsAreGuarded(t *testing.T) {
	for _, tool := range realTools {
		t.Run(tool.name, func(t *testing.T) {
			main := project(t)
			own, held := main.scene(tool.name)
			u := own.userOf(tool)
			mentions(t, own.ok("doctor").stdout, "its hooks have never run")

			a := u.start()
			mentions(t, a.replace("a.go", "a", "x"), string(held.ID), "refused", "claim_path")
			mentions(t, a.replace("long.txt", "line 2.", "mine"), "long.txt:2 is held",
				"claim_path with lines long.txt:2")
			equal(t, "changes after two refusals", own.Git("status", "--porcelain"), "")
			own.omits(a.replace("long.txt", "line 10.", "mine"), "Overlane:")
			own.omits(a.do(tool.write(own.Path("new.go"), "new\n")), "Overlane:")
			automatic := own.only("--mine")
			equal(t, "the automatic claim", covers(automatic), "long.txt:10-10 new.go")
			mentions(t, a.shell("echo x >>a.go; false"), string(held.ID), "your command changed it")
			own.Git("checkout", "a.go")

			mentions(t, a.call("claim_path", object{"path": "a.go"}), "queued")
			waited := a.call("wait_claim", object{"timeout": "10ms"})
			mentions(t, waited, "queued")
			own.omits(waited, "did not see this call")
			queued := own.only("--mine", "--path", "a.go")
			mentions(t, a.call("release_claim", object{"claim": queued.ID}), "released")

			if heard := a.stop(); tool.name != opencode.name {
				mentions(t, heard, string(automatic.ID), "uncommitted edits to long.txt, new.go", "release_claim")
			}
			// Not every tool waits for its last hook.
			eventually(func() bool { return len(own.claims("--mine")) == 0 })
			mentions(t, main.worktree("next").ok("claim", "acquire", "new.go").all(), own.Dir)
			mentions(t, own.ok("doctor").stdout, "its hooks last ran")
			if *record {
				u.keepEvents()
			}

			// Other flags, and no new approval.
			for _, c := range []checkout{main, own} {
				c.ok("setup", tool.name)
			}
			a = u.start()
			mentions(t, a.replace("a.go", "a", "x"), string(held.ID), "risks a merge conflict")
			equal(t, "the file after a warning", own.read("a.go"), "x\n")
			a.stop()
		})
	}
}

// keepEvents leaves out what is bulky or names this machine.
func (u user) keepEvents() {
	var kept strings.Builder
	for line := range strings.Lines(strings.ReplaceAll(u.events(), u.Dir, recordedRoot)) {
		event := decode[object](u.t, line)
		for _, key := range []string{"transcript_path", "tool_response", "error", "scratchpad_dir"} {
			delete(event, key)
		}
		kept.WriteString(encode(event) + "\n")
	}
	if err := os.WriteFile(filepath.Join("testdata", "events", u.tool.name+".jsonl"), []byte(kept.String()),
		0o644); err != nil {
		u.t.Fatal(err)
	}
}

func TestRealUnattendedRunsNeedTheirPermission(t *testing.T) {
	for complaint, tool := range map[string]codingTool{"requires approval": codex, "haven't granted": claudeCode} {
		t.Run(tool.name, func(t *testing.T) {
			main := project(t)
			mentions(t, main.setUp(tool.name).stdout, "--unattended writes that")
			own := main.worktree("own")
			own.acquire("a.go")
			a := own.userOf(tool).start()
			mentions(t, a.call("release_claim", object{}), complaint)
			a.stop()
			equal(t, "state", own.only().State, api.StateActive)
		})
	}
}

func TestRealCodexInItsSandbox(t *testing.T) {
	main := alone(t)
	main.setUp("codex", "--block", "--unattended")
	held := main.worktree("other").acquire("src")

	a := main.userOf(codex).start()
	mentions(t, a.shell("overlane claim acquire a.go"), "Codex's sandbox", "MCP tool claim_path instead")
	mentions(t, a.call("claim_path", object{"path": "a.go"}), "granted")
	mentions(t, a.shell("overlane claim release --done"), "Codex's sandbox", "MCP tool release_claim instead")

	refused := a.shell("cd src && apply_patch <<'EOF'\n" + codexPatch("c.go", "c", "x") + "EOF")
	mentions(t, refused, string(held.ID), "call claim_path with path src/c.go")
	main.omits(refused, "overlane claim")
	equal(t, "the held file", main.read("src/c.go"), "c\n")

	a.replace("a.go", "a", "x")
	mentions(t, a.shell("git commit -am Change"), "Read-only file system")
	mentions(t, a.call("release_claim", object{"done": true}), "uncommitted edits to a.go")
	a.stop()
	mentions(t, main.worktree("next").ok("claim", "acquire", "a.go").all(), main.Dir)
}

func TestRealClaudeCodeInASubdirectory(t *testing.T) {
	main := project(t)
	own, _ := main.scene("claude")
	held := main.worktree("third").acquire("src")
	for _, c := range []checkout{main, own} {
		u := c.userOf(claudeCode)
		u.Repo = u.In("src")
		a := u.start()
		mentions(t, a.replace("c.go", "c", "x"), string(held.ID), "refused")
		a.stop()
	}

	// As in a clone where nobody has run setup.
	if err := os.Remove(main.Path(".claude/settings.local.json")); err != nil {
		t.Fatal(err)
	}
	u := main.userOf(claudeCode)
	u.Repo = u.In("src")
	a := u.start("mcp__overlane")
	mentions(t, a.call("list_claims", object{}), "nothing guards your edits", "overlane setup claude")
	a.stop()
}

// leaveClaims has a conversation in the main checkout hold b.go and queue for a.go, and then stop.
func (s terminal) leaveClaims() {
	s.t.Helper()
	s.listen()
	mentions(s.t, s.call("claim_path", object{"path": "b.go"}), "granted")
	mentions(s.t, s.call("claim_path", object{"path": "a.go"}), "queued")
	mentions(s.t, s.leave(), "you hold b.go", "you are queued for a.go")
}

// leave has the model stop in spite of the reminder, which it returns.
func (s terminal) leave() string {
	s.t.Helper()
	defer s.answer(move{})
	return s.do(move{})
}

func TestRealClaudeCodeLeavesNoClaimAtClear(t *testing.T) {
	main := project(t)
	_, held := main.scene("claude")
	s := main.userOf(claudeCode).open("--permission-mode", "acceptEdits", "Work.")
	s.leaveClaims()
	eventually(func() bool { return strings.Count(s.events(), `"Stop"`) == 2 })
	s.at("Done.", "/clear", "Enter")
	eventually(func() bool { return strings.Contains(s.events(), `"source":"clear"`) })
	equal(t, "the one claim left", main.only().ID, held.ID)
	s.at("", "Go on.", "Enter")
	s.listen()
	main.omits(s.replace("b.go", "b", "x"), "Overlane:")
	equal(t, "the file", main.read("b.go"), "x\n")
}

// Codex sends no event at /new itself, so the refusal says how to free the claims.
func TestRealCodexAfterNew(t *testing.T) {
	main := project(t)
	_, held := main.scene("codex")
	s := main.userOf(codex).open("--no-daemon", "Work.")
	s.leaveClaims()
	s.at("Worked for", "/new", "Enter")
	s.at("Use current Git worktree", "Enter")
	s.at("Ask Codex", "Go on.", "Enter")
	s.listen()
	advice := regexp.MustCompile(`overlane claim release --done --claim \w+`).FindString(s.replace("b.go", "b", "x"))
	equal(t, "the exit code of "+advice, main.run("", "sh", "-ec", "test -n '"+advice+"'; "+advice).code, 0)
	main.ok("claim", "release", "--all")
	equal(t, "the one claim left", main.only().ID, held.ID)
	s.replace("b.go", "b", "x")
	equal(t, "the file", main.read("b.go"), "x\n")
}

func TestRealSubagentsShareTheirConversationsClaims(t *testing.T) {
	const errand = "A subagent's errand."
	for _, tool := range []codingTool{claudeCode, codex} {
		t.Run(tool.name, func(t *testing.T) {
			main := project(t)
			main.setUp(tool.name, "--block", "--auto-claim", "--unattended")
			parent := main.userOf(tool).start()
			parent.replace("a.go", "a", "parent")

			child := *parent
			if tool.name == codex.name {
				// Both go on at once, and the parent is left waiting for its model.
				parent.do(
					move{
						"collaboration.spawn_agent",
						object{"task_name": "sub", "message": errand, "fork_turns": "none"},
					},
				)
				if child.listen(); slices.Contains(texts(child.asked.body), "Work.") {
					parent.asked, child.asked = child.asked, parent.asked
				}
			} else {
				child.do(move{"Agent", object{"description": "Help", "prompt": errand, "run_in_background": false}})
			}
			child.replace("a.go", "parent", "child")
			mentions(t, child.call("claim_path", object{"paths": []string{"a.go", "b.go"}}), "granted")
			child.replace("b.go", "b", "child")
			if child.answer(move{}); tool.name != codex.name {
				parent.listen()
			}
			parent.replace("b.go", "child", "parent")
			equal(t, "the files", main.read("a.go")+main.read("b.go"), "child\nparent\n")
			mentions(t, parent.events(), `"agent_id"`)
		})
	}
}

func TestRealCodexDaemonWithOneAgentName(t *testing.T) {
	main := project(t)
	main.setUp("codex", "--auto-claim")
	one, two := main.worktree("one"), main.worktree("two")
	u := one.userOf(codex)
	t.Cleanup(func() { u.run("", u.program, "app-server", "daemon", "stop") })
	first, second := u, u
	first.checkout, second.Repo = u.with("OVERLANE_AGENT=first"), two.Repo
	s := first.open("Work.")
	s.listen()
	s.replace("a.go", "a", "x")
	s.leave()

	s = second.open("Work.")
	heard := s.listen() + s.replace("b.go", "b", "x")
	mentions(t, heard, "OVERLANE_AGENT names first", "another worktree")
	s.leave()
}

func TestRealTwoToolsShareOneFile(t *testing.T) {
	main := alone(t)
	main.setUp("claude", "codex", "--block", "--auto-claim", "--by-line", "--unattended")
	equal(t, "claims at first", len(main.claims()), 0)
	one, two := main.worktree("one"), main.worktree("two")
	a := one.userOf(claudeCode).start()
	// Its user lets Codex commit.
	b := two.userOf(codex).start("--add-dir", main.Path(".git"), "--add-dir",
		two.Git("rev-parse", "--absolute-git-dir"))

	main.omits(a.replace("long.txt", "line 3.", "three, by one")+b.replace("long.txt", "line 17.", "seventeen, by two"),
		"Overlane:")
	equal(t, "claims at once", len(main.claims()), 2)

	a.replace("long.txt", "line 10.", "ten, by one")
	mentions(t, b.replace("long.txt", "line 10.", "ten, by two"), "refused", "call claim_path with lines long.txt:10")
	mentions(t, b.call("claim_path", object{"lines": []string{"long.txt:10"}}), "queued")
	a.shell("git commit -qam 'By one'")
	mentions(t, a.call("release_claim", object{"done": true}), "done")
	equal(t, "what the first is told at its stop", a.stop(), "")

	mentions(t, b.call("wait_claim", object{}), "granted", "sync_branch")
	b.shell("git commit -qam 'By two'")
	mentions(t, b.call("sync_branch", object{}), "after")
	main.omits(b.replace("long.txt", "ten, by one", "ten, by both"), "Overlane:")
	b.shell("git commit -qam 'By both'")
	finishing := regexp.MustCompile(`release_claim with claim (\w+), done`).FindAllStringSubmatch(b.do(move{}), -1)
	for _, advice := range finishing {
		mentions(t, b.call("release_claim", object{"claim": advice[1], "done": true}), "done")
	}
	equal(t, "claims left", len(main.claims()), 0)
	b.stop()

	main.ok("claim", "land", "--all", "--verify", "grep -q 'three, by one' long.txt")
	want := strings.NewReplacer("line 3.", "three, by one", "line 10.", "ten, by both", "line 17.", "seventeen, by two")
	equal(t, "the file on the base", main.Git("show", "main:long.txt")+"\n", want.Replace(numbered()))
}
