package agenttool

import (
	"cmp"
	"encoding/json"
	"strings"
)

// Edit is an announced change to one file.
type Edit struct {
	// Path is absolute, or starts at the event's directory.
	Path string
	// Short says that no file has that path, and that the tool looks for one whose path ends in it.
	Short bool
	// apply is nil for a change that is not told in text, such as a deletion.
	apply func(before string) (after string, known bool)
}

// Apply works out the file's content after the edit, if what the tool sent allows that.
func (e Edit) Apply(before string) (after string, known bool) {
	if e.apply == nil {
		return "", false
	}
	return e.apply(before)
}

// toolInput has the arguments of the tools that edit, in snake case and in camel case.
type toolInput struct {
	File      string `json:"file_path"`
	FileCamel string `json:"filePath"`
	Notebook  string `json:"notebook_path"`
	Path      string `json:"path"`

	Content *string `json:"content"`
	replacement
	Several []replacement `json:"edits"`

	Command   string `json:"command"`
	Patch     string `json:"patch"`
	PatchText string `json:"patchText"`
	Input     string `json:"input"`
}

type replacement struct {
	Old      string `json:"old_string"`
	OldCamel string `json:"oldString"`
	New      string `json:"new_string"`
	NewCamel string `json:"newString"`
	All      bool   `json:"replace_all"`
	AllCamel bool   `json:"replaceAll"`
	Multiple bool   `json:"allow_multiple"`
}

// readInput leaves a field of another type empty, and the caller reports input that names no file.
func readInput(raw json.RawMessage) (input toolInput) {
	if json.Unmarshal(raw, &input.Patch) != nil {
		_ = json.Unmarshal(raw, &input)
	}
	return input
}

func (in toolInput) edits() []Edit {
	switch path := cmp.Or(in.File, in.FileCamel, in.Notebook, in.Path); {
	case path == "":
		return patchEdits(cmp.Or(in.Command, in.Patch, in.PatchText, in.Input))
	case in.Content != nil:
		return []Edit{{Path: path, apply: func(string) (string, bool) { return *in.Content, true }}}
	case len(in.Several) > 0:
		return []Edit{{Path: path, apply: replacing(in.Several...)}}
	default:
		return []Edit{{Path: path, apply: replacing(in.replacement)}}
	}
}

// replacing knows only an exact match. Where there is none, each tool has its own guesses.
func replacing(steps ...replacement) func(string) (string, bool) {
	return func(content string) (string, bool) {
		for _, r := range steps {
			old, text := cmp.Or(r.Old, r.OldCamel), cmp.Or(r.New, r.NewCamel)
			if strings.Contains(content, "\r\n") {
				// Models write \n, and the tools keep the file's own line ends.
				toCRLF := strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n")
				old, text = toCRLF.Replace(old), toCRLF.Replace(text)
			}
			count, all := strings.Count(content, old), r.All || r.AllCamel || r.Multiple
			if old == "" || count == 0 || count > 1 && !all {
				return "", false
			}
			content = strings.ReplaceAll(content, old, text)
		}
		return content, true
	}
}
