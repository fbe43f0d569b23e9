// Package pause ties waiting to a context.
package pause

import (
	"context"
	"time"
)

// For returns after a time, or with the context's error as soon as that ends.
func For(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

// Outlasting returns a context for clearing up. It ends a time after ctx has, or after now if ctx has ended already. So
// an interrupt is answered soon, and work that nobody interrupts may be slow.
func Outlasting(ctx context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		_ = For(longer, d)
		cancel()
	})
	return longer, func() { stop(); cancel() }
}
