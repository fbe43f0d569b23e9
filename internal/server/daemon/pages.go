package daemon

import (
	"context"
	"net"
	"net/http"
	"strconv"
	"sync"

	"github.com/overlane/overlane/internal/local/home"
)

// offerPages returns what opens the web app's port and gives its address. Other users can reach
// a port, so none is open until the owner asks for one, unless a browser is still signed in.
func (d *daemon) offerPages(ctx context.Context, local home.Local, pages *http.Server) (func() (string, error), error) {
	origin := sync.OnceValues(func() (string, error) {
		// On the port that it had before a restart, open tabs find it again.
		listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(local.WebPort()))
		if err != nil {
			listener, err = net.Listen("tcp", "127.0.0.1:0")
		}
		if err != nil {
			return "", err
		}
		d.keepServing(func() error { return pages.Serve(listener) })
		return "http://" + listener.Addr().String(), local.SaveWebPort(listener.Addr().(*net.TCPAddr).Port)
	})
	signedIn, err := d.store.AnySession(ctx)
	if signedIn {
		// Claims must work without the web app; `overlane ui` reports why there is none.
		_, _ = origin()
	}
	return origin, err
}
