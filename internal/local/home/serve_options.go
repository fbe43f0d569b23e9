package home

import "time"

// ServeOptions are the flags of `overlane serve`. They live here because the CLI, which
// reads them, must not import the server, which acts on them.
type ServeOptions struct {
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
