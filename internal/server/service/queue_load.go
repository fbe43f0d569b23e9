package service

import (
	"cmp"
	"context"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/server/auth"
)

// QueueLoad sums up the merge queues of all projects that have had a lander.
type QueueLoad struct {
	Entries map[api.EntryState]int
	Runs    int
	// LanderAge is the longest that any base's lander has been silent.
	LanderAge time.Duration
}

// Load measures the queues, for the server's own metrics.
func (s Queue) Load(ctx context.Context) (QueueLoad, error) {
	load := QueueLoad{Entries: map[api.EntryState]int{}}
	projects, err := s.store.ProjectsWithQueues(ctx)
	if err != nil {
		return load, err
	}
	for _, project := range projects {
		q, err := s.Show(ctx, Access{Caller: auth.Itself(), Project: project}, api.QueueFilter{Open: true})
		if err != nil {
			return load, err
		}
		for _, e := range q.Entries {
			load.Entries[e.State]++
		}
		for _, b := range append(q.Others, q.BaseQueue) {
			if lander := cmp.Or(b.Lander, b.LostLander); lander != nil {
				load.LanderAge = max(load.LanderAge, q.AsOf.Sub(lander.SeenAt))
			}
		}
		load.Runs += len(q.Runs)
	}
	return load, nil
}

// QueueObserver is told what the queue's counters count.
type QueueObserver interface {
	RunEnded(outcome api.RunOutcome, took time.Duration)
	Landed(waited time.Duration)
}
