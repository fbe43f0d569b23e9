package checkout

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/client"
	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/internal/local/home"
	"github.com/overlane/overlane/internal/text"
)

// projectNames is projectName, with the second name of an origin that url.BASE.insteadOf rewrites.
func (w *Workspace) projectNames(named string) ([]string, error) {
	if named == "" && w.Repo != nil {
		names := slices.DeleteFunc(w.Repo.ProjectNames(), func(name string) bool {
			return text.Name("project", name) != nil
		})
		if len(names) > 1 {
			return names, nil
		}
	}
	name, err := w.projectName(named)
	return []string{name}, err
}

// chooseProject asks the server which name the project has there, if it may have two. That finds a
// project made by a clone that spells origin otherwise, or by a release that did not follow insteadOf.
func (w *Workspace) chooseProject(ctx context.Context) error {
	if len(w.projects) < 2 {
		return nil
	}
	known, err := w.Client.Projects(ctx)
	if client.FailedAs(err, api.CodeUnauthenticated) {
		// Signing in must work, and any other command is about to be told the same.
		return nil
	}
	for _, name := range w.projects {
		if slices.ContainsFunc(known.Projects, func(p api.Project) bool { return p.Name == name }) {
			w.Client.Project = name
			break
		}
	}
	return err
}

// ProjectName lets a project be named by its repository's URL.
func ProjectName(input string) string {
	input = strings.TrimSpace(input)
	if strings.Contains(input, "://") || strings.Contains(input, "@") && strings.Contains(input, ":") {
		return git.ProjectName(input)
	}
	return input
}

func (w *Workspace) projectName(named string) (string, error) {
	if named != "" {
		name := ProjectName(named)
		return name, text.Name("project", name)
	}
	if w.Repo == nil {
		return "", nil
	}
	if name := git.ProjectName(w.Repo.Origin); name != "" {
		// A local path can be longer than a name may be.
		if text.Name("project", name) != nil {
			name = readable(filepath.Base(name)) + "-" + home.Digest(name, 12)
		}
		return name, nil
	}
	// Kept in the repository, so that it follows a move, and a new one in its place is new.
	folder := strings.TrimSuffix(filepath.Base(strings.TrimSuffix(w.Repo.CommonDir, ".git")), ".git")
	return keptName(w.Repo.SharedFile("project"), folder)
}
