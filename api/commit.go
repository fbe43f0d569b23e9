package api

// Commit is a full git object id in lower-case hex, SHA-1 or SHA-256.
type Commit string

// Short abbreviates the id for display.
func (c Commit) Short() string {
	return string(c[:min(len(c), 8)])
}
