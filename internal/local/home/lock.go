package home

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/gofrs/flock"
)

const lockRetry = 5 * time.Millisecond

// ServerLock is one process's hold on a server's directory.
type ServerLock struct {
	*flock.Flock
	file os.FileInfo
}

// Lock claims a server's directory for this process.
func (d Dir) Lock(ctx context.Context) (*ServerLock, error) {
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
	file, err := lock.Stat()
	return &ServerLock{lock, file}, err
}

// InPlace is false once the directory has been moved or deleted. Whatever is at its path from then on
// is another server's.
func (l *ServerLock) InPlace() bool {
	now, err := os.Stat(l.Path())
	return err == nil && os.SameFile(now, l.file)
}

// alive reports whether a server process exists, ready or not.
func (l Local) alive() bool {
	lock := flock.New(l.Path("server.lock"))
	free, err := lock.TryRLock()
	defer lock.Close()
	return err == nil && !free
}
