// Package pause waits without outlasting a context.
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
