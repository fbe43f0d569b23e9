//go:build linux && soak

package faults

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/overlane/overlane/api"
)

// judgeTheBase knows only git and the agents' receipts.
func (n *night) judgeTheBase() {
	// A task arrives with its receipt, so one that was revived would arrive again.
	arrivals := map[string][]string{}
	var commit string
	for line := range strings.FieldsSeq(n.origin.Git("log", "--first-parent", "--diff-filter=AM", "--no-renames",
		"--name-only", "--format=%H", "main", "--", "receipts")) {
		if task, isReceipt := strings.CutPrefix(line, "receipts/"); isReceipt {
			arrivals[task] = append(arrivals[task], strings.TrimSpace(n.origin.Git("show", commit+":"+line)))
		} else {
			commit = line
		}
	}
	commits := map[string]int{}
	for subject := range strings.Lines(n.origin.Git("log", "--no-merges", "--format=%s", "--diff-filter=A", "--no-renames",
		"--full-history", "main", "--", "receipts")) {
		commits[strings.TrimSpace(subject)]++
	}
	added, taken := map[string]bool{}, map[string]bool{}
	for task, quirk := range n.quirks {
		want := 1
		if quirk == "crashes" {
			want = 0
		}
		if receipt := strings.Join(arrivals[task], ""); len(arrivals[task]) != want || commits[task] != want {
			n.Errorf("%s, whose quirk is %s, has %d commits in the base, and the receipts %q", task, quirk,
				commits[task], arrivals[task])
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
	for _, name := range []string{"lander-a", "lander-b"} {
		if refs := n.origin.At(filepath.Join(n.disk, name)).Git("for-each-ref"); strings.Count(refs, "\n") > 200 {
			n.Errorf("%s keeps refs for landed work:\n%s", name, refs)
		}
	}
	for _, clone := range []string{"work", "lander-a", "lander-b"} {
		objects := n.origin.At(filepath.Join(n.disk, clone)).Git("count-objects", "-v")
		locks, _ := filepath.Glob(filepath.Join(n.disk, clone, ".git", "objects", "*.lock"))
		n.Logf("%s has %s, and the locks %v", clone, strings.Join(strings.Fields(objects), " "), locks)
	}
	var old []string
	for _, dir := range must(os.ReadDir(n.temp))(n.T) {
		if info, err := dir.Info(); err == nil && time.Since(info.ModTime()) > longestLull {
			old = append(old, dir.Name())
		}
	}
	// Each lander has one in use, and a kill just as one is made leaves it empty and unmarked.
	if len(old) > 10 {
		n.Errorf("the temporary folder still has %v", old)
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
	// The disk swings by half with the worktrees in use, so its peak would be mostly chance.
	level := func(from, to int) (meanDiskKB, peakResidentMB int64) {
		stretch := slices.DeleteFunc(slices.Clone(samples),
			func(s sample) bool { return s.landed < after(from).landed || s.landed > after(to).landed })
		for _, s := range stretch {
			meanDiskKB, peakResidentMB = meanDiskKB+s.diskKB, max(peakResidentMB, s.residentMB)
		}
		return meanDiskKB / int64(len(stretch)), peakResidentMB
	}
	first, final := after(1).at.Sub(samples[0].at), last.at.Sub(after(9).at)
	middleDisk, middleMemory := level(4, 7)
	endDisk, endMemory := level(7, 10)
	n.Logf("the first tenth took %.0f s and the last %.0f s; work had %d and then %d MB, the disk %d and %d KB",
		first.Seconds(), final.Seconds(), middleMemory, endMemory, middleDisk, endDisk)
	const margin = 1.3
	grew := func(from, to int64) bool { return float64(to) > margin*float64(from) }
	if *nightTasks >= 1000 &&
		(grew(int64(first), int64(final)) || grew(middleMemory, endMemory) || grew(middleDisk, endDisk)) {
		n.Errorf("time, memory or disk has grown by more than %v times", margin)
	}
}
