package api

import "time"

// Role is what a token may do in its project.
type Role string

// Each role may do all that the one before it may.
const (
	RoleViewer Role = "viewer"
	RoleEditor Role = "editor"
	RoleOwner  Role = "owner"
)

// TokenKind says who uses a token.
type TokenKind string

// Only a person may break claims and change a project's settings.
const (
	KindPerson TokenKind = "person"
	KindAgent  TokenKind = "agent"
	KindCI     TokenKind = "ci"
)

// TokenID names a token without revealing it.
type TokenID string

// Token describes a credential. The credential itself is stored only as a hash.
type Token struct {
	ID        TokenID    `json:"id"`
	Principal string     `json:"principal"`
	Project   string     `json:"project" doc:"Empty for an administrator, who owns every project."`
	Role      Role       `json:"role" enum:"viewer,editor,owner"`
	Kind      TokenKind  `json:"kind" enum:"person,agent,ci"`
	CreatedAt time.Time  `json:"created_at"`
	ExpiresAt *time.Time `json:"expires_at"`
	RevokedAt *time.Time `json:"revoked_at"`
}

// TokenRequest makes a token for a project.
type TokenRequest struct {
	Principal string    `json:"principal"`
	Role      Role      `json:"role,omitempty" enum:"viewer,editor,owner" doc:"Default: editor."`
	Kind      TokenKind `json:"kind,omitempty" enum:"person,agent,ci" doc:"Default: person."`
	ExpiresIn Duration  `json:"expires_in,omitempty" doc:"Default: never."`
}

// NewToken is the only reply that holds the credential.
type NewToken struct {
	Secret string `json:"token"`
	Token
}

// TokenList is a project's tokens, the oldest first.
type TokenList struct {
	Tokens []Token `json:"tokens"`
	Claims []Claim `json:"claims,omitzero" doc:"After a revocation, the claims that these tokens held: broken with break_claims, and otherwise still active."`
}

// RevokeRequest names one token, or all those of a principal.
type RevokeRequest struct {
	ID          TokenID `query:"id" doc:"Revoke this token."`
	Principal   string  `query:"principal" doc:"Revoke every token of this principal."`
	BreakClaims bool    `query:"break_claims" doc:"Also break the active claims that these tokens asked for."`
}

// Identity is the caller as the server sees it. Kind is the kind it acts as.
type Identity struct {
	Token
	Agent string `json:"agent"`
}

// SignInLink signs a browser in, once.
type SignInLink struct {
	URL       string    `json:"url" doc:"A team server gives a path, to be joined to its address."`
	ExpiresAt time.Time `json:"expires_at"`
}
