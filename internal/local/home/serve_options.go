package home

import (
	"time"

	"github.com/overlane/overlane/api"
)

// ServeOptions are the flags of `overlane serve`. They live here because the CLI, which
// reads them, must not import the server, which acts on them.
type ServeOptions struct {
	// Upgrade, if set, upgrades the private Postgres and serves nothing.
	Upgrade *UpgradeOptions
	// Local makes this the user's local server, for which the other options do not count.
	Local       bool
	Listen      string
	DatabaseURL string // empty for a private Postgres
	TLSCert     string
	TLSKey      string
	// AdminToken is the token to give the first administrator; empty for a random one.
	AdminToken string
	ResetAdmin bool
	Retention  time.Duration
	JSONLog    bool
	// Ready is told the server's URL, and the administrator's token if one was generated.
	Ready func(url, adminToken string)
}

// DefaultRetention is how long history is kept unless a server is told otherwise.
const DefaultRetention = 90 * 24 * time.Hour

// DoUpgrade carries a private Postgres's data over to a newer major version.
const DoUpgrade api.Verb = "overlane server upgrade"

// UpgradeOptions are the flags of `overlane server upgrade`.
type UpgradeOptions struct {
	// From is the bin directory of the Postgres that wrote the data; empty to look for it.
	From string
	// Done is told of each private Postgres.
	Done func(Upgraded)
}

// Upgraded says what became of one server's data. From equals To when there was nothing to do.
type Upgraded struct {
	Dir     string `json:"dir"`
	From    int    `json:"from"`
	To      int    `json:"to"`
	OldCopy string `json:"old_copy"`
}
