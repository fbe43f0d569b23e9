package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// measureWork has fifty scripts edit lines of their own in four files, and takes them all to landed.
func measureWork(l *lab) {
	const tasks, hotFiles, oneTask, oneRun = 50, 4, 10 * time.Second, 5 * time.Second
	l.rounds = (l.rounds + 1) / 2
	peak := 0.0
	l.compare("work, 50 tasks of 10 s with a verify of 5 s : one task and one run", "ms", func() float64 {
		c, desk := l.newCheckout(0), l.newDir()
		var lines strings.Builder
		for i := range 200 {
			fmt.Fprintln(&lines, "line", i+1)
		}
		for i := range hotFiles {
			check(os.WriteFile(filepath.Join(c.root, fmt.Sprint("hot", i)), []byte(lines.String()), 0o644))
		}
		c.git("add", ".")
		c.git("commit", "--quiet", "--message", "Add the hot files")
		c.git("remote", "remove", "origin")
		// The verify command is a child of overlane work, which is at its largest by the last run.
		status := filepath.Join(desk, "status")
		c.git("config", "overlane.verify",
			fmt.Sprintf("sleep %.0f; cat /proc/$PPID/status >%s", oneRun.Seconds(), status))
		args := []string{"work", "--command", "sh", "--jobs", fmt.Sprint(tasks)}
		for i := range tasks {
			script := fmt.Sprintf("sleep %.0f; sed -i '%ds/.*/edited/' hot%d", oneTask.Seconds(), 4*i+1, i%hotFiles)
			args = append(args, filepath.Join(desk, fmt.Sprint("task-", i)))
			check(os.WriteFile(args[len(args)-1], []byte(script), 0o644))
		}
		took := timed(func() { c.overlane(args...) })
		edits := strings.Count(c.git("grep", "edited", "main"), "edited")
		expect(edits == tasks, "main has %d of %d edits", edits, tasks)
		peak = max(peak, peakMegabytesIn(status))
		return took
	}, func() float64 { return milliseconds(oneTask + oneRun) })
	report("the peak memory of overlane work", peak, "MB")
}
