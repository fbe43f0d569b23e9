package web_test

import (
	"fmt"
	"net/http"
	"sync"
	"testing"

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
