package main

import (
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// compare runs two measurements in turn, each going first every other round, after a round
// that does not count. It prints their medians, and the median and range of the ratio.
func (l *lab) compare(what, unit string, ours, theirs func() float64) {
	ours()
	theirs()
	var a, b, ratios []float64
	for round := range l.rounds {
		if round%2 == 0 {
			a, b = append(a, ours()), append(b, theirs())
		} else {
			b, a = append(b, theirs()), append(a, ours())
		}
		ratios = append(ratios, a[round]/b[round])
	}
	fmt.Printf("%s (%.2f to %.2f)\n", ratioLine(what, unit, median(a), median(b), median(ratios)), slices.Min(ratios),
		slices.Max(ratios))
}

func ratioLine(what, unit string, ours, theirs, ratio float64) string {
	return fmt.Sprintf("  %-62s %9.5g : %-9.5g %-3s %6.2fx", what, ours, theirs, unit, ratio)
}

func compareMemory(what string, ours, theirs server) {
	a, b := ours.peakMegabytes(), theirs.peakMegabytes()
	fmt.Println(ratioLine(what, "MB", a, b, a/b))
}

func report(what string, value float64, unit string) {
	fmt.Printf("  %-62s %9.5g %s\n", what, value, unit)
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

func timed(work func()) float64 {
	began := time.Now()
	work()
	return milliseconds(time.Since(began))
}

// typical is the median of n measurements.
func typical(n int, measure func() float64) float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = measure()
	}
	return median(values)
}

// share has the workers do n jobs between them, and returns the jobs done a second.
func share[W any](workers []W, n int, job func(worker W, i int) error) float64 {
	var (
		group errgroup.Group
		taken atomic.Int64
	)
	began := time.Now()
	for _, w := range workers {
		group.Go(func() error {
			for i := int(taken.Add(1)) - 1; i < n; i = int(taken.Add(1)) - 1 {
				if err := job(w, i); err != nil {
					return err
				}
			}
			return nil
		})
	}
	check(group.Wait())
	return float64(n) / time.Since(began).Seconds()
}
