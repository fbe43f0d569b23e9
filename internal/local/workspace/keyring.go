package workspace

import (
	"os"
	"path/filepath"
	"time"

	"github.com/overlane/overlane/api"
)

// keyring keeps one agent's claim secrets, a file each, on a shelf for the state in which
// the agent last saw the claim. Moving a file is atomic, so commands need no lock, and
// of two that learn the same news one tells it. The zero keyring keeps nothing.
type keyring struct{ dir string }

type shelf string

const (
	queuedShelf shelf = "queued"
	activeShelf shelf = "active"
	endedShelf  shelf = "ended"

	// A done claim can still be released for seven days.
	keepEnded = 14 * 24 * time.Hour
)

func newKeyring(stateDir, agent string) keyring {
	return keyring{dir: filepath.Join(stateDir, "secrets", digest(agent, 16))}
}

func shelfFor(state api.State) shelf {
	if !state.Live() {
		return endedShelf
	}
	return shelf(state)
}

func (k keyring) path(s shelf, id api.ClaimID) string {
	if k.dir == "" {
		return ""
	}
	return filepath.Join(k.dir, string(s), string(id))
}

// add saves a secret before its request is sent. It counts as queued, so if the reply is
// lost the next call reports the grant.
func (k keyring) add(secret string) error {
	if k.dir == "" {
		return nil
	}
	return writePrivate(k.path(queuedShelf, api.ClaimIDFor(secret)), secret)
}

func (k keyring) discard(secret string) { _ = os.Remove(k.path(queuedShelf, api.ClaimIDFor(secret))) }

func (k keyring) secret(id api.ClaimID) string {
	if !id.WellFormed() {
		return ""
	}
	// Files only move in this order, so one that moves meanwhile is still found.
	for _, s := range []shelf{queuedShelf, activeShelf, endedShelf} {
		if secret, err := os.ReadFile(k.path(s, id)); err == nil {
			return string(secret)
		}
	}
	return ""
}

// note records a claim's state, and reports whether that was news.
func (k keyring) note(c api.Claim) bool {
	to := shelfFor(c.State)
	for _, from := range []shelf{queuedShelf, activeShelf} {
		if from == to || !c.ID.WellFormed() {
			break
		}
		if _, err := os.Stat(k.path(from, c.ID)); err != nil {
			continue
		}
		if os.MkdirAll(filepath.Join(k.dir, string(to)), 0o700) == nil && os.Rename(k.path(from, c.ID), k.path(to, c.ID)) == nil {
			if to == endedShelf {
				_ = os.Chtimes(k.path(to, c.ID), time.Now(), time.Now())
				k.prune()
			}
			return true
		}
	}
	return false
}

// known lists the claims that the agent believes live.
func (k keyring) known() []api.KnownClaim {
	var known []api.KnownClaim
	for _, state := range []api.State{api.StateActive, api.StateQueued} {
		entries, _ := os.ReadDir(k.path(shelfFor(state), ""))
		for _, entry := range entries {
			if id := api.ClaimID(entry.Name()); id.WellFormed() && len(known) < api.MaxKnownClaims {
				known = append(known, api.KnownClaim{ID: id, State: state})
			}
		}
	}
	return known
}

// prune looks at a few files each time, so a release costs the same after thousands.
func (k keyring) prune() {
	dir, err := os.Open(filepath.Join(k.dir, string(endedShelf)))
	if err != nil {
		return
	}
	defer dir.Close()
	entries, _ := dir.ReadDir(32)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keepEnded {
			_ = os.Remove(filepath.Join(dir.Name(), entry.Name()))
		}
	}
}
