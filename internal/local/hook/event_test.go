package hook

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/overlane/overlane/internal/local/agenttool"
)

var eventCases = []struct {
	hook  agenttool.Name
	input string
	kind  agenttool.Kind
	files []string
}{
	{
		agenttool.Claude,
		`{"hook_event_name":"PreToolUse","tool_name":"Write","tool_input":{"file_path":"/r/a b.go","content":"x"}}`,
		agenttool.Editing,
		[]string{"/r/a b.go"},
	},
	{
		agenttool.Claude,
		`{"hook_event_name":"PreToolUse","tool_name":"NotebookEdit","tool_input":{"notebook_path":"n.ipynb"}}`,
		agenttool.Editing,
		[]string{"n.ipynb"},
	},
	{agenttool.Claude, `{"cwd":"/r","tool_input":{"file_path":"a.go"}}`, agenttool.Editing, []string{"a.go"}},
	{agenttool.Claude, `{"hook_event_name":"PreToolUse","tool_name":"Read","tool_input":{"file_path":"a.go"}}`,
		agenttool.Working, nil},
	{
		agenttool.Claude,
		`{"hook_event_name":"PreToolUse","tool_name":"mcp__overlane__claim_path","tool_input":{"path":"a.go"}}`,
		agenttool.CallingOverlane,
		nil,
	},
	{agenttool.Claude, `{"hook_event_name":"SessionStart","source":"compact"}`, agenttool.Resuming, nil},
	{agenttool.Claude, `{"hook_event_name":" PostToolUse "}`, agenttool.Working, nil},
	{
		agenttool.Cursor,
		"\ufeff" + `{"hook_event_name":"preToolUse","tool_name":"Delete","tool_input":{"path":"a.go"}}` + "\r\n",
		agenttool.Editing,
		[]string{"a.go"},
	},
	{agenttool.Cursor, `{"hook_event_name":"sessionEnd","conversation_id":"c"}`, agenttool.Ending, nil},
	{agenttool.Codex, `{"hook_event_name":"PreToolUse","tool_name":"apply_patch","tool_input":{"command":` +
		`"*** Begin Patch\r\n  *** Add File: new file.go \r\n+*** Delete File: added text\r\n*** Update File: old.go\r\n*** Move to: moved.go\r\n@@\r\n *** Add File: context\r\n*** Delete File: gone.go\r\n*** End Patch"}}`,
		agenttool.Editing, []string{"new file.go", "old.go", "moved.go", "gone.go"}},
}

func files(e agenttool.Event) (paths []string) {
	for _, edit := range e.Edits {
		paths = append(paths, edit.Path)
	}
	return paths
}

func TestEventsOfEveryTool(t *testing.T) {
	for _, c := range eventCases {
		if e, err := agenttool.For(c.hook).Read([]byte(c.input)); err != nil || e.Kind != c.kind ||
			!slices.Equal(files(e), c.files) {
			t.Errorf("%s: got %+v, %v; want kind %d and %q", c.input, e, err, c.kind, c.files)
		}
	}
}

// FuzzEvent holds that no input makes a hook crash, refuse of its own accord, approve for
// Claude Code's or Codex's user, or reply with anything but JSON.
func FuzzEvent(f *testing.F) {
	for _, c := range eventCases {
		f.Add([]byte(c.input))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		for _, hook := range agenttool.Names() {
			e, err := agenttool.For(hook).Read(input)
			if err == nil && e.Kind == agenttool.Editing && len(files(e)) == 0 {
				t.Fatal("an edit of no file")
			}
			for _, edit := range e.Edits {
				edit.Apply("a\nb\n")
			}
			var v Verdict
			v.say(files(e)...)
			if err != nil {
				v.unchecked("the call", err)
			}
			if strings.ContainsAny(strings.Join(v.Notes, ""), "\n\x1b") {
				t.Fatalf("notes that are not escaped: %q", v.Notes)
			}
			var reply struct {
				Permission, Decision string
				HookSpecificOutput   struct{ PermissionDecision string }
			}
			encoded := v.reply(agenttool.For(hook), e)
			if encoded != nil && json.Unmarshal(encoded, &reply) != nil {
				t.Fatalf("not JSON: %s", encoded)
			}
			if reply.HookSpecificOutput.PermissionDecision+reply.Decision != "" || reply.Permission == "deny" ||
				reply.Permission != "" && hook != agenttool.Cursor {
				t.Fatalf("%s decides: %s", hook, encoded)
			}
		}
	})
}
