// Package forge is what a code host tells Overlane, in no host's own words. Each host has a package
// below this one that implements Delivery.
package forge

import (
	"time"

	"github.com/overlane/overlane/api"
)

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
	// Before is the tip that a push replaced, and Head the tip that it left, or that was deleted or merged.
	Before, Head api.Commit
	// At is the forge's time for the change, in whole seconds.
	At time.Time

	Pull   int
	Target string
	// ForkRef is set when Branch is in another repository. It names the pull request's head in this one.
	ForkRef  string
	MergedAs api.Commit
}
