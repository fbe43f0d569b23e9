package agents_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/overlane/overlane/api"
)

// recordedRoot stands for the worktree in the events that make test-agents has recorded.
const recordedRoot = "/ROOT"

// Each tool tried a held file, a held line, a free line and a new file, and then stopped.
func TestEventsRecordedFromRealTools(t *testing.T) {
	for _, tool := range []string{"claude", "codex", "gemini", "opencode"} {
		t.Run(tool, func(t *testing.T) {
			own, held := project(t).scene(tool)
			recorded, err := os.ReadFile(filepath.Join("testdata", "events", tool+".jsonl"))
			if err != nil {
				t.Fatal(err)
			}
			hook := []string{"hook", tool, "--block", "--auto-claim", "--by-line"}
			if tool == "codex" {
				// Its flags come from the file that setup wrote.
				hook = hook[:2]
			}
			var said strings.Builder
			for event := range strings.Lines(strings.ReplaceAll(string(recorded), recordedRoot, own.Dir)) {
				said.WriteString(own.run(event, "overlane", hook...).stdout)
			}
			replies := said.String()
			equal(t, "refusals", strings.Count(replies, "the change is refused"), 2)
			mentions(t, replies, `"deny"`)
			mentions(t, replies, "a.go is held", "long.txt:2 is held", string(held.ID))
			equal(t, "a reminder at the stop", strings.Contains(replies, "release_claim"), tool != "opencode")
			own.omits(replies, "unchecked")
			automatic := own.only("--mine", "--all")
			equal(t, "the automatic claim", covers(automatic), "long.txt:10-10 new.go")
			equal(t, "its state", automatic.State, api.StateReleased)
		})
	}
}
