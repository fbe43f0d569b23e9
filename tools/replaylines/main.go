// Replaylines holds `claim acquire --changed` against real history. For each file that both parents
// of a merge commit changed, it asks whether their claims overlap, and whether git can merge them.
//
//	go run ./tools/replaylines [-n MERGES] REPOSITORY...
//
// It changes nothing in the repositories, and exits 1 if a pair that conflicts would be granted.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
)

// tally counts pairs of changes to one file.
type tally struct {
	clean, cleanWaiting         int
	conflicts, conflictsGranted int
}

func (t *tally) count(conflict, overlap bool) {
	switch {
	case conflict && !overlap:
		t.conflictsGranted++
	case !conflict && overlap:
		t.cleanWaiting++
	}
	if conflict {
		t.conflicts++
	} else {
		t.clean++
	}
}

func (t tally) String() string {
	return fmt.Sprintf("%d pairs; %d conflict, of which %d granted; %d clean, of which %d wait",
		t.clean+t.conflicts, t.conflicts, t.conflictsGranted, t.clean, t.cleanWaiting)
}

// findings is what one or more repositories showed.
type findings struct {
	// sameVersion pairs start from the merge base. In the others, one side is only the last change
	// that the first parent made to the file, and starts from the version before that.
	sameVersion, otherVersion tally
	// identical counts the files that both sides left the same, which is one change and not two.
	identical int
}

func main() {
	limit := flag.Int("n", 2000, "replay at most this many of each repository's newest merges")
	flag.Parse()
	if flag.NArg() == 0 || *limit < 1 {
		fmt.Fprintln(os.Stderr, "usage: replaylines [-n MERGES] REPOSITORY...")
		os.Exit(2)
	}
	if err := run(flag.Args(), *limit); err != nil {
		fmt.Fprintln(os.Stderr, "replaylines:", err)
		os.Exit(1)
	}
}

func run(dirs []string, limit int) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	granted := 0
	for _, dir := range dirs {
		f, err := replay(ctx, dir, limit, os.Stdout)
		if err != nil {
			return fmt.Errorf("%s: %w", dir, err)
		}
		fmt.Printf("%s\n  from one version:  %s\n  from two versions: %s\n  left out as identical: %d\n",
			dir, f.sameVersion, f.otherVersion, f.identical)
		granted += f.sameVersion.conflictsGranted + f.otherVersion.conflictsGranted
	}
	if granted > 0 {
		return fmt.Errorf("%d pairs that conflict would be granted", granted)
	}
	return nil
}
