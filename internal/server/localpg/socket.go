package localpg

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
)

const (
	port       = "5432" // only a part of the socket's name
	socketName = ".s.PGSQL." + port
	// maxSocketDir keeps the socket's path within the 103 bytes of macOS.
	maxSocketDir     = 103 - len("/"+socketName)
	tempSocketPrefix = "overlane-pg-"
)

func socketArgument(dir string) string { return "unix_socket_directories=" + dir }

// makeSocketDir makes an empty private directory for the socket, and records
// it in the lock file. One beside the data is safe from cleaners of /tmp, but
// it must be short, reachable, and fit for PostgreSQL's and a URL's lists.
func (s *site) makeSocketDir() (dir string, err error) {
	// Each run has its own name, because a server whose directory was moved still removes its socket by path.
	dir = filepath.Join(s.clusterPath(), "socket-"+rand.Text()[:4])
	if s.account.borrowed || len(dir) > maxSocketDir || strings.ContainsAny(dir, ", \t\n\"") {
		// Not TMPDIR, which may be as long or as private.
		dir, err = os.MkdirTemp("/tmp", tempSocketPrefix)
	} else if err = s.removeOldSockets(); err == nil {
		err = os.Mkdir(dir, 0o700)
	}
	if err != nil {
		return "", err
	}
	if s.account.borrowed {
		err = os.Lchown(dir, s.account.uid, s.account.gid)
	}
	if err = errors.Join(err, s.lock.Truncate(0)); err == nil {
		_, err = s.lock.WriteAt([]byte(dir), 0)
	}
	if err != nil {
		return "", errors.Join(err, os.Remove(dir))
	}
	return dir, nil
}

func (s *site) removeOldSockets() error {
	old, err := fs.Glob(s.cluster.FS(), "socket*")
	for _, name := range old {
		err = errors.Join(err, s.cluster.RemoveAll(name))
	}
	return err
}

// lastSocketDir returns what makeSocketDir last recorded, or "".
func (s *site) lastSocketDir() (string, error) {
	dir, err := io.ReadAll(io.NewSectionReader(s.lock, 0, int64(maxSocketDir)))
	return string(dir), err
}

func answers(socket string) bool {
	conn, err := net.Dial("unix", socket)
	if err == nil {
		conn.Close()
	}
	return err == nil
}
