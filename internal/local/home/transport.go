package home

import (
	"context"
	"errors"
	"net"
	"net/http"
	"sync"

	"github.com/overlane/overlane/api"
)

// LocalURL stands for the local server, which has a socket and no address.
const LocalURL = "http://local"

// Transport carries requests to the local server with the owner's token. It starts the
// server when there is none, also after the one that it was using has gone.
func (l Local) Transport(notify func(string)) http.RoundTripper {
	return &localTransport{local: l, notify: notify}
}

type localTransport struct {
	local  Local
	notify func(string)

	mu     sync.Mutex
	token  string
	socket *http.Transport
	failed bool
}

func (t *localTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	socket, token, err := t.connect(r.Context())
	if err != nil {
		if _, explained := errors.AsType[*api.Failure](err); !explained {
			err = couldNotStart(err.Error())
		}
		if full := t.local.CheckRoom(); full != nil {
			return nil, full
		}
		return nil, err
	}
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+token)
	response, err := socket.RoundTrip(r)
	// The next try looks for the server afresh: it may have been replaced, or its directory made anew.
	if err != nil || response.StatusCode == http.StatusUnauthorized ||
		response.StatusCode == http.StatusServiceUnavailable {
		t.mu.Lock()
		t.socket, t.failed = nil, true
		t.mu.Unlock()
	}
	return response, err
}

func (t *localTransport) connect(ctx context.Context) (*http.Transport, string, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.failed {
		// Trying again mends a server that was killed, but not one that has no room.
		t.failed = false
		if err := t.local.CheckRoom(); err != nil {
			return nil, "", err
		}
	}
	if t.socket == nil {
		address, err := t.local.ensure(ctx, t.notify)
		if err != nil {
			return nil, "", err
		}
		t.socket, t.token = socketTransport(address.Socket), address.Token
	}
	return t.socket, t.token, nil
}

func socketTransport(path string) *http.Transport {
	return &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", path)
	}}
}
