package httpapi

import (
	"errors"
	"strings"
	"unicode"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/server/auth"
)

// blameShape rewords the refusal of a token that was probably pasted wrongly. It is not for refusing
// one unasked, since an administrator may choose any text as theirs.
func blameShape(err error, sent string) error {
	failure, ok := errors.AsType[*api.Failure](err)
	flaw := flawInShape(sent)
	if !ok || failure.Cause.Code != api.CodeUnauthenticated || flaw == "" {
		return err
	}
	return api.Fail(api.CodeUnauthenticated, "what was sent as the token does not have a token's shape: %s; "+
		"OVERLANE_TOKEN and login take the bare token, which reads like %sABC123", flaw, api.TokenPrefix).
		Run(api.DoLogin)
}

// flawInShape never repeats any of the text, which may hold a real token.
func flawInShape(sent string) string {
	switch {
	case strings.ContainsAny(sent, "\"'`“”‘’"):
		return "it has quotes in it"
	case strings.HasPrefix(strings.ToLower(sent), "bearer "):
		return `it starts with "Bearer "`
	case strings.HasPrefix(sent, "$"), strings.HasPrefix(sent, "%"):
		return "it looks like a variable that was not expanded"
	case strings.HasPrefix(sent, api.ClaimSecretPrefix):
		return "it is a claim's secret"
	case strings.HasPrefix(sent, "tok_"):
		return "it is a token's id"
	case strings.Index(sent, api.TokenPrefix) > 0, strings.ContainsFunc(sent, unicode.IsSpace):
		return "it has other text around it or in it"
	case strings.HasPrefix(sent, api.TokenPrefix) && len(sent) != len(auth.NewTokenSecret()):
		return "it is too short or too long"
	}
	return ""
}
