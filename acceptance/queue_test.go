package acceptance

import (
	"encoding/json"
	"regexp"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/overlane/overlane/api"
)

// patience only keeps a broken run from hanging; no test depends on its length.
const patience = 60 * time.Second

func poll(ts *testscript.TestScript, what []string, holds func() bool) {
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			ts.Fatalf("gave up waiting for %q", what)
		}
	}
}

// entry BRANCH STATE [PATTERN] waits until the server has a branch in a state, for a reason that matches. It asks from
// outside the repository, so that the asking reports nothing.
func awaitEntry(ts *testscript.TestScript, _ bool, args []string) {
	here, reason := ts.MkAbs("."), regexp.MustCompile(append(args, "")[2])
	ts.Check(ts.Chdir(ts.Getenv("WORK")))
	poll(ts, args, func() bool {
		var q api.Queue
		ts.Check(ts.Exec("overlane", "queue", "--json", "--branch", args[0]))
		ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &q))
		e, _ := q.Find(args[0])
		return e.State == api.EntryState(args[1]) && reason.MatchString(e.Reason)
	})
	ts.Check(ts.Chdir(here))
}

// until 'COMMAND' waits until a shell command succeeds.
func until(ts *testscript.TestScript, _ bool, args []string) {
	poll(ts, args, func() bool { return ts.Exec("sh", "-c", args[0]) == nil })
}
