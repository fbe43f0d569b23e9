package home

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/gofrs/flock"

	"github.com/overlane/overlane/internal/buildinfo"
)

const lockRetry = 5 * time.Millisecond

// Local is the local server's directory, which only its user can enter:
//
//	server.lock  held for as long as the server lives, so kill -9 and a reboot free it
//	server.json  how to reach the server; written once it is ready
//	start.lock   held by the one command that is starting or replacing the server
//	token.json   the owner's token
//	port.json    the web app's last port
//	server.log   what the server said
type Local struct{ Dir }

// Local returns the local server's directory.
func (d Dir) Local() Local { return Local{Dir(d.Path("local"))} }

// Address is how to reach a running local server.
type Address struct {
	Socket string          `json:"socket"`
	Token  string          `json:"token"`
	Build  buildinfo.Build `json:"build"`
}

// LogPath is where the server writes its log.
func (l Local) LogPath() string { return l.Path("server.log") }

// Lock claims a server's directory for this process, and returns how to give it up.
func (d Dir) Lock(ctx context.Context) (unlock func() error, err error) {
	if err := MakePrivate(string(d)); err != nil {
		return nil, err
	}
	// A command that asks whether a server lives holds the lock for an instant.
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	lock := flock.New(d.Path("server.lock"))
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		return nil, fmt.Errorf("another overlane server is using %s: %w", d, err)
	}
	return lock.Unlock, nil
}

// Token returns the owner's token, which fresh makes the first time.
func (l Local) Token(fresh func() string) (string, error) {
	token, err := readJSON[string](l.Path("token.json"))
	if err != nil {
		token = fresh()
		err = writeJSON(l.Path("token.json"), token)
	}
	return token, err
}

// WebPort is the port that the web app last had, or 0.
func (l Local) WebPort() int {
	port, _ := readJSON[int](l.Path("port.json"))
	return port
}

// SaveWebPort remembers the web app's port.
func (l Local) SaveWebPort(port int) error { return writeJSON(l.Path("port.json"), port) }

// Announce tells commands that the server is ready.
func (l Local) Announce(a Address) error { return writeJSON(l.Path("server.json"), a) }

// Withdraw tells commands that no server is ready.
func (l Local) Withdraw() error {
	if err := os.Remove(l.Path("server.json")); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// alive reports whether a server process exists, ready or not.
func (l Local) alive() bool {
	lock := flock.New(l.Path("server.lock"))
	free, err := lock.TryRLock()
	defer lock.Close()
	return err == nil && !free
}

// Running returns the address of the server, if one is ready.
func (l Local) Running() (Address, bool) {
	address, err := readJSON[Address](l.Path("server.json"))
	return address, err == nil && l.alive()
}
