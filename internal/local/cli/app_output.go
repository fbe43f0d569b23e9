package cli

import (
	"bytes"
	"encoding/json"
	"io"
	"slices"
	"strings"

	"github.com/overlane/overlane/api"
)

// show prints a result, as JSON or for a person, unless getting it failed.
func show[T any](a *app, result T, err error, forPerson func(T)) error {
	if err != nil {
		return err
	}
	if advised, ok := any(&result).(api.Advised); ok {
		a.reword(advised)
	}
	if !a.json {
		forPerson(result)
		return nil
	}
	return writeJSON(a.Out, result)
}

func writeJSON[T any](w io.Writer, value T) error {
	encoder := json.NewEncoder(escapedJSON{w})
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// writeJSONLine prints one of a stream of results.
func writeJSONLine[T any](w io.Writer, value T) error {
	return json.NewEncoder(escapedJSON{w}).Encode(value)
}

func (a *app) notice(message string) { a.err.line("%s %s", dim("note:"), message) }

func (a *app) warn(warnings []string) {
	for _, warning := range warnings {
		a.err.line("%s %s", yellow("warning:"), warning)
	}
}

func (a *app) next(command string) {
	if command != "" {
		a.out.line("%s %s", dim("next:"), command)
	}
}

// reword makes the next command work where it is printed, by repeating the flags that say who asks whom.
func (a *app) reword(reply api.Advised) {
	next := reply.NextAction()
	if next == nil || !strings.HasPrefix(string(next.Verb), "overlane") || slices.Contains(next.Words, "--help") {
		return
	}
	action, server := *next, a.options.Server
	if action.Verb == api.DoLogin {
		server = a.serverURL
	}
	for _, flag := range [][]string{{"--server", server}, {"--project", a.options.Project}, {"--agent", a.options.Agent}} {
		if flag[1] != "" && !slices.Contains(action.Words, flag[0]) {
			action.Words = slices.Concat(action.Words, flag)
		}
	}
	reply.Advise(action)
}

// printOutput sets the last lines of a command's output apart from ours.
func (a *app) printOutput(output string) {
	const mostLines = 12
	lines := strings.Split(output, "\n")
	for _, line := range lines[max(0, len(lines)-mostLines):] {
		if output != "" {
			a.out.line("  %s %s", dim("|"), outputLine(line))
		}
	}
}

func outputLine(line string) string {
	return strings.ReplaceAll(strings.TrimSuffix(line, "\r"), "\t", "    ")
}

// lineWriter hands on whole lines, and cuts one that never ends.
type lineWriter struct {
	line    func(string)
	partial []byte
}

func (w *lineWriter) Write(p []byte) (int, error) {
	const longestLine = 64 << 10
	for w.partial = append(w.partial, p...); ; {
		line, rest, whole := bytes.Cut(w.partial, []byte("\n"))
		if !whole && len(line) < longestLine {
			return len(p), nil
		}
		w.line(string(line))
		w.partial = rest
	}
}

func (w *lineWriter) flush() {
	if len(w.partial) > 0 {
		w.line(string(w.partial))
		w.partial = nil
	}
}
