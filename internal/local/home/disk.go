package home

import (
	"path/filepath"

	"github.com/overlane/overlane/api"
)

// leastRoom is two files of Postgres's write-ahead log. With less, it may stop at any moment.
const leastRoom = 32 << 20

// CheckRoom fails when the disk that holds the directory, or will hold it, is as good as full.
func (d Dir) CheckRoom() error { return d.needRoom(leastRoom) }

func (d Dir) needRoom(bytes uint64) error {
	dir := string(d)
	free, known := freeBytes(dir)
	for ; !known && dir != filepath.Dir(dir); free, known = freeBytes(dir) {
		dir = filepath.Dir(dir)
	}
	if !known || free >= bytes {
		return nil
	}
	return api.Fail(api.CodeUnavailable,
		"the disk that holds %s is full: it has %d MB free, and the database needs %d; "+
			"free some space and try again", d, free>>20, bytes>>20).Run("df", "-h", dir)
}
