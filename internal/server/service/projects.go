package service

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/url"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/server/auth"
	"github.com/overlane/overlane/internal/server/store"
	"github.com/overlane/overlane/internal/text"
)

// List lists the projects that the caller belongs to.
func (s Projects) List(ctx context.Context, c auth.Caller) (api.ProjectList, error) {
	list := api.ProjectList{Projects: []api.Project{}}
	if _, err := s.Auth.WhoAmI(ctx, c); err != nil {
		return list, err
	}
	projects, err := s.store.Projects(ctx)
	for _, p := range projects {
		if c.BelongsTo(p.Name) {
			list.Projects = append(list.Projects, describeProject(p, ""))
		}
	}
	return list, err
}

// Project describes one project.
func (s Projects) Project(ctx context.Context, a Access) (api.Project, error) {
	return locked(ctx, s.core, a, needs{}, func(t *transaction) (api.Project, error) {
		p, err := t.tx.Project(t.ctx, a.Project)
		return describeProject(p, ""), err
	})
}

// describeProject never shows the stored secret, only one that the caller has just set.
func describeProject(p store.Project, newSecret string) api.Project {
	p.WebhookSecret = newSecret
	if p.Provider != api.ProviderOverlane {
		p.WebhookPath = "/v1/projects/" + url.PathEscape(p.Name) + "/webhooks/" + string(p.Provider)
	}
	return p.Project
}

// CreateProject makes a project. Only an administrator may.
func (s Projects) CreateProject(ctx context.Context, c auth.Caller, r api.ProjectRequest) (api.Project, error) {
	if _, err := s.Auth.WhoAmI(ctx, c); err != nil {
		return api.Project{}, err
	}
	if c.Project != "" {
		return api.Project{}, api.Fail(api.CodeForbidden, "only the server's administrator can create a project").
			Run("overlane whoami")
	}
	connection, err := readConnection(r.Connection)
	if err = text.FirstInvalid(c.InPerson(), checkProjectName(r.Name), err); err != nil {
		return api.Project{}, err
	}
	created, err := s.store.CreateProject(ctx, r.Name, connection, c.Actor())
	if err != nil {
		return api.Project{}, err
	}
	if !created {
		return api.Project{}, api.Fail(api.CodeAlreadyExists, "the project %q already exists", r.Name).
			Run("overlane project list")
	}
	p, err := s.store.Project(ctx, r.Name)
	return describeProject(p, connection.WebhookSecret), err
}

// Connect sets the project's provider, and for a forge a new webhook secret.
func (s Projects) Connect(ctx context.Context, a Access, c api.Connection) (api.Project, error) {
	c, err := readConnection(c)
	if err != nil {
		return api.Project{}, err
	}
	return locked(ctx, s.core, a, administering, func(t *transaction) (api.Project, error) {
		if err := t.tx.Connect(t.ctx, c); err != nil {
			return api.Project{}, err
		}
		t.board.Log(api.EventProject, a.Actor(), "provider set to "+string(c.Provider), t.now)
		p, err := t.tx.Project(t.ctx, a.Project)
		return describeProject(p, c.WebhookSecret), err
	})
}

func readConnection(c api.Connection) (api.Connection, error) {
	if c.Provider = cmp.Or(c.Provider, api.ProviderOverlane); c.Provider != api.ProviderOverlane {
		c.WebhookSecret = cmp.Or(c.WebhookSecret, rand.Text())
	} else {
		c.WebhookSecret = ""
	}
	return c, text.FirstInvalid(text.OneOf("provider", c.Provider, api.Providers()...),
		text.Line("webhook_secret", c.WebhookSecret, api.MaxLabelLength))
}

// DeleteProject removes a project with its claims, tokens and history.
func (s Projects) DeleteProject(ctx context.Context, a Access) (api.Project, error) {
	return locked(ctx, s.core, a, administering, func(t *transaction) (api.Project, error) {
		p, err := t.tx.Project(t.ctx, a.Project)
		if err != nil {
			return api.Project{}, err
		}
		// What was just settled must not be saved into a project that is gone.
		t.board.TakeChanges()
		s.options.Log.Info("deleting a project", "project", a.Project, "by", a.Principal)
		return describeProject(p, ""), t.tx.DeleteProject(t.ctx)
	})
}
