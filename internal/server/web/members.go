package web

import (
	"cmp"
	"slices"
	"time"

	"github.com/overlane/overlane/api"
)

// member is a principal with its valid tokens. A role belongs to a token, not to it.
type member struct {
	Name   string
	Tokens []api.Token
}

func membersOf(tokens []api.Token, now time.Time) []member {
	slices.SortStableFunc(tokens, func(a, b api.Token) int { return cmp.Compare(a.Principal, b.Principal) })
	var members []member
	for _, token := range tokens {
		if token.RevokedAt != nil || token.ExpiresAt != nil && !token.ExpiresAt.After(now) {
			continue
		}
		if len(members) == 0 || members[len(members)-1].Name != token.Principal {
			members = append(members, member{Name: token.Principal})
		}
		last := &members[len(members)-1]
		last.Tokens = append(last.Tokens, token)
	}
	return members
}

// createToken answers with the credential itself: a redirect would have to store it.
func createToken(v *visit) error {
	f := v.posted("token")
	request := api.TokenRequest{Principal: f.Value("principal"), Role: api.Role(f.Value("role")),
		Kind: api.TokenKind(f.Value("kind"))}
	if err := f.duration("expires_in", &request.ExpiresIn); err != nil {
		return v.reject(f, err, showSettings)
	}
	made, err := v.Service.Accounts.CreateToken(v.r.Context(), v.Access, request)
	if err != nil {
		return v.reject(f, err, showSettings)
	}
	return v.render("token", struct {
		frame
		Made api.NewToken
	}{v.frame("New token", "/settings", made.CreatedAt), made})
}

func revokeTokens(v *visit) error {
	f := v.posted("revoke")
	if _, err := v.Service.Accounts.RevokeTokens(v.r.Context(), v.Access,
		api.TokenID(f.Value("token")), f.Value("principal")); err != nil {
		return err
	}
	return v.finish("/settings", accessRevoked)
}
