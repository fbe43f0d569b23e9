package git

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/overlane/overlane/api"
)

// Pair is a merge of B into A. A's committed attributes apply.
type Pair struct{ A, B api.Commit }

// Verdict is the result of one merge.
type Verdict struct {
	Result api.Result
	Files  []string // every conflicted path, as raw bytes, sorted
	Reason string   // when failed: the cause and the remedy; otherwise what attributes had to do with it
	// OrderMatters says that the sides' attributes differ, so the verdict need not hold for (B, A).
	OrderMatters bool
	Tree         string // the merged tree, which lives as long as the Merger

	// gitGoesOn marks a conflict at which git's own merge or rebase does not stop, and commits markers or drops an edit.
	gitGoesOn bool
	// withAttributes runs git where the attributes that applied are; it is set if they name a way to merge.
	withAttributes *runner
}

// maxBatch bounds a process's memory, which merge-tree leaks, and the steps of progress.
const maxBatch = 64

// job is a pair that is ready to merge, and the place for its verdict.
type job struct {
	Pair
	verdict        *Verdict
	orderMatters   bool
	withAttributes *runner
}

func (j job) settle(v Verdict) {
	v.OrderMatters, v.withAttributes = j.orderMatters, j.withAttributes
	*j.verdict = v
}

// group is the jobs that can share a process, since they need the same work tree.
type group struct {
	git  runner
	jobs []job
}

// Check merges every pair, on all cores, and returns the verdicts in the same order. A pair that
// cannot be merged has a failed verdict and does not disturb the others. progress, if not nil, is
// told how many pairs are done, by one goroutine at a time.
func (m *Merger) Check(ctx context.Context, pairs []Pair, progress func(done int)) ([]Verdict, error) {
	verdicts, err := m.check(ctx, pairs, layout.whole, progress)
	if err == nil {
		err = m.noteAttributes(ctx, pairs, verdicts)
	}
	return verdicts, err
}

func (m *Merger) check(
	ctx context.Context, pairs []Pair, adjust func(layout) layout, progress func(int),
) ([]Verdict, error) {
	verdicts := make([]Verdict, len(pairs))
	if len(pairs) == 0 {
		return verdicts, nil
	}
	groups, err := m.prepare(ctx, pairs, adjust, verdicts)
	if err != nil {
		return nil, err
	}
	boundary, err := m.repo.shallowBoundary()
	if err != nil {
		return nil, err
	}

	var mu sync.Mutex
	done := len(pairs)
	advance := func(by int) {
		mu.Lock()
		defer mu.Unlock()
		if done += by; progress != nil {
			progress(done)
		}
	}
	for _, g := range groups {
		done -= len(g.jobs)
	}
	if done > 0 {
		advance(0)
	}

	cores := runtime.GOMAXPROCS(0)
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(cores)
	for _, g := range groups {
		for batch := range slices.Chunk(g.jobs, min(maxBatch, (len(g.jobs)+cores-1)/cores)) {
			workers.Go(func() error {
				sound, err := m.withCompleteHistory(ctx, boundary, batch)
				if err != nil {
					return err
				}
				if err := m.mergeBothWays(ctx, g.git, sound); err != nil {
					return err
				}
				advance(len(batch))
				return nil
			})
		}
	}
	if err := workers.Wait(); err != nil {
		return nil, err
	}
	return verdicts, nil
}

// side is one commit of a pair: its layout, or why it cannot be merged.
type side struct {
	layout
	err error
}

// prepare groups the pairs by work tree, and fails those that cannot be merged here.
func (m *Merger) prepare(
	ctx context.Context, pairs []Pair, adjust func(layout) layout, verdicts []Verdict,
) (map[string]*group, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	objects, err := m.reader(ctx)
	if err == nil && m.version.text == "" {
		m.version, err = installedVersion(ctx)
	}
	if err != nil {
		return nil, err
	}

	groups := map[string]*group{}
	sides := map[api.Commit]side{}
	sideOf := func(c api.Commit) side {
		if _, ok := sides[c]; !ok {
			l, err := m.layoutOf(objects, c)
			sides[c] = side{adjust(l), err}
		}
		return sides[c]
	}
	for i, p := range pairs {
		if tooOld := m.version.canMerge(); tooOld != nil {
			verdicts[i] = failed(tooOld.Error())
			continue
		}
		a, b := sideOf(p.A), sideOf(p.B)
		if err := cmp.Or(a.err, b.err); err != nil {
			verdicts[i] = failed(m.explainUnreadable(err))
			continue
		}
		if groups[a.key] == nil {
			git, err := m.workTree(a.layout)
			if err != nil {
				verdicts[i] = failed(fmt.Sprintf(
					"cannot lay out the attribute files of %s in a temporary directory: %v", p.A.Short(), err))
				continue
			}
			groups[a.key] = &group{git: git}
		}
		j := job{Pair: p, verdict: &verdicts[i], orderMatters: a.merging != b.merging}
		if strings.Contains(a.merging, "merge=") {
			j.withAttributes = &groups[a.key].git
		}
		groups[a.key].jobs = append(groups[a.key].jobs, j)
	}
	return groups, ctx.Err()
}

// mergeAll settles every job. A pair that git cannot merge ends a batch, so that pair runs alone
// for its own error, and the batch resumes after it.
func (m *Merger) mergeAll(ctx context.Context, git runner, jobs []job) error {
	batching := m.version.atLeast(minorWithStdin)
	for len(jobs) > 0 {
		if batching && len(jobs) > 1 {
			settled, trusted, err := m.mergeBatch(ctx, git, jobs)
			if err != nil {
				return err
			}
			if jobs, batching = jobs[settled:], trusted; len(jobs) == 0 {
				break
			}
		}
		if err := m.mergeOne(ctx, git, jobs[0]); err != nil {
			return err
		}
		jobs = jobs[1:]
	}
	return nil
}

// mergeBatch settles the first jobs, as far as git got. It trusts nothing of a run in which git
// reported an error and went on, since any of the records may be the wrong one.
func (m *Merger) mergeBatch(ctx context.Context, git runner, jobs []job) (settled int, trusted bool, err error) {
	var input strings.Builder
	for _, j := range jobs {
		fmt.Fprintf(&input, "%s %s\n", j.A, j.B)
	}
	out, err := git.run(ctx, input.String(), "merge-tree", "--stdin", "-z", "--name-only", "--messages")
	if err != nil {
		return 0, false, err
	}
	merges := parseBatch(out.stdout)
	if out.reportedError() || len(merges) > len(jobs) {
		return 0, false, nil
	}
	for i, merge := range merges {
		jobs[i].settle(merge.verdict(jobs[i].Pair))
	}
	return len(merges), true, nil
}

func (m *Merger) mergeOne(ctx context.Context, git runner, j job) error {
	args := []string{"merge-tree", "--write-tree", "-z", "--name-only", "--messages", string(j.A), string(j.B)}
	out, err := git.run(ctx, "", args...)
	if err != nil {
		return err
	}
	if merge, ok := parseSingle(out); ok {
		j.settle(merge.verdict(j.Pair))
	} else {
		j.settle(failed(m.explainFailure(j.Pair, out)))
	}
	return nil
}
