package main

import (
	"strings"
	"testing"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/internal/local/gittest"
)

func TestReplayCountsEachOutcome(t *testing.T) {
	r := gittest.New(t)
	r.Commit(gittest.Files{"a": "base\n"})
	r.Branch("apart", "main", gittest.Files{"b": "new\n"})
	r.Branch("clash", "main", gittest.Files{"a": "theirs\n"})
	r.Git("checkout", "-q", "--orphan", "unrelated")
	r.Commit(nil)
	r.Git("checkout", "-q", "main")
	r.Commit(gittest.Files{"a": "ours\n"})
	for _, branch := range []string{"apart", "clash", "unrelated"} {
		r.Git("merge", "--no-edit", "-s", "ours", "--allow-unrelated-histories", branch)
	}

	var report strings.Builder
	got, err := replay(t.Context(), r.Dir, 10, &report)
	if want := (tally{clean: 1, conflicts: 1, refused: 1}); err != nil || got != want {
		t.Errorf("replay = %+v, %v, want %+v\n%s", got, err, want, &report)
	}
}

func TestAnyDifferenceIsADisagreement(t *testing.T) {
	verdicts := []git.Verdict{
		{Result: api.ResultClean, Tree: "1"},
		{Result: api.ResultClean, Tree: "2"},
		{Result: api.ResultConflict, Files: []string{"a"}},
		{Result: api.ResultConflict, Files: []string{"a", "b"}},
		{Result: api.ResultFailed},
	}
	for i, got := range verdicts {
		for j, want := range verdicts {
			if agree(got, want) != (i == j) {
				t.Errorf("agree(%+v, %+v) = %t", got, want, i != j)
			}
		}
	}
}
