package main

import (
	"strings"
	"testing"

	"github.com/overlane/overlane/internal/local/gittest"
)

func TestReplayCountsEachKindOfPair(t *testing.T) {
	text := func(words string) string { return strings.ReplaceAll(words, " ", "\n") + "\n" }
	r, start := gittest.New(t), text("1 2 3 4 5 6 7")
	r.Commit(gittest.Files{"apart": start, "touching": start, "both": start})
	r.Branch("topic", "main", gittest.Files{
		"apart": text("1 2 3 4 5 6 x"), "touching": text("1 x 3 4 5 6 7"), "both": text("x 2 3 4 5 6 7"), "new": "x\n",
	})
	r.Git("checkout", "-q", "main")
	r.Commit(gittest.Files{"apart": text("0 1 2 3 4 5 6 7"), "touching": text("1 2 y 4 5 6 7"), "new": "y\n"})
	r.Commit(gittest.Files{"apart": text("0 1 2 3 4 y 6 7"), "both": text("x 2 3 4 5 6 y")})
	r.Git("merge", "--no-edit", "-s", "ours", "topic")

	var report strings.Builder
	got, err := replay(t.Context(), r.Dir, 10, &report)
	want := findings{
		edits: {clean: 1, conflicts: 1}, editsOfTwoVersions: {clean: 1},
		sameEdit: {clean: 1, cleanWaiting: 1}, wholeFiles: {conflicts: 1},
	}
	if err != nil || got != want {
		t.Errorf("replay = %v, %v, want %v\n%s", got, err, want, &report)
	}
}
