package daemon

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/home"
	"github.com/overlane/overlane/internal/local/mcp"
	"github.com/overlane/overlane/internal/server/auth"
	"github.com/overlane/overlane/internal/server/httpapi"
	"github.com/overlane/overlane/internal/server/web"
)

func (d *daemon) startTeam(ctx context.Context) error {
	// What can be refused is refused before the database is touched.
	secure, err := d.tlsConfig()
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", d.options.Listen)
	if err != nil {
		return err
	}
	d.onExit(func() error { _ = listener.Close(); return nil })
	if err := d.startOnTeamDatabase(ctx); err != nil {
		return err
	}
	generated, err := d.installAdministrator(ctx)
	if err != nil {
		return err
	}

	routes := httpapi.New(d.serverOptions())
	routes.Handle("/mcp", routes.Authenticated(mcp.NewHandler(routes)))
	routes.Handle("/", web.New(web.Options{Service: d.service, Log: d.log}))
	httpServer, url := d.newHTTPServer(routes), "http://"+listener.Addr().String()
	if secure != nil {
		listener, url = tls.NewListener(listener, secure), "https://"+listener.Addr().String()
	} else if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		d.log.Warn("tokens cross the network in the clear unless a proxy adds TLS; see --tls-cert")
	}
	d.keepServing(func() error { return httpServer.Serve(listener) })
	d.onExit(func() error { return d.drain(httpServer) })
	d.log.Info("serving", "url", url)
	d.options.Ready(url, generated)
	return nil
}

func (d *daemon) tlsConfig() (*tls.Config, error) {
	if d.options.TLSCert == "" {
		return nil, nil
	}
	certificate, err := tls.LoadX509KeyPair(d.options.TLSCert, d.options.TLSKey)
	if err != nil {
		return nil, api.Invalid("--tls-cert, --tls-key", "%v", err)
	}
	return &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}, nil
}

func (d *daemon) startOnTeamDatabase(ctx context.Context) error {
	if d.options.DatabaseURL != "" {
		return d.startService(ctx, d.options.DatabaseURL)
	}
	state, err := home.Find()
	if err != nil {
		return err
	}
	if _, err := d.lockDirectory(ctx, state.Team()); err != nil {
		return err
	}
	return d.startPrivately(ctx, state.Team())
}

// installAdministrator returns the token if it made one up, since nobody else knows it.
func (d *daemon) installAdministrator(ctx context.Context) (generated string, err error) {
	token := cmp.Or(d.options.AdminToken, auth.NewTokenSecret())
	installed, err := d.service.Accounts.InstallAdministrator(ctx, "admin", token, d.options.ResetAdmin)
	switch {
	case err != nil:
		return "", fmt.Errorf("making the administrator: %w", err)
	case !installed && d.options.ResetAdmin:
		return "", errors.New("OVERLANE_ADMIN_TOKEN is already a project's token; choose another")
	case d.options.AdminToken == "":
		if installed {
			generated = token
		}
	case !installed:
		if caller, err := d.service.Auth.Authenticate(ctx, token, ""); err != nil || caller.Project != "" {
			d.log.Warn("OVERLANE_ADMIN_TOKEN is ignored: the administrator has another token; " +
				"--reset-admin replaces it")
		}
	}
	return generated, nil
}
