package checkout

import (
	"context"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/client"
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
