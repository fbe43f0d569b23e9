// Simulate runs scripted agents in worktrees over a few hot files, with and without
// Overlane, and prints the merge conflicts and the time spent blocked.
//
//	go run ./tools/simulate -overlane bin/overlane
//	go run ./tools/simulate -overlane bin/overlane -lines 3000 -agents 50 -work 10s
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"text/tabwriter"
	"time"
)

// scenario is the same for every way of working, so that they differ in nothing else.
type scenario struct {
	program          string
	agents, hotFiles int
	// lines is the size of a hot file, in which each agent edits a place at random. With 0, all append to it.
	lines int
	// Each agent starts at a random time within stagger, from the base as it is then.
	work, stagger time.Duration
	seed          uint64
}

type manner string

const (
	alone       manner = "without Overlane"
	queueOnly   manner = "claims, hand-off ignored"
	withHandoff manner = "claims and hand-off"
	byFile      manner = "claims by file"
	byLine      manner = "claims by line"
)

type outcome struct {
	manner manner
	// conflicts counts merges that git could not finish, hand-offs included.
	conflicts, handoffs int
	// kept counts the agents' edits that are on main in the end, of those made.
	kept, made int
	// blocked and taken are summed over the agents; taken runs from an agent's start to its commit.
	blocked, taken, elapsed time.Duration
}

func main() {
	var s scenario
	flag.StringVar(&s.program, "overlane", "overlane", "the program to run")
	flag.IntVar(&s.agents, "agents", 10, "number of agents")
	flag.IntVar(&s.hotFiles, "files", 4, "number of hot files")
	flag.DurationVar(&s.work, "work", 2*time.Second, "how long an agent works between reading its files and committing")
	flag.IntVar(&s.lines, "lines", 0, "lines in each hot file, edited at random places (default: all append to it)")
	flag.DurationVar(&s.stagger, "stagger", 0, "start the agents at random times within this, while others land")
	flag.Uint64Var(&s.seed, "seed", 1, "seed for who edits what")
	flag.Parse()
	outcomes, err := s.compare()
	if err != nil {
		fmt.Fprintln(os.Stderr, "simulate:", err)
		os.Exit(1)
	}
	s.print(os.Stdout, outcomes)
}

// tasks gives each agent a place in one or two of the hot files.
func (s scenario) tasks() [][]place {
	random, places := rand.New(rand.NewPCG(s.seed, 0)), rand.New(rand.NewPCG(s.seed, 1))
	tasks := make([][]place, s.agents)
	for i := range tasks {
		for _, file := range random.Perm(s.hotFiles)[:min(s.hotFiles, 1+random.IntN(2))] {
			p := place{file: hotFile(file)}
			if s.lines > 0 {
				p.from = 1 + places.IntN(s.lines)
				p.to = min(p.from+places.IntN(mostLinesEdited), s.lines)
			}
			tasks[i] = append(tasks[i], p)
		}
	}
	return tasks
}

func (s scenario) manners() []manner {
	if s.lines > 0 {
		return []manner{alone, byLine, byFile}
	}
	return []manner{alone, queueOnly, withHandoff}
}

func hotFile(n int) string { return fmt.Sprintf("hot%d.txt", n) }

// compare runs every manner against a local server of its own, which it stops again.
func (s scenario) compare() (outcomes []outcome, err error) {
	if s.agents < 1 || s.hotFiles < 1 || s.lines < 0 || s.stagger < 0 {
		return nil, errors.New("-agents and -files must be at least 1, and -lines and -stagger at least 0")
	}
	if s.program, err = exec.LookPath(s.program); err != nil {
		return nil, err
	}
	if s.program, err = filepath.Abs(s.program); err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", "simulate")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	// Under root, Postgres runs as another user, who has to pass through.
	if err := os.Chmod(scratch, 0o755); err != nil {
		return nil, err
	}
	top := newShell(scratch, s.program)
	defer func() { _, stopErr := top.overlane("", "server", "stop"); err = errors.Join(err, stopErr) }()
	if _, err := top.overlane("", "whoami"); err != nil {
		return nil, err
	}
	for i, m := range s.manners() {
		o, err := s.run(top.in(fmt.Sprint("run", i)), m)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", m, err)
		}
		outcomes = append(outcomes, o)
	}
	return outcomes, nil
}

func (s scenario) print(w io.Writer, outcomes []outcome) {
	fmt.Fprintf(w, "%d scripted agents, %d hot files, %s of work each, seed %d\n\n", s.agents, s.hotFiles, s.work,
		s.seed)
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table,
		"\tmerge conflicts\thand-offs\tedits on main\tblocked, per agent\ttaken, per agent\tuntil the last commit")
	for _, o := range outcomes {
		fmt.Fprintf(table, "%s\t%d\t%d\t%d of %d\t%.1fs\t%.1fs (%.2fx)\t%.1fs\n", o.manner, o.conflicts, o.handoffs,
			o.kept, o.made, o.blocked.Seconds()/float64(s.agents), o.taken.Seconds()/float64(s.agents),
			o.taken.Seconds()/outcomes[0].taken.Seconds(), o.elapsed.Seconds())
	}
	table.Flush()
}
