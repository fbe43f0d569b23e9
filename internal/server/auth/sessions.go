package auth

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/server/store"
)

const (
	linkLife    = 5 * time.Minute
	sessionLife = 7 * 24 * time.Hour
)

// Session is a secret that a browser holds: a cookie, or the code of a one-time link.
type Session struct {
	Secret string
	Ends   time.Time
}

func (a *Authenticator) newSession(
	ctx context.Context, stored store.Session, lasts time.Duration,
) (session Session, err error) {
	session.Secret = rand.Text() + rand.Text()
	hash := hashToken(session.Secret)
	stored.Hash = hash[:]
	session.Ends, err = a.store.CreateSession(ctx, stored, lasts)
	return session, err
}

// CreateLink makes the code of a link that signs a person's browser in, once.
func (a *Authenticator) CreateLink(ctx context.Context, c Caller, project string) (Session, error) {
	if err := c.InPerson(); err != nil {
		return Session{}, err
	}
	return a.newSession(ctx, store.Session{Token: c.ID, OneTime: true, Project: project}, linkLife)
}

// RedeemLink spends a link's code on a session, and says which project to show.
func (a *Authenticator) RedeemLink(ctx context.Context, code string) (session Session, project string, err error) {
	hash := hashToken(code)
	link, err := a.store.TakeSession(ctx, hash[:], true)
	if errors.Is(err, store.ErrNotFound) {
		err = api.Fail(api.CodeUnauthenticated, "this sign-in link has been used or has expired").Run("overlane ui")
	}
	if err != nil {
		return session, "", err
	}
	session, err = a.newSession(ctx, store.Session{Token: link.Token}, sessionLife)
	return session, link.Project, err
}

// SignIn starts a session for a person.
func (a *Authenticator) SignIn(ctx context.Context, c Caller) (Session, error) {
	if _, err := a.WhoAmI(ctx, c); err != nil {
		return Session{}, err
	}
	if c.Kind != api.KindPerson {
		return Session{}, api.Fail(api.CodeForbidden,
			"this is a token of kind %s; only a person's token can sign in", c.Kind)
	}
	return a.newSession(ctx, store.Session{Token: c.ID}, sessionLife)
}

// Resume returns the caller behind a session. Revoking its token ends it.
func (a *Authenticator) Resume(ctx context.Context, secret string) (Caller, error) {
	hash := hashToken(secret)
	token, err := a.store.SessionToken(ctx, hash[:])
	if errors.Is(err, store.ErrNotFound) {
		err = api.Fail(api.CodeUnauthenticated, "you are not signed in").Run("overlane ui")
	}
	return Caller{Identity: api.Identity{Token: token, Agent: "web"}}, err
}

// SignOut ends a session.
func (a *Authenticator) SignOut(ctx context.Context, secret string) error {
	hash := hashToken(secret)
	if _, err := a.store.TakeSession(ctx, hash[:], false); !errors.Is(err, store.ErrNotFound) {
		return err
	}
	return nil
}
