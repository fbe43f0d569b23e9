package daemon

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/home"
	"github.com/overlane/overlane/internal/server/localpg"
)

// watchEvery is how soon a server notices that its files have been taken from under it.
const watchEvery = 250 * time.Millisecond

// notes is the standard error of a server that is starting, in the form that a waiting command passes on.
type notes struct{}

func (notes) Write(line []byte) (int, error) {
	_, err := fmt.Fprintf(os.Stderr, "%s%s", home.NotePrefix, line)
	return len(line), err
}

func clusterIn(dir home.Dir) localpg.Options {
	return localpg.Options{Dir: dir.Path("postgres"), Log: notes{}}
}

// lockDirectory makes a directory this server's own, and stops the server if it is moved or deleted.
func (d *daemon) lockDirectory(ctx context.Context, dir home.Dir) (*home.ServerLock, error) {
	lock, err := dir.Lock(ctx)
	if err != nil {
		return nil, err
	}
	d.onExit(lock.Unlock)
	go every(ctx, watchEvery, func() {
		if !lock.InPlace() {
			d.stop(fault{fmt.Errorf("%s has been moved or deleted", dir)})
		}
	})
	return lock, nil
}

// startPrivately starts the service on a private Postgres, in a directory that this process has locked.
func (d *daemon) startPrivately(ctx context.Context, dir home.Dir) error {
	// The driver reads PGSSLMODE, PGOPTIONS and the like, which the user has set for some other database.
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "PG") {
			_ = os.Unsetenv(name)
		}
	}
	cluster, err := localpg.Start(ctx, clusterIn(dir))
	if errors.Is(err, localpg.ErrOutdated) {
		return api.Fail(api.CodeFailed, "%v", err).Run(home.DoUpgrade)
	} else if err != nil {
		return blameFullDisk(dir, err)
	}
	d.onExit(cluster.Stop)
	go func() {
		<-cluster.Exited()
		d.stop(fault{blameFullDisk(dir, fmt.Errorf("the private Postgres in %s has stopped", dir))})
	}()
	if err := d.startService(ctx, cluster.URL()); err != nil {
		return err
	}
	return d.store.TurnAwayFirstRelease(ctx)
}

// upgrade carries over the data of each private Postgres in the state directory.
func upgrade(ctx context.Context, options home.UpgradeOptions) error {
	state, err := home.Find()
	if err != nil {
		return err
	}
	for _, dir := range []home.Dir{state.Local().Dir, state.Team()} {
		if _, err := os.Stat(string(dir)); err != nil {
			continue
		}
		lock, err := dir.Lock(ctx)
		if err != nil {
			return fmt.Errorf("%w; stop it first", err)
		}
		done, err := localpg.Upgrade(ctx, clusterIn(dir), options.From)
		if err = errors.Join(err, lock.Unlock()); err != nil {
			return err
		}
		if done.From != 0 {
			options.Done(home.Upgraded{Dir: string(dir), From: done.From, To: done.To, OldCopy: done.OldCopy})
		}
	}
	return nil
}

// blameFullDisk gives a lack of room as the cause of a failure, if there is one.
func blameFullDisk(dir home.Dir, failure error) error {
	if full := dir.CheckRoom(); full != nil {
		return full
	}
	return failure
}
