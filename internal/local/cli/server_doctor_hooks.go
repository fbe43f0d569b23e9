package cli

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/agenttool"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/internal/local/setup"
	"github.com/overlane/overlane/internal/text"
)

func diagnoseHooks(ctx context.Context, repo *git.Repo, d *diagnosis) {
	if repo == nil || repo.Root == "" {
		return
	}
	installed, err := setup.Installed(ctx, repo)
	_, notOnPath := exec.LookPath("overlane")
	switch have := "installed for " + strings.Join(asStrings(installed), ", "); {
	case err != nil:
		d.add("hooks", warning, strings.ReplaceAll(err.Error(), "\n", "; "),
			"mend that file, then run overlane setup again")
	case len(installed) == 0:
		d.add("hooks", warning, "none: nothing tells an agent that it edits a claimed file",
			"overlane setup claude git (or another tool in place of claude)")
	case notOnPath != nil:
		d.add("hooks", warning, have+", but overlane is not on PATH", "put the overlane program's directory on PATH")
	case !slices.Contains(installed, setup.Git):
		d.add("hooks", warning, have+", but none checks a commit", "overlane setup git")
	default:
		d.add("hooks", healthy, have, "")
	}
	for _, target := range installed {
		if target != setup.Git {
			diagnoseTool(ctx, repo, agenttool.Name(target), d)
		}
	}
}

// diagnoseTool goes by what the tool has done, since it may pass over hooks that are installed.
func diagnoseTool(ctx context.Context, repo *git.Repo, tool agenttool.Name, d *diagnosis) {
	wanted, heard := agenttool.For(tool).Setup(), checkout.LastHeard(repo, tool)
	hooks, err := os.Stat(filepath.Join(repo.Root, wanted.Files[0].Path))
	var unsupported *api.Failure
	if versioned, ok := agenttool.For(tool).(agenttool.Versioned); ok {
		unsupported, _ = errors.AsType[*api.Failure](versioned.Unsupported(ctx, agenttool.Job{Root: repo.Root}))
	}
	switch name := string(tool); {
	case unsupported != nil:
		d.add(name, warning, unsupported.Cause.Message, unsupported.Next)
	case setup.Outdated(repo, tool):
		d.add(name, warning, wanted.Files[0].Path+" lacks what this version of Overlane needs",
			"overlane setup "+name+", with the flags that you gave before")
	case heard.IsZero():
		d.add(name, warning, "its hooks have never run in this checkout", wanted.Unheard)
	case err == nil && heard.Before(hooks.ModTime()):
		d.add(name, warning, "its hooks have not run since "+wanted.Files[0].Path+" changed", wanted.Unheard)
	default:
		d.add(name, healthy, "its hooks last ran in this checkout "+text.Relative(heard, time.Now()), "")
	}
}
