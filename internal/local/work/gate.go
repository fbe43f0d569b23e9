package work

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/overlane/overlane/internal/local/pause"
	"github.com/overlane/overlane/internal/text"
)

const (
	shortestBackOff = 2 * time.Second
	longestBackOff  = 10 * time.Minute
)

var errOverBudget = errors.New("the budget is spent")

// gate lets agents start: no more than the jobs at once, none during an outage, and none past the budget.
type gate struct {
	jobs chan struct{}

	mu            sync.Mutex
	budget, spent float64
	backOff       time.Duration
	closedUntil   time.Time
}

func newGate(jobs int, budget float64) *gate {
	return &gate{jobs: make(chan struct{}, jobs), budget: budget}
}

// enter takes a job, which leave gives back.
func (g *gate) enter(ctx context.Context, show func(string)) error {
	if len(g.jobs) == cap(g.jobs) {
		show("waits for a job")
	}
	select {
	case g.jobs <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	for {
		g.mu.Lock()
		closedFor, overBudget := time.Until(g.closedUntil), g.budget > 0 && g.spent >= g.budget
		g.mu.Unlock()
		if overBudget {
			g.leave()
			return errOverBudget
		} else if closedFor <= 0 {
			return nil
		}
		show("waits " + text.Span(closedFor.Round(time.Second)) + " for the tool's provider")
		if err := pause.For(ctx, closedFor); err != nil {
			g.leave()
			return err
		}
	}
}

func (g *gate) leave() { <-g.jobs }

func (g *gate) busy() int { return len(g.jobs) }

func (g *gate) spend(usd *float64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if usd != nil {
		g.spent += *usd
	}
}

// noteProvider doubles the pause once for each round of outages, however many tasks meet it.
func (g *gate) noteProvider(available bool, now time.Time) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if available {
		g.backOff = 0
	} else if !now.Before(g.closedUntil) {
		g.backOff = min(max(2*g.backOff, shortestBackOff), longestBackOff)
		g.closedUntil = now.Add(g.backOff)
	}
}
