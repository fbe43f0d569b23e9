package setup

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/overlane/overlane/internal/local/agenttool"
	"github.com/overlane/overlane/internal/local/git"
)

func prepareTool(repo *git.Repo, target Target, options Options) (plan Plan, err error) {
	wanted := agenttool.For(agenttool.Name(target)).Setup()
	add := func(path string, edit func(old string) (string, error)) {
		change, unreadable := rewrite(path, edit)
		plan.Changes, err = append(plan.Changes, change), cmp.Or(err, unreadable)
	}
	inCommand := options.flags()
	if wanted.FlagsFile != "" {
		inCommand = ""
	}
	for _, file := range wanted.Files {
		root := repo.Root
		if file.Personal {
			root = repo.MainRoot()
		}
		add(filepath.Join(root, file.Path), toolFile{file, target, options, inCommand}.edit)
		if file.Personal && !options.Remove {
			add(filepath.Join(repo.CommonDir, "info", "exclude"), addingLines("/"+file.Path))
		}
	}
	if wanted.FlagsFile != "" {
		add(filepath.Join(repo.Root, wanted.FlagsFile), func(string) (string, error) {
			if options.Remove {
				return "", nil
			}
			return fmt.Sprintf("# The flags of overlane hook %s\n%s\n", target, strings.TrimSpace(options.flags())), nil
		})
	}
	if !options.Remove {
		plan.Notes = wanted.Notes
		if wanted.Unattended != "" && !options.Unattended {
			plan.Notes = append(plan.Notes, wanted.Unattended+"; --unattended writes that")
		}
	}
	return plan, err
}

// HasHooks reports whether a checkout has a tool's hooks.
func HasHooks(repo *git.Repo, tool agenttool.Name) bool {
	return hookCommand(Target(tool)).MatchString(readText(repo.Root, agenttool.For(tool).Setup().Files[0].Path))
}

// Outdated reports whether setup, run again with the same flags, would change a tool's hooks.
func Outdated(repo *git.Repo, tool agenttool.Name) bool {
	file, target := agenttool.For(tool).Setup().Files[0], Target(tool)
	file.Settings = nil
	old := readText(repo.Root, file.Path)
	found := hookCommand(target).FindStringSubmatch(old)
	if found == nil {
		return false
	}
	edited, err := toolFile{File: file, target: target, hookFlags: strings.TrimPrefix(found[0], found[1])}.edit(old)
	return err == nil && edited != old
}

func addingLines(lines ...string) func(string) (string, error) {
	return func(content string) (string, error) {
		end := lineEnd(content)
		for _, line := range lines {
			if !slices.Contains(strings.Fields(content), line) {
				content = strings.TrimPrefix(strings.TrimSuffix(content, end)+end+line+end, end)
			}
		}
		return content, nil
	}
}

// toolFile is one of a coding tool's files, and what is to become of it.
type toolFile struct {
	agenttool.File
	target Target
	Options
	// hookFlags are those that go into the hook's command line.
	hookFlags string
}

func (t toolFile) command() string { return "overlane hook " + string(t.target) + t.hookFlags }

func (t toolFile) edit(old string) (string, error) {
	t.Settings = slices.DeleteFunc(slices.Clone(t.Settings), func(s agenttool.Setting) bool {
		return s.Unattended && !t.Unattended && !t.Remove
	})
	switch {
	case t.Script != "":
		return t.editScript(old)
	case filepath.Ext(t.Path) == ".toml":
		return t.editTOML(old)
	}
	return editJSON(old, t.Comments, func(root node) error {
		err := t.editHooks(root)
		for _, setting := range t.Settings {
			err = cmp.Or(err, t.editSetting(root, setting))
		}
		return err
	})
}

func (t toolFile) editScript(old string) (string, error) {
	switch ours := old == "" || hookCommand(t.target).MatchString(old); {
	case !ours && t.Remove:
		return old, nil
	case !ours:
		return "", errors.New("it is not Overlane's; give it another name")
	case t.Remove:
		return "", nil
	}
	return strings.NewReplacer("HOOK", t.command(), "\n", lineEnd(old)).Replace(t.Script), nil
}

type hookEntry struct {
	Type    string            `json:"type,omitempty"`
	Command string            `json:"command"`
	Matcher string            `json:"matcher,omitempty"`
	Timeout int               `json:"timeout,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
}

type hookGroup struct {
	Matcher string      `json:"matcher,omitempty"`
	Hooks   []hookEntry `json:"hooks"`
}

// editSetting adds or removes a setting, with the objects and the list that lead to it.
func (t toolFile) editSetting(parent node, s agenttool.Setting) error {
	key, empty := s.Keys[0], emptyObject
	s.Keys = s.Keys[1:]
	switch {
	case len(s.Keys) > 0:
	case s.InList:
		empty = emptyArray
	case t.Remove:
		if !s.Preamble || len(parent.Value.Value.(*hujson.Object).Members) == 1 {
			parent.removeMember(key)
		}
		return nil
	default:
		if value := parent.find(key); value == nil || value.Value.Kind() == 'n' {
			parent.removeMember(key)
			parent.add(key, s.Value)
		}
		return nil
	}
	child, found, err := parent.child(key, empty, !t.Remove)
	if err != nil || !found {
		return err
	}
	wasEmpty := isEmpty(child.Value)
	if len(s.Keys) > 0 {
		err = t.editSetting(child, s)
	} else if slot := child.slotOf(s.Value); slot >= 0 && t.Remove {
		removeAt(child.Value, slot)
	} else if slot < 0 && !t.Remove {
		child.add("", s.Value)
	}
	if !wasEmpty {
		parent.removeIfEmpty(key, child)
	}
	return err
}

// hookCommand matches our hook, however the program is spelled, and then the flags that we manage.
func hookCommand(target Target) *regexp.Regexp {
	const flags = `(?: +--block| +--auto-claim| +--by-line)*`
	return regexp.MustCompile(`(\boverlane(?:\.exe)?["']? +hook +` + string(target) + `\b)` + flags)
}

func withFlags(target Target, command, flags string) string {
	return hookCommand(target).ReplaceAllString(command, "${1}"+flags)
}

func (t toolFile) editHooks(root node) error {
	if t.Hooks == nil {
		return nil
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
		switch had := t.editEntries(list.Value, event); {
		case had && t.Remove:
			hooks.removeIfEmpty(event.Event, list)
			root.removeIfEmpty("hooks", hooks)
		case !had && !t.Remove:
			list.add("", t.entry(event))
		}
	}
	return nil
}

func (t toolFile) entry(event agenttool.Hook) string {
	command := t.command()
	if t.Flat {
		return encode(hookEntry{Command: command, Matcher: event.Matcher, Timeout: event.Timeout})
	}
	hook := hookEntry{Type: "command", Command: command, Timeout: event.Timeout, Env: event.Env}
	return encode(hookGroup{Matcher: event.Matcher, Hooks: []hookEntry{hook}})
}

// editEntries gives our hooks in a list the flags asked for, or removes them, and reports
// whether there were any. The rest of an entry, such as its matcher, may be the user's.
func (t toolFile) editEntries(list *hujson.Value, event agenttool.Hook) (had bool) {
	array, ok := list.Value.(*hujson.Array)
	if !ok {
		return false
	}
	ours := hookCommand(t.target)
	for i := range slices.Backward(array.Elements) {
		entry, isOurs, drop := &array.Elements[i], false, false
		if group := entry.Find("/hooks"); group != nil && t.editEntries(group, event) {
			// A matcher that other hooks share is not ours to change.
			had, isOurs, drop = true, len(group.Value.(*hujson.Array).Elements) == 1, isEmpty(group)
		} else if old := stringAt(entry, "/command"); ours.MatchString(old) {
			had, isOurs, drop = true, true, t.Remove
			if edited := withFlags(t.target, old, t.hookFlags); edited != old {
				entry.Find("/command").Value = hujson.String(edited)
			}
			if event.Env != nil && entry.Find("/env") == nil {
				// An entry of an earlier release. Its own margin is not known here, so this goes on one line.
				node{Value: entry}.add("env", encode(event.Env))
			}
		}
		if isOurs && !t.Remove && event.FormerMatcher != "" && stringAt(entry, "/matcher") == event.FormerMatcher {
			entry.Find("/matcher").Value = hujson.String(event.Matcher)
		}
		if drop {
			removeAt(list, i)
		}
	}
	return had
}
