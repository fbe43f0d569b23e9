package pgtest

import (
	"context"
	"errors"
	"io"
	"net/url"
	"os"
	"os/exec"
	"time"

	"github.com/overlane/overlane/internal/server/localpg"
)

// sweep waits for its input to end, which it does however the test binary
// ends, and removes the cluster. A server still runs only after a panic, a
// timeout or Ctrl-C, and only then is there a postmaster.pid.
const sweep = `trap '' INT HUP TERM
read -r _
if read -r pid <"$1/cluster/data/postmaster.pid" && kill -QUIT "$pid"; then sleep 1; fi
rm -rf "$@"`

type scratchCluster struct {
	server  *localpg.Cluster
	url     *url.URL
	sweeper *exec.Cmd
	alive   io.Closer // the sweeper's input
}

func startScratchCluster() (*scratchCluster, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	// Start would download PostgreSQL, which a test must not.
	if _, err := localpg.FindBinaries(ctx); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "pgtest-")
	if err != nil {
		return nil, err
	}
	server, err := localpg.Start(ctx, localpg.Options{Dir: dir, Settings: map[string]string{
		"fsync":            "off",
		"full_page_writes": "off",
		"max_connections":  "400",
	}})
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	c := &scratchCluster{server: server}
	if err := c.startSweeper(dir); err != nil {
		return nil, errors.Join(err, server.Stop(), os.RemoveAll(dir))
	}
	return c, nil
}

func (c *scratchCluster) startSweeper(dir string) (err error) {
	if c.url, err = url.Parse(c.server.URL()); err != nil {
		return err
	}
	c.sweeper = exec.Command("sh", "-c", sweep, "sweep", dir, c.url.Query().Get("host"))
	if c.alive, err = c.sweeper.StdinPipe(); err != nil {
		return err
	}
	return c.sweeper.Start()
}

func (c *scratchCluster) remove() error {
	return errors.Join(c.server.Stop(), c.alive.Close(), c.sweeper.Wait())
}
