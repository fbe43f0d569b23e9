// Package forge is what a code host tells Overlane, in no host's own words. Each host has a package
// below this one that implements Delivery.
package forge

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"time"

	"github.com/overlane/overlane/api"
)

// Webhook is how one forge delivers.
type Webhook struct {
	Forge                        api.Provider
	EventHeader, SignatureHeader string
	Read                         func(event, signature string, body []byte) Delivery
}

// IsHMAC reports whether a signature is the hex HMAC-SHA256 of some bytes under a secret.
func IsHMAC(signature, secret string, signed []byte) bool {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(signed)
	return secret != "" && hmac.Equal([]byte(signature), []byte(hex.EncodeToString(mac.Sum(nil))))
}

// Delivery is one webhook request.
type Delivery interface {
	Forge() api.Provider
	// SignedBy reports whether the request was made with the project's secret.
	SignedBy(secret string) bool
	// Refusal is the answer to a request that was not.
	Refusal() error
	// Signed returns the bytes that the signature covers, by which a repeat is known.
	Signed() []byte
	Update() (Update, error)
}

// Change is what became of a branch.
type Change string

// The changes that matter. Declined is a pull request that was closed without being merged.
const (
	Pushed   Change = "pushed"
	Deleted  Change = "deleted"
	Merged   Change = "merged"
	Declined Change = "declined"
)

// Repository is the one that a delivery comes from.
type Repository struct {
	// ID outlasts a rename.
	ID string
	// Name is owner/name. FormerName is set by a delivery that announces a rename.
	Name, FormerName string
	DefaultBranch    string
}

// Update is what a delivery says. It has no Change if it is about no branch.
type Update struct {
	Repository Repository
	Change     Change
	Branch     string
	// Before is the tip that a push replaced, and Head the tip that it left, or that was deleted or merged. A
	// deletion may lack it.
	Before, Head api.Commit
	// Created marks a push that made the branch, where At cannot tell that from the deletion before it.
	Created bool
	// InTurn marks a push of which the forge does not say what it replaced. Within a second, the last to arrive counts.
	InTurn bool
	// At is the forge's time for the change, in whole seconds.
	At time.Time

	Pull   int
	Target string
	// ForkRef is set when Branch is in another repository. It names the pull request's head in this one.
	ForkRef  string
	MergedAs api.Commit
}
