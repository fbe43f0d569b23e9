package forge

import (
	"strings"

	"github.com/overlane/overlane/internal/text"
)

// Quote makes somebody else's text inert within a line of a comment.
func Quote(s string) string {
	s = defuse(s)
	fence := fenceFor(s, "`")
	return fence + " " + s + " " + fence
}

// QuoteBlock makes many lines inert, such as a run's output, and keeps the end of a long text. Start it on a new line.
func QuoteBlock(s string) string {
	const most = 8_000
	if len(s) > most {
		s = "…" + strings.ToValidUTF8(s[len(s)-most:], "")
	}
	var block strings.Builder
	for line := range strings.Lines(strings.ReplaceAll(s, "\t", "    ")) {
		// Bots take a command from the start of any line, even in a code block.
		block.WriteString("| " + defuse(strings.TrimRight(line, "\r\n")) + "\n")
	}
	fence := fenceFor(block.String(), "```")
	return fence + "\n" + block.String() + fence + "\n"
}

// defuse puts an invisible joiner after each @, for the bots that look for their name in the raw text.
func defuse(s string) string { return strings.ReplaceAll(text.Escape(s), "@", "@\u2060") }

func fenceFor(s, fence string) string {
	for strings.Contains(s, fence) {
		fence += "`"
	}
	return fence
}
