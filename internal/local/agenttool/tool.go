// Package agenttool knows the coding tools that agents run in. Each has one file here, with
// its configuration, its events, its replies and its ids; no other package names a tool.
package agenttool

import (
	"context"
	"maps"
	"slices"
)

// Name names a coding tool, in commands too.
type Name string

// Other is any MCP client that is not recognised.
const Other Name = "other"

// Tool is the coding tool that a process runs under. Under one, a person's token counts
// as an agent's.
type Tool struct {
	Name Name `json:"name"`
	// Conversation tells apart the agents that share the main checkout; subagents have their
	// conversation's. It is empty unless the tool gives one id to commands, hooks and MCP calls
	// alike, since otherwise an agent would be kept out of its own claims.
	Conversation string `json:"conversation"`
}

// Adapter is all that is particular to one coding tool.
type Adapter interface {
	Setup() Setup
	// Identify recognises the tool by this process's environment, or by an MCP call's _meta.
	Identify(meta map[string]any) Caller
	// Read decodes a hook's input. Even with an error, the event is one that Reply can answer.
	Read(input []byte) (Event, error)
	// Reply words a message, which may be empty or a refusal, for the hook's standard output.
	// To refuse a stop is to have the model go on.
	Reply(e Event, message string, refuse bool) []byte
}

// Versioned is an Adapter that knows of versions of its tool with which it does not work.
type Versioned interface {
	// Unsupported returns an error if the tool on PATH is one of them.
	Unsupported(ctx context.Context, job Job) error
}

// Caller is where a command or an MCP call comes from.
type Caller struct {
	Tool
	// Call is the id under which the tool's hook announces an MCP call, if it runs.
	Call string
	// Sandbox names what keeps this command from the server, if the tool says that something does.
	Sandbox string
}

// adapters is filled by each tool's file.
var adapters = map[Name]Adapter{}

// For returns a tool's adapter, or nil.
func For(name Name) Adapter { return adapters[name] }

// Names lists the tools.
func Names() []Name { return slices.Sorted(maps.Keys(adapters)) }

// Identify recognises the tool behind an MCP call or, with no meta, a command. What a call says
// counts before the environment, which a tool may have inherited from another.
func Identify(meta map[string]any) (found Caller) {
	for _, name := range Names() {
		if caller := adapters[name].Identify(meta); caller.Call != "" {
			return caller
		} else if found.Name == "" {
			found = caller
		}
	}
	return found
}

func metaText(meta map[string]any, key string) string {
	text, _ := meta[key].(string)
	return text
}

// FromEnvironment recognises a coding tool by what it gives its commands.
func FromEnvironment() Tool { return Identify(nil).Tool }
