package setup

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// codexServer names the variables to pass on, since Codex gives a server almost none.
const codexServer = `[mcp_servers.overlane]
command = "overlane"
args = ["mcp"]
env_vars = ["OVERLANE_SERVER", "OVERLANE_TOKEN", "OVERLANE_PROJECT", "OVERLANE_AGENT", "OVERLANE_HOME", "XDG_STATE_HOME"]
`

// editCodexServer edits lines, which keeps comments and order, and then parses the result
// to prove that only our entry changed.
func editCodexServer(old string, options Options) (string, error) {
	before, present, err := readCodexConfig(old)
	if err != nil || present != options.Remove {
		return old, err
	}
	end := lineEnd(old)
	edited := withoutCodexServer(old, end)
	if !options.Remove {
		edited = old
		if old != "" {
			edited = strings.TrimSuffix(old, end) + end + end
		}
		edited += strings.ReplaceAll(codexServer, "\n", end)
	}
	if after, present, err := readCodexConfig(edited); err != nil || present == options.Remove || !reflect.DeepEqual(before, after) {
		return "", errors.New("mcp_servers is written inline; write each server as a table, like [mcp_servers.NAME]")
	}
	return edited, nil
}

// readCodexConfig returns all but our entry, and whether that is present.
func readCodexConfig(content string) (others map[string]any, present bool, err error) {
	others = map[string]any{}
	err = toml.Unmarshal([]byte(content), &others)
	if malformed, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := malformed.Position()
		err = fmt.Errorf("line %d is not valid TOML: %s", line, strings.TrimPrefix(err.Error(), "toml: "))
	}
	if servers, ok := others["mcp_servers"].(map[string]any); ok {
		_, present = servers["overlane"]
		if delete(servers, "overlane"); len(servers) == 0 {
			delete(others, "mcp_servers")
		}
	}
	return others, present, err
}

// withoutCodexServer drops our table and its subtables, but no comment.
func withoutCodexServer(content, end string) string {
	ours := regexp.MustCompile(`^\[\s*mcp_servers\s*\.\s*["']?overlane["']?\s*[.\]]`)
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
