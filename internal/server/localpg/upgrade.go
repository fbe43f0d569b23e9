package localpg

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// What an upgrade keeps beside a cluster's Dir.
const (
	draftSuffix    = ".new"
	upgradedSuffix = ".upgraded"
	oldCopySuffix  = ".before-upgrade"
)

// ErrOutdated is wrapped by the error of a Start that finds only a newer PostgreSQL than wrote the data.
var ErrOutdated = errors.New("the data can be carried over to the newer PostgreSQL")

// Upgraded says what Upgrade did. From and To are major versions, and are equal when there was nothing to do.
type Upgraded struct {
	From, To int
	// OldCopy is where the cluster is kept as it was.
	OldCopy string
}

// Upgrade carries a stopped cluster's data over to the newest installed PostgreSQL, by a dump and a
// restore. Only the major version that wrote the data can read it: oldBin is its directory, or "" to
// look for it. Whenever this is interrupted, the next Start has either the old cluster or the new, whole.
func Upgrade(ctx context.Context, o Options, oldBin string) (done Upgraded, err error) {
	if o.Log == nil {
		o.Log = io.Discard
	}
	s, err := openSite(o.Dir)
	if err != nil {
		return done, err
	}
	a, lastBin := s.account, s.lastBinaries()
	done.From, err = s.dataVersion()
	s.close()
	if err != nil || done.From == anyVersion {
		return done, err
	}
	f := systemFinder()
	newBin, major := f.newest(ctx, a)
	if done.To = max(done.From, major); done.To == done.From {
		if f.chosen != "" && major == anyVersion {
			_, err = f.find(ctx, a, anyVersion)
		}
		return done, err
	}
	f.chosen, f.chosenBy, f.dirs = oldBin, "--from", slices.Insert(f.dirs, 0, lastBin)
	if oldBin, err = f.findOrDownload(ctx, a, done.From, o.Log); err != nil {
		return done, fmt.Errorf("only PostgreSQL %d can read the data, so it is needed once more: %w", done.From, err)
	}
	done.OldCopy = o.Dir + oldCopySuffix
	return done, carryOver(ctx, o, oldBin, newBin)
}

// lastBinaries is the directory of the postgres that last ran on the data, or "".
func (s *site) lastBinaries() string {
	commandLine, _ := s.cluster.ReadFile(dataName + "/postmaster.opts")
	bin, _, _ := strings.Cut(string(commandLine), `/postgres "`)
	return bin
}

func carryOver(ctx context.Context, o Options, oldBin, newBin string) error {
	draft := o
	draft.Dir += draftSuffix
	if err := os.RemoveAll(draft.Dir); err != nil {
		return err
	}
	defer os.RemoveAll(draft.Dir)
	if err := os.Mkdir(draft.Dir, 0o700); err != nil {
		return err
	}
	dump := filepath.Join(draft.Dir, "upgrade.dump")
	run := func(o Options, serverBin, program string, args ...string) error {
		c, err := start(ctx, o, finder{chosen: serverBin})
		if err != nil {
			return err
		}
		// As the caller, whom alone the cluster lets in.
		output, err := account{}.command(ctx, newBin, program, append(args, "--dbname", c.URL())...).CombinedOutput()
		if err != nil {
			err = fmt.Errorf("%s: %w\n%s", program, err, lastLines(output))
		}
		return errors.Join(err, c.Stop())
	}
	err := run(o, oldBin, "pg_dump", "--format=custom", "--file", dump)
	if err == nil {
		err = run(draft, newBin, "pg_restore", "--single-transaction", dump)
	}
	if err != nil {
		return fmt.Errorf("the upgrade failed, and the data is as it was: %w", err)
	}
	if err := errors.Join(os.Remove(dump), os.Rename(draft.Dir, o.Dir+upgradedSuffix)); err != nil {
		return err
	}
	return finishUpgrade(o.Dir)
}

// finishUpgrade puts a whole upgraded cluster, if there is one, in the old one's place. It can be repeated.
func finishUpgrade(dir string) error {
	if _, err := os.Stat(dir + upgradedSuffix); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if _, err := os.Stat(dir); err == nil {
		if err := errors.Join(os.RemoveAll(dir+oldCopySuffix), os.Rename(dir, dir+oldCopySuffix)); err != nil {
			return err
		}
	}
	return os.Rename(dir+upgradedSuffix, dir)
}
