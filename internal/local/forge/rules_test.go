package forge_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/overlane/overlane/internal/local/forge"
)

func TestLacks(t *testing.T) {
	type reviews = []forge.Review
	type checks = []forge.Check
	by := func(name string, v forge.Verdict) forge.Review {
		return forge.Review{By: name, Head: "new", Verdict: v, Counts: true, Writer: true}
	}
	old := forge.Review{By: "ann", Head: "old", Verdict: forge.Approved, Counts: true, Writer: true, Stale: true}
	reader := forge.Review{By: "bob", Head: "new", Verdict: forge.Approved, Counts: true}
	one, ci := forge.Rules{Approvals: 1}, forge.Rules{Checks: []string{"ci", forge.QueueCheck}}
	for name, c := range map[string]struct {
		rules   forge.Rules
		fork    bool
		reviews reviews
		checks  checks
		want    string
	}{
		"no rules":             {checks: checks{{Name: "ci", State: forge.Failed}}},
		"one person twice":     {rules: forge.Rules{Approvals: 2}, reviews: reviews{old, by("ann", forge.Approved)}, want: "it has 1 of 2 required approvals"},
		"the author":           {rules: one, reviews: reviews{by("pat", forge.Approved)}, want: "it has 0 of 1 required approval"},
		"dismissed":            {rules: one, reviews: reviews{old, by("ann", forge.Dismissed)}, want: "it has 0 of 1 required approval"},
		"a stranger objects":   {reviews: reviews{{By: "eve", Verdict: forge.ChangesRequested}}},
		"one of two objects":   {rules: one, reviews: reviews{by("bob", forge.ChangesRequested), old}, want: "bob has requested changes"},
		"stale but allowed":    {rules: one, reviews: reviews{old}},
		"stale":                {rules: forge.Rules{Approvals: 1, FreshApprovals: 1}, reviews: reviews{old}, want: "it needs 1 more approval since its last push"},
		"a fork, unvouched":    {fork: true, reviews: reviews{old, reader}, want: "it is from a fork, and nobody with write access has approved new"},
		"a fork, vouched":      {fork: true, reviews: reviews{by("ann", forge.Approved)}},
		"our own status":       {rules: ci, checks: checks{{Name: "CI", State: forge.Skipped}, {Name: forge.QueueCheck, State: forge.Failed}}},
		"a status and a run":   {rules: ci, checks: checks{{Name: "ci", State: forge.Passed}, {Name: "ci", State: forge.Stopped}}, want: "the required check ci has stopped"},
		"a name is no glob":    {rules: forge.Rules{Checks: []string{"c*"}}, checks: checks{{Name: "ci", State: forge.Passed}}, want: "the required check c* has not finished"},
		"a glob spans slashes": {rules: forge.Rules{Checks: []string{"*"}, Globs: true}, checks: checks{{Name: "a/b", State: forge.Failed}}, want: "the required check a/b has failed"},
		"a glob and only ours": {rules: forge.Rules{Checks: []string{"*"}, Globs: true}},
	} {
		var got []string
		pull := forge.Pull{Author: "pat", Head: "new", Fork: c.fork}
		for _, lack := range forge.Lacks(forge.Standing{Pull: pull, Reviews: c.reviews, Checks: c.checks}, c.rules) {
			got = append(got, lack.Message)
		}
		if strings.Join(got, "; ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestSeveralChecksPassOnlyIfEachHas(t *testing.T) {
	checks := []forge.Check{
		{Name: "a", State: forge.Passed}, {Name: "b", State: forge.Passed},
		{Name: "skip", State: forge.Skipped}, {Name: "red", State: forge.Failed},
	}
	for names, want := range map[string]string{
		"a b": "a passed", "a absent": "absent pending", "a skip": "skip skipped", "absent red a": "red failed",
	} {
		list := strings.Fields(names)
		if c := forge.Deciding(checks, list[0], list[1:]...); fmt.Sprint(c.Name, " ", c.State) != want {
			t.Errorf("%s: got %+v, want %s", names, c, want)
		}
	}
}

// hostile is text that would do something in a comment.
var hostile = []string{
	"@reviewer see #1 and http://example.com",
	"` @reviewer `",
	"``` x\n```\n@reviewer\n````\n# Title",
	"\\` [a](http://example.com) ![b](http://example.com/b.png)",
	"x\n/close\r/lgtm\n\n<b>bold</b> --> <img src=x>",
	"~~~\n</code></pre><a href=x>y</a>\u2028/approve\x1b[31m",
	"",
}

func TestQuotedTextStaysInsideItsFence(t *testing.T) {
	for _, text := range append(hostile, strings.Repeat("é\x00", 1<<20), strings.Repeat("\n", 1<<20), strings.Repeat("`", 1<<20)) {
		block := forge.QuoteBlock(text)
		lines := strings.Split(strings.TrimSuffix(block, "\n"), "\n")
		for _, line := range lines[1 : len(lines)-1] {
			if !strings.HasPrefix(line, "| ") || strings.Contains(line, lines[0]) || strings.Contains(line, "@r") {
				t.Errorf("%.40q has the line %.40q", text, line)
			}
		}
		if utf8.RuneCountInString(block) > 50_000 || !utf8.ValidString(block) {
			t.Errorf("%.40q became %d bytes", text, len(block))
		}
	}
	for _, text := range hostile {
		fence, inside, _ := strings.Cut(forge.Quote(text), " ")
		if strings.Index(inside, fence) != len(inside)-len(fence) || strings.ContainsAny(inside, "\r\n\u2028") ||
			strings.Contains(inside, "@r") {
			t.Errorf("%q became %q", text, forge.Quote(text))
		}
	}
}
