package git

import (
	"testing"

	"github.com/overlane/overlane/internal/local/gittest"
)

func TestOnlyBridgesAreLookedPast(t *testing.T) {
	origin := gittest.New(t)
	origin.Commit(files{"a": "1"})
	own := origin.Branch("work", "main", files{"b": "1"})
	clone := open(t, origin.Clone())
	merge := func(message string) {
		origin.Git("checkout", "-q", "main")
		origin.Commit(files{"a": message + string(origin.Rev("main"))})
		origin.Git("checkout", "-q", "work")
		origin.Git("merge", "-q", "-m", "Merge\n\n"+message, "main")
	}
	for range 2 {
		merge(BridgeTrailer + "abc")
		equal(t, "past a bridge", clone.PastBridges(t.Context(), "origin", "work", own), origin.Rev("work"))
	}
	merge("by a person")
	merge(BridgeTrailer + "abc")
	equal(t, "past a person's merge", clone.PastBridges(t.Context(), "origin", "work", own), own)
	origin.Git("reset", "-q", "--hard", string(own)+"^")
	equal(t, "after a rewind", clone.PastBridges(t.Context(), "origin", "work", own), own)
}
