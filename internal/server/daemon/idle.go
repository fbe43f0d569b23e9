package daemon

import (
	"context"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/overlane/overlane/internal/server/store"
)

const idleLimit = time.Hour

// idleWatch tells when the local server has had no live claim and no request for too long.
type idleWatch struct {
	store     *store.Store
	requested atomic.Bool
	busyAt    time.Time
}

func (w *idleWatch) counting(next http.Handler) http.Handler {
	return http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		w.requested.Store(true)
		next.ServeHTTP(rw, r)
	})
}

func (w *idleWatch) tooLong(ctx context.Context) bool {
	now, err := w.store.Now(ctx)
	if err != nil {
		return false
	}
	active, queued, err := w.store.CountLive(ctx)
	if w.requested.Swap(false) || err != nil || active+queued > 0 || w.busyAt.IsZero() {
		w.busyAt = now
	}
	return now.Sub(w.busyAt) >= idleLimit
}
