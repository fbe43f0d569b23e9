package hook

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/overlane/overlane/internal/local/agenttool"
	"github.com/overlane/overlane/internal/text"
)

// Verdict is what a hook has to say.
type Verdict struct {
	Blocked bool     `json:"blocked"`
	Notes   []string `json:"warnings"`
}

// say adds notes. They quote names that other people chose, so none may span lines.
func (v *Verdict) say(notes ...string) {
	for _, note := range notes {
		if note = text.Escape(note); !slices.Contains(v.Notes, note) {
			v.Notes = append(v.Notes, note)
		}
	}
}

func (v *Verdict) unchecked(what string, err error) {
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("no answer from the server within %s", budget)
	}
	v.say(fmt.Sprintf("%s goes through unchecked: %v", what, err))
}

func (v *Verdict) reply(tool agenttool.Adapter, e agenttool.Event) []byte {
	message := ""
	if len(v.Notes) > 0 {
		message = "Overlane: " + strings.Join(v.Notes, "\nOverlane: ")
	}
	return tool.Reply(e, message, v.Blocked)
}
