package home

import (
	"path/filepath"

	"github.com/overlane/overlane/api"
)

// leastRoom is two files of Postgres's write-ahead log. With less, it may stop at any moment.
const leastRoom = 32 << 20

// CheckRoom fails when the disk that holds the directory, or will hold it, is as good as full.
func (d Dir) CheckRoom() error { return d.needRoom(leastRoom) }

// Full reports whether the disk that holds a directory, or will hold it, is as good as full.
func Full(dir string) bool {
	const least = 4 << 20
	_, free, known := freeAtOrAbove(dir)
	return known && free < least
}

func freeAtOrAbove(dir string) (existing string, free uint64, known bool) {
	for free, known = freeBytes(dir); !known && dir != filepath.Dir(dir); free, known = freeBytes(dir) {
		dir = filepath.Dir(dir)
	}
	return dir, free, known
}

func (d Dir) needRoom(bytes uint64) error {
	dir, free, known := freeAtOrAbove(string(d))
	if !known || free >= bytes {
		return nil
	}
	return api.Fail(api.CodeUnavailable,
		"the disk that holds %s is full: it has %d MB free, and the database needs %d; "+
			"free some space and try again", d, free>>20, bytes>>20).Run("df", "-h", dir)
}
