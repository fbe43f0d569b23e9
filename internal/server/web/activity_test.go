package web_test

import (
	"fmt"
	"math"
	"net/http"
	"net/url"
	"strconv"
	"testing"
	"time"

	"github.com/overlane/overlane/api"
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

func TestActivityFindsAHolderToTheSecondAndRefusesTheFuture(t *testing.T) {
	s := newSite(t)
	held := s.acquire("ann", "a.go")
	s.pass(20 * time.Second)
	s.release(held, false)
	s.pass(time.Minute)
	v := s.owner()
	at := func(offset time.Duration) page {
		return v.get(shop + "/activity?at=" + held.Claim.GrantedAt.Add(offset).UTC().Format("2006-01-02T15:04:05"))
	}
	// The log cuts a time to its second, and that is what people type.
	at(0).says("Who held", "ann bot a.go", "was granted")
	at(20*time.Second).says("Who held", "ann bot a.go")
	at(-time.Second).says("Nobody held")
	at(50 * time.Second).says("Nobody held")
	at(time.Hour).is(http.StatusBadRequest).says("is in the future").omits("Who held")
}

func TestActivityFindsANameInAnyCaseAlsoThroughTheIndex(t *testing.T) {
	s := newSite(t)
	s.request("Élo.die", "old.go", api.AcquireRequest{Task: "Größe (1)"})
	s.request("Éloxdie", "other.go", api.AcquireRequest{Task: "Größe (1) too"})
	v := s.owner()
	search := func() {
		t.Helper()
		for field, typed := range map[string]string{"principal": "éLO.DIE", "task": "gRÖßE (1)"} {
			v.get(shop + "/activity?" + field + "=" + url.QueryEscape(typed)).says("old.go").omits("other.go")
		}
	}
	search()
	s.fill(1300)
	search()
}

func TestActivityFoldsChecksAndMovesAway(t *testing.T) {
	s := newSite(t)
	s.open("one")
	s.reportBase()
	for range 60 {
		s.record("main", "one", api.ResultClean)
	}
	v := s.owner()
	folded := v.get(shop+"/activity").says("was granted").omits("main with one", "ci/bot", "Older")
	v.get(folded.find(`href="([^"]*)">Show checks and moves`)).says("main with one", "Older")
	v.get(shop + "/activity?principal=ci").omits("main with one")
	v.get(shop + "/activity?kind=checked").says("main with one")
}
