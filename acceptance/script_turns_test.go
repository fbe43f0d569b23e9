package acceptance

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

// project NAME [FILE 'WORD WORD']... starts afresh in $WORK/NAME/shop, with a repository and its project.
func newProject(ts *testscript.TestScript, _ bool, args []string) {
	dir := filepath.Join(ts.Getenv("WORK"), args[0], "shop")
	ts.Check(os.MkdirAll(dir, 0o755))
	ts.Check(ts.Chdir(dir))
	ts.Setenv("OVERLANE_PROJECT", args[0])
	ts.Check(ts.Exec("git", "init", "-q", "-b", "main"))
	commit(ts, false, args[1:])
	ts.Check(ts.Exec("overlane", "project", "create"))
}

// turn BRANCH FILE 'WORD WORD' claims, syncs, commits and finishes in ../BRANCH, which it adds if need be.
func takeTurn(ts *testscript.TestScript, _ bool, args []string) {
	here, there := ts.MkAbs("."), ts.MkAbs("../"+args[0])
	if _, err := os.Stat(there); err != nil {
		newWorktree(ts, false, args[:1])
	}
	ts.Check(ts.Chdir(there))
	ts.Check(ts.Exec("overlane", "claim", "acquire", "--no-queue", args[1]))
	ts.Check(ts.Exec("overlane", "claim", "sync"))
	commit(ts, false, args[1:])
	ts.Check(ts.Exec("overlane", "claim", "release", "--done"))
	ts.Check(ts.Chdir(here))
}

// words FILE 'WORD WORD' holds a file, or stdout, to exactly those words.
func expectWords(ts *testscript.TestScript, _ bool, args []string) {
	if got := strings.Join(strings.Fields(ts.ReadFile(args[0])), " "); got != args[1] {
		ts.Fatalf("%s has %q, want %q", args[0], got, args[1])
	}
}
