package daemon

import (
	"cmp"
	"context"
	"errors"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"time"

	"github.com/overlane/overlane/internal/buildinfo"
	"github.com/overlane/overlane/internal/local/home"
	"github.com/overlane/overlane/internal/server/auth"
	"github.com/overlane/overlane/internal/server/httpapi"
	"github.com/overlane/overlane/internal/server/web"
)

// The shortest limit on a socket's path, macOS's, is 104 bytes.
const longestSocketPath = 100

func (d *daemon) startLocal(ctx context.Context) error {
	state, err := home.Find()
	if err != nil {
		return err
	}
	local := state.Local()
	lock, err := d.lockDirectory(ctx, local.Dir)
	if err != nil {
		return err
	}
	token, err := local.Token(auth.NewTokenSecret)
	if err = errors.Join(err, local.Withdraw()); err != nil {
		return err
	}
	if err := d.startPrivately(ctx, local.Dir); err != nil {
		return err
	}
	if _, err := d.service.Accounts.InstallAdministrator(ctx, userName(), token, true); err != nil {
		return err
	}
	listener, err := d.listenPrivately(local)
	if err != nil {
		return err
	}

	idle := &idleWatch{store: d.store}
	pages := d.newHTTPServer(idle.counting(web.New(web.Options{Service: d.service, Log: d.log, Local: true})))
	options := d.serverOptions()
	options.Stop = func() { d.stop(errors.New("its owner asked")) }
	if options.WebOrigin, err = d.offerPages(ctx, local, pages); err != nil {
		return err
	}
	routes := d.newHTTPServer(idle.counting(httpapi.New(options)))
	d.keepServing(func() error { return routes.Serve(listener) })
	d.onExit(func() error { return d.drain(routes, pages) })
	d.onExit(func() error {
		// Otherwise these paths may already be the next server's.
		if !lock.InPlace() {
			return nil
		}
		return errors.Join(local.Withdraw(), os.RemoveAll(listener.Addr().String()))
	})
	go every(ctx, time.Minute, func() {
		if idle.tooLong(ctx) {
			d.stop(errors.New("an hour with no live claim and no request"))
		}
	})
	go every(ctx, watchEvery, func() {
		if _, err := os.Stat(listener.Addr().String()); err != nil {
			d.stop(errors.New("its socket has been removed"))
		}
	})
	d.log.Info("serving", "socket", listener.Addr())
	return local.Announce(home.Address{Socket: listener.Addr().String(), Token: token, Build: buildinfo.Current()})
}

func (d *daemon) listenPrivately(local home.Local) (net.Listener, error) {
	path := local.Path("server.sock")
	if len(path) > longestSocketPath {
		short, err := os.MkdirTemp("/tmp", "overlane-")
		if err != nil {
			return nil, err
		}
		d.onExit(func() error { return os.RemoveAll(short) })
		path = filepath.Join(short, "server.sock")
	}
	// One that is there was left by a server that was killed.
	if err := os.RemoveAll(path); err != nil {
		return nil, err
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path, Net: "unix"})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	return listener, nil
}

func userName() string {
	var name string
	if current, err := user.Current(); err == nil {
		name = current.Username
	}
	return cmp.Or(name, "uid-"+strconv.Itoa(os.Getuid()))
}
