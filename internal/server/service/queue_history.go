package service

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/server/store"
	"github.com/overlane/overlane/internal/text"
)

// MostInStory is how many claims, and how many events, a branch's story goes back.
const MostInStory = 100

// Landing is a branch's arrival in its base, and who had offered it.
type Landing = store.Landing

// Landings returns those on a base since a time.
func (s Queue) Landings(ctx context.Context, a Access, base string, since time.Time) ([]Landing, error) {
	at, err := s.Snapshot(ctx, a, ToRead)
	if err != nil {
		return nil, err
	}
	return s.store.Landings(ctx, at.project, base, since)
}

// Figures sums up a base's queue over a period that ends now.
type Figures struct {
	Landed int
	// Waits has the time from offer to landing of each that was offered, the shortest first.
	Waits []time.Duration
	Runs  store.RunCounts
	// Conflicts is of the whole project, the worst first.
	Conflicts []store.FileConflicts
}

// Figures looks back over a period. It reads outside the project's lock.
func (s Queue) Figures(ctx context.Context, a Access, base string, period time.Duration) (f Figures, err error) {
	at, err := s.Snapshot(ctx, a, ToRead)
	if err != nil {
		return f, err
	}
	since := at.Now.Add(-period)
	landings, err := s.store.Landings(ctx, at.project, base, since)
	if err != nil {
		return f, err
	}
	for _, l := range landings {
		f.Landed++
		if l.Offered != nil {
			f.Waits = append(f.Waits, l.At.Sub(l.Offered.At))
		}
	}
	slices.Sort(f.Waits)
	if f.Runs, err = s.store.CountRuns(ctx, at.project, base, since); err != nil {
		return f, err
	}
	f.Conflicts, err = s.store.ConflictedFiles(ctx, at.project, since, mostCostlyPaths)
	return f, err
}

// Story is what has become of one branch. Each list has the newest first.
type Story struct {
	Claims []api.Claim
	// Events are those that steered, refused or landed it.
	Events []api.Event
	// Touched has no head if no checkout has read the branch.
	Touched api.Touched
}

// Story reads outside the project's lock.
func (s Queue) Story(ctx context.Context, a Access, name string) (story Story, err error) {
	if err := text.FirstInvalid(required("branch", name), text.Line("branch", name, longestRef)); err != nil {
		return story, err
	}
	at, err := s.Snapshot(ctx, a, ToRead)
	if err != nil {
		return story, err
	}
	claims, err := s.store.BranchClaims(ctx, at.project, name, MostInStory)
	if err != nil {
		return story, err
	}
	for _, c := range claims {
		story.Claims = append(story.Claims, c.Wire())
	}
	if story.Events, err = s.store.BranchEvents(ctx, at.project, name, MostInStory); err != nil {
		return story, err
	}
	if story.Touched, err = s.store.Touched(ctx, at.project, name); errors.Is(err, store.ErrNotFound) {
		err = nil
	}
	return story, err
}
