package web

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/queue"
	"github.com/overlane/overlane/internal/server/service"
)

// mostInList is how many entries each list shows until all are asked for.
const mostInList = 50

// baseQueue is one base's part of the queue. Every state and reason on a page is the queue's own.
type baseQueue struct {
	api.Queue
	// Bases names the project's base, and then the others that have entries.
	Bases []string
}

// readQueue takes the base from the address.
func (v *visit) readQueue(f api.QueueFilter) (baseQueue, error) {
	q, err := v.Service.Queue.Show(v.r.Context(), v.Access, f)
	bases := []string{q.Base.Ref}
	for _, other := range q.Others {
		bases = append(bases, other.Base.Ref)
		if other.Base.Ref == v.r.URL.Query().Get("base") {
			q.BaseQueue = other
		}
	}
	q.Entries = slices.DeleteFunc(q.Entries, func(e api.Entry) bool { return e.Base != q.Base.Ref })
	q.Runs = slices.DeleteFunc(q.Runs, func(r api.VerifyRun) bool { return r.Base.Ref != q.Base.Ref })
	return baseQueue{q, bases}, err
}

// BaseName is for a project whose base nobody has reported yet, too.
func (q baseQueue) BaseName() string { return cmp.Or(q.Base.Ref, "the base") }

// Trouble says what keeps the queue from moving.
func (q baseQueue) Trouble() string { return queue.Trouble(q.BaseQueue, q.AsOf) }

func (v *visit) queueFrame(title string, q api.Queue) frame {
	return v.liveFrame(title, "/landing", service.Snapshot{Now: q.AsOf, LastEvent: q.LastEvent})
}

// BranchLink and RunLink address the page of one.
func (v *visit) BranchLink(name string) string { return v.Link("/branch", "name", name) }
func (v *visit) RunLink(id api.RunID) string {
	return v.Link("/runs/" + strconv.FormatInt(int64(id), 10))
}

// list is some entries under a heading.
type list struct {
	ID, Title, Empty string
	Entries          []entry
	Total            int
}

// need counts the branches in one of the states that the lander cannot get them out of.
type need struct {
	Count int
	What  string
}

type landingPage struct {
	frame
	baseQueue
	Needs []need
	Chain *chain
	Lists []*list
}

// Land is the command that starts a lander.
func (p landingPage) Land() string {
	land := api.Action{Verb: api.DoLand, Words: []string{"--watch"}}
	if p.Base.Ref != p.Bases[0] {
		land.Base = p.Base.Ref
	}
	if !p.Local {
		land.Words = append(land.Words, "--push")
	}
	return land.String()
}

func showLanding(v *visit) error {
	q, err := v.readQueue(api.QueueFilter{})
	if err != nil {
		return err
	}
	landings, err := v.Service.Queue.Landings(v.r.Context(), v.Access, q.Base.Ref, q.AsOf.Add(-queue.ShowLandedFor))
	if err != nil {
		return err
	}
	recent, err := v.Service.Queue.Runs(v.r.Context(), v.Access, api.RunFilter{Limit: mostEndedInChain})
	if err != nil {
		return err
	}
	page := &landingPage{frame: v.queueFrame("Landing", q.Queue), baseQueue: q, Chain: chainOf(q.Queue, recent.Runs)}
	page.sort(landings)
	return v.render("landing", page)
}

func (p *landingPage) sort(landings []service.Landing) {
	stuck := &list{ID: "stuck", Title: "Stuck"}
	way := &list{ID: "way", Title: "On its way", Empty: "No branch is waiting to land."}
	working := &list{ID: "working", Title: "At work"}
	landed := &list{ID: "landed", Title: "Landed in the last day", Empty: "Nothing has landed in the last day."}
	p.Lists = []*list{way, stuck, working, landed}
	offers := map[api.Side]*api.Act{}
	for _, l := range landings {
		offers[api.Side{Ref: l.Branch, Commit: l.In}] = l.Offered
	}
	all, counts := p.r.URL.Query().Has("all"), map[api.EntryState]int{}
	for _, e := range p.Entries {
		row, into := entry{Entry: e, Page: &p.frame}, stuck
		// One that waits for its checks on the forge needs nobody.
		if !row.advises(api.DoQueueWait) {
			counts[e.State]++
		}
		switch {
		case e.State.OnItsWay():
			into = way
		case e.State == api.EntryWorking:
			into = working
		case e.State == api.EntryLanded && e.LandedIn == "":
			continue // It had nothing to land.
		case e.State == api.EntryLanded:
			into = landed
			if row.Offered = offers[api.Side{Ref: e.Branch, Commit: e.LandedIn}]; row.Offered != nil {
				row.Took = e.LandedAt.Sub(row.Offered.At)
			}
		}
		if into.Total++; all || into.Total <= mostInList {
			into.Entries = append(into.Entries, row)
		}
	}
	p.Needs = slices.DeleteFunc([]need{
		{counts[api.EntryReview], "in review"}, {counts[api.EntryFailed], "failed"},
		{counts[api.EntryConflict], "in conflict"}, {counts[api.EntryHeld], "held"},
		{counts[api.EntryUnfinished], "unfinished"},
	}, func(n need) bool { return n.Count == 0 })
}

type steering func(service.Queue, context.Context, service.Access, api.SteerRequest) (api.Steered, error)

// steer makes the handler of a control, given what to say when it was about a branch, and about a whole base.
func steer(act steering, ofBranch, ofBase notice) handler {
	return func(v *visit) error {
		f := v.posted("steer")
		// git allows a name to end in spaces that are not ASCII, so the name is not trimmed.
		r := api.SteerRequest{
			Branch: f.values.Get("branch"), Reason: f.Value("reason"), Head: api.Commit(f.Value("head")),
		}
		path, query, done := "/landing", []string{"base", f.values.Get("base")}, ofBranch
		if r.All = f.Any("all"); r.All {
			r.Base, done = f.values.Get("base"), ofBase
		} else if f.Value("from") == "branch" {
			path, query = "/branch", []string{"name", r.Branch}
		}
		v.Back = v.Link(path, query...)
		steered, err := act(v.Service.Queue, v.r.Context(), v.Access, r)
		if err != nil {
			return err
		}
		if len(steered.Warnings) > 0 {
			return v.tell("Done, with a warning", api.Fail(api.CodeTooLate, "%s", strings.Join(steered.Warnings, "; ")))
		}
		return v.finish(path, done, query...)
	}
}
