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
		return typical(runs, func() float64 { return timed(func() { c.run("", git, []string{"rev-parse", "HEAD"}, 0) }) })
	}
	l.compare("claim acquire : git rev-parse HEAD", "ms", func() float64 {
		return typical(runs, func() float64 {
			defer c.overlane("claim", "release", "--all")
			return timed(func() { c.overlane("claim", "acquire", "--task", "task-12", "--path", "pkg1/file1.go") })
		})
	}, revParse)

	var rival api.ClaimResult
	check(json.Unmarshal(c.overlane("claim", "acquire", "--json", "--agent", "rival", "--path", "pkg2/"), &rival))
	hook := func(path string, warns bool) func() float64 {
		event := string(must(json.Marshal(map[string]any{
			"session_id": "bench", "cwd": c.root, "hook_event_name": "PreToolUse", "tool_name": "Edit",
			"tool_input": map[string]string{"file_path": filepath.Join(c.root, path), "old_string": "a", "new_string": "b"},
		})))
		return func() float64 {
			return typical(runs, func() float64 {
				return timed(func() {
					output := c.run(event, c.binary, []string{"hook", "claude"}, 0)
					expect(bytes.Contains(output, []byte(rival.Claim.ID)) == warns, "the hook says of %s: %s", path, output)
				})
			})
		}
	}
	l.compare("the edit hook on a free file : git rev-parse HEAD", "ms", hook("pkg1/file1.go", false), revParse)
	l.compare("the edit hook on another's file : git rev-parse HEAD", "ms", hook("pkg2/file2.go", true), revParse)
}
