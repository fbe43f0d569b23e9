package branch

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/mergecheck"
	"github.com/overlane/overlane/internal/refname"
)

// landing is a revision on a base, named as the record names it.
type landing struct {
	revision
	base string
}

func (s *State) recordName(base string) string {
	if base == s.ProjectBase {
		return ""
	}
	return base
}

// landedIn returns the commit of a branch's base that has all that a commit holds, or "".
func (s *State) landedIn(b *Branch, id api.Commit) (in api.Commit) {
	for _, r := range s.marks[id].Revisions {
		if in = s.landed[landing{identify(r), s.recordName(b.Base)}]; in == "" {
			return ""
		}
	}
	return in
}

// Land records that what some commits hold is in a commit of a base.
func (s *State) Land(base string, commits []api.Commit, in api.Commit) {
	for _, id := range commits {
		for _, r := range s.marks[id].Revisions {
			key := landing{identify(r), s.recordName(base)}
			if s.landed[key] != "" {
				continue
			}
			if s.landed[key], s.hasLanded[r.Change] = in, true; s.believed(base) {
				s.Report.Record.Landed = append(s.Report.Record.Landed,
					api.LandedRevision{Revision: r, Base: key.base, In: in})
			}
		}
	}
}

// LandBranch records that the caller has landed a branch's own commits. One that has got further commits meanwhile
// stays open for them.
func (s *State) LandBranch(b *Branch, in api.Commit, movedOn bool) {
	s.Land(b.Base, b.Own, in)
	landing := api.Landing{Branch: b.Ref, Head: b.Commit, In: in, Finish: true}
	if !movedOn && !b.Partial {
		for _, c := range b.Claims {
			landing.Claims = append(landing.Claims, c.ID)
		}
	}
	if refname.CheckBranch(b.Ref) == nil {
		s.Report.Landings = append(s.Report.Landings, landing)
	}
}

// takenBack reports whether a branch has a commit only because the base once had it. That stays out, unless it is the
// branch's own, or its own branch has offered it again.
func (s *State) takenBack(b *Branch, id api.Commit) bool {
	change := s.changeOf(id)
	if !s.marks[id].WasBase || change == nil {
		return s.marks[id].WasBase
	}
	owner := s.Find(change.Branch)
	return owner != b && (owner == nil || owner.Fate != Open || owner.Withdrawn || owner.Base != b.Base)
}

// unlanded lists the commits of a history that have their effect in it, and are not in the branch's base. They come
// in the order in which they apply: one that a sync by merging brought in stands where the one that it replaced did.
func (s *State) unlanded(b *Branch, h History) (commits []api.Commit) {
	replaced, place := map[*api.Change]int{}, map[api.Commit]int{}
	for i, c := range h.Commits {
		switch change := s.changeOf(c.ID); {
		case change == nil:
		case h.void[c.ID]:
			replaced[change] = cmp.Or(replaced[change], i+1)
		case s.landedIn(b, c.ID) == "" && !s.takenBack(b, c.ID):
			commits, place[c.ID] = append(commits, c.ID), cmp.Or(replaced[change], i+1)
		}
	}
	slices.SortStableFunc(commits, func(x, y api.Commit) int { return place[x] - place[y] })
	return commits
}

// takeRecordedLandings takes the word of a forge, or of an earlier release, that a head has landed.
func (s *State) takeRecordedLandings() {
	for _, owner := range s.Branches {
		head, in := owner.Record.LandedHead, owner.Record.LandedIn
		for _, b := range s.Branches {
			if in == "" || b.Base != owner.Base || !b.Has(head) && b.last.Head != head {
				continue
			}
			below := b.upTo(head)
			commits := slices.Concat(s.unlanded(b, b.History), b.last.Commits)
			commits = slices.DeleteFunc(commits, func(id api.Commit) bool {
				// A lander brings in only a branch's own commits, and a forge all that it has.
				change := s.changeOf(id)
				if change == nil || s.landedIn(b, id) != "" || change.Branch != owner.Ref && !owner.Record.Closed {
					return true
				} else if b.Has(id) && b.Has(head) {
					return !below[id]
				}
				return !s.Repo.Contains(head, id)
			})
			if len(commits) > 0 {
				s.bases[b.Base].unsure = s.bases[b.Base].unsure || !s.Repo.Contains(s.BaseTip(b.Base), in)
				s.Land(b.Base, commits, in)
			}
		}
	}
}

// settleFate decides whether a branch has landed or is gone. It needs the branch's Own.
func (s *State) settleFate(b *Branch) {
	r := b.Record
	if b.Unread != "" && r.LandedHead == b.Commit || b.Unread == "" && len(b.Own) == 0 {
		b.LandedIn = cmp.Or(s.ownLanding(b), r.LandedIn)
	}
	closed := r.Closed && r.LandedHead == b.Commit
	switch {
	case b.Fate == Landed && len(b.Own) > 0:
		b.Fate = Unopened
	case b.LandedIn != "" && (b.Fate == Gone || b.Fate == Open && (closed || b.Progress() != mergecheck.AtWork)),
		// A sync after the landing gives the same work a new head.
		b.LandedIn != "" && b.Fate == Unopened && b.IsDone():
		b.Fate = Landed
	case b.Fate == Open && closed && r.LandedIn == "":
		b.Fate = Gone
	case b.Fate == Gone && !closed && s.Shared():
		s.Warn("%s is gone, so it blocks nobody; to forget it, run overlane claim prune or: %s",
			b.Ref, api.Action{Verb: "overlane claim close", Branch: b.Ref})
	case b.Fate == Gone && !closed:
		s.Warn("%s is open but blocks nobody, because %s no longer has it", b.Ref, s.Remote)
	}
}

// ownLanding returns where the last of a branch's own commits has landed, as far as this look shows.
func (s *State) ownLanding(b *Branch) (in api.Commit) {
	for _, id := range slices.Concat(b.news, b.last.Commits, idsOf(b.Commits)) {
		if change := s.changeOf(id); change != nil && change.Branch == b.Ref {
			in = cmp.Or(s.landedIn(b, id), in)
		}
	}
	// It was finished by a client that records no changes, and merged as it was.
	last := len(b.Claims) - 1
	if in == "" && b.last.Head == "" && b.Unread == "" && len(b.Commits) == 0 && b.Record.LandedIn == "" &&
		b.IsDone() && b.Claims[last].Head == b.Commit && b.Claims[last].Start != b.Commit {
		return b.Commit
	}
	return in
}

// reportLanding tells the server of a landing that it has not recorded.
func (s *State) reportLanding(b *Branch) {
	r := b.Record
	if b.LandedIn == "" || s.fork() || r.OpenedAt.IsZero() || b.Fate == GivenUp || b.former {
		return
	}
	landing := api.Landing{Branch: b.Ref, Head: b.Commit, In: b.LandedIn}
	for _, c := range b.Claims {
		// A branch whose lease ran out before it had moved may still get its commits.
		if !b.Partial && s.claimedNow(b.Ref) &&
			(c.State == api.StateDone || c.State == api.StateExpired && r.LandedIn != b.LandedIn) {
			landing.Claims = append(landing.Claims, c.ID)
		}
	}
	if r.LandedIn != b.LandedIn || len(landing.Claims) > 0 {
		s.Report.Landings = append(s.Report.Landings, landing)
	}
}

// LandingOf returns where the subject's work has landed, or "". A claim that was asked about counts as landed only
// while its branch has no new work.
func (s *State) LandingOf(asked *api.Claim) api.Commit {
	b := s.Subject
	switch {
	case b == nil:
		return ""
	case b.Fate == Landed && len(b.Claims) > 0:
		return b.LandedIn
	case asked == nil || asked.LandedIn == "":
		return ""
	case len(b.Own) > 0:
		moved := fmt.Sprintf("the work of %s has landed, but %s has moved on since", asked.ID, b.Ref)
		if !slices.Contains(s.Warnings, moved) {
			s.Warnings = append(s.Warnings, moved)
		}
		return ""
	}
	return asked.LandedIn
}

// MoveBase reports a base that the caller has moved itself.
func (s *State) MoveBase(to api.Side) {
	if s.fork() {
		return
	}
	s.Report.Record.Readings = append(s.Report.Record.Readings, api.Reading{Branch: to.Ref, Head: to.Commit})
	if report := (api.BaseReport{Side: to, Was: s.BaseTip(to.Ref)}); to.Ref == s.ProjectBase {
		s.Report.Base = &report
	} else {
		s.Report.Bases = append(s.Report.Bases, report)
	}
}

// MissingLanding returns a commit in which work that a branch holds has landed, and that its base here lacks, or "".
func (s *State) MissingLanding(b *Branch) api.Commit {
	for _, id := range b.Old {
		if in := s.landedIn(b, id); in != "" && s.bases[b.Base].unsure && !s.Repo.Contains(s.BaseTip(b.Base), in) {
			return in
		}
	}
	return ""
}
