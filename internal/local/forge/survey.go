package forge

import (
	"context"
	"slices"
	"time"
)

// mostRechecks bounds how many unchanged pull requests one survey reads again. A check does not show in the list, so
// each needs its turn. GitHub also limits the requests of a minute, those that it answers with 304 included.
const mostRechecks = 10

type sighting struct {
	Standing
	at time.Time
}

// Survey lists the open pull requests, for a lander to call every ten seconds or so. Only those that offered picks
// have their reviews and checks: at once if they are new or have changed, and otherwise ten in turn. So call Inspect
// before a merge.
func (f *Forge) Survey(ctx context.Context, offered func(Pull) bool) ([]Standing, error) {
	f.surveying.Lock()
	defer f.surveying.Unlock()
	pulls, err := f.Pulls(ctx)
	if err != nil {
		return nil, err
	}
	seen := map[int]sighting{}
	var changed, unchanged []Pull
	for _, p := range pulls {
		switch last, known := f.surveyed[p.Number]; {
		case !offered(p):
		case known && last.Head == p.Head && last.Updated.Equal(p.Updated):
			seen[p.Number], unchanged = last, append(unchanged, p)
		default:
			changed = append(changed, p)
		}
	}
	f.surveyed = seen
	slices.SortStableFunc(unchanged, func(a, b Pull) int { return seen[a.Number].at.Compare(seen[b.Number].at) })
	for _, p := range append(changed, unchanged[:min(len(unchanged), mostRechecks)]...) {
		s, err := f.standing(ctx, p)
		if err != nil {
			return nil, err
		}
		seen[p.Number] = sighting{s, f.clock.Now()}
	}
	all := make([]Standing, len(pulls))
	for i, p := range pulls {
		all[i] = Standing{p, seen[p.Number].Reviews, seen[p.Number].Checks}
	}
	return all, nil
}

// Inspect reads one pull request afresh.
func (f *Forge) Inspect(ctx context.Context, number int) (Standing, error) {
	p, err := f.Pull(ctx, number)
	if err != nil {
		return Standing{}, err
	}
	// The next survey must not go back to older facts than these.
	f.surveying.Lock()
	delete(f.surveyed, number)
	f.surveying.Unlock()
	return f.standing(ctx, p)
}

func (f *Forge) standing(ctx context.Context, p Pull) (s Standing, err error) {
	s.Pull = p
	// A pull request whose head the forge has lost has no checks to ask for.
	if s.Reviews, err = f.Reviews(ctx, p); err == nil && p.Head != "" {
		s.Checks, err = f.Checks(ctx, p.Head)
	}
	return s, err
}
