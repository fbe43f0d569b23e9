package lander

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/entries"
)

// fingerprint sums up all in a queue that the train's offer depends on.
func fingerprint(q api.Queue) string {
	var lines []string
	for _, e := range q.Entries {
		if e.State != api.EntryWorking {
			lines = append(lines, fmt.Sprint(e.Branch, e.Head, e.Cleared, e.Blamed, e.Unexamined, e.Parents, e.With,
				e.Finding == nil, cmp.Or(e.Bumped, &api.Act{}).At, cmp.Or(e.Offered, &api.Act{}).At))
		}
	}
	slices.Sort(lines)
	return string(q.Base.Commit) + strings.Join(lines, "\n")
}

// checkServer follows an event, most of which change nothing for the train.
func (l *lander) checkServer(ctx context.Context) error {
	if !l.surveyed {
		return nil
	}
	q, err := l.w.Client.Queue(ctx, api.QueueFilter{Base: l.base.Ref, Open: true})
	if err != nil {
		return err
	}
	l.surveyed = fingerprint(q) == l.fromServer
	if l.surveyed {
		l.takeQueue(q)
	}
	return nil
}

// checkGit notices what nobody has reported: a commit, a plain push, or a changed setting.
func (l *lander) checkGit(ctx context.Context) error {
	if l.polls++; !l.surveyed {
		return nil
	}
	if err := l.w.Reopen(ctx); err != nil {
		return err
	}
	refs, err := l.w.Repo.Refs(ctx)
	if err != nil {
		return err
	}
	tips, fetch := refs.Local, l.question().Fetch && l.look.Remote != ""
	if remoteDue := l.polls%2 == 1; fetch && remoteDue {
		if l.remoteTips, err = l.w.Repo.RemoteBranches(ctx, l.look.Remote); err != nil {
			return err
		}
	}
	if !l.look.Shared() {
		tips = l.remoteTips
	}
	now := fmt.Sprint(refs, l.remoteTips, l.command(l.w))
	changed := now != l.fromGit
	if l.fromGit = now; changed && l.watching() {
		q, err := l.w.Client.Queue(ctx, api.QueueFilter{Base: l.base.Ref})
		if err == nil {
			_, err = entries.FollowLanded(ctx, l.w, q, tips, fetch)
		}
		if err != nil {
			l.fromGit = ""
			return err
		}
	}
	onTheForge, err := l.surveyForge(ctx)
	l.surveyed = !changed && !l.retryFailedMerges() && !onTheForge
	return err
}
