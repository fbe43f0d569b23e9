package agenttool

import (
	"strings"

	"github.com/overlane/overlane/api"
)

// MCPTool names the MCP tool that does a command's job, or returns "".
func MCPTool(verb api.Verb) string {
	return map[api.Verb]string{
		api.DoAcquire: "claim_path", api.DoWait: "wait_claim", api.DoRenew: "renew_claim", api.DoRelease: "release_claim",
		api.DoList: "list_claims", api.DoShow: "list_claims", "overlane claim check": "list_claims",
		api.DoConflicts: "check_conflicts", api.DoReadiness: "check_readiness", api.DoSync: "sync_branch",
		api.DoQueueWait: "wait_landing", api.DoQueueLog: "read_run", api.DoQueueResume: "hold_branch",
	}[verb]
}

// Call words an action as the call of an MCP tool. It returns "" if no tool does that.
func Call(a api.Action) string {
	tool := MCPTool(a.Verb)
	if tool == "" {
		return ""
	}
	var arguments []string
	add := func(given bool, words string) {
		if given {
			arguments = append(arguments, words)
		}
	}
	add(a.Claim != "" && a.Verb != api.DoShow && a.Verb != api.DoQueueWait, "claim "+string(a.Claim))
	add(a.Branch != "", "branch "+a.Branch)
	add(a.Base != "", "base "+a.Base)
	add(a.Verb == api.DoQueueResume, "resume")
	add(a.Done, "done")
	add(a.All, "all")
	add(a.Fetch, "fetch")
	for _, word := range a.Words {
		if flag, isFlag := strings.CutPrefix(word, "--"); isFlag || len(arguments) == 0 {
			add(true, flag)
		} else {
			arguments[len(arguments)-1] += " " + word
		}
	}
	return strings.TrimSuffix("call "+tool+" with "+strings.Join(arguments, ", "), " with ")
}

// Advise words an action for the agent of an event: as a call, and as a command where that works too.
func (e Event) Advise(a api.Action) string {
	call := Call(a)
	if a.Verb == api.DoAcquire {
		a.Words = append([]string{"--wait"}, a.Words...)
	}
	switch {
	case call == "" || e.Tool.Name == "":
		return "run: " + a.String()
	case e.Sandboxed:
		return call
	default:
		return call + ", or run: " + a.String()
	}
}
