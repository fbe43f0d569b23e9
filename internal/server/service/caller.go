package service

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/server/store"
)

// Caller is who makes a request. Its token may have come from a cache, so every
// operation asks the database again whether the token is still valid.
type Caller struct {
	api.Identity
	hash tokenHash
	// trusted marks a webhook whose signature has been checked, which has no token.
	trusted bool
}

type tokenHash [sha256.Size]byte

func hashToken(secret string) tokenHash { return sha256.Sum256([]byte(secret)) }

// Actor is the caller as claims and events name it.
func (c Caller) Actor() api.Actor { return api.Actor{Principal: c.Principal, Agent: c.Agent} }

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
func (c Caller) Can(p Permission) bool { return c.permit(p) == nil }

func (c Caller) permit(p Permission) error {
	needs := api.RoleEditor
	if p == ToAdminister {
		needs = api.RoleOwner
	}
	switch {
	case p == ToRead:
		return nil
	case c.Role != api.RoleOwner && c.Role != needs:
		return api.Fail(api.CodeForbidden, "this needs the role %s, and %s has the role %s",
			needs, c.Principal, c.Role).Run("overlane whoami")
	case p != ToWrite:
		return c.inPerson()
	}
	return nil
}

func (c Caller) inPerson() error {
	if c.Kind == api.KindPerson {
		return nil
	}
	return api.Fail(api.CodeForbidden,
		"only a person may do this, and %s is acting as %s here: ask a person to run it in their own terminal",
		c.Principal, c.Kind).Run("overlane whoami")
}

func (c Caller) belongsTo(project string) bool { return c.Project == "" || c.Project == project }

func errBadToken() error {
	return api.Fail(api.CodeUnauthenticated, "the token is unknown, revoked or expired").Run(api.DoLogin)
}

// Authenticate finds the caller of a token. source is the network address that it came
// from, which is throttled if it keeps sending bad ones.
func (s *core) Authenticate(ctx context.Context, secret, source string) (Caller, error) {
	hash := hashToken(secret)
	if token, seen := s.tokens.Load(hash); seen {
		return Caller{Identity: api.Identity{Token: token.(api.Token)}, hash: hash}, nil
	}
	if s.throttle.exhausted(source) {
		return Caller{}, api.Fail(api.CodeThrottled, "too many bad tokens have come from this address; try again")
	}
	token, err := s.store.ValidToken(ctx, hash[:])
	if errors.Is(err, store.ErrNotFound) {
		s.throttle.count(source)
		return Caller{}, errBadToken()
	} else if err != nil {
		return Caller{}, err
	}
	s.tokens.Store(hash, token)
	return Caller{Identity: api.Identity{Token: token}, hash: hash}, nil
}

// WhoAmI confirms the caller.
func (s *core) WhoAmI(ctx context.Context, c Caller) (api.Identity, error) {
	valid, err := s.store.StillValid(ctx, c.ID)
	if err == nil && !valid {
		err = s.reject(c)
	}
	return c.Identity, err
}

func (s *core) reject(c Caller) error {
	s.tokens.Delete(c.hash)
	return errBadToken()
}

// turnAway explains a refusal that needs no lock. A dead token comes first, so that it
// learns nothing about projects or roles.
func (s *core) turnAway(ctx context.Context, c Caller, project string, otherwise error) error {
	if _, err := s.WhoAmI(ctx, c); err != nil {
		return err
	}
	if c.belongsTo(project) {
		return otherwise
	}
	_, err := s.store.Project(ctx, project)
	if errors.Is(err, store.ErrNotFound) {
		return api.Fail(api.CodeUnknownProject, "this server has no project %q; your token is for %q",
			project, c.Project).Run("overlane project list")
	}
	return cmp.Or(err, error(api.Fail(api.CodeForbidden, "your token is for the project %q, not %q",
		c.Project, project).Run("overlane whoami")))
}
