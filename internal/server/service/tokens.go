package service

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/server/auth"
	"github.com/overlane/overlane/internal/text"
)

// CreateLink makes the code of a link that signs a person's browser in to the project, once.
func (s Accounts) CreateLink(ctx context.Context, a Access) (auth.Session, error) {
	if _, err := s.Snapshot(ctx, a, ToRead); err != nil {
		return auth.Session{}, err
	}
	return s.Auth.CreateLink(ctx, a.Caller, a.Project)
}

// InstallAdministrator also withdraws what a token that it replaces had queued.
func (s Accounts) InstallAdministrator(ctx context.Context, principal, secret string, replace bool) (bool, error) {
	installed, err := s.Auth.InstallAdministrator(ctx, principal, secret, replace)
	if err != nil || !installed {
		return installed, err
	}
	administrator, err := s.Auth.Authenticate(ctx, secret, "")
	if err != nil {
		return installed, err
	}
	return installed, s.withdrawFormerAdministrators(ctx, administrator)
}

// withdrawFormerAdministrators does in each project what RevokeTokens does in one.
func (s Accounts) withdrawFormerAdministrators(ctx context.Context, by auth.Caller) error {
	revoked, err := s.store.RevokedAdministratorsInQueues(ctx)
	for _, token := range revoked {
		if err == nil {
			_, err = locked(ctx, s.core, Access{by, token.Project}, needs{}, func(t *transaction) (struct{}, error) {
				t.board.WithdrawRevoked([]api.Token{token}, by.Actor(), t.now)
				return struct{}{}, nil
			})
		}
	}
	return err
}

// CreateToken makes a token for the project.
func (s Accounts) CreateToken(ctx context.Context, a Access, r api.TokenRequest) (api.NewToken, error) {
	made, hash, err := auth.NewToken(a.Project, r)
	if err != nil {
		return api.NewToken{}, err
	}
	return locked(ctx, s.core, a, administering, func(t *transaction) (api.NewToken, error) {
		made.CreatedAt = t.now
		if r.ExpiresIn != 0 {
			made.ExpiresAt = new(t.now.Add(time.Duration(r.ExpiresIn)))
		}
		t.board.Log(api.EventToken, a.Actor(),
			fmt.Sprintf("created %s for %s (%s, %s)", made.ID, made.Principal, made.Role, made.Kind), t.now)
		return made, t.tx.CreateToken(t.ctx, made.Token, hash)
	})
}

// Tokens lists the project's tokens.
func (s Accounts) Tokens(ctx context.Context, a Access) (api.TokenList, error) {
	at, err := s.Snapshot(ctx, a, ToAdminister)
	if err != nil {
		return api.TokenList{}, err
	}
	tokens, err := s.store.Tokens(ctx, at.project)
	return api.TokenList{Tokens: tokens}, err
}

// errNoSuchToken does not repeat the argument, which may be a credential given in place of its id.
func errNoSuchToken() error {
	return api.Fail(api.CodeNotFound, "the project has no token with that id or principal").Run("overlane token list")
}

// PreviewRevoke returns the tokens that a request names, and the claims that they hold.
func (s Accounts) PreviewRevoke(ctx context.Context, a Access, r api.RevokeRequest) (api.TokenList, error) {
	list, err := s.Tokens(ctx, a)
	if err != nil {
		return api.TokenList{}, err
	}
	list.Tokens = slices.DeleteFunc(list.Tokens, func(t api.Token) bool {
		return t.ID != r.ID && t.Principal != r.Principal
	})
	if len(list.Tokens) == 0 {
		return api.TokenList{}, errNoSuchToken()
	}
	return locked(ctx, s.core, a, needs{permission: ToAdminister}, func(t *transaction) (api.TokenList, error) {
		return api.TokenList{Tokens: list.Tokens, Claims: t.board.Views(t.board.HeldWith(list.Tokens))}, nil
	})
}

// RevokeTokens revokes the token with an id, or all those of a principal, and withdraws what they have queued.
// It can be repeated, to break the claims that were left the first time.
func (s Accounts) RevokeTokens(ctx context.Context, a Access, r api.RevokeRequest) (api.TokenList, error) {
	if err := text.FirstInvalid(text.Line("id", string(r.ID), api.MaxNameLength),
		text.Line("principal", r.Principal, api.MaxNameLength)); err != nil {
		return api.TokenList{}, err
	}
	return locked(ctx, s.core, a, administering, func(t *transaction) (api.TokenList, error) {
		revoked, err := t.tx.RevokeTokens(t.ctx, r.ID, r.Principal)
		if err != nil {
			return api.TokenList{}, err
		} else if len(revoked) == 0 {
			return api.TokenList{}, errNoSuchToken()
		}
		for _, token := range revoked {
			if token.RevokedAt.Equal(t.now) {
				t.board.Log(api.EventToken, a.Actor(),
					fmt.Sprintf("revoked %s of %s", token.ID, token.Principal), t.now)
			}
		}
		t.board.WithdrawRevoked(revoked, a.Actor(), t.now)
		held := t.board.HeldWith(revoked)
		if r.BreakClaims {
			for _, c := range held {
				if err := t.board.Break(c, a.Actor(), "its token is revoked", t.now); err != nil {
					return api.TokenList{}, err
				}
			}
		}
		return api.TokenList{Tokens: revoked, Claims: t.board.Views(held)}, nil
	})
}
