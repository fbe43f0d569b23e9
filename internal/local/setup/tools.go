package setup

import (
	"regexp"
	"slices"

	"github.com/tailscale/hujson"
)

// hookSeconds is above the time that a hook allows itself, so that it gets to say why it gave up.
const hookSeconds = 5

// tool is where a coding tool keeps its configuration, and in what form.
type tool struct {
	name                  Target
	hooksFile, serverFile string
	events                []hookEvent
	// grouped says that an event lists groups of hooks, as opposed to hooks.
	grouped    bool
	editServer func(old string, options Options) (string, error)
	notes      []string
}

type hookEvent struct {
	name, matcher string
	seconds       int
}

type hookEntry struct {
	Type    string `json:"type,omitempty"`
	Command string `json:"command"`
	Matcher string `json:"matcher,omitempty"`
	Timeout int    `json:"timeout,omitempty"`
}

type hookGroup struct {
	Matcher string      `json:"matcher,omitempty"`
	Hooks   []hookEntry `json:"hooks"`
}

type serverEntry struct {
	Type    string   `json:"type"`
	Command string   `json:"command"`
	Args    []string `json:"args"`
}

func tools() map[Target]tool {
	events := func(edits string) []hookEvent {
		// At a conversation's end the tool's own short limit stands.
		return []hookEvent{{"PreToolUse", edits, hookSeconds}, {"PostToolUse", "", hookSeconds}, {"SessionStart", "", hookSeconds}, {"SessionEnd", "", 0}}
	}
	return map[Target]tool{
		Claude: {
			name: Claude, hooksFile: ".claude/settings.json", serverFile: ".mcp.json", grouped: true,
			events: events("Edit|MultiEdit|Write|NotebookEdit|mcp__overlane__.*"), editServer: jsonServer("mcp"),
			notes: []string{
				"Claude Code asks once before it starts the MCP server of a project",
				"Claude Code gives subagents no id of their own: in one checkout they count as their conversation",
			},
		},
		Codex: {
			name: Codex, hooksFile: ".codex/hooks.json", serverFile: ".codex/config.toml", grouped: true,
			events: events("apply_patch"), editServer: editCodexServer,
			notes: []string{"Codex reads these files only in a trusted project, and runs the hooks once you have approved them with /hooks"},
		},
		Cursor: {
			name: Cursor, hooksFile: ".cursor/hooks.json", serverFile: ".cursor/mcp.json",
			events: []hookEvent{
				{"preToolUse", "Write|Delete", hookSeconds}, {"postToolUse", "", hookSeconds},
				{"sessionStart", "", hookSeconds}, {"preCompact", "", hookSeconds}, {"sessionEnd", "", hookSeconds},
			},
			// Cursor does not start a server in the project.
			editServer: jsonServer("mcp", "--dir", "${workspaceFolder}"),
			notes: []string{
				"Cursor gives MCP calls no conversation id, so its conversations in one checkout are one agent; give each a worktree to keep them apart",
			},
		},
	}
}

// jsonServer adds the MCP entry. One that is there is the user's to adjust, and stays.
func jsonServer(args ...string) func(string, Options) (string, error) {
	return func(old string, options Options) (string, error) {
		return editJSON(old, options, func(root node, options Options) error {
			servers, found, err := root.child("mcpServers", emptyObject, !options.Remove)
			if err != nil || !found {
				return err
			}
			_, present, err := servers.child("overlane", emptyObject, false)
			if present && options.Remove {
				servers.removeMember("overlane")
				root.removeIfEmpty("mcpServers", servers)
			} else if !present && !options.Remove {
				servers.add("overlane", encode(serverEntry{Type: "stdio", Command: "overlane", Args: args}))
			}
			return err
		})
	}
}

// hookCommand matches our hook, however the program is spelled, and then the flags that we manage.
func hookCommand(target Target) *regexp.Regexp {
	return regexp.MustCompile(`(\boverlane(?:\.exe)?["']? +hook +` + string(target) + `\b)(?: +--block| +--auto-claim)*`)
}

func (t tool) editHooks(root node, options Options) error {
	if !t.grouped && !options.Remove && root.find("version") == nil {
		root.add("version", "1")
	}
	hooks, found, err := root.child("hooks", emptyObject, !options.Remove)
	if err != nil || !found {
		return err
	}
	for _, event := range t.events {
		list, found, err := hooks.child(event.name, emptyArray, !options.Remove)
		if err != nil {
			return err
		}
		if !found {
			continue
		}
		switch had := t.editEntries(list.Value, options); {
		case had && options.Remove:
			hooks.removeIfEmpty(event.name, list)
			root.removeIfEmpty("hooks", hooks)
		case !had && !options.Remove:
			list.add("", t.entry(event, options))
		}
	}
	if object := root.Value.Value.(*hujson.Object); options.Remove && !t.grouped && len(object.Members) == 1 && root.find("hooks") == nil {
		root.removeMember("version")
	}
	return nil
}

func (t tool) entry(event hookEvent, options Options) string {
	command := "overlane hook " + string(t.name) + options.flags()
	if !t.grouped {
		return encode(hookEntry{Command: command, Matcher: event.matcher, Timeout: event.seconds})
	}
	return encode(hookGroup{Matcher: event.matcher, Hooks: []hookEntry{{Type: "command", Command: command, Timeout: event.seconds}}})
}

// editEntries gives our hooks in a list the flags asked for, or removes them, and reports
// whether there were any. The rest of an entry, such as its matcher, may be the user's.
func (t tool) editEntries(list *hujson.Value, options Options) (had bool) {
	array, ok := list.Value.(*hujson.Array)
	if !ok {
		return false
	}
	ours := hookCommand(t.name)
	for i := range slices.Backward(array.Elements) {
		entry, drop := &array.Elements[i], false
		if group := entry.Find("/hooks"); group != nil && t.editEntries(group, options) {
			had, drop = true, isEmpty(group)
		} else if command := entry.Find("/command"); command != nil {
			if old, ok := command.Value.(hujson.Literal); ok && ours.MatchString(old.String()) {
				had, drop = true, options.Remove
				if edited := ours.ReplaceAllString(old.String(), "${1}"+options.flags()); edited != old.String() {
					command.Value = hujson.String(edited)
				}
			}
		}
		if drop {
			removeAt(list, i)
		}
	}
	return had
}
