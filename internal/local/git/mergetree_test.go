package git

import (
	"slices"
	"strings"
	"testing"
)

// output spells NUL as "|" and a tree id as "@".
func output(spelling string) string {
	return strings.NewReplacer("|", "\x00", "@", string(absent)).Replace(spelling)
}

func TestOnlyAWholeAnswerIsAVerdict(t *testing.T) {
	t.Parallel()
	for _, out := range []outcome{
		{status: 0},
		{status: 1, stderr: "merge-tree: x - not something we can merge"},
		{status: 0, stdout: output("@")},
		{status: 0, stdout: output("@|")},
		{status: 0, stdout: output("@|f||")},
		{status: 0, stdout: output("@||1|f|CONFLICT (cut")},
		{status: 0, stdout: output("@||"), stderr: "warning: x\nerror: Could not read y"},
		{status: 128, stdout: output("@|")},
		{status: -1, stdout: output("@|f|")},
	} {
		if merge, ok := parseSingle(out); ok {
			t.Errorf("%#v gives %+v", out, merge)
		}
	}
	for spelling, want := range map[string]int{
		"1|@|||0|@|f||1|f|CONFLICT|text||": 2, "1|@|||0|@|f||": 1, "1|@|||1|@||1|f|": 1, "0|@|s||advice||": 0,
		"1|@|f|||": 0, "-1|@|||": 0, "1|x|||": 0,
	} {
		equal(t, "records in "+spelling, len(parseBatch(output(spelling))), want)
	}
}

func TestOwnName(t *testing.T) {
	t.Parallel()
	for listed, want := range map[string]string{"p~@": "p", "d/p~x~@_0": "d/p~x", "p~1": "p~1", "p~": "p~", "p~@/f": "p~@/f"} {
		equal(t, listed, ownName(output(listed), Pair{"other", absent}), output(want))
	}
}

func FuzzMergeTreeOutput(f *testing.F) {
	for _, seed := range []string{
		"@||", "@|a|b||1|a|Auto-merging|text|", "@||1|d|CONFLICT(split)|text|", "1|@|||0|@|a|b~@|||0|@|||",
		"1|@||1|d|CONFLICT(split)|text||", "@||99999999999|",
	} {
		f.Add(output(seed), 1, uint(7))
	}
	f.Fuzz(func(t *testing.T, out string, status int, cut uint) {
		if merge, ok := parseSingle(outcome{stdout: out, status: status}); ok {
			if merge.succeeded != (status == 0) || merge.succeeded && !strings.HasPrefix(out, merge.tree+"\x00\x00") {
				t.Errorf("status %d gives %+v", status, merge)
			}
			if files := merge.verdict(Pair{absent, absent}).Files; !slices.IsSorted(files) {
				t.Errorf("files = %q", files)
			}
		}

		// The records come in the output, in their order, so none was invented.
		merges, rest := parseBatch(out), out
		for _, merge := range merges {
			digit := map[bool]string{true: "1", false: "0"}[merge.succeeded]
			record := strings.Join(append([]string{digit, merge.tree}, merge.unmerged...), "\x00") + "\x00\x00"
			var found bool
			if _, rest, found = strings.Cut(rest, record); !found {
				t.Errorf("records %+v are not in the output", merges)
			}
		}

		// A git that dies may cost records, and never changes one.
		for i, merge := range parseBatch(out[:cut%uint(len(out)+1)]) {
			equal(t, "record of a cut output", merge, merges[i])
		}
	})
}
