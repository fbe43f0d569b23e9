// Package entries reads and steers the merge queue from a checkout. The server decides each branch's state, and never
// runs git, so a checkout first tells it what only git shows.
package entries

import (
	"cmp"
	"context"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/facts"
	"github.com/overlane/overlane/internal/text"
)

// Show returns the queue once the server has heard what this checkout shows. If git fails, that is a warning, and the
// queue is at the heads last reported.
func Show(ctx context.Context, w *checkout.Workspace, f api.QueueFilter) (q api.Queue, warnings []string, err error) {
	if w.Repo != nil {
		look, err := facts.Gather(ctx, w, facts.Question{Base: f.Base})
		if err == nil {
			defer look.Close()
			if q, err = Read(ctx, look, f); err == nil {
				return q, []string{}, nil
			}
		}
		warnings = []string{"this is at the heads last reported, since: " + err.Error()}
	}
	q, err = w.Client.Queue(ctx, f)
	return q, append([]string{}, warnings...), err
}

// Read tells the server what a look shows, and all else that the queue lacks, and returns the queue.
func Read(ctx context.Context, look *facts.Look, f api.QueueFilter) (api.Queue, error) {
	if err := look.Tell(ctx); err != nil {
		return api.Queue{}, err
	}
	client := look.Workspace.Client
	q, err := client.Queue(ctx, f)
	if err != nil || !look.Known.CanReport {
		return q, err
	}
	moved, err := FollowLanded(ctx, look.Workspace, q, currentTips(look, q), false)
	if err != nil {
		return q, err
	}
	work, err := describeWork(look, q)
	if err == nil && len(work) > 0 {
		_, err = client.DescribeWork(ctx, work)
	}
	if err != nil || !moved && len(work) == 0 {
		return q, err
	}
	return client.Queue(ctx, f)
}

// currentTips has the tips of the landed branches, as far as this clone can vouch for them.
func currentTips(look *facts.Look, q api.Queue) map[string]api.Commit {
	if look.Shared() {
		return look.Local
	}
	tips := map[string]api.Commit{}
	for _, e := range q.Entries {
		// A tracking ref without the head on record may be from before a rebase.
		if tip := look.Tracking[e.Branch]; !e.LandedAt.IsZero() && look.History.Contains(tip, e.Head) {
			tips[e.Branch] = tip
		}
	}
	// A team knows only what is pushed, but whoever has the branch checked out should hear of it at once.
	tips[look.Branch] = look.Head
	return tips
}

// describeWork covers the unexamined entries whose heads the look has.
func describeWork(look *facts.Look, q api.Queue) (work []api.Work, err error) {
	for _, e := range q.Entries {
		b := look.Find(e.Branch)
		// A branch that is at work moves too often to be worth it, unless it has an approval to carry over.
		if !e.Unexamined || b == nil || b.Commit != e.Head || b.Unread != "" ||
			e.State == api.EntryWorking && e.Approval == nil {
			continue
		}
		digest, files, err := look.History.Describe(look.Spans(b.History, b.Own))
		if err != nil {
			return nil, err
		}
		paths := append([]string{}, text.FileNames(files)...)
		work = append(work, api.Work{Branch: b.Side, Digest: digest, Paths: paths})
	}
	return work, nil
}

// FollowLanded reports the landed branches whose tips have moved, which no look at the open branches reads, and
// whether they have gained commits of their own.
func FollowLanded(
	ctx context.Context, w *checkout.Workspace, q api.Queue, tips map[string]api.Commit, fetch bool,
) (moved bool, err error) {
	for _, e := range q.Entries {
		if tip := tips[e.Branch]; e.LandedAt.IsZero() || tip == "" || tip == e.Head {
			continue
		}
		moved = true
		question := facts.Question{Ref: e.Branch, Fetch: fetch}
		if _, err := facts.With(ctx, w, question, func(look *facts.Look) (bool, error) {
			b := look.Subject
			if b == nil || b.Unread != "" {
				return false, nil
			}
			position := api.Position{Branch: b.Ref, Head: b.Commit, Pushed: look.Tracking[b.Ref]}
			if look.Remote == "" {
				position.Pushed = b.Commit
			}
			look.Report.Heads = append(look.Report.Heads, position)
			if len(b.Own) == 0 {
				note := api.BranchNote{Branch: b.Ref, Stack: api.Stack{EmptyAt: b.Commit}}
				if !b.Record.BaseFixed {
					note.Base = b.Record.Base
				}
				look.Report.Notes = append(look.Report.Notes, note)
			}
			return true, nil
		}); err != nil {
			return moved, err
		}
	}
	return moved, nil
}

// Name returns the branch that was given, as the server knows it, or else the one that is checked out.
func Name(w *checkout.Workspace, given string) (string, error) {
	if given != "" {
		return facts.BranchNamed(w.Repo, given), nil
	}
	if w.Repo == nil || cmp.Or(w.Repo.Branch, w.Repo.Rebasing()) == "" {
		return "", api.Fail(api.CodeInvalid, "no branch is checked out here, so name one with --branch")
	}
	return cmp.Or(w.Repo.Branch, w.Repo.Rebasing()), nil
}

// Steer is one of the client's requests to hold, resume or bump.
type Steer func(context.Context, api.SteerRequest) (api.Steered, error)

// Do sends a request about a branch, or about a whole base, with the server up to date.
func Do(ctx context.Context, w *checkout.Workspace, steer Steer, r api.SteerRequest) (_ api.Steered, err error) {
	if err := w.Unsupervised("steer the queue"); err != nil {
		return api.Steered{}, err
	}
	if !r.All {
		if r.Branch, err = Name(w, r.Branch); err != nil {
			return api.Steered{}, err
		}
	}
	_, warnings, err := Show(ctx, w, api.QueueFilter{Branch: r.Branch, Base: r.Base})
	if err != nil {
		return api.Steered{}, err
	}
	steered, err := steer(ctx, r)
	if err == nil && steered.Entry != nil && steered.Entry.Unexamined {
		// Resuming has opened it, or approving has made its work matter.
		if q, _, err := Show(ctx, w, api.QueueFilter{Branch: r.Branch}); err == nil && len(q.Entries) == 1 {
			steered.Entry, steered.Advice = &q.Entries[0], q.Entries[0].Advice
		}
	}
	steered.Warnings = slices.Concat([]string{}, warnings, steered.Warnings)
	return steered, err
}

// Resume lifts a hold and offers a branch, or ends a pause. Under overlane work, only that offers its tasks.
func Resume(ctx context.Context, w *checkout.Workspace, r api.SteerRequest) (api.Steered, error) {
	if w.Task != "" {
		return api.Steered{}, api.Fail(api.CodeForbidden, "overlane work offers the branch once the task has succeeded")
	}
	return Do(ctx, w, w.Client.Resume, r)
}

// Approve approves a branch at a revision or, given none, at the head that this clone shows. So what was pushed after
// the person last fetched is not approved unseen.
func Approve(ctx context.Context, w *checkout.Workspace, branch, revision string) (api.Steered, error) {
	return Do(ctx, w, func(ctx context.Context, r api.SteerRequest) (_ api.Steered, err error) {
		if r.Head, err = shownHead(ctx, w, r.Branch, revision); err != nil {
			return api.Steered{}, err
		}
		return w.Client.Approve(ctx, r)
	}, api.SteerRequest{Branch: branch})
}

func shownHead(ctx context.Context, w *checkout.Workspace, branch, revision string) (api.Commit, error) {
	if revision != "" && w.Repo == nil {
		return api.Commit(revision), nil
	} else if revision != "" {
		return w.Repo.Resolve(ctx, revision)
	}
	q, err := w.Client.Queue(ctx, api.QueueFilter{Branch: branch})
	e, found := q.Find(branch)
	if err == nil && !found {
		err = notInQueue(branch)
	}
	if err != nil || w.Repo == nil {
		return e.Head, err
	}
	_, refs, err := facts.BaseName(ctx, w)
	if refs.Local[branch] == e.Head || refs.Remote[branch] == e.Head {
		return e.Head, err
	}
	return cmp.Or(refs.Remote[branch], refs.Local[branch], e.Head), err
}

func notInQueue(branch string) error {
	return api.Fail(api.CodeNotFound, "the queue has no branch %q", branch).Run(api.DoQueue)
}
