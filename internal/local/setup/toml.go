package setup

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// editTOML edits lines, which keeps comments and order, and then parses the result
// to prove that only our entry changed.
func (t toolFile) editTOML(old string) (string, error) {
	before, present, err := t.readTOML(old)
	if err != nil || present != t.Remove {
		return old, err
	}
	end := lineEnd(old)
	edited := t.withoutServer(old, end)
	if !t.Remove {
		edited = old
		if old != "" {
			edited = strings.TrimSuffix(old, end) + end + end
		}
		edited += strings.ReplaceAll("["+t.Servers+".overlane]\n"+t.Server, "\n", end)
	}
	if after, present, err := t.readTOML(edited); err != nil || present == t.Remove || !reflect.DeepEqual(before, after) {
		return "", fmt.Errorf("%[1]s is written inline; write each server as a table, like [%[1]s.NAME]", t.Servers)
	}
	return edited, nil
}

// readTOML returns all but our entry, and whether that is present.
func (t toolFile) readTOML(content string) (others map[string]any, present bool, err error) {
	others = map[string]any{}
	err = toml.Unmarshal([]byte(content), &others)
	if malformed, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := malformed.Position()
		err = fmt.Errorf("line %d is not valid TOML: %s", line, strings.TrimPrefix(err.Error(), "toml: "))
	}
	if servers, ok := others[t.Servers].(map[string]any); ok {
		_, present = servers["overlane"]
		if delete(servers, "overlane"); len(servers) == 0 {
			delete(others, t.Servers)
		}
	}
	return others, present, err
}

// withoutServer drops our table and its subtables, but no comment.
func (t toolFile) withoutServer(content, end string) string {
	ours := regexp.MustCompile(`^\[\s*` + t.Servers + `\s*\.\s*["']?overlane["']?\s*[.\]]`)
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
