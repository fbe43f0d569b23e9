package daemon

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

const (
	// The boards are most of a large heap and they last; doubling them buys little speed.
	growthPercent = 60
	// A small heap that may grow by only its share is collected many times a second under load.
	leastGrowth = 48 << 20
	// Go counts a smaller heap as this large.
	smallestHeap = 4 << 20
)

// tuneCollector lets the heap grow between collections by a share or an amount, whichever is more.
var tuneCollector = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" {
		retune(struct{}{})
	}
})

func retune(struct{}) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(max(growthPercent, int(100*uint64(leastGrowth)/max(live[0].Value.Uint64(), smallestHeap))))
	// This is garbage at once, so the next collection calls again.
	runtime.AddCleanup(new(*byte), retune, struct{}{})
}
