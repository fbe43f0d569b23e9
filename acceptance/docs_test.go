package acceptance

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/overlane/overlane/internal/local/gittest"
	"github.com/overlane/overlane/internal/reference"
)

func TestGeneratedFilesAreCurrent(t *testing.T) {
	openAPI, err := reference.OpenAPI()
	check(t, err)
	for path, want := range map[string][]byte{"../api/openapi.yaml": openAPI, "../docs/commands.md": reference.Markdown()} {
		if got, err := os.ReadFile(path); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s is out of date, so run make generate (%v)", path, err)
		}
	}
}

func TestEveryHelpTextHasAnExample(t *testing.T) {
	for _, cmd := range reference.Commands() {
		if !strings.Contains(cmd.CommandPath(), "completion") && !strings.Contains(cmd.Example, "overlane ") {
			t.Errorf("%s has no example", cmd.CommandPath())
		}
	}
}

func (u user) shell(script string) {
	u.t.Helper()
	u.program = "bash"
	u.run(0, "-euc", script)
}

// Blocks of overlane commands are run as they stand; one of make targets has to name real ones.
func TestTheReadmesCommandsRun(t *testing.T) {
	u, repo := newUser(t)
	repo.Commit(gittest.Files{"src/app.py": strings.Repeat("pass\n", 200), "Makefile": "test:\n"})
	repo.Branch("feat/billing", "main", gittest.Files{"src/billing/rate.go": "rate\n"})
	readme, err := os.ReadFile("../README.md")
	check(t, err)
	ran := 0
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(string(readme), -1) {
		if strings.HasPrefix(block[1], "overlane ") {
			u.with("BROWSER=true").shell(block[1])
			ran++
		}
	}
	targets := regexp.MustCompile(`(?m)(?:^|\x60)make (\w+)`).FindAllStringSubmatch(string(readme), -1)
	for _, target := range targets {
		u.in("..").shell("make --dry-run " + target[1])
	}
	if ran == 0 || len(targets) == 0 {
		t.Errorf("found %d blocks of commands and %d make targets", ran, len(targets))
	}
}

func TestTheDemoRuns(t *testing.T) {
	u, _ := newUser(t)
	binary, err := exec.LookPath("overlane")
	check(t, err)
	u.program = "../scripts/demo.sh"
	if out := u.in(".").run(0, binary); !strings.Contains(out.stdout, "\nready feat/rounding") ||
		!strings.Contains(out.stdout, "\nrefused feat/receipt") || !strings.Contains(out.stdout, "\nlanded 1 branch") {
		t.Errorf("the demo did not go from claim to landed:\n%s", out.stdout)
	}
}

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	pages, err := filepath.Glob("../docs/*.md")
	check(t, err)
	for _, page := range append(pages, "../README.md", "../CONTRIBUTING.md") {
		content, err := os.ReadFile(page)
		check(t, err)
		for _, link := range regexp.MustCompile(`\]\(([^):#]+)[)#]`).FindAllStringSubmatch(string(content), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), link[1])); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}
