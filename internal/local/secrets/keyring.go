// Package secrets keeps the secrets of an agent's claims on disk.
package secrets

import (
	"context"
	"crypto/rand"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/home"
)

// Keyring keeps one agent's claim secrets, a file each, in a folder for the state in which
// the agent last saw the claim. Moving a file is atomic, so commands need no lock, and
// of two that learn the same news one tells it. The zero keyring keeps nothing.
type Keyring struct{ dir string }

type folder string

const (
	queuedFolder folder = "queued"
	activeFolder folder = "active"
	endedFolder  folder = "ended"
	// brokenFolder holds no secrets. It marks the ended claims that somebody broke.
	brokenFolder folder = "broken"

	// A done claim can still be released for seven days.
	keepEnded = 14 * 24 * time.Hour
	mostEnded = 100
)

// Open returns the keyring of an agent in a worktree's state directory.
func Open(stateDir, agent string) Keyring {
	return Keyring{dir: filepath.Join(stateDir, "secrets", home.Digest(agent, 16))}
}

func folderFor(state api.State) folder {
	if !state.Live() {
		return endedFolder
	}
	return folder(state)
}

func (k Keyring) path(in folder, id api.ClaimID) string {
	if k.dir == "" {
		return ""
	}
	return filepath.Join(k.dir, string(in), string(id))
}

// Add saves a secret before its request is sent. It counts as queued, so if the reply is
// lost the next call reports the grant.
func (k Keyring) Add(secret string) error {
	if k.dir == "" {
		return nil
	}
	return home.WritePrivate(k.path(queuedFolder, api.ClaimIDFor(secret)), secret)
}

// Discard forgets the secret of a request that made no claim.
func (k Keyring) Discard(secret string) { _ = os.Remove(k.path(queuedFolder, api.ClaimIDFor(secret))) }

// Secret returns a claim's secret, or "".
func (k Keyring) Secret(id api.ClaimID) string {
	if !id.WellFormed() {
		return ""
	}
	// Files only move in this order, so one that moves meanwhile is still found.
	for _, s := range []folder{queuedFolder, activeFolder, endedFolder} {
		if secret, err := os.ReadFile(k.path(s, id)); err == nil {
			return string(secret)
		}
	}
	return ""
}

// Note records a claim's state, and reports whether that was news.
func (k Keyring) Note(c api.Claim) bool {
	to := folderFor(c.State)
	for _, from := range []folder{queuedFolder, activeFolder} {
		if from == to || !c.ID.WellFormed() {
			break
		}
		if _, err := os.Stat(k.path(from, c.ID)); err != nil {
			continue
		}
		if os.MkdirAll(k.path(to, ""), 0o700) == nil && os.Rename(k.path(from, c.ID), k.path(to, c.ID)) == nil {
			if to == endedFolder {
				_ = os.Chtimes(k.path(to, c.ID), time.Now(), time.Now())
				k.prune()
			}
			if c.State == api.StateBroken {
				_ = home.WritePrivate(k.path(brokenFolder, c.ID), "") // The caller still tells it this once.
			}
			return true
		}
	}
	return false
}

// Broken lists the claims that were noted as broken since ForgetBroken.
func (k Keyring) Broken() (ids []api.ClaimID) {
	entries, _ := os.ReadDir(k.path(brokenFolder, ""))
	for _, entry := range entries {
		if id := api.ClaimID(entry.Name()); id.WellFormed() {
			ids = append(ids, id)
		}
	}
	return ids
}

// ForgetBroken empties the list of broken claims.
func (k Keyring) ForgetBroken() {
	for _, id := range k.Broken() {
		_ = os.Remove(k.path(brokenFolder, id))
	}
}

// Known lists the claims that the agent believes live.
func (k Keyring) Known() []api.KnownClaim {
	var known []api.KnownClaim
	for _, state := range []api.State{api.StateActive, api.StateQueued} {
		entries, _ := os.ReadDir(k.path(folderFor(state), ""))
		for _, entry := range entries {
			if id := api.ClaimID(entry.Name()); id.WellFormed() && len(known) < api.MaxKnownClaims {
				known = append(known, api.KnownClaim{ID: id, State: state})
			}
		}
	}
	return known
}

// prune keeps the secrets of the claims that ended last.
func (k Keyring) prune() {
	entries, _ := os.ReadDir(k.path(endedFolder, ""))
	var ended []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			ended = append(ended, info)
		}
	}
	slices.SortFunc(ended, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for i, info := range ended {
		if i >= mostEnded || time.Since(info.ModTime()) > keepEnded {
			_ = os.Remove(k.path(endedFolder, api.ClaimID(info.Name())))
		}
	}
}

// InUse reports whether any agent's keyring in a state directory has a claim that may still be live.
func InUse(stateDir string) bool {
	agents, _ := os.ReadDir(filepath.Join(stateDir, "secrets"))
	for _, agent := range agents {
		k := Keyring{filepath.Join(stateDir, "secrets", agent.Name())}
		for _, known := range k.Known() {
			if info, err := os.Stat(k.path(folderFor(known.State), known.ID)); err == nil &&
				time.Since(info.ModTime()) < keepEnded {
				return true
			}
		}
	}
	return false
}

// Schedule keeps the time of an active claim's next renewal as its file's modification time.
func (k Keyring) Schedule(c api.Claim) {
	if c.State != api.StateActive || c.RenewedAt == nil || !c.ID.WellFormed() {
		return
	}
	// The server's clock may be ahead of ours.
	began := slices.MinFunc([]time.Time{*c.RenewedAt, time.Now()}, time.Time.Compare)
	due := began.Add(min(c.ExpiresAt.Sub(*c.RenewedAt)/renewalsPerLease, longestRenewalGap))
	if c.HoldUntil != nil && c.HoldUntil.Equal(c.ExpiresAt) {
		due = c.ExpiresAt
	}
	// A claim whose time was not kept is renewed too often, which is harmless.
	_ = os.Chtimes(k.path(activeFolder, c.ID), due, due)
}

// Due lists the claims whose time to renew has come.
func (k Keyring) Due() (ids []api.ClaimID) {
	for _, known := range k.Known() {
		if info, err := os.Stat(k.path(activeFolder, known.ID)); err == nil && !info.ModTime().After(time.Now()) {
			ids = append(ids, known.ID)
		}
	}
	return ids
}

// Lock keeps the agent's other processes out until it is closed.
func (k Keyring) Lock(ctx context.Context) (*flock.Flock, error) {
	if err := os.MkdirAll(k.dir, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(k.dir, "lock"))
	_, err := lock.TryLockContext(ctx, 2*time.Millisecond)
	return lock, err
}

const (
	// Activity renews a lease of which a tenth is used: early enough to leave nearly all
	// of it for a long command, and seldom enough to keep most hooks to one request.
	renewalsPerLease  = 10
	longestRenewalGap = 5 * time.Minute
)

// New makes the secret for a claim.
func New() string { return api.ClaimSecretPrefix + rand.Text() }

// Dir is where the keyring lies; "" for the zero keyring.
func (k Keyring) Dir() string { return k.dir }
