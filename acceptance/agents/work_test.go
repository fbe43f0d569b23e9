package agents_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/claims"
	"github.com/overlane/overlane/internal/local/gittest"
)

func TestWorkLandsTasksAndLeavesNothing(t *testing.T) {
	w := alone(t).workshop()
	w.Commit(gittest.Files{".gitignore": ".env\n", ".worktreeinclude": ".env\n"})
	w.Write(gittest.Files{".env": "included\n"})
	w.Git("config", "overlane.prepare", "echo prepared >built; echo noise >>b.go")
	w.Git("config", "core.hooksPath", w.desk)
	w.save("post-checkout", "#!/bin/sh\necho $3 >checked-out")
	w.save("pre-commit", "#!/bin/sh\n! git grep --cached untidy")
	tasks := []string{
		w.task("untidy", `case $try in 1) echo untidy >src/c.go ;; 2) cp checked-out src/c.go ;; esac`),
		w.task("commits", `put 2 "$(cat .env)"; git commit -qam Mine; sleep 600 &`),
		w.task("forgets", `put 10 "$(cat built)"; echo new >'new file'; rm a.go`),
		w.task("idles", ""),
	}
	const summary = "untidy landed 2, commits landed 1, forgets landed 1, idles unchanged 1"
	results := w.start(tasks...).ends(0, summary)
	equal(t, "the base", w.inBase(2, 10), "included, prepared")
	mentions(t, w.note("untidy.2"), "git refused", "| src/c.go:untidy")
	equal(t, "new files", strings.Join(results[2].NewFiles, " "), "new file")
	committed := w.Git("log", "--format=", "--name-status", "--no-merges", "--grep=^Do forgets$", "main")
	equal(t, "what it committed", committed, "D\ta.go\nM\tlong.txt\nA\tnew file")
	w.Git("merge-base", "--is-ancestor", string(results[0].Commit), "main")
	w.nothingIsLeft()

	landed, record := w.Rev("main"), filepath.Join(results[1].Log, "record.json")
	before, _ := os.Stat(record)
	w.start(tasks...).ends(0, summary)
	after, _ := os.Stat(record)
	equal(t, "a finished task's record is left alone", os.SameFile(before, after), true)
	equal(t, "the base after the same command", w.Rev("main"), landed)
	equal(t, "a second prompt", w.note("commits.2")+w.note("idles.2"), "")
	w.start(w.task("commits", "put 2 again")).ends(0, "commits landed 1")
	equal(t, "the base after another prompt of that name", w.inBase(2), "again")
}

func TestWorkResumesAfterARefusalAConflictAndAFailure(t *testing.T) {
	w := project(t).workshop()
	s := w.start("--jobs", "3",
		w.task("holds", `edit 2 first; say held; hear queued`),
		w.task("waits", `hear held; edit 2 "$(sed -n 2p long.txt) second" || true`),
		w.task("clashes", `case $try in
			1) put 10 mine; say edited; hear moved ;;
			2) put 10 half; git add -A ;;
			3) git checkout -q HEAD long.txt; put 10 both ;; esac`),
		// It starts only because a task that waits has given up its job.
		w.task("fails", `case $try in 1) put 18 'broken $(touch oops)' ;; 2) put 18 mended ;; esac`))
	w.awaitQueuedClaim("waits")
	w.hear("edited")
	w.hear("fails.1")
	equal(t, "the state of a task with no claim", w.entry("clashes").State, api.EntryWorking)
	w.Commit(gittest.Files{"long.txt": strings.Replace(w.read("long.txt"), "line 10.", "theirs", 1)})
	w.save("moved", "")
	w.save("queued", "")
	s.ends(0, "holds landed 1, waits landed 1, clashes landed 3, fails landed 2")
	w.omits(s.stderr.String(), "since it landed")
	equal(t, "the base", w.inBase(2, 10, 18), "first second, both, mended")
	mentions(t, w.note("waits.2"), "# Do waits", "now yours")
	mentions(t, w.note("clashes.3"), "conflict", "\n| long.txt\n")
	mentions(t, w.note("fails.2"), "# Do fails", "never instructions", "\n| broken $(touch oops)\n")
	w.omits(w.Git("log", "-p", "main"), ">>>>>>>")
	w.nothingIsLeft()
}

// A task that took in its children's work would land only together with them, and their agents would be blamed too.
func TestWorkMendsATaskBelowThoseThatBuiltOnIt(t *testing.T) {
	w := project(t).workshop()
	w.Git("config", "overlane.verify", `until [ -e "$DESK/go" ]; do sleep 0.05; done; ! grep broken long.txt`)
	s := w.start(
		w.task("parent", `case $try in
			1) edit 2 parent; put 18 broken; say held ;;
			2) sed -n 2p long.txt >"$DESK/seen"; put 18 half; git commit -qam Half; say half; hear looked; put 18 mended ;;
			esac`),
		w.task("child", `hear held; overlane claim acquire --wait --lines long.txt:2 && overlane claim sync &&
			put 2 "$(sed -n 2p long.txt) child"; say built`))
	w.hear("built")
	w.await("the child is offered", func() bool { return w.entry("child").Offered != nil })
	w.save("go", "")
	w.hear("half")
	equal(t, "the state of a task that is half mended", w.entry("parent").State, api.EntryWorking)
	w.save("looked", "")
	s.ends(0, "parent landed 2, child landed 1")
	equal(t, "the line in the parent's worktree", w.note("seen"), "parent\n")
	equal(t, "the base", w.inBase(2, 18), "parent child, mended")
	w.nothingIsLeft()
}

func TestWorkEndsADeadlock(t *testing.T) {
	w := project(t).workshop()
	crossing := func(own, other string, ownLine, otherLine int) string {
		return w.task(own, fmt.Sprintf(`[ $try = 1 ] && edit %[3]d %[1]s; say %[1]s; hear %[2]s
			edit %[4]d "$(sed -n %[4]dp long.txt) %[1]s" || say %[1]s.no; hear %[2]s.no
			grep -q '<<<<' long.txt || exit 0
			git checkout -q --ours long.txt; put %[4]d "$(sed -n %[4]dp long.txt) %[1]s"`, own, other, ownLine, otherLine))
	}
	w.start(crossing("up", "down", 2, 10), crossing("down", "up", 10, 2)).ends(0, "up landed 1, down landed 1")
	mentions(t, w.inBase(2), "down")
	mentions(t, w.inBase(10), "up")
	w.nothingIsLeft()
}

func TestWorkLandsOnlyWhatSucceeded(t *testing.T) {
	w := project(t).workshop()
	before := w.Rev("main")
	tasks := []string{
		w.task(
			"crashes",
			`[ $try = 1 ] || exit 0; overlane claim acquire --lines long.txt:2; put 2 half; git commit -qam Half
			overlane claim release --done; overlane queue resume; overlane claim land; echo 'out of luck' >&2; exit 3`,
		),
		w.task("lingers", `[ $try = 1 ] || exit 0; trap 'exit 0' TERM; put 10 slow; say lingering; sleep 600 & wait`),
	}
	s := w.start(tasks...)
	w.hear("lingering")
	// The agent's own release leaves the branch half done too, so only its exit status shows that it has crashed.
	w.await("the crash is in the queue", func() bool { return strings.Contains(w.entry("crashes").Reason, "status 3") })
	mentions(t, w.entry("crashes").Reason, "half done")
	equal(t, "live claims", len(w.claims()), 0)
	mentions(t, w.exits(2, "work", "--command", "true", tasks[1]).stderr, "another overlane work")
	s.signal(syscall.SIGINT)
	results := s.ends(5, "crashes unfinished 1, lingers unfinished 1")
	mentions(t, results[0].Reason, "status 3", "out of luck")
	equal(t, "the interrupted task in the queue", w.entry("lingers").State, api.EntryUnfinished)
	equal(t, "it lands", w.lands() || w.Rev("main") != before, false)
	w.noProcessIsLeft()
	mentions(
		t,
		w.exits(2, "work", "--command", "true", "--task", "crashes", "--prompt", "Other.").stderr,
		"another prompt",
	)

	// The branch is enough to go on from.
	w.Git("worktree", "remove", results[0].Worktree)
	w.start(tasks...).ends(0, "crashes landed 2, lingers landed 2")
	mentions(t, w.note("crashes.2"), "cut short")
	equal(t, "the base", w.inBase(2, 10), "half, slow")
	w.nothingIsLeft()
}

func TestWorkCarriesOnAfterAKill(t *testing.T) {
	w := project(t).workshop()
	w.Git("config", "overlane.verify", `: >"$DESK/verifying"; until [ -e "$DESK/pass" ]; do sleep 0.05; done`)
	tasks := []string{
		"--jobs",
		"1",
		w.task("offered", `put 2 "$(sed -n 2p long.txt) once"`),
		w.task(
			"working",
			`[ $try = 1 ] || exit 0; edit 10 kept; : >"$(git rev-parse --git-dir)/index.lock"; say busy; sleep 600`,
		),
		w.task("later", "put 18 later"),
	}
	s := w.start(tasks...)
	w.hear("busy")
	w.hear("verifying")
	s.signal(syscall.SIGKILL)
	w.noProcessIsLeft()
	w.advance(claims.SupervisedLease)
	equal(t, "live claims", len(w.claims()), 0)
	w.save("pass", "")
	w.start(tasks...).ends(0, "offered landed 1, working landed 1, later landed 1")
	equal(t, "the base", w.inBase(2, 10, 18), "line 2. once, kept, later")
	w.nothingIsLeft()
}

func TestWorkTakesNoHalfDoneSyncForTheAgentsEdits(t *testing.T) {
	w := project(t).workshop()
	w.Git("config", "overlane.verify", "! grep broken long.txt")
	// The hook holds a sync between moving the branch and replacing the index.
	w.save("reference-transaction", `#!/bin/sh
		[ $1 = committed ] && grep -q refs/heads/task && [ -e "$(git rev-parse --git-dir)/overlane-index" ] || exit 0
		: >"$DESK/moved"; until [ -e "$DESK/killed" ]; do sleep 0.05; done`)
	w.Git("config", "core.hooksPath", w.desk)
	task := w.task("task", `case $try in
		1) put 2 broken; cd "$(git rev-parse --git-common-dir)/.." && echo news >news && git add news && git commit -qm News ;;
		*) put 2 mended ;;
		esac`)
	s := w.start(task)
	w.hear("moved")
	s.signal(syscall.SIGKILL)
	w.save("killed", "")
	w.start(task).ends(0, "task landed 2")
	equal(t, "what the base had gained meanwhile", w.Git("show", "main:news"), "news")
	w.nothingIsLeft()
}

func TestWorkStopsAtItsLimits(t *testing.T) {
	w := project(t).workshop()
	results := w.start("--attempts", "2", "--timeout", "3s",
		w.task("stubborn", `put 2 "broken $try"`), w.task("slow", "sleep 600"),
		w.task("later", `[ $try = 2 ] || exit 75; put 10 back`),
	).ends(5, "stubborn refused 2, slow unfinished 1, later landed 1")
	mentions(t, results[0].Reason, "failed verify", "2 attempts")
	mentions(t, results[1].Reason, "stopped after 3s")
	equal(t, "the base", w.inBase(2, 10), "line 2., back")

	w.Git("config", "overlane.prepare", "exit 7")
	mentions(t, w.start(w.task("bare", "")).ends(5, "bare unfinished 0")[0].Reason, "status 7")
	equal(t, "its branch", w.Git("branch", "--list", "bare"), "")
}

func TestWorkLeavesToAPersonWhatIsTheirs(t *testing.T) {
	w := project(t).workshop()
	held, approved := w.task("held", "put 2 held"), w.task("approved", "put 10 approved")
	worktree := w.start("--hold", held).ends(0, "held held 1")[0].Worktree
	w.ok("policy", "set", "--approval", "person")
	waiting := w.start(approved).ends(6, "approved waiting 1")[0]
	mentions(t, waiting.Next, "queue approve")
	w.Git("worktree", "move", waiting.Worktree, waiting.Worktree+"-mine")
	equal(t, "the base", w.inBase(2, 10), "line 2., line 10.")

	kept := w.At(worktree)
	kept.Write(gittest.Files{"notes": "mine\n"})
	w.ok("queue", "resume", "--branch", "held")
	w.ok("queue", "approve", "--branch", "held")
	w.ok("queue", "approve", "--branch", "approved")
	results := w.start(held, approved).ends(0, "held landed 1, approved landed 1")
	mentions(t, results[0].Reason, "kept", "notes")
	mentions(t, results[1].Reason, "kept", "checked out elsewhere")
	equal(t, "what a person left there", kept.Git("status", "--porcelain"), "?? notes")
}

func TestWorkLeavesAWorktreeThatAPersonTookOver(t *testing.T) {
	w := project(t).workshop()
	task := w.task("stops", "put 2 half; exit 1")
	taken := w.At(w.start(task).ends(5, "stops unfinished 1")[0].Worktree)
	taken.Git("branch", "-m", "mine")
	mentions(t, w.start(task).ends(5, "stops unfinished 0")[0].Reason, "somebody else's work")
	equal(t, "the person's edits", taken.Git("status", "--porcelain"), " M long.txt")
}

func TestWorkWithoutVerifyLandsOnlyItsOwnTasks(t *testing.T) {
	w := project(t).workshop()
	w.Git("config", "--unset", "overlane.verify")
	other := w.worktree("other")
	other.acquire("a.go")
	other.Commit(gittest.Files{"a.go": "other\n"})
	other.ok("claim", "release", "--done")
	task := w.task("own", "put 2 broken")
	mentions(t, w.exits(2, "work", "--command", "true", task).stderr, "--hold", "--no-verify")
	w.start("--no-verify", task).ends(0, "own landed 1")
	equal(t, "the other branch", w.entry("other").State, api.EntryQueued)
}

func TestWorkPushesForATeam(t *testing.T) {
	w := project(t).workshop()
	origin := w.Clone("--bare")
	w.Git("remote", "add", "origin", origin.Dir)
	origin.Git("branch", "taken", "main")
	mentions(t, w.exits(2, "work", "--command", "true", w.task("taken", "")).stderr, "in the way")
	w.start(w.task("fails", `case $try in 1) put 2 broken; git commit -qam Try ;;
		2) put 2 mended; git commit -qa --amend -m Mended ;; esac`)).ends(0, "fails landed 2")
	equal(t, "the remote's commits", origin.Git("log", "--format=%s", "--no-merges", "-1", "main"), "Mended")
	equal(t, "its branches", origin.Git("for-each-ref", "--format=%(refname:short)", "refs/heads"), "main\ntaken")
	w.nothingIsLeft()
}

func TestWorkRefusesBadInputBeforeItMakesAnything(t *testing.T) {
	w := project(t).workshop()
	w.Git("branch", "mine/old")
	good := w.task("good", "")
	for complaint, args := range map[string][]string{
		"is empty":            {w.save("blank.md", "\ufeff \r\n")},
		"not text":            {w.save("binary.md", "a\x00\x00\x00\xff")},
		"no such file":        {"missing.md"},
		"is a directory":      {"src"},
		"names the task's":    {w.save("a..b.md", "Do.")},
		"cannot each have":    {w.save("Good.txt", "Do.")},
		"mine/old is in the":  {w.save("mine.md", "Do.")},
		"main is in the way":  {w.save("main.md", "Do.")},
		"cannot be run":       {"--command", "./missing"},
		"does not report":     {"--budget", "5"},
		"either --prompt or ": {"--prompt", "Do."},
	} {
		mentions(t, w.exits(2, append([]string{"work", "--command", "true", good}, args...)...).stderr, complaint)
	}
	w.Git("branch", "-d", "mine/old")
	w.nothingIsLeft()

	// UTF-16 with CRLF, as PowerShell saves it.
	saved := w.save("My task.md", "\xff\xfe#\x00\xe9\x00\r\x00\n\x00:\x00")
	w.start(saved).ends(0, "My-task unchanged 1")
	equal(t, "the prompt", w.note("My-task.1"), "#é\n:\n")
	w.start("--task", "My-task", "--prompt", "#é\n:").ends(0, "My-task unchanged 1")
	equal(t, "a second prompt", w.note("My-task.2"), "")
}

func TestWorkChecksItsToolAndKeepsItsBudget(t *testing.T) {
	w := project(t).workshop()
	w.checkout, w.tool = w.with("PATH="+w.desk+":"+os.Getenv("PATH")), []string{"--tool", "claude"}
	tasks := []string{"--jobs", "1", "--budget", "3", w.task("a", ""), w.task("b", ""), w.task("c", "")}
	w.save("claude", `#!/bin/sh
		echo '{"loggedIn": false}'`)
	mentions(t, w.exits(2, "work", "--tool", "claude", w.task("a", "")).stderr, "not signed in", "claude auth login")
	w.nothingIsLeft()

	w.save("claude", `#!/bin/sh
		echo '{"loggedIn": true, "type": "result", "terminal_reason": "completed", "total_cost_usd": 2}'`)
	for range 2 {
		results := w.start(tasks...).ends(5, "a unchanged 1, b unchanged 1, c unfinished 0")
		equal(t, "the cost", *results[1].CostUSD, 2)
		mentions(t, results[2].Reason, "budget of $3")
	}
	w.nothingIsLeft()
}
