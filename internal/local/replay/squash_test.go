package replay

import (
	"testing"

	"github.com/overlane/overlane/internal/local/git"
)

func TestASquashKeepsMessagesAndGathersTrailers(t *testing.T) {
	const ann, bo = "Ann <ann@example.com> 1 +0000", "Bo <bo@example.com> 2 +0000"
	got := squashed([]git.Authored{
		{Author: ann, Message: "fix: tax\n"},
		{Author: ann, Message: "Second\n\n## Why\nNote: it was wrong\n\nSigned-off-by: Ann\nFixes: one\n  and two\n"},
		{Author: bo, Message: "Third\r\n\r\nSigned-off-by: Ann\r\n"},
		{Author: bo, Message: "Fourth\n\nhttps://example.com/4\n"},
	}, []string{"Overlane-Head: abc"})
	want := "fix: tax\n\nSecond\n\n## Why\nNote: it was wrong\n\nThird\n\nFourth\n\nhttps://example.com/4\n\n" +
		"Signed-off-by: Ann\nFixes: one\n  and two\nCo-authored-by: Bo <bo@example.com>\nOverlane-Head: abc\n"
	if got.Author != ann || got.Message != want {
		t.Errorf("by %s:\n%s", got.Author, got.Message)
	}
}
