package git

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os/exec"
	"testing"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/gittest"
)

// fiftyBranches returns every pair of a base of 500 files and 50 branches that edit three each.
func fiftyBranches(b *testing.B) (*gittest.Repo, []Pair) {
	random := rand.New(rand.NewPCG(1, 1))
	name := func(i int) string { return fmt.Sprintf("pkg%d/file%d", i%25, i) }
	base := tree{attributesFile: file("*.log merge=union\n")}
	for i := range 500 {
		base[name(i)] = file(text(name(i), ""))
	}
	var h history
	root := h.commit(base)
	for branch := range 50 {
		content := maps.Clone(base)
		for range 3 {
			edited := name(random.IntN(500))
			content[edited] = file(text(edited, fmt.Sprint(branch), 1+random.IntN(12)))
		}
		h.commit(content, root)
	}
	r, commits := h.build(b)
	var pairs []Pair
	for i, first := range commits {
		for _, second := range commits[i+1:] {
			pairs = append(pairs, Pair{first, second})
		}
	}
	return r, pairs
}

// BenchmarkCheckAll reports how many times faster Check is, from NewMerger to Close, than one
// merge-tree process after another.
func BenchmarkCheckAll(b *testing.B) {
	var checking, plain time.Duration
	for b.Loop() {
		r, pairs := fiftyBranches(b)
		repo, env := open(b, r), gittest.Env()
		start := time.Now()
		m := must(repo.NewMerger())
		verdicts := must(m.Check(b.Context(), pairs, nil))
		m.Close()
		checking += time.Since(start)

		start = time.Now()
		for i, p := range pairs {
			cmd := exec.Command("git", "merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", string(p.A),
				string(p.B))
			cmd.Dir, cmd.Env = r.Dir, env
			if _, err := cmd.Output(); (err == nil) != (verdicts[i].Result == api.ResultClean) {
				b.Fatalf("merge-tree gives %v, and Check %+v", err, verdicts[i])
			}
		}
		plain += time.Since(start)
	}
	b.ReportMetric(float64(checking.Nanoseconds())/float64(b.N), "ns/op")
	b.ReportMetric(plain.Seconds()/checking.Seconds(), "times-faster")
}

// BenchmarkOpen reports the cost of Open in runs of `git rev-parse HEAD`.
func BenchmarkOpen(b *testing.B) {
	r := gittest.New(b)
	r.Commit(nil)
	var opening, plain time.Duration
	for b.Loop() {
		start := time.Now()
		open(b, r)
		opened := time.Now()
		must(exec.Command("git", "-C", r.Dir, "rev-parse", "HEAD").Output())
		opening, plain = opening+opened.Sub(start), plain+time.Since(opened)
	}
	b.ReportMetric(opening.Seconds()/plain.Seconds(), "rev-parses")
}
