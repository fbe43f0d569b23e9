package replay

import (
	"slices"
	"strings"
	"unicode"

	"github.com/overlane/overlane/internal/local/git"
)

// squashed describes one commit for several. The first author is its author, and the rest are named in it. git takes
// only the last paragraph for trailers, so those of all the messages are gathered there.
func squashed(commits []git.Authored, further []string) git.Authored {
	if len(commits) == 0 {
		commits = []git.Authored{{Message: "Resolve conflicts"}}
	}
	var bodies, trailers []string
	for _, c := range commits {
		body, own := splitTrailers(c.Message)
		if c.Person() != commits[0].Person() {
			own = append(own, "Co-authored-by: "+c.Person())
		}
		bodies, trailers = append(bodies, body), append(trailers, own...)
	}
	var distinct []string
	for _, trailer := range append(trailers, further...) {
		if !slices.Contains(distinct, trailer) {
			distinct = append(distinct, trailer)
		}
	}
	result := commits[0]
	result.Message = strings.TrimSpace(strings.Join(append(bodies, strings.Join(distinct, "\n")), "\n\n")) + "\n"
	return result
}

// splitTrailers takes off a message's last paragraph if all its lines are "Key: value", go on with one, or are
// git's note of a cherry-pick.
func splitTrailers(message string) (body string, trailers []string) {
	message = strings.TrimSpace(strings.ReplaceAll(message, "\r\n", "\n"))
	last := strings.LastIndex(message, "\n\n")
	if last < 0 {
		return message, nil
	}
	for line := range strings.SplitSeq(message[last+2:], "\n") {
		key, _, found := strings.Cut(line, ":")
		switch {
		case len(trailers) > 0 && strings.TrimLeft(line, " \t") != line:
			trailers[len(trailers)-1] += "\n" + line
		case found && key != "" && !strings.ContainsFunc(key, notInKey) && !strings.HasPrefix(line[len(key):], "://"),
			strings.HasPrefix(line, "(cherry picked from commit "):
			trailers = append(trailers, line)
		default:
			return message, nil
		}
	}
	return strings.TrimSpace(message[:last]), trailers
}

func notInKey(r rune) bool { return r != '-' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
