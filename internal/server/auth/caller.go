// Package auth says who makes a request: it checks tokens, makes them, and keeps browsers' sessions.
// What a caller may do in a project is the service's to decide.
package auth

import (
	"github.com/overlane/overlane/api"
)

// Caller is who makes a request. Its token may have come from a cache, so every
// operation asks the database again whether the token is still valid.
type Caller struct {
	api.Identity
	hash tokenHash
	// trusted marks a caller with no token: a webhook whose signature has been checked, or the server itself.
	trusted bool
}

// Forge is the caller of a webhook whose signature has been checked.
func Forge(name string) Caller {
	return Caller{Identity: api.Identity{Token: api.Token{Principal: name, Role: api.RoleEditor}}, trusted: true}
}

// Itself is the server as a caller, which only reads.
func Itself() Caller {
	return Caller{Identity: api.Identity{Token: api.Token{Role: api.RoleViewer}}, trusted: true}
}

// Actor is the caller as claims and events name it.
func (c Caller) Actor() api.Actor { return api.Actor{Principal: c.Principal, Agent: c.Agent} }

// InPerson refuses an agent or a CI job.
func (c Caller) InPerson() error {
	if c.Kind == api.KindPerson {
		return nil
	}
	return api.Fail(api.CodeForbidden,
		"only a person may do this, and %s is acting as %s here: ask a person to run it in their own terminal",
		c.Principal, c.Kind).Run("overlane whoami")
}

// BelongsTo reports whether the caller's token is for a project, or the administrator's.
func (c Caller) BelongsTo(project string) bool { return c.Project == "" || c.Project == project }
