package branch

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/mergecheck"
)

// Copy asks whether Head's work is in Into, although Head is not: whether it was squashed or rebased there.
type Copy struct {
	Head, Into api.Commit
	// Gone also asks for a commit that is only like the work, since its branch has been deleted.
	Gone bool
}

func (s *State) copyOf(b *Branch, head api.Commit) Copy {
	return Copy{Head: head, Into: s.BaseTip(b.Base), Gone: b.Fate == Gone && head == b.Commit}
}

// Copied is git's answer to a Copy.
type Copied struct {
	// In is an early commit that holds the work, or "".
	In api.Commit `json:"in,omitempty"`
	// Like is a commit that changed all of the work's files, and added most of its words. It proves nothing by itself.
	Like api.Commit `json:"like,omitempty"`
	// Unknown says that a merge could not run.
	Unknown bool `json:"-"`
}

// heads lists the commits at which a branch may have landed, the newest first.
func (s *State) heads(b *Branch) []api.Commit {
	heads := []api.Commit{b.Commit}
	for _, c := range slices.Backward(b.Claims) {
		if c.State != api.StateActive && c.Head != b.Commit && s.Graph.Contains(b.Commit, c.Head) {
			heads = append(heads, c.Head)
		}
	}
	return append(heads, b.Record.LandedHead)
}

// provenIn finds a landing that needs no merge to see.
func (s *State) provenIn(b *Branch, head api.Commit, landedBy map[api.Commit]api.Commit) api.Commit {
	tip := s.BaseTip(b.Base)
	switch {
	case head == "":
		return ""
	case head == b.Record.LandedHead && s.Graph.Contains(tip, b.Record.LandedIn):
		return b.Record.LandedIn
	case s.Graph.Contains(tip, head):
		return head
	case s.Graph.Contains(tip, landedBy[head]):
		return landedBy[head]
	}
	return ""
}

// landedBy maps the heads that `claim land` has landed to the commits that say so.
func (g *Graph) landedBy() map[api.Commit]api.Commit {
	landed := map[api.Commit]api.Commit{}
	for _, c := range g.commits {
		if c.Lands != "" {
			landed[c.Lands] = c.ID
		}
	}
	return landed
}

// Copies lists what Complete needs git to find out.
func (s *State) Copies() (copies []Copy) {
	landedBy := s.Graph.landedBy()
	for _, b := range s.Branches {
		for _, head := range s.heads(b) {
			if s.provenIn(b, head, landedBy) != "" {
				break
			}
			if s.Graph.Has(head) && s.Graph.Has(s.BaseTip(b.Base)) {
				copies = append(copies, s.copyOf(b, head))
			}
		}
	}
	return copies
}

// Unlanded lists the commits that the branches have beyond their bases, to look their former owners up by.
func (s *State) Unlanded() (commits []api.Commit) {
	seen := map[api.Commit]bool{}
	for _, b := range s.Branches {
		if (b.Fate == Open || b == s.Subject) && s.Graph.Has(s.BaseTip(b.Base)) {
			for _, id := range s.Graph.Since(b.Commit, s.BaseTip(b.Base)) {
				if !seen[id] {
					seen[id], commits = true, append(commits, id)
				}
			}
		}
	}
	return commits
}

// Complete decides what has landed and who stands on whom. former is the server's answer about Unlanded.
func (s *State) Complete(copies map[Copy]Copied, former []api.Branch) {
	s.findLandings(copies)
	for _, b := range s.Branches {
		s.settleFate(b)
		s.reportLanding(b)
	}
	for _, r := range former {
		if s.Find(r.Name) == nil && s.bases[r.Name] == nil {
			s.addFormer(r)
		}
	}
	s.findStacks()
	s.reportStacks()
}

func (s *State) findLandings(copies map[Copy]Copied) {
	landedBy := s.Graph.landedBy()
	var squashed []*Branch
	for _, b := range s.Branches {
		for _, head := range s.heads(b) {
			if in := cmp.Or(s.provenIn(b, head, landedBy), copies[s.copyOf(b, head)].In); in != "" {
				b.LandedHead, b.LandedIn = head, in
				break
			}
		}
	}
	for _, b := range s.Branches {
		// A reviewer's change hides a squash. That the branch was then deleted settles it, unless the commit is another's.
		like := copies[s.copyOf(b, b.Commit)].Like
		if b.Fate == Gone && b.LandedHead != b.Commit && like != "" &&
			!slices.ContainsFunc(s.Branches, func(other *Branch) bool {
				return other.LandedIn == like || s.Graph.Contains(other.LandedHead, like)
			}) {
			b.LandedHead, b.LandedIn = b.Commit, like
		}
		if b.LandedIn != b.LandedHead {
			squashed = append(squashed, b)
		}
	}
	// A stack that was squashed as one commit leaves no proof for its lower branches but its top.
	for _, b := range s.Branches {
		for _, top := range squashed {
			if b.LandedHead != b.Commit && top.Base == b.Base && s.Graph.Contains(top.LandedHead, b.Commit) &&
				!s.Graph.keptOut(top.LandedHead, s.BaseTip(b.Base))[b.Commit] && s.Graph.Commit(top.LandedIn).Lands == "" {
				b.LandedHead, b.LandedIn = b.Commit, top.LandedIn
			}
		}
	}
}

func (s *State) settleFate(b *Branch) {
	r := b.Record
	landed := b.Commit != "" && b.LandedHead == b.Commit
	closed := r.Closed && r.LandedHead == b.Commit
	switch {
	case landed && (b.Fate == Gone || b.Fate == Open && (closed || b.Progress() != mergecheck.AtWork)),
		// A sync after the landing gives the same work a new head.
		landed && b.Fate == Unopened && b.Progress() == mergecheck.Done:
		b.Fate = Landed
	case b.Fate == Open && closed && r.LandedIn == "":
		b.Fate = Gone
	case b.Fate == Gone && !closed && s.Shared():
		s.Warn(
			"%s is gone, so it blocks nobody; to forget it, run overlane claim prune or: overlane claim close --branch %s",
			b.Ref,
			api.ShellWord(b.Ref),
		)
	case b.Fate == Gone && !closed:
		s.Warn("%s is open but blocks nobody, because %s no longer has it", b.Ref, s.Remote)
	}
}

// reportLanding tells the server of a landing that it has not recorded, or one that has been undone.
func (s *State) reportLanding(b *Branch) {
	r, base := b.Record, s.bases[b.Base]
	if s.fork() || r.OpenedAt.IsZero() && len(r.Claims) == 0 {
		return
	}
	if b.Fate == Landed && len(r.Claims) > 0 && !s.claimedNow(b.Ref) && s.Graph.Contains(base.Commit, r.LandedIn) {
		b.LandedIn = r.LandedIn
		return
	}
	if b.Fate == Landed && b.LandedIn != "" {
		// A branch that has not moved since it was claimed, or that may only have caught up with the base
		// while its lease ran out, may still get its commits.
		landing := api.Landing{Branch: b.Ref, Head: b.LandedHead, In: b.LandedIn}
		for _, c := range b.Claims {
			if !b.Partial && c.State != api.StateActive &&
				(b.LandedIn != b.Commit || c.State == api.StateDone && c.Start != b.Commit) {
				landing.Claims = append(landing.Claims, c.ID)
			}
		}
		if r.LandedHead != b.LandedHead || r.LandedIn != b.LandedIn || len(landing.Claims) > 0 && s.claimedNow(b.Ref) {
			s.Report.Landings = append(s.Report.Landings, landing)
		}
		return
	}
	in := r.LandedIn
	if in == "" && !r.Closed {
		in = r.LandedHead
	}
	switch {
	case in == "" || b.LandedHead != "" || base.behind != "" || base.Commit == "" || s.Graph.Contains(base.Commit, in):
	case s.fetched() || s.Remote == "" || s.Graph.Has(in) && !s.Shallow && (s.Shared() || !r.Closed):
		s.Report.Undone = append(s.Report.Undone, api.Landing{Branch: b.Ref, Head: r.LandedHead, In: in})
	case !s.Shared() && r.LandedIn != "":
		base.behind = fmt.Sprintf(
			"%s has been seen to land in %s, which this clone's %s does not have: fetch it with --fetch",
			b.Ref,
			in.Short(),
			base.Rev,
		)
	}
}

func (s *State) addFormer(r api.Branch) {
	b := s.add(fromRecord(r, r.Head))
	b.Fate = Unopened
	if b.Base = s.OwnBase(r); s.bases[b.Base] == nil {
		b.Base = s.ProjectBase
	}
	switch {
	case r.GivenUp:
		b.Fate = GivenUp
	case r.LandedIn != "" && s.Graph.Contains(s.BaseTip(b.Base), r.LandedIn):
		b.Fate, b.LandedHead, b.LandedIn = Landed, r.LandedHead, r.LandedIn
	}
}

// LandingOf returns where the subject's work has landed, or "". A claim that was asked about counts as landed only
// while its branch has no new work.
func (s *State) LandingOf(asked *api.Claim) api.Commit {
	b := s.Subject
	switch {
	case b == nil:
		return ""
	case b.Fate == Landed && len(b.Claims) > 0 && (b.LandedIn != b.Commit || b.Progress() == mergecheck.Done):
		return b.LandedIn
	case asked == nil || !s.Graph.Contains(s.BaseTip(b.Base), asked.LandedIn):
		return ""
	case b.Commit != "" && !s.Graph.Contains(asked.Head, b.Commit) && !s.Graph.Contains(s.BaseTip(b.Base), b.Commit):
		if moved := fmt.Sprintf("the work of %s has landed, but %s has moved on since", asked.ID,
			b.Ref); !slices.Contains(s.Warnings, moved) {
			s.Warnings = append(s.Warnings, moved)
		}
		return ""
	}
	return asked.LandedIn
}

// MoveBase reports a base that the caller has moved itself.
func (s *State) MoveBase(to api.Side) {
	switch report := (api.BaseReport{Side: to, Was: s.BaseTip(to.Ref)}); {
	case s.fork():
	case to.Ref == s.ProjectBase:
		s.Report.Base = &report
	default:
		s.Report.Bases = append(s.Report.Bases, report)
	}
}
