package agents_test

import (
	"fmt"
	"os"
	"strings"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/gittest"
)

// numbered is a file of twenty lines, from "line 1." on.
func numbered() (content string) {
	for i := range 20 {
		content += fmt.Sprintf("line %d.\n", i+1)
	}
	return content
}

func (c checkout) read(name string) string {
	content, _ := os.ReadFile(c.Path(name))
	return string(content)
}

// setUp runs setup and commits, so that every later worktree has the files.
func (c checkout) setUp(args ...string) result {
	c.t.Helper()
	r := c.ok(append([]string{"setup"}, args...)...)
	c.Commit(gittest.Files{"long.txt": numbered()})
	return r
}

// scene is where each real tool was recorded: a worktree of its own, beside an agent that holds
// a.go and the second line of long.txt.
func (c checkout) scene(tool string) (own checkout, held api.Claim) {
	c.t.Helper()
	c.setUp(tool, "--block", "--auto-claim", "--by-line", "--unattended")
	return c.worktree("own"), c.worktree("other").acquire("a.go", "--lines", "long.txt:2")
}

// covers words a claim's scope as a user would type it.
func covers(c api.Claim) string {
	var parts []string
	for _, s := range c.Scope {
		if s.Lines == nil {
			parts = append(parts, s.Pattern)
			continue
		}
		for _, r := range s.Ranges {
			parts = append(parts, fmt.Sprintf("%s:%d-%d", s.Pattern, r.From, r.To))
		}
	}
	return strings.Join(parts, " ")
}

func (c checkout) omits(text, part string) {
	c.t.Helper()
	if strings.Contains(text, part) {
		c.t.Errorf("%q is in: %s", part, text)
	}
}
