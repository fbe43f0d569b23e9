package hook

import (
	"encoding/json"
	"strings"

	"github.com/overlane/overlane/internal/local/agenttool"
)

// claudeReply is the form of Claude Code and of Codex, which refuses keys that it does not know.
type claudeReply struct {
	ForUser  string         `json:"systemMessage,omitempty"`
	ForEvent *claudeOutcome `json:"hookSpecificOutput,omitempty"`
}

type claudeOutcome struct {
	Event    string `json:"hookEventName"`
	ForModel string `json:"additionalContext,omitempty"`
	// Decision is never "allow", which would approve the call on the user's behalf.
	Decision string `json:"permissionDecision,omitempty"`
	Reason   string `json:"permissionDecisionReason,omitempty"`
}

type cursorReply struct {
	Permission string `json:"permission,omitempty"`
	ForUser    string `json:"user_message,omitempty"`
	ForAgent   string `json:"agent_message,omitempty"`
	Context    string `json:"additional_context,omitempty"`
}

// reachesModel reports whether the tool shows the model a reply that refuses nothing.
func (e event) reachesModel() bool {
	switch e.name {
	case postToolUse, sessionStart:
		return true
	case preToolUse, userPromptSubmit:
		return e.tool.Name != agenttool.Cursor
	}
	return false
}

// reply words a verdict for the tool. With nothing to say, it is empty.
func (e event) reply(v Verdict) []byte {
	message := ""
	if len(v.Notes) > 0 {
		message = "Overlane: " + strings.Join(v.Notes, "\nOverlane: ")
	}
	if e.tool.Name == agenttool.Cursor {
		return encode(e.cursorReply(v.Blocked, message))
	}
	return encode(e.claudeReply(v.Blocked, message))
}

func (e event) claudeReply(blocked bool, message string) (r claudeReply) {
	switch {
	case blocked:
		r.ForEvent = &claudeOutcome{Event: preToolUse, Decision: "deny", Reason: message}
	case message != "" && e.reachesModel():
		r.ForEvent = &claudeOutcome{Event: e.name, ForModel: message}
	}
	if !blocked && (e.kind == editing || e.kind == unknown) {
		r.ForUser = message
	}
	return r
}

func (e event) cursorReply(blocked bool, message string) cursorReply {
	switch {
	case blocked:
		return cursorReply{Permission: "deny", ForUser: message, ForAgent: message}
	case e.kind == editing && e.hook == agenttool.Cursor:
		// Cursor has no neutral answer, and takes a reply without a permission for a refusal.
		return cursorReply{Permission: "allow", ForUser: message, ForAgent: message}
	case e.reachesModel():
		return cursorReply{Context: message}
	}
	return cursorReply{}
}

func encode[T claudeReply | cursorReply](reply T) []byte {
	var empty T
	if reply == empty {
		return nil
	}
	// Strings always encode.
	encoded, _ := json.Marshal(reply)
	return append(encoded, '\n')
}
