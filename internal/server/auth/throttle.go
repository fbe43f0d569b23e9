package auth

import (
	"net"
	"sync"

	"golang.org/x/time/rate"
)

const (
	badTokensAtOnce    = 20
	badTokensPerSecond = 1
	mostSourcesTracked = 10_000
)

// throttle counts bad tokens by network address. Tokens already seen to be good never
// meet it, so one broken client behind a proxy does not lock the others out.
type throttle struct {
	mu       sync.Mutex
	bySource map[string]*rate.Limiter
}

func hostOf(source string) string {
	host, _, _ := net.SplitHostPort(source)
	return host
}

func (t *throttle) exhausted(source string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	limiter := t.bySource[hostOf(source)]
	return limiter != nil && limiter.Tokens() < 1
}

func (t *throttle) count(source string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.bySource == nil || len(t.bySource) >= mostSourcesTracked {
		t.bySource = map[string]*rate.Limiter{}
	}
	host := hostOf(source)
	if t.bySource[host] == nil {
		t.bySource[host] = rate.NewLimiter(badTokensPerSecond, badTokensAtOnce)
	}
	t.bySource[host].Allow()
}
