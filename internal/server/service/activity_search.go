package service

import (
	"cmp"
	"context"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/scope"
	"github.com/overlane/overlane/internal/server/store"
)

// mostBlocksScanned is how much of the log is read through rather than looked up in the index.
const mostBlocksScanned = 4

// search finds the events that pass a filter.
type search struct {
	store   *store.Store
	project store.ProjectID
	filter  api.ActivityFilter
	onPath  func(scope.Set) bool
}

// events returns the first matches in a range. It reads only the blocks that can hold one.
func (s search) events(ctx context.Context, r store.EventRange) ([]api.Event, error) {
	if f := s.filter; f.Kind == "" && f.Claim == "" && f.Task == "" && f.Principal == "" && f.Path == "" {
		return s.store.Events(ctx, s.project, r, f)
	}
	blocks, err := s.blocks(ctx, (r.After+1)/store.EventsPerBlock, (r.Before-1)/store.EventsPerBlock)
	if r.NewestFirst {
		slices.Reverse(blocks)
	}
	found := []api.Event{}
	for ; err == nil && len(blocks) > 0 && len(found) < r.Limit; blocks = blocks[1:] {
		start := blocks[0] * store.EventsPerBlock
		var events []api.Event
		events, err = s.store.Events(ctx, s.project, store.EventRange{
			After: max(r.After, start-1), Before: min(r.Before, start+store.EventsPerBlock),
			NewestFirst: r.NewestFirst, Limit: store.EventsPerBlock,
		}, s.filter)
		found = append(found, slices.DeleteFunc(events, func(e api.Event) bool { return !s.passes(e.Scope...) })...)
	}
	return found, err
}

// passes applies the path filter, which SQL cannot.
func (s search) passes(scopes ...api.Scope) bool {
	if s.filter.Path == "" {
		return true
	}
	covers, err := scope.NewSet(scopes)
	return err == nil && s.onPath(covers)
}

// blocks lists those from first to last that can hold a match, in order.
func (s search) blocks(ctx context.Context, first, last int64) (blocks []int64, err error) {
	unindexed := first
	if last-first >= mostBlocksScanned {
		if unindexed, err = s.store.IndexEvents(ctx, s.project); err != nil {
			return nil, err
		}
		if blocks, err = s.indexedBlocks(ctx); err != nil {
			return nil, err
		}
		blocks = slices.DeleteFunc(blocks, func(b int64) bool { return b < first || b > last || b >= unindexed })
	}
	for b := max(first, unindexed); b <= last; b++ {
		blocks = append(blocks, b)
	}
	return blocks, nil
}

// indexedBlocks lists the blocks that mention all that the filter names, in order.
func (s search) indexedBlocks(ctx context.Context) ([]int64, error) {
	var lists [][]int64
	for field, value := range map[store.IndexField]string{
		store.ByKind: string(s.filter.Kind), store.ByClaim: string(s.filter.Claim),
		store.ByTask: s.filter.Task, store.ByPrincipal: s.filter.Principal,
	} {
		if value == "" {
			continue
		}
		blocks, err := s.store.BlocksWith(ctx, s.project, field, value)
		if err != nil {
			return nil, err
		}
		lists = append(lists, blocks)
	}
	if s.filter.Path != "" {
		blocks, err := s.blocksOnPath(ctx)
		if err != nil {
			return nil, err
		}
		lists = append(lists, blocks)
	}
	return intersect(lists), nil
}

func (s search) blocksOnPath(ctx context.Context) (blocks []int64, err error) {
	kind := cmp.Or(s.filter.PathKind, api.ScopeDirectory)
	wanted, err := scope.NewSet([]api.Scope{{Kind: kind, Pattern: s.filter.Path}})
	if err != nil {
		return nil, err
	}
	sought := map[string]bool{}
	for _, part := range wanted.Parts() {
		if sought[part.Prefix] {
			continue
		}
		sought[part.Prefix] = true
		near, err := s.store.ScopesNear(ctx, s.project, part.Prefix)
		if err != nil {
			return nil, err
		}
		for _, indexed := range near {
			if s.passes(api.Scope{Kind: indexed.Kind, Pattern: indexed.Pattern}) {
				blocks = append(blocks, indexed.Blocks...)
			}
		}
	}
	return blocks, nil
}

// intersect returns, in order, the numbers that are in each of one or more lists.
func intersect(lists [][]int64) []int64 {
	common := slices.Compact(slices.Sorted(slices.Values(lists[0])))
	for _, list := range lists[1:] {
		slices.Sort(list)
		common = slices.DeleteFunc(common, func(n int64) bool {
			_, found := slices.BinarySearch(list, n)
			return !found
		})
	}
	return common
}
