package work

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/refname"
	"github.com/overlane/overlane/internal/text"
)

const (
	longestPrompt = 1 << 20
	longestName   = 100
	longestTitle  = 72
)

// Task is known by its name, which is also its branch's, and its prompt.
type Task struct{ Name, Prompt string }

// NewTask checks a name and a prompt. However a prompt's lines end, it is the same task.
func NewTask(name, prompt string) (Task, error) {
	name, prompt = strings.TrimSpace(name), strings.TrimSpace(strings.ReplaceAll(prompt, "\r\n", "\n"))
	if err := text.FirstInvalid(text.Line("task", name, longestName), text.Name("task", name)); err != nil {
		return Task{}, err
	}
	if err := refname.CheckBranch(name); err != nil {
		return Task{}, api.Invalid("task", "it names the task's branch, and %v", err)
	}
	switch {
	case prompt == "":
		return Task{}, api.Fail(api.CodeInvalid, "the prompt of %s is empty", name)
	case len(prompt) > longestPrompt:
		return Task{}, api.Fail(api.CodeTooLarge, "the prompt of %s is longer than a megabyte", name)
	case !utf8.ValidString(prompt) || strings.Contains(prompt, "\x00"):
		return Task{}, api.Fail(api.CodeInvalid, "the prompt of %s is not text; save it as UTF-8", name)
	}
	return Task{Name: name, Prompt: prompt + "\n"}, nil
}

// ReadTask makes a task of a file. Unless it is given a name, it has the file's, with dashes for spaces.
func ReadTask(path, name string) (Task, error) {
	file, err := os.Open(path)
	if err != nil {
		return Task{}, api.Fail(api.CodeInvalid, "%v", err)
	}
	defer file.Close()
	// Enough to tell that it is too long, also in UTF-16.
	saved, err := io.ReadAll(io.LimitReader(file, 4*longestPrompt))
	if err != nil {
		return Task{}, api.Fail(api.CodeInvalid, "%v", err)
	}
	if name == "" {
		name = strings.Join(strings.Fields(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))), "-")
	}
	return NewTask(name, string(text.FromFile(saved)))
}

// title is the prompt's first line of words, for a commit and a pull request.
func (t Task) title() string {
	for line := range strings.Lines(t.Prompt) {
		if strings.ContainsFunc(line, unicode.IsLetter) {
			return text.Brief(strings.TrimLeft(line, "# \t"), longestTitle)
		}
	}
	return t.Name
}
