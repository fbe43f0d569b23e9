package forge

import (
	"maps"
	"sync"
	"time"
)

// Memo remembers values for a while. It is safe for concurrent use.
type Memo[K comparable, V any] struct {
	clock    Clock
	lifetime time.Duration
	mu       sync.Mutex
	entries  map[K]remembered[V]
	swept    time.Time
}

type remembered[V any] struct {
	value V
	until time.Time
}

// NewMemo makes a Memo that forgets each value a lifetime after it was put.
func NewMemo[K comparable, V any](clock Clock, lifetime time.Duration) *Memo[K, V] {
	return &Memo[K, V]{clock: clock, lifetime: lifetime, entries: map[K]remembered[V]{}}
}

// Get returns a value, if it is still remembered.
func (m *Memo[K, V]) Get(key K) (value V, found bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if e := m.entries[key]; m.clock.Now().Before(e.until) {
		return e.value, true
	}
	return value, false
}

// Put remembers a value.
func (m *Memo[K, V]) Put(key K, value V) {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := m.clock.Now()
	if now.Sub(m.swept) > m.lifetime {
		maps.DeleteFunc(m.entries, func(_ K, e remembered[V]) bool { return now.After(e.until) })
		m.swept = now
	}
	m.entries[key] = remembered[V]{value, now.Add(m.lifetime)}
}

// Load returns the remembered value, or else reads and remembers it.
func (m *Memo[K, V]) Load(key K, read func() (V, error)) (V, error) {
	if value, found := m.Get(key); found {
		return value, nil
	}
	value, err := read()
	if err == nil {
		m.Put(key, value)
	}
	return value, err
}
