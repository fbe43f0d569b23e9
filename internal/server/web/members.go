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

func validTokens(tokens []api.Token, now time.Time) []api.Token {
	return slices.DeleteFunc(tokens, func(t api.Token) bool {
		return t.RevokedAt != nil || t.ExpiresAt != nil && !t.ExpiresAt.After(now)
	})
}

func membersOf(tokens []api.Token, now time.Time) []member {
	slices.SortStableFunc(tokens, func(a, b api.Token) int { return cmp.Compare(a.Principal, b.Principal) })
	var members []member
	for _, token := range validTokens(tokens, now) {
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

func revokeRequest(f *form) api.RevokeRequest {
	return api.RevokeRequest{
		ID: api.TokenID(f.Value("token")), Principal: f.values.Get("principal"), BreakClaims: f.Any("break"),
	}
}

func confirmRevoke(v *visit) error {
	at, err := v.snapshot()
	if err != nil {
		return err
	}
	request := revokeRequest(v.queried("revoke"))
	preview, err := v.Service.Accounts.PreviewRevoke(v.r.Context(), v.Access, request)
	if err != nil {
		return err
	}
	title := "Revoke this token of " + preview.Tokens[0].Principal + "?"
	if request.Principal != "" {
		title = "Remove " + request.Principal + "?"
	}
	return v.render("revoke", struct {
		frame
		Request api.RevokeRequest
		Valid   []api.Token
		Held    []api.Claim
	}{v.liveFrame(title, "/settings", at), request, validTokens(preview.Tokens, at.Now), preview.Claims})
}

func revokeTokens(v *visit) error {
	request := revokeRequest(v.posted("revoke"))
	if _, err := v.Service.Accounts.RevokeTokens(v.r.Context(), v.Access, request); err != nil {
		return err
	}
	if request.BreakClaims {
		return v.finish("/settings", revokedAndBroken)
	}
	return v.finish("/settings", accessRevoked)
}
