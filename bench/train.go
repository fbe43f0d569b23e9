package main

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strconv"
	"time"

	"github.com/overlane/overlane/api"
)

// runLength is how long the verify command sleeps. The lander's own work counts against the waits, in these units.
const runLength = 5 * time.Second

var sleepingVerify = fmt.Sprintf("sleep %g; ! ls bad-* 2>/dev/null", runLength.Seconds())

// claimedBranches makes branches that each add a file, and leaves their claims active.
func (l *lab) claimedBranches(n int, bad func(i int) bool) *checkout {
	c := l.newCheckout(0)
	start, stream := c.git("rev-parse", "main"), ""
	fileOf := func(i int) string { return fmt.Sprint(map[bool]string{true: "bad-", false: "good-"}[bad(i)], i) }
	for i := range n {
		c.branches = append(c.branches, fmt.Sprint("feat/", i))
		stream += importCommit(c.branches[i], start, fileOf(i))
	}
	c.importCommits(stream)
	for i, branch := range c.branches {
		c.overlane("claim", "acquire", "--task", branch, "--branch", branch, fileOf(i))
	}
	return c
}

// waits has 60 branches arrive four to a run, and returns the good ones' waits from done to landed, in runs.
func (l *lab) waits(bad int, seed uint64) (waits []float64) {
	ranks := rand.New(rand.NewPCG(seed, 0)).Perm(60)
	c := l.claimedBranches(len(ranks), func(i int) bool { return ranks[i] < bad })
	lander := exec.Command(c.binary, "claim", "land", "--watch", "--jobs", "4", "--verify", sleepingVerify)
	lander.Dir, lander.Env = c.root, c.env
	l.background(lander)
	doneAt, arrivals := map[string]time.Time{}, time.Tick(runLength/4)
	for _, branch := range c.branches {
		<-arrivals
		doneAt[branch] = time.Now()
		c.overlane("claim", "release", "--done", "--task", branch)
	}
	var q api.Queue
	for range arrivals {
		q = api.Queue{}
		check(json.Unmarshal(c.overlane("queue", "--json"), &q))
		if !slices.ContainsFunc(q.Entries, func(e api.Entry) bool { return e.State.OnItsWay() }) {
			break
		}
	}
	for _, e := range q.Entries {
		if e.State == api.EntryLanded {
			waits = append(waits, float64(e.LandedAt.Sub(doneAt[e.Branch]))/float64(runLength))
		}
	}
	expect(len(waits) == len(ranks)-bad, "%d branches landed, and %d are good", len(waits), len(ranks)-bad)
	return waits
}

func measureTrain(l *lab) {
	for _, bad := range []int{6, 0} {
		var waits []float64
		// Where the bad ones fall matters, so they fall anew in each round.
		for seed := range uint64(min(l.rounds, 1+bad/3)) {
			l.apart(func(l *lab) float64 {
				waits = append(waits, l.waits(bad, seed)...)
				return 0
			})()
		}
		slices.Sort(waits)
		report("60 branches, four to a run, "+strconv.Itoa(bad)+" bad, --jobs 4: median wait", median(waits), "runs")
		report("the same, 95th percentile", waits[len(waits)*95/100], "runs")
	}
	for _, jobs := range []string{"1", "4"} {
		c := l.claimedBranches(50, func(i int) bool { return i == 30 })
		c.overlane("claim", "release", "--all", "--done")
		result, took := c.land("--jobs", jobs, "--verify", sleepingVerify)
		expect(len(result.Landed) == 49 && result.Refused[0].Branch == "feat/30", "the culprit was not found: %+v",
			result.Refused)
		report("one culprit among 50, --jobs "+jobs+": time", math.Round(100*took/milliseconds(runLength))/100, "runs")
	}
}
