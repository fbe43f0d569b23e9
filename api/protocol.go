package api

import "time"

// Request headers, beside Authorization: Bearer.
const (
	// HeaderAgent names the calling agent, percent-encoded.
	HeaderAgent = "Overlane-Agent"
	// HeaderActsAs, set to "agent", makes a person's token count as an agent's.
	HeaderActsAs = "Overlane-Acts-As"
)

// DefaultAgent is the agent of a request that names none.
const DefaultAgent = "api"

// Limits on one request. Lengths are in characters.
const (
	MaxBodyBytes = 4 << 20
	// MaxCodeMapBytes is the limit on a body that holds a whole code map: an index or an import.
	MaxCodeMapBytes  = 32 << 20
	MaxNameLength    = 200
	MaxLabelLength   = 500
	MinSecretLength  = 16
	MaxScopes        = 1000
	MaxKnownClaims   = 1000
	MaxPageSize      = 1000
	MaxListedClaims  = 100
	MaxFilesPerCheck = 1000
	// MaxWait stays below the minute after which proxies and MCP clients give up.
	MaxWait = 50 * time.Second
)

// ServerInfo describes a running server.
type ServerInfo struct {
	Version  string    `json:"version"`
	BuiltAt  time.Time `json:"built_at" doc:"Orders two builds of one version."`
	Local    bool      `json:"local"`
	PID      int       `json:"pid"`
	Started  time.Time `json:"started_at"`
	DiskFull bool      `json:"disk_full,omitempty" doc:"The last write failed because the database's disk is full."`
}

// Prefixes of generated credentials, by which a secret scanner can find them.
const (
	TokenPrefix       = "ovl_"
	ClaimSecretPrefix = "ovs_"
)
