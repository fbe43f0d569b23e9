package lander

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
	"github.com/overlane/overlane/internal/mergecheck"
	"github.com/overlane/overlane/internal/queue"
)

// obstacle is a finding, and how a landing by name reports it.
type obstacle struct {
	api.Finding
	code api.ReasonCode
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
		case b != nil && b.Fate == branch.Unopened && b.Empty && !b.Partial:
			// It is finished, with no commits of its own, and is through when its parents are.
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
			note(api.EntryWaiting, api.ReasonParent, "is stacked on %[1]s, which is not in the queue; "+
				"overlane claim open --branch %[1]s, and then queue resume, bring that back", l.unlistedParent(b))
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
