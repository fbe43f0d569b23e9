package home

import (
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/overlane/overlane/internal/buildinfo"
)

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

// Team returns the directory of a team server that is given no database.
func (d Dir) Team() Dir { return Dir(d.Path("team")) }

// Address is how to reach a running local server.
type Address struct {
	Socket string          `json:"socket"`
	Token  string          `json:"token"`
	Build  buildinfo.Build `json:"server_build"`
}

// LogPath is where the server writes its log.
func (l Local) LogPath() string { return l.Path("server.log") }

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
func (l Local) Announce(a Address) error {
	// The first release replaces a server whose "build" is older than its own file's time, and could not
	// then open this one's database. It is shown a build that nothing is newer than.
	return writeJSON(l.Path("server.json"), struct {
		Address
		ForFirstRelease buildinfo.Build `json:"build"`
	}{a, buildinfo.Build{Time: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)}})
}

// Withdraw tells commands that no server is ready.
func (l Local) Withdraw() error {
	if err := os.Remove(l.Path("server.json")); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Running returns the address of the server, if one is ready. One whose socket is gone is about to exit.
func (l Local) Running() (Address, bool) {
	address, err := readJSON[Address](l.Path("server.json"))
	if err == nil {
		_, err = os.Stat(address.Socket)
	}
	return address, err == nil && l.alive()
}
