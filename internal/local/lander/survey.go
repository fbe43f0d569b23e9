package lander

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
	"github.com/overlane/overlane/internal/local/checks"
	"github.com/overlane/overlane/internal/local/entries"
	"github.com/overlane/overlane/internal/local/facts"
	"github.com/overlane/overlane/internal/mergecheck"
	"github.com/overlane/overlane/internal/queue"
)

// survey is what git and the server last showed.
type survey struct {
	look    *facts.Look
	base    api.Side
	queue   api.Queue
	entries map[string]api.Entry
	// units has what the train was offered, and obstacles why a branch was not.
	units     []queue.Unit
	obstacles map[string]obstacle

	// surveyed says that nothing is known to have changed since the train got its offer. Clearing it asks for a survey.
	surveyed bool
	// justLooked says that the lander has not waited since it took the look. Only then may it land, and a survey does
	// without a new look.
	justLooked bool
	// fromServer and fromGit sum up what each last showed. A change in either calls for another survey.
	fromServer, fromGit string
	polls               int
	remoteTips          map[string]api.Commit
	// permitEnded says that the server has no permit for this base, such as a dead lander's.
	permitEnded bool
}

// obstacle is a finding, and how a landing by name reports it.
type obstacle struct {
	api.Finding
	code api.ReasonCode
}

func (l *lander) closeLook() {
	if l.look != nil {
		l.look.Close()
		l.look = nil
	}
}

// openLook reads git and the server's record.
func (l *lander) openLook(ctx context.Context) (err error) {
	if l.look != nil && l.builder.Save(ctx) != nil {
		// What was built goes with the look.
		l.forgetBuilds()
	}
	if l.closeLook(); l.builder != nil {
		if err := l.w.Reopen(ctx); err != nil {
			return err
		}
	}
	if _, err := l.surveyForge(ctx); err != nil {
		return err
	}
	look, err := facts.Gather(ctx, l.w, l.question())
	if err != nil {
		return err
	}
	view, err := baseView(look, api.DoLand)
	if err == nil {
		err = l.checkLanding(look, view.Base)
	}
	if err != nil {
		look.Close()
		return err
	}
	if l.look = look; l.builder == nil {
		l.builder = NewBuilder(look, l.Method)
	} else if !l.builder.Follow(look) {
		l.forgetBuilds()
	}
	if l.Push || l.Forge != "" {
		if err := l.builder.StartFromRemote(ctx); err != nil {
			return err
		}
	}
	if name := l.builder.Start.Ref; l.Forge != "" && l.builder.Start.Commit != look.Tracking[name] {
		return api.Fail(api.CodeFailed, "this clone's %s has landings that the forge's lacks; move them to a branch",
			name).Run("git log", look.Remote+"/"+name+".."+name)
	}
	if !l.All && !l.watching() {
		// It stays the branch that was checked out when the command began.
		l.Branch = cmp.Or(l.Branch, "refs/heads/"+look.Subject.Ref)
		l.followNamed()
	}
	l.base = l.builder.Start
	l.noteMerged()
	l.noteBase(checks.WarningsOf(view))
	// The base is reported as it is now, so that the report of its move follows on from that.
	return look.Tell(ctx)
}

func (l *lander) forgetBuilds() {
	if l.train != nil {
		l.train.ForgetBuilds(func(api.Commit, string) bool { return true })
	}
}

// followNamed keeps to the work that the branch had when it was named. Later commits were not offered.
func (l *lander) followNamed() {
	b := l.look.Subject
	if work := l.look.WorkID(b); l.at.IsZero() {
		l.naming = naming{b.Side, l.look.Known.AsOf, work}
	} else if work == l.work {
		l.side = b.Side
	}
}

// takeSurvey tells the train what is on offer now.
func (l *lander) takeSurvey(ctx context.Context) error {
	was := l.base
	if !l.justLooked || l.desk != nil && l.entries == nil {
		if err := l.openLook(ctx); err != nil {
			return err
		}
	}
	if (setUp{l.base.Ref, l.command(l.w)}) != l.setUp {
		return errTermOver
	}
	if was.Commit != l.base.Commit && len(l.units) > 0 {
		l.Progress.notice("%s has moved meanwhile; starting again from there", l.base.Ref)
		if l.redone++; l.redone > mostRedone && !l.watching() {
			return api.Fail(api.CodeFailed, "%s moved under each of %d tries, so nothing landed", l.base.Ref, l.redone)
		}
	}
	if request, _ := l.lease.state(); request.Named != l.side {
		if _, err := l.lease.ask(ctx, func(r *api.LeadRequest) { r.Named = l.side }); err != nil {
			return err
		}
	}
	if !l.permitEnded {
		// The look has found and reported whatever an earlier permit led to.
		if _, err := l.w.Client.EndPermit(ctx, api.PermitEnd{Post: l.post}); err != nil {
			return err
		}
		l.permitEnded = true
	}
	q, err := entries.Read(ctx, l.look, api.QueueFilter{Base: l.base.Ref, Open: true})
	if err != nil {
		return err
	}
	l.takeQueue(q)
	l.findObstacles()
	if err := l.sendFindings(ctx, nil); err != nil {
		return err
	}
	l.chooseWanted()
	l.offer()
	l.surveyed, l.justLooked, l.fromServer = true, true, fingerprint(l.queue)
	return nil
}

func (l *lander) takeQueue(q api.Queue) {
	l.queue, l.entries = q, map[string]api.Entry{}
	for _, e := range q.Entries {
		l.entries[e.Branch] = e
	}
}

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

// findObstacles notes what keeps each branch from being built, which the server cannot see.
func (l *lander) findObstacles() {
	l.obstacles = map[string]obstacle{}
	for _, e := range l.queue.Entries {
		b := l.look.Find(e.Branch)
		note := func(state api.EntryState, code api.ReasonCode, format string, args ...any) {
			found := api.Finding{Branch: api.Side{Ref: e.Branch, Commit: e.Head}, State: state}
			found.Reason = fmt.Sprintf(format, args...)
			l.obstacles[e.Branch] = obstacle{found, code}
		}
		switch {
		case e.Head == "" || e.Offered == nil || !l.picks(e.Branch):
		case b == nil || b != l.look.Subject && b.Fate != branch.Open && b.Fate != branch.Landed:
			note(api.EntryWaiting, "", "is not in the lander's repository: it was deleted, or has to be pushed")
		case b == l.look.Subject && b.Commit != e.Head && hasWork(b):
			note(api.EntryWaiting, api.ReasonWithdrawn, "has moved to %s since it was named", b.Commit.Short())
		case b.Unpulled != "":
			note(api.EntryWaiting, "", "%s", strings.TrimPrefix(mergecheck.DescribeUnpulled(b.Branch), b.Ref+" "))
		case b.Partial && b != l.look.Subject:
			note(api.EntryWaiting, "", "has commits that are not pushed")
		case b.Fate == branch.Landed || b.Empty:
		case b.Unread != "":
			note(api.EntryConflict, api.ReasonConflict, "%s", b.Unread)
		case b.Abandoned != "":
			note(api.EntryConflict, api.ReasonParent, "holds commits that %s has given up; a sync leaves them behind",
				b.Abandoned)
		case l.unlistedParent(b) != "":
			note(api.EntryWaiting, api.ReasonParent, "is stacked on %s, which is not in the queue; "+
				"overlane claim open and queue resume bring that back", l.unlistedParent(b))
		case e.Failure != nil && l.setUp.command == "" && !l.NoVerify:
			note(api.EntryQueued, api.ReasonVerifyFailed,
				"has failed verify, so landing it with no verify command takes --no-verify")
		}
	}
}

// unlistedParent names a parent whose seven days in the queue are over, or is "".
func (l *lander) unlistedParent(b *branch.Branch) string {
	for _, name := range b.Parents {
		if parent := l.look.Find(name).Record; len(parent.Claims) > 0 && !parent.Open && l.entries[name].Branch == "" &&
			l.look.Find(name).Fate == branch.Elsewhere {
			return name
		}
	}
	return ""
}

// picks reports whether a branch is this lander's business.
func (l *lander) picks(name string) bool {
	if subject := l.look.Subject; !l.All {
		return name == subject.Ref || slices.Contains(subject.Parents, name) || slices.Contains(subject.With, name)
	}
	return l.Only == nil || l.Only(name)
}

// offer gives the train the units all of whose branches may land, in the queue's order.
func (l *lander) offer() {
	usable := func(b *branch.Branch) bool {
		e := l.entries[b.Ref]
		_, stopped := l.obstacles[b.Ref]
		return e.Cleared && e.Head == b.Commit && !stopped && l.picks(b.Ref) && hasWork(b) &&
			l.forgeFinding(b.Side).State == api.EntryQueued &&
			(l.watching() || slices.Contains(l.wanted, b.Ref))
	}
	l.units = nil
	taken := map[*branch.Branch]bool{}
	for _, e := range l.queue.Entries {
		b := l.look.Find(e.Branch)
		if b == nil || taken[b] || !usable(b) || !l.All && !l.entries[l.look.Subject.Ref].Cleared {
			continue
		}
		members, u := l.look.Unit(b), queue.Unit{}
		for _, member := range members {
			taken[member], u.Heads = true, append(u.Heads, member.Side)
			u.Failed = u.Failed || l.entries[member.Ref].Blamed && !l.NoVerify
			if bumped := l.entries[member.Ref].Bumped; bumped != nil && bumped.At.After(u.BumpedAt) {
				u.BumpedAt = bumped.At
			}
		}
		for _, name := range b.Parents {
			if !slices.Contains(b.With, name) && hasWork(l.look.Find(name)) {
				u.Parents = append(u.Parents, name)
			}
		}
		u.Failed = u.Failed || l.blamed[l.offerKey(u)]
		if !slices.ContainsFunc(members, func(member *branch.Branch) bool { return !usable(member) }) {
			l.units = append(l.units, u)
		}
	}
	slices.SortStableFunc(l.units,
		func(a, b queue.Unit) int { return cmp.Compare(l.rank[a.Heads[0].Ref], l.rank[b.Heads[0].Ref]) })
	l.train.Offer(l.base.Commit, l.units)

	// Forget what is no longer on offer, so that a watcher's memory does not grow with what has landed.
	offered := map[string]bool{}
	for _, u := range l.units {
		offered[l.offerKey(u)] = true
	}
	maps.DeleteFunc(l.blamed, func(key string, _ bool) bool { return !offered[key] })
	maps.DeleteFunc(l.verdicts, func(commit api.Commit, _ verdict) bool { return !l.train.Knows(commit) })
	maps.DeleteFunc(l.conflicts, func(k link, _ conflict) bool { return !l.train.Knows(k.onto) })
	l.builder.Forget(func(commit api.Commit) bool { return !l.train.Knows(commit) })
}

func hasWork(b *branch.Branch) bool { return b.Fate != branch.Landed && !b.Empty }

// offerKey changes with whatever earns a failed unit another run. It keeps a unit from being tried without end where
// the server does not count it as failed, such as a revision that is no branch.
func (l *lander) offerKey(u queue.Unit) string {
	parts := []string{u.Key()}
	for _, head := range u.Heads {
		parts = append(parts, cmp.Or(l.entries[head.Ref].Offered, &api.Act{}).At.Format(time.RFC3339Nano))
	}
	for _, name := range u.Parents {
		parts = append(parts, string(l.entries[name].Head))
	}
	return strings.Join(parts, " ")
}
