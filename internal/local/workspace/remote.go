package workspace

import (
	"crypto/rand"
	"errors"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/client"
)

// Remote returns the workspace of a caller on another machine. It has no checkout and
// keeps no secrets, so the caller brings its own.
func Remote(c client.Client) *Workspace {
	return &Workspace{Client: c, noRepo: errors.New("the server has no checkout")}
}

// IsRemote reports whether Remote made the workspace.
func (w *Workspace) IsRemote() bool { return w.keys.dir == "" }

// NewSecret makes the secret for a claim.
func NewSecret() string { return api.ClaimSecretPrefix + rand.Text() }
