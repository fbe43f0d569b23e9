package agenttool

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestWhatAFileBecomes(t *testing.T) {
	const (
		before  = "func a\nx\nfunc b\nx\nend\n"
		unknown = "?"
	)
	patch := func(body string) string {
		encoded, _ := json.Marshal("*** Begin Patch\n*** Update File: f\n" + body + "*** End Patch\n")
		return string(encoded)
	}
	for _, c := range []struct {
		tool              Name
		name, input, want string
	}{
		{Claude, "Edit", `{"file_path":"f","old_string":"b\nx","new_string":"b\ny"}`, "func a\nx\nfunc b\ny\nend\n"},
		{Claude, "Edit", `{"file_path":"f","old_string":"x","new_string":"y"}`, unknown},
		{Claude, "Edit", `{"file_path":"f","old_string":"x\n","new_string":"","replace_all":true}`, "func a\nfunc b\nend\n"},
		{Claude, "MultiEdit", `{"file_path":"f","edits":[{"old_string":"end","new_string":"z"},{"old_string":"z"}]}`,
			"func a\nx\nfunc b\nx\n\n"},
		{Claude, "NotebookEdit", `{"notebook_path":"f","new_source":"x"}`, unknown},
		{Gemini, "write_file", `{"file_path":"f","content":""}`, ""},
		{Gemini, "replace", `{"file_path":"f","old_string":"  end","new_string":"y"}`, unknown},
		{Opencode, "edit", `{"filePath":"f","oldString":"x","newString":"y","replaceAll":true}`,
			"func a\ny\nfunc b\ny\nend\n"},
		{Opencode, "apply_patch", `{"patchText":` + patch("-end\n") + `}`, "func a\nx\nfunc b\nx\n"},
		{Cursor, "StrReplace", `{"path":"f","old_string":"end","new_string":"y"}`, "func a\nx\nfunc b\nx\ny\n"},
		{Cursor, "ApplyPatch", patch("@@\n func a\n+y\n"), "func a\ny\nx\nfunc b\nx\nend\n"},
		{Cursor, "Delete", `{"path":"f"}`, unknown},
		{Codex, "apply_patch", `{"command":` + patch("@@ func b\n-x\n+y\n") + `}`, "func a\nx\nfunc b\ny\nend\n"},
		{Codex, "apply_patch", `{"command":` + patch("@@\n-x\n@@\n-x\n@@\n+z\n") + `}`, "func a\nfunc b\nend\nz\n"},
		{Codex, "apply_patch", `{"command":` + patch("@@\n-x\n*** End of File\n") + `}`, unknown},
		{Codex, "apply_patch", `{"command":` + patch("*** Move to: g\n@@\n-end\n") + `}`, unknown},
		{Codex, "Bash", `{"command":"apply_patch <<EOF\n` + patch("@@\n-end\n")[1:] + `}`, "func a\nx\nfunc b\nx\n"},
	} {
		e, err := For(c.tool).Read([]byte(`{"tool_name":"` + c.name + `","tool_input":` + c.input + `}`))
		if err != nil || e.Kind != Editing || e.Edits[0].Path != "f" {
			t.Errorf("%s: %+v, %v", c.input, e, err)
			continue
		}
		for _, end := range []string{"\n", "\r\n"} {
			got, known := e.Edits[0].Apply(strings.ReplaceAll(before, "\n", end))
			if !known {
				got = unknown
			}
			if want := strings.ReplaceAll(c.want, "\n", end); got != want {
				t.Errorf("%s: got %q, want %q", c.input, got, want)
			}
		}
	}
}

func TestOnlyAPatchThatIsAppliedIsAnEdit(t *testing.T) {
	const patch = "*** Begin Patch\n*** Add File: f\n+x\n*** End Patch\n"
	for command, want := range map[string]string{
		"cd 'a b' && apply_patch <<'EOF'\n" + patch + "EOF": "a b/f",
		"make; applypatch '" + patch + "'":                  "f",
		"cat >apply_patch.md <<EOF\n" + patch + "EOF":       "",
	} {
		got := ""
		if edits := shellEdits(command); len(edits) > 0 {
			got = edits[0].Path
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", command, got, want)
		}
	}
}
