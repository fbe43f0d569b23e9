package auth

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/server/store"
)

// Authenticator turns tokens and sessions into callers.
type Authenticator struct {
	store    *store.Store
	tokens   sync.Map // tokenHash -> api.Token
	throttle throttle
}

// New returns an Authenticator on a database.
func New(db *store.Store) *Authenticator { return &Authenticator{store: db} }

func errBadToken() error {
	return api.Fail(api.CodeUnauthenticated, "the token is unknown, revoked or expired").Run(api.DoLogin)
}

// Authenticate finds the caller of a token. source is the network address that it came
// from, which is throttled if it keeps sending bad ones.
func (a *Authenticator) Authenticate(ctx context.Context, secret, source string) (Caller, error) {
	hash := hashToken(secret)
	if token, seen := a.tokens.Load(hash); seen {
		return Caller{Identity: api.Identity{Token: token.(api.Token)}, hash: hash}, nil
	}
	if a.throttle.exhausted(source) {
		return Caller{}, api.Fail(api.CodeThrottled, "too many bad tokens have come from this address; try again")
	}
	token, err := a.store.ValidToken(ctx, hash[:])
	if errors.Is(err, store.ErrNotFound) {
		a.throttle.count(source)
		return Caller{}, errBadToken()
	} else if err != nil {
		return Caller{}, err
	}
	a.tokens.Store(hash, token)
	return Caller{Identity: api.Identity{Token: token}, hash: hash}, nil
}

// WhoAmI confirms the caller.
func (a *Authenticator) WhoAmI(ctx context.Context, c Caller) (api.Identity, error) {
	valid, err := a.store.StillValid(ctx, c.ID)
	if err == nil && !valid {
		err = a.reject(c)
	}
	return c.Identity, err
}

// Admit is WhoAmI within a transaction, which has read which of its tokens are valid.
func (a *Authenticator) Admit(c Caller, valid []api.TokenID) error {
	if c.trusted || slices.Contains(valid, c.ID) {
		return nil
	}
	return a.reject(c)
}

func (a *Authenticator) reject(c Caller) error {
	a.tokens.Delete(c.hash)
	return errBadToken()
}
