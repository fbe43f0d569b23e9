package setup

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/overlane/overlane/internal/local/agenttool"
)

// editTOML adds the first setting as a table and the others as its keys. It edits lines, which keeps
// comments and order, and then parses the result to prove that only our table changed.
func (t toolFile) editTOML(old string) (string, error) {
	table := t.Settings[0]
	before, ours, err := readTOML(old, table.Keys)
	if err != nil {
		return old, err
	}
	end, edited, header := lineEnd(old), old, tableHeader(table.Keys, `\].*\n`)
	if t.Remove {
		edited = withoutTable(old, table.Keys, end)
	} else {
		if ours == nil && old != "" {
			edited = strings.TrimSuffix(old, end) + end + end
		}
		if ours == nil {
			edited += strings.ReplaceAll("["+strings.Join(table.Keys, ".")+"]\n"+table.Value, "\n", end)
		}
		for _, s := range t.Settings[1:] {
			if key := s.Keys[len(table.Keys)]; ours[key] == nil {
				edited = header.ReplaceAllString(edited, "${0}"+key+" = "+s.Value+end)
			}
		}
	}
	after, ours, err := readTOML(edited, table.Keys)
	lacking := slices.ContainsFunc(t.Settings[1:], func(s agenttool.Setting) bool { return ours[s.Keys[2]] == nil })
	if err != nil || (ours != nil) == t.Remove || lacking && !t.Remove || !reflect.DeepEqual(before, after) {
		return "", fmt.Errorf("%[1]s is written inline; write each server as a table, like [%[1]s.NAME]", table.Keys[0])
	}
	return edited, nil
}

func tableHeader(keys []string, then string) *regexp.Regexp {
	return regexp.MustCompile(`(?m)^[ \t]*\[\s*` + keys[0] + `\s*\.\s*["']?` + keys[1] + `["']?\s*` + then)
}

// readTOML returns all but our table, and that table if it is there.
func readTOML(content string, keys []string) (others, ours map[string]any, err error) {
	others = map[string]any{}
	err = toml.Unmarshal([]byte(content), &others)
	if malformed, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := malformed.Position()
		err = fmt.Errorf("line %d is not valid TOML: %s", line, strings.TrimPrefix(err.Error(), "toml: "))
	}
	if servers, ok := others[keys[0]].(map[string]any); ok {
		ours, _ = servers[keys[1]].(map[string]any)
		delete(servers, keys[1])
		if len(servers) == 0 {
			delete(others, keys[0])
		}
	}
	return others, ours, err
}

// withoutTable drops our table and its subtables, but no comment.
func withoutTable(content string, keys []string, end string) string {
	ours := tableHeader(keys, `[.\]]`)
	var kept string
	inside := false
	for line := range strings.Lines(content) {
		trimmed := strings.TrimSpace(line)
		if strings.HasPrefix(trimmed, "[") {
			if inside = ours.MatchString(trimmed); inside && strings.HasSuffix(kept, end+end) {
				kept = strings.TrimSuffix(kept, end)
			}
		}
		if !inside || trimmed == "" || strings.HasPrefix(trimmed, "#") {
			kept += line
		}
	}
	return kept
}
