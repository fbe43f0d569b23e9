package pulls

import (
	"fmt"
	"strings"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/forge"
	"github.com/overlane/overlane/internal/text"
)

// notice is what a pull request is to show.
type notice struct {
	state       forge.CheckState
	description string
	run         api.RunID
	comment     string
	// refusal says that the comment is worth adding. Any other only replaces one that is there.
	refusal bool
}

const notOffered = "not offered; add the label " + forge.LandLabel + ", or finish its claims"

// noticeOf words an entry, which is the zero one if the queue has none. A place in the queue is left out, since each
// landing would then cost a write for every pull request.
func noticeOf(e api.Entry, p forge.Pull) notice {
	head := p.Head
	n := notice{state: forge.Pending, description: e.Reason, run: e.Run}
	switch {
	case e.State == api.EntryLanded && e.Head == head && e.LandedIn != "":
		return notice{state: forge.Passed, comment: landedComment(e.Base, e.LandedIn)}
	case e.State == api.EntryLanded && e.Head == head:
		n.comment = "It has no commits of its own to land."
		return n
	case e.Offered == nil && e.Hold == nil && !labelled(p) || e.State == api.EntryLanded:
		return notice{state: forge.Pending, description: notOffered, comment: "It is not offered to the merge queue."}
	case e.State.OnItsWay():
		if n.description, n.comment = "queued", "It is in the merge queue."; e.Run != 0 {
			n.description = fmt.Sprintf("verifying in run %d", e.Run)
		}
		return n
	case e.State.NeedsAuthor() && e.Head == head:
		n.state = forge.Failed
	}
	n.refusal, n.comment = true, "**Not landing yet.** "+forge.Quote(e.Branch+" "+e.Reason)+"\n"
	if len(e.Files) > 0 {
		n.comment += "\nIn conflict: " + forge.Quote(text.List(e.Files, 20)) + "\n"
	}
	if e.State == api.EntryFailed && e.Failure != nil {
		n.comment += "\n" + forge.QuoteBlock(e.Failure.Output)
	}
	if e.State.NeedsAuthor() {
		n.comment += "\nIt is tried again when it gets a new commit.\n"
	}
	return n
}

func landedComment(base string, in api.Commit) string {
	return fmt.Sprintf("It has landed on %s in %s.", forge.Quote(base), in)
}

// squashMessage gives a squash the pull request's title, and keeps the messages and trailers of its commits.
func squashMessage(p forge.Pull, message string) (title, body string) {
	title = strings.Join(strings.Fields(p.Title), " ")
	if subject, rest, _ := strings.Cut(message, "\n"); subject == title {
		message = rest
	}
	return fmt.Sprintf("%s (#%d)", title, p.Number), strings.TrimSpace(message)
}
