package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"strings"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/policy"
	"github.com/overlane/overlane/internal/text"
)

type tokenHash [sha256.Size]byte

func hashToken(secret string) tokenHash { return sha256.Sum256([]byte(secret)) }

// NewTokenSecret makes a credential.
func NewTokenSecret() string { return api.TokenPrefix + rand.Text() + rand.Text() }

func newTokenID() api.TokenID { return api.TokenID("tok_" + strings.ToLower(rand.Text()[:12])) }

// NewToken makes a project's token, and the hash under which to store it.
func NewToken(project string, r api.TokenRequest) (made api.NewToken, hash []byte, err error) {
	made = api.NewToken{Secret: NewTokenSecret(), Token: api.Token{
		ID: newTokenID(), Principal: strings.TrimSpace(r.Principal), Project: project,
		Role: cmp.Or(r.Role, api.RoleEditor), Kind: cmp.Or(r.Kind, api.KindPerson),
	}}
	sum := hashToken(made.Secret)
	return made, sum[:], text.FirstInvalid(
		text.Name("principal", made.Principal),
		text.OneOf("role", made.Role, api.RoleOwner, api.RoleEditor, api.RoleViewer),
		text.OneOf("kind", made.Kind, api.KindPerson, api.KindAgent, api.KindCI),
		policy.CheckDuration("expires_in", r.ExpiresIn),
	)
}

// InstallAdministrator makes secret the administrator's token if there is none yet, or
// in place of the old one. It reports whether it did.
func (a *Authenticator) InstallAdministrator(ctx context.Context, name, secret string, replace bool) (bool, error) {
	hash := hashToken(secret)
	token := api.Token{ID: newTokenID(), Principal: name, Role: api.RoleOwner, Kind: api.KindPerson}
	return a.store.InstallAdministrator(ctx, token, hash[:], replace)
}
