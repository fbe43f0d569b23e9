package main

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"path/filepath"

	"github.com/overlane/overlane/api"
)

// measureProcesses times whole commands against the local server.
func measureProcesses(l *lab) {
	const runs = 40
	c := l.newCheckout(1)
	c.git("checkout", "--quiet", c.branches[0])
	git := must(exec.LookPath("git"))
	revParse := func() float64 {
		return typical(runs, func() float64 {
			return timed(func() { c.run("", git, []string{"rev-parse", "HEAD"}, 0) })
		})
	}
	l.compare("claim acquire : git rev-parse HEAD", "ms", func() float64 {
		return typical(runs, func() float64 {
			defer c.overlane("claim", "release", "--all")
			return timed(func() { c.overlane("claim", "acquire", "--task", "task-12", "--path", "pkg1/file1.go") })
		})
	}, revParse)

	l.compare("overlane version : git rev-parse HEAD", "ms", func() float64 {
		return typical(runs, func() float64 { return timed(func() { c.overlane("version") }) })
	}, revParse)

	var held api.ClaimResult
	check(json.Unmarshal(c.overlane("claim", "acquire", "--json", "--agent", "other",
		"--path", "pkg2/", "--lines", "pkg3/file3.go:1-3"), &held))
	hook := func(path, replaced string, warns bool, flags ...string) func() float64 {
		event := string(must(json.Marshal(map[string]any{
			"session_id": "bench", "cwd": c.root, "hook_event_name": "PreToolUse", "tool_name": "Edit",
			"tool_input": map[string]string{
				"file_path": filepath.Join(c.root, path), "old_string": replaced, "new_string": "edited",
			},
		})))
		return func() float64 {
			return typical(runs, func() float64 {
				return timed(func() {
					output := c.run(event, c.binary, append([]string{"hook", "claude"}, flags...), 0)
					expect(bytes.Contains(output, []byte(held.Claim.ID)) == warns &&
						!bytes.Contains(output, []byte("unchecked")),
						"the hook says of %s: %s", path, output)
				})
			})
		}
	}
	// Each file's first line is its name, and its twelfth is "main".
	for _, edit := range []struct {
		what string
		run  func() float64
	}{
		{"on a free file", hook("pkg1/file1.go", "main", false)},
		{"on another's file", hook("pkg2/file2.go", "main", true)},
		{"--by-line on a free file", hook("pkg1/file1.go", "main", false, "--by-line")},
		{"--by-line beside another's lines", hook("pkg3/file3.go", "main", false, "--by-line")},
		{"--by-line on another's lines", hook("pkg3/file3.go", "pkg3/file3.go", true, "--by-line")},
	} {
		l.compare("the edit hook "+edit.what+" : git rev-parse HEAD", "ms", edit.run, revParse)
	}
}
