package scope

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/overlane/overlane/api"
)

// BenchmarkOverlap compares disjoint sets, which leave no early way out. The
// costly ones are as large as the limits allow.
func BenchmarkOverlap(b *testing.B) {
	rep := strings.Repeat
	braces := rep("{a,b}", 6)
	sparse := "*" + rep("?", 440) + rep("a", 22) + "*" // against comb, each offset fails late
	comb := rep(rep("?", 21)+"b", 44)
	for _, c := range []struct {
		name string
		x, y []api.Scope
	}{
		{"files", numbered(1, fileAt, "src/billing/a%d.go"), numbered(1, fileAt, "src/billing/b%d.go")},
		{"file and glob", numbered(1, fileAt, "src/billing/a%d.go"), numbered(1, globOf, "**/gen%d/*.go")},
		{"1000 files", numbered(1000, fileAt, "src/%d/a.go"), numbered(1000, fileAt, "src/%d/b.go")},
		{"1000 globs", numbered(1000, globOf, "**/%d/*.go"), numbered(1000, globOf, "**/%d/*.md")},
		{"1000 files and globs", numbered(1000, fileAt, "src/pkg%d/a.go"), numbered(1000, globOf, "**/gen%d/*.go")},
		{"costly scope, stars", numbered(1, globOf, rep("*a", 490)+braces+"%d*[ab]"), numbered(1, globOf, rep("*a", 490)+braces+"%d*[cd]")},
		{"costly scope, characters", numbered(1, globOf, sparse+braces+"%d*"), numbered(1, globOf, comb+braces+"%d")},
		{"costly scope, segments", numbered(1, globOf, "**/"+rep("?/", 240)+"z%d"+braces+"/**"), numbered(1, globOf, rep("?/", 490)+braces+"%d")},
		{"costly claim, many", numbered(128, globOf, "**/*"+rep("?", 9)+"%dz*/**"), numbered(1000, globOf, "{a,b,c,d}????????????????????????%d")},
		{"costly claim, long", numbered(2, globOf, sparse+braces+"%d*"), numbered(2, globOf, comb+braces+"%d")},
		{"costly claim, long files", numbered(128, globOf, "*a?[yz][0-%d]*"), numbered(1000, fileAt, rep("a", 1020)+"%d")},
	} {
		b.Run(c.name, func(b *testing.B) {
			x, y := mustSet(b, c.x...), mustSet(b, c.y...)
			for b.Loop() {
				if example, ok := x.Overlap(y); ok {
					b.Fatalf("overlap at %s", example)
				}
			}
		})
	}
}

func BenchmarkCandidates(b *testing.B) {
	for _, globs := range []string{"**/*.md", "**/*.ext#", "src/**/gen/*.go", "src/**/gen#/*.go"} {
		for _, n := range []int{100, 100_000} {
			x := crowd(b, n, globs)
			for _, query := range []string{"src/pkg3/new.go", "**/*.ext9"} {
				b.Run(fmt.Sprintf("%s among %d with %s", query, n, globs), func(b *testing.B) {
					s := typed(b, query)
					for b.Loop() {
						for k := range x.Candidates(s) {
							b.Fatalf("candidate %d", k)
						}
					}
				})
			}
		}
	}
}

func BenchmarkIndexMemory(b *testing.B) {
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	for b.Loop() {
		before := heap()
		x := crowd(b, 100_000, "src/**/gen#/*.go")
		b.ReportMetric((heap()-before)/100_000, "B/claim")
		runtime.KeepAlive(x)
	}
}

func BenchmarkPath(b *testing.B) {
	r := Reader{Tree: os.DirFS("../..")}
	for _, input := range []string{"internal/scope/set.go", "internal/scope/new.go"} {
		b.Run(input, func(b *testing.B) {
			for b.Loop() {
				if _, _, err := r.Path(input); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
