package pause_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/overlane/overlane/internal/local/pause"
)

func TestTheTimeToClearUpCountsFromTheInterrupt(t *testing.T) {
	for _, interruptedAfter := range []time.Duration{0, time.Hour} {
		synctest.Test(t, func(t *testing.T) {
			ctx, interrupt := context.WithTimeout(t.Context(), interruptedAfter)
			defer interrupt()
			clearing, cancel := pause.Outlasting(ctx, time.Minute)
			defer cancel()
			start := time.Now()
			<-clearing.Done()
			if got, want := time.Since(start), interruptedAfter+time.Minute; got != want {
				t.Errorf("it ended after %v, want %v", got, want)
			}
		})
	}
}
