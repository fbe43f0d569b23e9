package web_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/server/service"
)

// fill makes live claims, of which every tenth waits for the one before it.
func (s *site) fill(claims int) {
	const people = 50
	var running sync.WaitGroup
	for person := range min(people, claims/10) {
		access := s.as(fmt.Sprint("person", person))
		running.Go(func() {
			for group := person; group < claims/10; group += people {
				for i := range 10 {
					must(s.Claims.Acquire(s.t.Context(), access, api.AcquireRequest{
						Task:  fmt.Sprint("task", group, "-", i),
						Scope: files(fmt.Sprintf("pkg%d/file%d.go", group, min(i, 8))),
					}))
				}
			}
		})
	}
	running.Wait()
}

// BenchmarkClaimsPage fetches the page over HTTP. "lane" is the service's read alone,
// which is the part that holds up the project's other requests.
func BenchmarkClaimsPage(b *testing.B) {
	for _, claims := range []int{10, 100, 10_000} {
		s := newSite(b)
		s.fill(claims)
		v := s.owner()
		v.get(shop + "/claims").says(fmt.Sprint("Held ", claims/10*9, " Waiting ", claims/10))
		for _, c := range []struct{ name, query string }{{"page", ""},
			{"filtered", "?path=**/file3.go&person=person0"}} {
			b.Run(fmt.Sprintf("claims=%d/%s", claims, c.name), func(b *testing.B) {
				for b.Loop() {
					v.get(shop + "/claims" + c.query).is(http.StatusOK)
				}
			})
		}
		b.Run(fmt.Sprintf("claims=%d/lane", claims), func(b *testing.B) {
			for b.Loop() {
				must(s.Claims.Overview(b.Context(), s.admin, service.OverviewFilter{PageSize: 50}))
			}
		})
	}
}

// openMany opens branches, each by a claim of its own.
func (s *site) openMany(branches int) {
	const people = 50
	var running sync.WaitGroup
	for person := range people {
		access := s.as(fmt.Sprint("person", person))
		running.Go(func() {
			for i := person; i < branches; i += people {
				side := sideOf(fmt.Sprint("b", i))
				must(s.Claims.Acquire(s.t.Context(), access, api.AcquireRequest{
					Task: side.Ref, Scope: files(side.Ref),
					Position: api.Position{Branch: side.Ref, Head: side.Commit, Pushed: side.Commit},
				}))
			}
		})
	}
	running.Wait()
}

func BenchmarkConflictsPage(b *testing.B) {
	for _, branches := range []int{200, 2000} {
		s := newSite(b)
		s.reportBase()
		s.openMany(branches)
		v := s.owner()
		b.Run(fmt.Sprint("branches=", branches), func(b *testing.B) {
			for b.Loop() {
				v.get(shop + "/conflicts").is(http.StatusOK)
			}
		})
	}
}

// BenchmarkRunPage opens a run's page in a browser. "frame-ms" is the longest that the tab went without drawing.
func BenchmarkRunPage(b *testing.B) {
	for name, output := range map[string]string{
		"100KB":         strings.Repeat("\x1b[32mok\x1b[0m  a case that has passed, as others did\n", 2000),
		"10MB":          strings.Repeat("\x1b[32mok\x1b[0m  a case that has passed, as others did\n", 200_000),
		"10MB-one-line": strings.Repeat("\x1b[31ma\x1b[32mb", 870_000),
	} {
		b.Run(name, func(b *testing.B) {
			s := newSite(b)
			s.reportBase()
			run := s.begin()
			s.print(&run, output)
			s.end(run, api.RunPassed)
			tab, longest := s.ownersTab(b, "/landing"), 0.0
			for b.Loop() {
				tab.do(chromedp.Navigate(s.url + shop + "/runs/1"))
				longest = max(longest, must(chromedp.Run(tab.ctx, chromedp.Evaluate[float64](`new Promise((resolve) =>
					requestAnimationFrame(() => setTimeout(() => resolve(Math.max(0,
						...performance.getEntriesByType("long-animation-frame").map((frame) => frame.duration))))))`,
					chromedp.EvalAwaitPromise))))
			}
			b.ReportMetric(longest, "frame-ms")
		})
	}
}
