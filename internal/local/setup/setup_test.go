package setup_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/internal/local/gittest"
	"github.com/overlane/overlane/internal/local/setup"
	"github.com/overlane/overlane/internal/text"
)

func newRepo(t *testing.T, files gittest.Files) *gittest.Repo {
	t.Helper()
	// The user's own core.hooksPath must not be written to.
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	repo := gittest.New(t)
	repo.Write(files)
	return repo
}

func prepare(t *testing.T, repo *gittest.Repo, target setup.Target, options setup.Options) (setup.Plan, error) {
	t.Helper()
	opened, err := git.Open(t.Context(), repo.Dir)
	if err != nil {
		t.Fatal(err)
	}
	return setup.Prepare(t.Context(), opened, target, options)
}

// apply sets a target up and returns a file's new content, which is "" if there is no such file.
func apply(t *testing.T, repo *gittest.Repo, target setup.Target, options setup.Options, file string) string {
	t.Helper()
	plan, err := prepare(t, repo, target, options)
	if err == nil {
		err = plan.Apply()
	}
	if err != nil {
		t.Fatal(err)
	}
	content, _ := os.ReadFile(repo.Path(file))
	return string(content)
}

// keeps reports whether edited is original with text inserted.
func keeps(edited, original string) bool {
	for i := range len(edited) {
		original = strings.TrimPrefix(original, edited[i:i+1])
	}
	return original == ""
}

func TestInstallingOnlyAddsAndRemovingRestores(t *testing.T) {
	const settings = "{\n\t\"z\": 1.50e3, \"big\": 12345678901234567890,\n\t\"hooks\": {\n\t\t\"PreToolUse\": [\n\t\t\t{\"matcher\": \"Bash\", \"hooks\": [{\"command\": \"a && b <c \\u00e9\"}]}\n\t\t]\n\t},\n\t\"a\": [1, 2]\n}\n"
	for _, c := range []struct {
		target              setup.Target
		file, content, adds string
	}{
		{"claude", ".claude/settings.json", settings, "\n\t\t\t\t\t\t\"command\": \"overlane hook claude --block\","},
		{"claude", ".claude/settings.json", `{"model":"x"}`, "overlane hook claude --block"},
		{"claude", ".claude/settings.json", "", "overlane hook claude --block"},
		{"claude", ".mcp.json", "{\n  \"mcpServers\": {\n    \"db\": {\"command\": \"db\"}\n  }\n}\n", `"overlane": {`},
		{"codex", ".codex/hooks.json", settings, "apply_patch"},
		{"codex", ".codex/config.toml", "# mine\nmodel = \"x\"\n\n[mcp_servers.db]\ncommand = \"db\" # ours\n",
			"[mcp_servers.overlane]"},
		{"codex", ".codex/config.toml", "", "env_vars"},
		{"cursor", ".cursor/hooks.json",
			"{\n  \"version\": 1,\n  \"hooks\": {\n    \"preToolUse\": [{\"command\": \"lint\"}]\n  }\n}\n", "overlane hook cursor --block"},
		{"cursor", ".cursor/hooks.json", "", `"version": 1`},
		{"gemini", ".gemini/settings.json", "", "overlane hook gemini --block"},
		{"opencode", ".opencode/plugins/overlane.js", "", `"overlane hook opencode --block"`},
		{"opencode", "opencode.json", "{\n  \"$schema\": \"s\",\n  \"model\": \"x\"\n}\n", `"type": "local"`},
		{setup.Git, ".git/hooks/pre-commit", "", "#!/bin/sh\noverlane hook git --block"},
	} {
		forms := []string{c.content}
		if strings.Contains(c.content, "\n") {
			forms = append(forms, "\ufeff"+strings.ReplaceAll(c.content, "\n", "\r\n"))
		}
		for _, original := range forms {
			repo := newRepo(t, nil)
			if original != "" {
				repo.Write(gittest.Files{c.file: original})
			}
			apply(t, repo, c.target, setup.Options{AutoClaim: true}, c.file)
			installed := apply(t, repo, c.target, setup.Options{Block: true}, c.file)
			if !keeps(installed, original) || !strings.Contains(installed, c.adds) ||
				strings.Contains(installed, "--auto-claim") ||
				strings.HasSuffix(c.file, ".json") && !json.Valid(text.FromFile([]byte(installed))) ||
				strings.Contains(original, "\r") && strings.Count(installed, "\r\n") != strings.Count(installed, "\n") {
				t.Errorf("%q became:\n%s", original, installed)
			}
			if again := apply(t, repo, c.target, setup.Options{Block: true}, c.file); again != installed {
				t.Errorf("a second run gives:\n%s", again)
			}
			if removed := apply(t, repo, c.target, setup.Options{Remove: true}, c.file); removed != original {
				t.Errorf("after removal: %q, want %q", removed, original)
			}
		}
	}
}

func TestAnUnreadableFileIsRefusedWithItsCause(t *testing.T) {
	for _, c := range []struct {
		target               setup.Target
		file, content, cause string
	}{
		{"claude", ".claude/settings.json", "{\n\"a\": 1,\n}", "line 3"},
		{"claude", ".claude/settings.json", "// mine\n{}", "line 1"},
		{"claude", ".claude/settings.json", "[]", "JSON object"},
		{"claude", ".claude/settings.json", `{"hooks": []}`, `"hooks" must be like {}`},
		{"claude", ".mcp.json", `{"mcpServers": {}, "mcpServers": {}}`, "twice"},
		{"codex", ".codex/config.toml", "a = 1\nb = ", "line 2"},
		{"codex", ".codex/config.toml", `mcp_servers = { db = { command = "db" } }`, "inline"},
		{"opencode", ".opencode/plugins/overlane.js", "// mine", "not Overlane's"},
		{setup.Git, "lefthook.yml", "pre-commit: {jobs: []}\n", "add: overlane: {run:"},
		{setup.Git, ".pre-commit-config.yaml", "repos: []\n", "add: {repo: local"},
		{setup.Git, ".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n", "not executable"},
	} {
		_, err := prepare(t, newRepo(t, gittest.Files{c.file: c.content}), c.target, setup.Options{})
		if err == nil || !strings.Contains(err.Error(), c.cause) || !strings.Contains(err.Error(), c.file) {
			t.Errorf("%q: got %v, want %s", c.content, err, c.cause)
		}
	}
}

func TestTheUsersAdjustmentsStay(t *testing.T) {
	const (
		file     = ".claude/settings.json"
		adjusted = `{"hooks": {"PreToolUse": [{"matcher": "Edit", "hooks": [{"command": "lint"}, {"command": "/opt/overlane hook claude --agent x"}]}]}}`
		server   = `{"mcpServers": {"overlane": {"command": "/opt/overlane"}}}`
	)
	repo := newRepo(t, gittest.Files{"dotfiles/settings.json": adjusted, ".mcp.json": server, ".claude/keep": ""})
	if os.Symlink("../dotfiles/settings.json", repo.Path(file)) != nil || os.Chmod(repo.Path(file), 0o600) != nil {
		t.Fatal("no link")
	}
	installed := apply(t, repo, "claude", setup.Options{Block: true}, "dotfiles/settings.json")
	if !strings.Contains(installed, `"/opt/overlane hook claude --block --agent x"}]}]`) {
		t.Errorf("got %s", installed)
	}
	if info, err := os.Stat(repo.Path(file)); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("mode: %v, %v", info, err)
	}
	if got := apply(t, repo, "claude", setup.Options{}, ".mcp.json"); got != server {
		t.Errorf("got %s", got)
	}
	if got := apply(t, repo, "claude", setup.Options{Remove: true},
		file); got != `{"hooks": {"PreToolUse": [{"matcher": "Edit", "hooks": [{"command": "lint"}]}]}}` {
		t.Errorf("got %s", got)
	}
}

func TestAManagersFileGainsOneEntryAndLosesItAgain(t *testing.T) {
	for _, c := range []struct{ file, content, adds string }{
		{".pre-commit-config.yaml", "# mine\nrepos:\n# first\n-   repo: meta\n    hooks: []\n", "repos:\n- {repo: local"},
		{".pre-commit-config.yaml", "\ufefffail_fast: true\r\nrepos:\r\n  - repo: meta\r\n", "repos:\r\n  - {repo: local"},
		{"lefthook.yml", "# nothing yet\n", "pre-commit:\n  commands:\n    overlane: {"},
		{"lefthook.yml", "pre-commit:\n    parallel: true\n", "pre-commit:\n    commands:\n      overlane: {"},
		{".lefthook.yml", "pre-commit:\n  commands:\n    lint:\n      run: lint\n", "  commands:\n    overlane: {"},
	} {
		repo := newRepo(t, gittest.Files{c.file: c.content})
		apply(t, repo, setup.Git, setup.Options{ByLine: true}, c.file)
		installed := apply(t, repo, setup.Git, setup.Options{Block: true}, c.file)
		if !keeps(installed, c.content) || !strings.Contains(installed, c.adds) ||
			strings.Count(installed, "hook git") != 1 || !strings.Contains(installed, "hook git --block ||") {
			t.Errorf("%q became:\n%s", c.content, installed)
		}
		if removed := apply(t, repo, setup.Git, setup.Options{Remove: true}, c.file); removed != c.content {
			t.Errorf("after removal: %q, want %q", removed, c.content)
		}
	}
}

func TestPermissionsAreWrittenOnlyOnRequest(t *testing.T) {
	for _, c := range []struct {
		target                    setup.Target
		file, content, permission string
	}{
		{"claude", ".claude/settings.json", `{"permissions": {"allow": ["Read"]}}`, `"mcp__overlane"`},
		{"codex", ".codex/config.toml", "model = \"x\"\n", "overlane]\ndefault_tools_approval_mode = \"approve\"\n"},
		{"gemini", ".gemini/settings.json", "{\n  // mine\n  \"a\": 1\n}\n", `"trust": true`},
	} {
		repo := newRepo(t, gittest.Files{c.file: c.content})
		for i, options := range []setup.Options{{}, {Unattended: true}, {Unattended: true}, {}} {
			if got := apply(t, repo, c.target, options, c.file); strings.Count(got, c.permission) != min(i, 1) {
				t.Errorf("run %d gives:\n%s", i, got)
			}
		}
		if removed := apply(t, repo, c.target, setup.Options{Remove: true}, c.file); removed != c.content {
			t.Errorf("after removal: %q, want %q", removed, c.content)
		}
	}
}

func TestAnEarlierSetupIsBroughtUpToDate(t *testing.T) {
	const file = ".codex/hooks.json"
	repo := newRepo(t, gittest.Files{
		file: `{"hooks": {"PreToolUse": [{"matcher": "apply_patch", "hooks": [{"command": "overlane hook codex --block"}]}]}}`,
	})
	got := apply(t, repo, "codex", setup.Options{Block: true}, file)
	if !strings.Contains(got, `"apply_patch|Bash|`) || !strings.Contains(got, `"Stop"`) ||
		strings.Contains(got, "--block") {
		t.Errorf("got %s", got)
	}
	apply(t, repo, "claude", setup.Options{}, file)
	if listed := repo.Git("status", "--porcelain", "-uall"); strings.Contains(listed, "settings.local.json") {
		t.Errorf("a personal file would be committed:\n%s", listed)
	}
}
