package checkout

import (
	"errors"

	"github.com/overlane/overlane/internal/local/client"
)

// Remote returns the workspace of a caller on another machine. It has no checkout and
// keeps no secrets, so the caller brings its own.
func Remote(c client.Client) *Workspace {
	return &Workspace{Client: c, noRepo: errors.New("the server has no checkout")}
}

// IsRemote reports whether Remote made the workspace.
func (w *Workspace) IsRemote() bool { return w.Keys.Dir() == "" }
