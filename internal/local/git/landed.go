package git

import (
	"context"
	"slices"

	"github.com/overlane/overlane/api"
)

// landingBatch is how many commits are tried together. A landing is usually among the first.
const landingBatch = 16

// Landed reports whether head's work is in into, by a merge, a fast-forward, a squash or a rebase,
// and returns an early commit of into that holds it. Whatever cannot be proven here, for want of a
// commit or of history, has not landed.
func (m *Merger) Landed(ctx context.Context, head, into api.Commit) (in api.Commit, landed bool, err error) {
	if !m.version.atLeast(minorWithWriteTree) {
		// Without merges, only ancestry proves anything.
		reachable, err := m.repo.Reachable(ctx, into, []api.Commit{head})
		if err != nil || !reachable[head] {
			return "", false, err
		}
		return head, true, nil
	}
	present, err := m.git.present(ctx, []api.Commit{head, into})
	if err != nil || !present[head] || !present[into] {
		return "", false, err
	}
	bases, err := m.git.mergeBases(ctx, head, into)
	switch {
	case err != nil || len(bases) == 0 || bases[0] == into && head != into:
		return "", false, err
	case bases[0] == head:
		return head, true, nil
	}
	candidates, err := m.landingCandidates(ctx, bases, head, into)
	if err != nil {
		// A treeless clone cannot list changes without fetching, and so proves nothing.
		if m.repo.partial() {
			err = ctx.Err()
		}
		return "", false, err
	}
	for batch := range slices.Chunk(candidates, landingBatch) {
		holders, err := m.holders(ctx, batch, head)
		if err != nil {
			return "", false, err
		}
		for _, c := range holders {
			// Against an older base, a head that undoes later work would look like no change at all.
			own, err := m.git.mergeBases(ctx, head, c)
			if err != nil {
				return "", false, err
			}
			if slices.Equal(sortedSet(own), sortedSet(bases)) {
				return c, true, nil
			}
		}
	}
	return "", false, nil
}

// landingCandidates returns, oldest first, the commits of into at which head's work may have become
// whole: those that change one of its files once all of them have been changed. Usually some file
// never was, and nothing needs merging. A head that changes nothing has no work to find.
func (m *Merger) landingCandidates(ctx context.Context, bases []api.Commit, head, into api.Commit) ([]logEntry, error) {
	// With several bases, a file is head's own work only if it differs from them all.
	differs := map[string]int{}
	for _, base := range bases {
		changed, err := m.git.paths(ctx, nameList("diff-tree", "-r", string(base), string(head))...)
		if err != nil {
			return nil, err
		}
		for _, name := range changed {
			differs[name]++
		}
	}
	untouched := map[string]bool{}
	for name, count := range differs {
		if count == len(bases) {
			untouched[name] = true
		}
	}
	if len(untouched) == 0 {
		return nil, nil
	}
	history, err := m.git.log(ctx, "first-parent", []api.Commit{into, "^" + head})
	if err != nil {
		return nil, err
	}
	var candidates []logEntry
	for _, entry := range history {
		// The tip stands for a landing in files that were renamed before it.
		relevant := entry.commit == into
		for _, name := range entry.paths {
			relevant = relevant || differs[name] > 0
			delete(untouched, name)
		}
		if relevant && len(untouched) == 0 {
			candidates = append(candidates, entry)
		}
	}
	return candidates, nil
}

// holders returns the candidates that hold head's work, by either of two proofs:
//
//   - merging head into the commit changes nothing. Attributes are off for this, since merge=union
//     can swallow a change, or repeat one;
//   - the commit is just what merging head into its parent gives, which is a squash.
func (m *Merger) holders(ctx context.Context, candidates []logEntry, head api.Commit) ([]api.Commit, error) {
	var intoCommit, intoParent []Pair
	for _, c := range candidates {
		intoCommit = append(intoCommit, Pair{c.commit, head})
		if c.mayBeSquash() {
			intoParent = append(intoParent, Pair{c.parents[0], head})
		}
	}
	again, err := m.check(ctx, intoCommit, layout.withoutAttributes, nil)
	if err != nil {
		return nil, err
	}
	squashes, err := m.Check(ctx, intoParent, nil)
	if err != nil {
		return nil, err
	}
	objects, err := m.git.readObjects(ctx)
	if err != nil {
		return nil, err
	}
	defer objects.close()

	var holders []api.Commit
	for i, c := range candidates {
		tree, err := objects.treeOf(c.commit)
		if err != nil {
			return nil, err
		}
		holds := again[i].gives(tree)
		if c.mayBeSquash() {
			holds, squashes = holds || squashes[0].gives(tree), squashes[1:]
		}
		if holds {
			holders = append(holders, c.commit)
		}
	}
	return holders, nil
}

func (e logEntry) mayBeSquash() bool {
	return len(e.parents) == 1 && len(e.paths) > 0
}

func (v Verdict) gives(tree string) bool {
	return v.Result == api.ResultClean && v.Tree == tree
}
