package web

import (
	"fmt"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/queue"
	"github.com/overlane/overlane/internal/server/service"
)

type branchPage struct {
	frame
	Name string
	// Entry is nil for a branch that is no longer in the queue.
	Entry   *entry
	Touched api.Touched
	// Events is its story, the oldest first. With Partial it has lost its beginning.
	Events  []sentence
	Partial bool
}

// Unnamed counts the files that are not listed.
func (p branchPage) Unnamed() int { return p.Touched.Count - len(p.Touched.Files) }

func showBranch(v *visit) error {
	ctx, name := v.r.Context(), v.r.URL.Query().Get("name")
	story, err := v.Service.Queue.Story(ctx, v.Access, name)
	if err != nil {
		return err
	}
	q, err := v.Service.Queue.Show(ctx, v.Access, api.QueueFilter{Branch: name})
	if err != nil {
		return err
	}
	runs, err := v.Service.Queue.Runs(ctx, v.Access, api.RunFilter{Branch: name, Limit: service.MostInStory})
	if err != nil {
		return err
	}
	page := &branchPage{frame: v.queueFrame(name, q), Name: name, Touched: story.Touched}
	page.Events = dated(tell(story, runs.Runs), page.Now)
	page.Partial = max(len(story.Claims), len(story.Events), len(runs.Runs)) == service.MostInStory
	if e, found := q.Find(name); found {
		page.Entry = &entry{Entry: e, Page: &page.frame, From: "branch"}
	} else if len(page.Events) == 0 {
		return api.Fail(api.CodeNotFound, "the project has never had a branch %q", name)
	}
	return v.render("branch", page)
}

// tell puts a branch's claims, events and runs in the order of time.
func tell(story service.Story, runs []api.VerifyRun) (told []sentence) {
	for _, c := range slices.Backward(story.Claims) {
		e := api.Event{
			At: *c.GrantedAt, Kind: api.EventGranted, Actor: c.Holder, Holder: c.Holder, Claim: c.ID, Task: c.Task,
			Scope: c.Scope,
		}
		told = append(told, sentenceOf(e))
		if c.EndedAt != nil {
			// A claim ends in the state that its last event is named after.
			e.At, e.Kind, e.Detail, e.Task = *c.EndedAt, api.EventKind(c.State), c.EndReason, ""
			told = append(told, sentenceOf(e))
		}
	}
	for _, r := range slices.Backward(runs) {
		told = append(told, sentence{
			Event: api.Event{At: r.StartedAt, Kind: "run"}, Subject: api.Actor{Principal: r.Principal}, Verb: "began",
			Run: r.ID, Rest: fmt.Sprintf(" on %s, which %s", queue.DescribeRun(r), queue.DescribeOutcome(r.Outcome)),
		})
	}
	for _, e := range slices.Backward(story.Events) {
		told = append(told, sentenceOf(e))
	}
	slices.SortStableFunc(told, func(a, b sentence) int { return a.At.Compare(b.At) })
	return told
}
