package web_test

import (
	"fmt"
	"math"
	"strconv"
	"testing"
	"time"
)

func TestActivityShowsHoldsWaitsAndWhatTheyCost(t *testing.T) {
	s := newSite(t)
	s.acquire("ann", "docs/")
	held := s.acquire("ann", "go.mod")
	s.acquire("bob", "go.mod")
	s.pass(5 * time.Minute)
	s.acquire("cy", "go.mod")
	gaveUp := s.acquire("dee", "docs/a.md")
	s.pass(10 * time.Minute)
	s.release(held, false)
	s.release(gaveUp, false)
	s.pass(10 * time.Minute)

	v := s.owner()
	p := v.get(shop+"/activity").says("held 15m; released", "waited 15m, held 10m; active",
		"waited 20m; queued", "waited 10m; released",
		"25m ago", "go.mod 35m in 2 waits", "docs/a.md 10m in 1 wait")
	start := must(strconv.ParseFloat(p.find(`(?s)held 10m; active.*?class="hold" x="([\d.]+)%"`), 64))
	equal(t, "where a hold from minute 15 of 25 starts, in tenths", math.Round(start/10), 6)

	// The last hour now starts at minute 20: bob's wait was over, and cy's ended at 45.
	s.pass(55 * time.Minute)
	v.get(shop + "/activity?period=1h").says("go.mod 25m in 1 wait").omits("docs/a.md 10m")
}

func TestActivityIsFilteredAndPaged(t *testing.T) {
	s := newSite(t)
	s.release(s.acquire("bob", "docs/"), false)
	for i := range 52 {
		s.acquire("ann", fmt.Sprintf("src/file%d.go", i))
	}
	v := s.owner()
	for _, query := range []string{"principal=bob", "task=task-of-bob", "path=docs/a.md", "kind=released"} {
		v.get(shop+"/activity?"+query).says("bob/bot released docs/").omits("ann/bot", "Older")
	}
	newest := v.get(shop+"/activity?principal=ann").says("file51.go", "file2.go", "Older").omits("file1.go")
	v.get(newest.find(`rel="next" href="([^"]*)"`)).
		says("file1.go", "file0.go", "Newest").omits("file2.go", "bob", "Older")
}
