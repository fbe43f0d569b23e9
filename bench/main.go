// Bench measures Overlane through its real API, beside etcd and git. It starts everything
// itself on loopback, runs what it compares in alternating rounds, and prints median ratios.
//
//	go run . [-rows acquire,handoff] [-rounds 9]
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"
)

type row struct {
	name    string
	measure func(*lab)
}

func main() {
	rows := []row{
		{"acquire", measureAcquires}, {"globs", measureGlobs}, {"handoff", measureHandoff},
		{"process", measureProcesses}, {"memory", measureMemory}, {"conflicts", measureConflicts},
		{"queue", measureQueue}, {"projects", measureProjects}, {"history", measureHistory},
		{"lines", measureLines}, {"readiness", measureReadiness}, {"neighbours", measureNeighbours},
		{"sync", measureSync}, {"record", measureRecord}, {"land", measureLanding}, {"train", measureTrain},
		{"work", measureWork},
		{"pages", measurePages},
	}
	var names []string
	for _, r := range rows {
		names = append(names, r.name)
	}
	chosen := flag.String("rows", strings.Join(names, ","), "the rows to measure")
	rounds := flag.Int("rounds", 5, "how many rounds each side of a comparison gets")
	binary := flag.String("binary", "", "the overlane to measure (default: build one)")
	flag.Parse()
	var wanted []row
	for name := range strings.SplitSeq(*chosen, ",") {
		slot := slices.Index(names, strings.TrimSpace(name))
		if slot < 0 || *rounds < 1 {
			fmt.Fprintln(os.Stderr, "-rounds is at least 1, and -rows takes some of", strings.Join(names, ","))
			os.Exit(2)
		}
		wanted = append(wanted, rows[slot])
	}
	if err := run(wanted, *rounds, *binary); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(rows []row, rounds int, binary string) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case abort:
			err = cause.error
		default:
			panic(cause)
		}
	}()
	// The clients share the cores with the servers, so they should spend little on garbage.
	debug.SetGCPercent(400)
	dir := must(os.MkdirTemp("", "overlane-bench-"))
	defer os.RemoveAll(dir)
	if binary == "" {
		binary = build(ctx, dir)
	}
	fmt.Printf("%s/%s, %d cores, %s; medians of %d rounds\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(),
		runtime.Version(), rounds)
	for _, r := range rows {
		began := time.Now()
		fmt.Printf("\n%s\n", r.name)
		l := &lab{ctx: ctx, dir: must(os.MkdirTemp(dir, r.name)), binary: binary, rounds: rounds}
		func() {
			defer l.close()
			r.measure(l)
		}()
		fmt.Printf("  (%.0f s)\n", time.Since(began).Seconds())
	}
	return nil
}

// abort ends the run, through every deferred clean-up: a figure from a failed request is worthless.
type abort struct{ error }

func check(err error) {
	if err != nil {
		panic(abort{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func expect(holds bool, format string, args ...any) {
	if !holds {
		check(fmt.Errorf(format, args...))
	}
}
