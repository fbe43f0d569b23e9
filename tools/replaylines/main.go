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

// kind is what a pair of changes is like.
type kind int

const (
	// edits are two different changes to the text of one version.
	edits kind = iota
	// editsOfTwoVersions are those again, with only the last change that the first parent made to
	// the file, which starts from a later version than the second parent's.
	editsOfTwoVersions
	// sameEdit pairs have a hunk in common, as after a backport. git merges that, though the lines are shared.
	sameEdit
	// wholeFiles are added, deleted, renamed or binary on a side.
	wholeFiles
	kinds
)

func (k kind) String() string {
	return [kinds]string{"edits of one version", "edits of two versions", "a hunk in common", "claimed whole"}[k]
}

// findings is what a repository showed.
type findings [kinds]tally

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
		fmt.Println(dir)
		for k := range kinds {
			fmt.Printf("  %-22s %s\n", k, f[k])
			granted += f[k].conflictsGranted
		}
	}
	if granted > 0 {
		return fmt.Errorf("%d pairs that conflict would be granted", granted)
	}
	return nil
}
