package agenttool

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"net/http"
	"regexp"
	"strings"

	"github.com/overlane/overlane/internal/text"
)

// Exit is what one run of a tool left.
type Exit struct {
	// Code is the exit status, or -1 if a signal ended the tool.
	Code int
	// Stdout is all of this run's standard output. Of Stderr the end is enough.
	Stdout io.Reader
	Stderr string
}

// Result is how a run went.
type Result string

// The results. Unavailable means that the tool's provider is down or at its limit, which is no fault of the task.
const (
	Succeeded    Result = "succeeded"
	Unsuccessful Result = "failed"
	Unavailable  Result = "unavailable"
)

// Outcome is the judgement of a run.
type Outcome struct {
	Result Result
	// Reason is one short line, unless the run succeeded.
	Reason string
	// Interrupted says that a signal ended it.
	Interrupted bool
	// Conversation is the id with which to resume, or "" if none began.
	Conversation string
	// CostUSD is what this run cost, or nil if the tool does not say.
	CostUSD *float64
}

const (
	longestReason = 160
	atTurnLimit   = "it reached its turn limit"
)

func (o Outcome) as(result Result, reason string) Outcome {
	o.Result, o.Reason = result, text.Brief(reason, longestReason)
	return o
}

// cutShort is the outcome of a run whose output does not say how it ended.
func (o Outcome) cutShort(exit Exit) Outcome {
	switch lines := strings.Split(strings.TrimSpace(exit.Stderr), "\n"); exit.Code {
	case -1, 0, 130, 143:
		// Several tools exit 0 at an interrupt.
		o.Interrupted = true
		return o.as(Unsuccessful, "it was interrupted or killed")
	default:
		return o.as(Unsuccessful, fmt.Sprintf("it exited with status %d: %s", exit.Code,
			cmp.Or(lines[len(lines)-1], "it gave no reason")))
	}
}

// afterError is the outcome of a run that ended in an error, which may be the provider's.
func (o Outcome) afterError(outage bool, message string) Outcome {
	if outage {
		return o.as(Unavailable, message)
	}
	return o.as(Unsuccessful, message)
}

// isOutage tells the HTTP statuses that pass with time.
func isOutage(status int) bool {
	return status == http.StatusTooManyRequests || status == http.StatusRequestTimeout ||
		status >= http.StatusInternalServerError
}

// wordsOfOutage is isOutage for the tools that give only a message.
var wordsOfOutage = regexp.MustCompile(
	`(?i)\b(408|429|5\d\d)\b|(rate|usage)[ _]limit|overloaded|high demand|at capacity|` +
		`quota|stream disconnected|fetch failed`,
)

// jsonLines gives the lines of a stream that are JSON. A field of another type than T's is left empty.
func jsonLines[T any](stream io.Reader) iter.Seq[T] {
	return func(yield func(T) bool) {
		for lines := bufio.NewReader(stream); ; {
			line, err := lines.ReadBytes('\n')
			var value T
			if json.Valid(line) {
				_ = json.Unmarshal(line, &value)
				if !yield(value) {
					return
				}
			}
			if err != nil {
				return
			}
		}
	}
}
