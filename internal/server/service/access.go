package service

import (
	"context"
	"errors"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/server/auth"
	"github.com/overlane/overlane/internal/server/store"
)

// Access is a caller and the project that it addresses.
type Access struct {
	auth.Caller
	Project string
}

// Permission is what an operation needs of its caller.
type Permission int

// The permissions.
const (
	ToRead Permission = iota
	ToWrite
	ToBreak
	ToAdminister
)

// Can reports whether the caller's role and kind give a permission in its project.
func (a Access) Can(p Permission) bool { return a.permit(p) == nil }

func (a Access) permit(p Permission) error {
	needs := api.RoleEditor
	if p == ToAdminister {
		needs = api.RoleOwner
	}
	switch {
	case p == ToRead:
		return nil
	case a.Role != api.RoleOwner && a.Role != needs:
		return api.Fail(api.CodeForbidden, "this needs the role %s, and %s has the role %s",
			needs, a.Principal, a.Role).Run("overlane whoami")
	case p != ToWrite:
		return a.InPerson()
	}
	return nil
}

// turnAway explains a refusal that needs no lock. It checks the token first, so that a revoked
// or expired one learns nothing about projects or roles.
func (s *core) turnAway(ctx context.Context, c auth.Caller, project string, otherwise error) error {
	if _, err := s.Auth.WhoAmI(ctx, c); err != nil {
		return err
	}
	if c.BelongsTo(project) {
		return otherwise
	}
	_, err := s.store.Project(ctx, project)
	if errors.Is(err, store.ErrNotFound) {
		return api.Fail(api.CodeUnknownProject, "this server has no project %q; your token is for %q",
			project, c.Project).Run("overlane project list")
	} else if err != nil {
		return err
	}
	return api.Fail(api.CodeForbidden, "your token is for the project %q, not %q", c.Project, project).
		Run("overlane whoami")
}
