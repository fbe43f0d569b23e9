//go:build linux && soak

package faults

import (
	"maps"
	"slices"
	"strings"

	"github.com/overlane/overlane/api"
)

// judgeTheBase knows only git and the agents' receipts.
func (n *night) judgeTheBase() {
	commits := map[string]int{}
	for subject := range strings.Lines(n.origin.Git("log", "--no-merges", "--format=%s", "main", "--", "receipts")) {
		commits[strings.TrimSpace(subject)]++
	}
	added, taken := map[string]bool{}, map[string]bool{}
	for task, quirk := range n.quirks {
		receipt, _ := n.origin.Try("", "cat-file", "blob", "main:receipts/"+task)
		if receipt = strings.TrimSpace(receipt); quirk == "crashes" && (receipt != "" || commits[task] > 0) {
			n.Errorf("%s never finished, and is in the base", task)
		} else if quirk != "crashes" && (receipt == "" || commits[task] != 1) {
			n.Errorf("%s has %d commits in the base, and the receipt %q", task, commits[task], receipt)
		} else if word, adds := strings.CutPrefix(receipt, "+"); adds {
			added[word] = true
		} else if receipt != "" {
			taken[receipt[1:]] = true
		}
	}
	maps.DeleteFunc(added, func(word string, _ bool) bool { return taken[word] })
	words := strings.Fields(n.origin.Git("grep", "-ho", "t[0-9][0-9]*", "main", "--", "shared", "reused"))
	if want := slices.Sorted(maps.Keys(added)); !slices.Equal(slices.Sorted(slices.Values(words)), want) {
		n.Errorf("the files have the words %v, and the receipts add up to %v", words, want)
	}
	for commit := range strings.FieldsSeq(n.origin.Git("reflog", "--format=%H", "main")) {
		if strings.Contains(n.origin.Git("ls-tree", "--name-only", commit), "broken-") {
			n.Errorf("the base was at %s, which fails", commit)
		}
	}
}

func (n *night) judgeWhatIsLeft() {
	const names = "--format=%(refname:short)"
	left := map[string]string{
		"branch":        n.work.in.Git("for-each-ref", names, "refs/heads"),
		"remote branch": n.origin.Git("for-each-ref", names, "refs/heads"),
	}
	for line := range strings.Lines(n.work.in.Git("worktree", "list")) {
		if path := strings.Fields(line)[0]; path != n.work.in.Dir {
			left["worktree"] += path[strings.LastIndex(path, "/")+1:] + " "
		}
	}
	for what, tasks := range left {
		for task := range strings.FieldsSeq(tasks) {
			if task != "main" && n.quirks[task] != "crashes" {
				n.Errorf("the %s of %s is left", what, task)
			}
		}
	}
	for _, c := range must(n.server.client("night").Claims(n.Context(), api.ClaimFilter{}))(n.T).Claims {
		n.Errorf("the claim %s of %s is left", c.ID, c.Task)
	}
}

// judgeThePace compares the first tenth of the night with the last. In a short night that is mostly chance.
func (n *night) judgeThePace(samples []sample) {
	last := samples[len(samples)-1]
	after := func(tenths int) sample {
		return samples[slices.IndexFunc(samples, func(s sample) bool { return 10*s.landed >= tenths*last.landed })]
	}
	peak := func(from, to int) (most sample) {
		for _, s := range samples {
			if s.landed >= after(from).landed && s.landed <= after(to).landed {
				most.diskMB, most.residentMB = max(most.diskMB, s.diskMB), max(most.residentMB, s.residentMB)
			}
		}
		return most
	}
	first, final := after(1).at.Sub(samples[0].at), last.at.Sub(after(9).at)
	middle, end := peak(4, 7), peak(7, 10)
	n.Logf(
		"the first tenth took %.0f s and the last %.0f s; work had %d and then %d MB, the disk %d and %d MB",
		first.Seconds(),
		final.Seconds(),
		middle.residentMB,
		end.residentMB,
		middle.diskMB,
		end.diskMB,
	)
	const margin = 1.3
	grew := func(from, to int64) bool { return float64(to) > margin*float64(from) }
	if *nightTasks >= 1000 &&
		(grew(int64(first), int64(final)) ||
			grew(middle.residentMB, end.residentMB) || grew(middle.diskMB, end.diskMB)) {
		n.Errorf("time, memory or disk has grown by more than %v times", margin)
	}
}
