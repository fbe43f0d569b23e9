package agents_test

import (
	"testing"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/gittest"
)

// lands reports whether landing all finished work moves the base.
func (c checkout) lands() bool {
	c.t.Helper()
	before := c.Git("rev-parse", "main")
	if r := c.run("", "overlane", "claim", "land", "--all", "--verify", "true"); r.code != 0 {
		c.t.Fatalf("claim land --all: %+v", r)
	}
	return c.Git("rev-parse", "main") != before
}

func TestAReleaseAsUnfinishedFreesTheScopeAndLandsNothing(t *testing.T) {
	main := project(t)
	a := main.worktree("a")
	a.acquire("a.go")
	head := a.Commit(gittest.Files{"a.go": "half\n"})
	a.exits(2, "claim", "release", "--unfinished", "--done")
	mentions(t, a.ok("claim", "release", "--unfinished").stdout, "left the work unfinished")
	ended := a.only("--all")
	equal(t, "state", ended.State, api.StateExpired)
	equal(t, "head", ended.Head, head)
	mentions(t, main.worktree("b").ok("claim", "acquire", "a.go").all(), "granted", "which is unfinished")
	equal(t, "it lands", main.lands(), false)
}

func TestAScratchFileDoesNotKeepAReleasedBranchFromLanding(t *testing.T) {
	main := project(t)
	a := main.worktree("a")
	a.edit("s", "a.go", "--auto-claim")
	a.Commit(gittest.Files{"a.go": "finished\n"})
	a.edit("s", "notes.txt", "--auto-claim")
	a.Write(gittest.Files{"notes.txt": "scratch\n"})
	mentions(t, a.ok("claim", "release", "--done").stderr, "uncommitted edits to notes.txt")
	equal(t, "it lands", main.lands(), true)
}

// tell sends Claude Code's hook some events of a conversation, and returns the last reply.
func (c checkout) tell(session string, events ...string) (reply hookReply) {
	c.t.Helper()
	for _, name := range events {
		event := c.event(name, session)
		event["tool_name"] = "Read"
		reply = c.hook(event, "claude")
	}
	return reply
}

// succeed ends a conversation as one does whose model has had its last word.
func (c checkout) succeed(session string) {
	c.t.Helper()
	c.tell(session, "Stop", "SessionEnd")
}

// work has conversation s edit a file and commit it.
func (c checkout) work(file string) {
	c.t.Helper()
	c.edit("s", file, "--auto-claim")
	c.Commit(gittest.Files{file: c.read(file) + "changed\n"})
	c.tell("s", "PostToolUse")
}

func TestOnlyAConversationThatSucceededIsDone(t *testing.T) {
	for name, c := range map[string]struct {
		rest  func(a checkout)
		lands bool
	}{
		"a stop":                  {func(a checkout) { a.tell("s", "Stop") }, true},
		"a stop and a compaction": {func(a checkout) { a.tell("s", "Stop", "PreCompact", "SessionStart") }, true},
		"no stop":                 {func(checkout) {}, false},
		"a later turn's prompt":   {func(a checkout) { a.tell("s", "Stop", "UserPromptSubmit") }, false},
		"a later turn's commit":   {func(a checkout) { a.tell("s", "Stop"); a.work("b.go") }, false},
		"another's stop":          {func(a checkout) { a.tell("t", "Stop") }, false},
		"a scratch file": {func(a checkout) {
			a.edit("s", "notes.txt", "--auto-claim")
			a.Write(gittest.Files{"notes.txt": "scratch\n"})
			a.tell("s", "Stop")
		}, true},
		"an uncommitted edit": {func(a checkout) { a.Write(gittest.Files{"b.go": "x\n"}); a.tell("s", "Stop") }, false},
		"a later claim released as done": {func(a checkout) {
			later := a.with("CLAUDECODE=1").acquire("src")
			a.ok("claim", "release", "--done", "--claim", string(later.ID))
		}, false},
		"the agent's own release": {func(a checkout) { a.ok("claim", "release", "--done") }, true},
		"a commit after that release": {func(a checkout) {
			a.ok("claim", "release", "--done")
			a.Commit(gittest.Files{"b.go": "half\n"})
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			main := project(t)
			a := main.worktree("a")
			a.work("a.go")
			c.rest(a)
			a.tell("s", "SessionEnd")
			equal(t, "live claims", len(main.claims()), 0)
			equal(t, "it lands", main.lands(), c.lands)
		})
	}
}

func TestAResumedConversationFinishesItsBranch(t *testing.T) {
	for _, how := range []string{"interrupted", "killed"} {
		t.Run(how, func(t *testing.T) {
			main := project(t)
			a := main.worktree("a")
			a.work("a.go")
			if how == "killed" {
				main.advance(time.Hour)
			} else {
				mentions(t, a.tell("s", "SessionEnd").SystemMessage, "a is left unfinished", "resume")
				mentions(t, a.only("--all").EndReason, "unfinished", "interrupted")
			}
			a.tell("question", "SessionStart", "PostToolUse", "Stop", "SessionEnd")
			a.tell("s", "SessionStart", "SessionEnd")
			equal(t, "it lands after a question, and a resumption that failed", main.lands(), false)

			// Somebody else has the file by now, and no edit is left to make.
			b := main.worktree("b")
			b.acquire("a.go")
			a.tell("s", "SessionStart", "Stop", "SessionEnd")
			equal(t, "state", a.only("--mine", "--all").State, api.StateDone)
			equal(t, "it lands", main.lands(), true)
		})
	}
}

func TestClaimsThatAToolAskedForEndWithItsConversation(t *testing.T) {
	main := project(t)
	holder, waiter, leaver := main.worktree("holder"), main.worktree("waiter"), main.worktree("leaver")
	holder.acquire("a.go")
	for _, c := range []checkout{waiter, leaver} {
		c.with("GEMINI_CLI=1").exits(6, "claim", "acquire", "a.go")
	}
	waiter.tell("w", "PostToolUse")
	leaver.tell("l", "SessionEnd")
	equal(t, "the claim of one that left while queued", leaver.only("--mine", "--all").State, api.StateReleased)

	holder.ok("claim", "release")
	waiter.Commit(gittest.Files{"a.go": "changed\n"})
	waiter.succeed("w")
	equal(t, "live claims", len(main.claims()), 0)
	equal(t, "it lands", main.lands(), true)
}

func TestCursorIsNotKeptGoingAfterAnAbort(t *testing.T) {
	main := project(t)
	a := main.worktree("a")
	a.work("a.go")
	send := func(name, status string) string {
		event := object{
			"hook_event_name": name,
			"conversation_id": "s",
			"status":          status,
			"workspace_roots": []string{a.Dir},
		}
		return a.run(encode(event), "overlane", "hook", "cursor").stdout
	}
	equal(t, "the reply to an abort", send("stop", "aborted"), "")
	mentions(t, send("stop", "completed"), "followup_message")
	equal(t, "the reply to an error", send("stop", "error"), "")
	send("sessionEnd", "")
	equal(t, "state", a.only("--all").State, api.StateExpired)
}

func (c checkout) entry(branch string) api.Entry {
	c.t.Helper()
	e, _ := decode[api.Queue](c.t, c.ok("queue", "--json").stdout).Find(branch)
	return e
}

func TestTheQueueShowsWorkThatWasNeverCommitted(t *testing.T) {
	main := project(t)
	a := main.worktree("a")
	a.edit("s", "a.go", "--auto-claim")
	a.Write(gittest.Files{"a.go": "edited\n"})
	a.succeed("s")
	equal(t, "state", main.entry("a").State, api.EntryUnfinished)
	mentions(t, main.entry("a").Reason, "uncommitted", a.Dir)
}

func TestTheWayOutOfADeadlockLandsNothingHalfDone(t *testing.T) {
	main := project(t)
	a, b := main.worktree("a"), main.worktree("b")
	a.acquire("a.go")
	b.acquire("b.go")
	b.Commit(gittest.Files{"b.go": "half\n"})
	a.exits(6, "claim", "acquire", "b.go")
	advice := decode[api.Failure](t, b.exits(5, "claim", "acquire", "--json", "a.go").stdout).Next
	equal(t, "the exit code of "+advice, b.run("", "sh", "-c", advice).code, 0)
	equal(t, "the waiter's claim", main.only("--path", "b.go").State, api.StateActive)
	equal(t, "state", main.entry("b").State, api.EntryHeld)
	equal(t, "it lands", main.lands(), false)
}
