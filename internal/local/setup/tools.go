package setup

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/tailscale/hujson"

	"github.com/overlane/overlane/internal/local/agenttool"
)

// toolFile is one of a coding tool's files, and what is to become of it.
type toolFile struct {
	agenttool.File
	target Target
	Options
}

func (t toolFile) edit(old string) (string, error) {
	if filepath.Ext(t.Path) == ".toml" {
		return t.editTOML(old)
	}
	return editJSON(old, func(root node) error { return cmp.Or(t.editHooks(root), t.editServer(root)) })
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

// editServer adds the MCP entry. One that is there is the user's to adjust, and stays.
func (t toolFile) editServer(root node) error {
	if t.Server == "" {
		return nil
	}
	servers, found, err := root.child(t.Servers, emptyObject, !t.Remove)
	if err != nil || !found {
		return err
	}
	_, present, err := servers.child("overlane", emptyObject, false)
	if present && t.Remove {
		servers.removeMember("overlane")
		root.removeIfEmpty(t.Servers, servers)
	} else if !present && !t.Remove {
		servers.add("overlane", t.Server)
	}
	return err
}

// hookCommand matches our hook, however the program is spelled, and then the flags that we manage.
func hookCommand(target Target) *regexp.Regexp {
	return regexp.MustCompile(`(\boverlane(?:\.exe)?["']? +hook +` + string(target) + `\b)(?: +--block| +--auto-claim)*`)
}

func (t toolFile) editHooks(root node) error {
	if t.Hooks == nil {
		return nil
	}
	if t.Flat && !t.Remove && root.find("version") == nil {
		root.add("version", "1")
	}
	hooks, found, err := root.child("hooks", emptyObject, !t.Remove)
	if err != nil || !found {
		return err
	}
	for _, event := range t.Hooks {
		list, found, err := hooks.child(event.Event, emptyArray, !t.Remove)
		if err != nil {
			return err
		}
		if !found {
			continue
		}
		switch had := t.editEntries(list.Value); {
		case had && t.Remove:
			hooks.removeIfEmpty(event.Event, list)
			root.removeIfEmpty("hooks", hooks)
		case !had && !t.Remove:
			list.add("", t.entry(event))
		}
	}
	if object := root.Value.Value.(*hujson.Object); t.Remove && t.Flat && len(object.Members) == 1 && root.find("hooks") == nil {
		root.removeMember("version")
	}
	return nil
}

func (t toolFile) entry(event agenttool.Hook) string {
	command := "overlane hook " + string(t.target) + t.flags()
	if t.Flat {
		return encode(hookEntry{Command: command, Matcher: event.Matcher, Timeout: event.Timeout})
	}
	return encode(hookGroup{Matcher: event.Matcher, Hooks: []hookEntry{{Type: "command", Command: command, Timeout: event.Timeout}}})
}

// editEntries gives our hooks in a list the flags asked for, or removes them, and reports
// whether there were any. The rest of an entry, such as its matcher, may be the user's.
func (t toolFile) editEntries(list *hujson.Value) (had bool) {
	array, ok := list.Value.(*hujson.Array)
	if !ok {
		return false
	}
	ours := hookCommand(t.target)
	for i := range slices.Backward(array.Elements) {
		entry, drop := &array.Elements[i], false
		if group := entry.Find("/hooks"); group != nil && t.editEntries(group) {
			had, drop = true, isEmpty(group)
		} else if command := entry.Find("/command"); command != nil {
			if old, ok := command.Value.(hujson.Literal); ok && ours.MatchString(old.String()) {
				had, drop = true, t.Remove
				if edited := ours.ReplaceAllString(old.String(), "${1}"+t.flags()); edited != old.String() {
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
