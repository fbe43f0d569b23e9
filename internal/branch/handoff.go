package branch

import (
	"cmp"
	"slices"

	"github.com/overlane/overlane/api"
)

// Owed is an earlier holder's work that the subject lacks.
type Owed struct {
	api.Handoff
	// From is the open branch that has it, if one does.
	From *Branch
	// Steps are the ways, each from one commit to another, in which it changes files. None means that this is unknown.
	Steps [][2]api.Commit
}

// holderHead is where the subject stands, also when it is a base.
func (s *State) holderHead() api.Commit {
	if s.Subject != nil {
		return s.Subject.Commit
	}
	return cmp.Or(s.Asked.Commit, s.Local[s.Asked.Branch])
}

// Owed picks from the server's candidates, the oldest first, the work that the subject lacks. All that has landed
// comes with the base, so the newest of it stands for the rest.
func (s *State) Owed(candidates []api.Handoff) (owed []Owed) {
	me, tip := cmp.Or(s.Subject, &Branch{}), s.BaseTip(s.BaseName())
	var landed *Owed
	listed := map[[2]string]bool{}
	for _, h := range slices.Backward(candidates) {
		o, b := Owed{Handoff: h}, s.Find(h.Branch)
		switch {
		case b != nil && b.Base != s.BaseName() || b == nil && s.bases[h.Branch] != nil && h.Branch != s.BaseName():
			continue
		case h.LandedIn != "":
		case b == nil && !s.Repo.Contains(tip, h.Head):
			// The work was done on a detached HEAD, or on a base that has not been pushed.
			if !s.Repo.Contains(s.holderHead(), h.Head) {
				owed = append(owed, o)
			}
			continue
		case b == nil || (b.Empty || b.Fate == Landed) && (h.Head == h.Start || !b.lacksUnpushed(h.Head)):
			if h.Head == h.Start && (b == nil || b.LandedIn == "") {
				continue
			}
			o.LandedIn = cmp.Or(cmp.Or(b, &Branch{}).LandedIn, tip)
		case b == me || b.Fate == Gone || h.Alongside && slices.Contains(b.standsOn, me):
			continue
		default:
			if o.From = b; s.fillOwed(&o, me) && !listed[[2]string{b.Ref, string(h.State)}] {
				listed[[2]string{b.Ref, string(h.State)}], owed = true, append(owed, o)
			}
			continue
		}
		if landed == nil {
			o.Unfinished, landed = false, &o
		}
	}
	if mine := s.holderHead(); landed != nil && !me.Has(tip) && (s.Subject != nil || !s.Repo.Contains(mine, tip)) {
		// What it holds of landed work may have been undone since, which no comparison with the fork would show.
		if len(me.Forks) == 1 && len(me.Old) == 0 && s.has(tip) {
			landed.Steps = [][2]api.Commit{{me.Forks[0], tip}}
		}
		owed = append(owed, *landed)
	}
	slices.Reverse(owed)
	return owed
}

// lacksUnpushed reports whether a commit is the holder's head, which the branch as it was pushed does not have.
func (b *Branch) lacksUnpushed(id api.Commit) bool {
	return b.Partial && id == b.Record.Head && !b.Has(id)
}

// fillOwed completes the entry for an open branch's work, and reports whether the subject lacks any of it.
func (s *State) fillOwed(o *Owed, me *Branch) bool {
	b := o.From
	if b.Fate == Elsewhere && o.State == api.StateExpired && me.Has(o.Head) {
		// Nobody reports what a holder commits just before its lease runs out.
		o.Unknown = "its branch is not in this clone"
		return true
	}
	if b.Fate == Elsewhere || b.lacksUnpushed(o.Head) {
		o.Unpushed, o.Unknown = true, "its holder has not pushed it"
		return !me.Has(o.Head)
	}
	if b.Unread != "" {
		o.Head, o.Unknown = b.Commit, "this clone lacks its commits"
		return !me.Has(b.Commit)
	}
	commits := s.Finished(b)
	if o.Unfinished = len(commits) < len(b.Own) &&
		(o.State == api.StateExpired || b.Unfinished() && len(commits) == 0); o.Unfinished {
		commits = b.Own
	}
	for _, id := range commits {
		if s.Lacks(me, id) {
			o.Head, o.Steps = id, append(o.Steps, [2]api.Commit{s.Repo.Commit(id).Parents[0], id})
		}
	}
	if len(commits) == len(b.Own) {
		o.Head = b.Commit
	}
	return len(o.Steps) > 0
}

// Handoff lists what is owed, and the edits that earlier holders left uncommitted. Of a stack it lists the top,
// since that brings the rest. tags names the tags that git would take for a branch of the same name.
func (s *State) Handoff(owed []Owed, candidates []api.Handoff, tags map[string]bool) []api.Handoff {
	list, below := []api.Handoff{}, map[string]bool{}
	for _, o := range owed {
		if o.From != nil && !o.Unfinished && o.Unknown == "" {
			for _, name := range o.From.Parents {
				below[name] = true
			}
		}
	}
	for _, o := range owed {
		if o.From == nil || !below[o.From.Ref] || o.Unfinished {
			o.Command, o.Uncommitted = s.mergeCommand(o.Handoff, tags), ""
			list = append(list, o.Handoff)
		}
	}
	for _, h := range candidates {
		// A branch that has moved since has probably had them committed.
		b := s.Find(h.Branch)
		if h.Uncommitted == "" || b != nil && (b == s.Subject || b.Fate == Gone || cmp.Or(b.Commit, h.Head) != h.Head) {
			continue
		}
		if slot := slices.IndexFunc(list, func(listed api.Handoff) bool { return listed.Claim == h.Claim }); slot >= 0 {
			list[slot].Uncommitted = h.Uncommitted
		} else {
			list = append(list, h)
		}
	}
	return list
}

func (s *State) mergeCommand(h api.Handoff, tags map[string]bool) string {
	base, rev := s.bases[s.BaseName()], string(h.Head)
	if b := s.Find(h.Branch); h.LandedIn != "" {
		rev = base.Rev
	} else if b != nil && b.Commit == h.Head {
		rev = cmp.Or(b.Rev, rev)
	}
	if tags[rev] {
		rev = "refs/heads/" + rev
	}
	command := "git merge " + api.ShellWord(rev)
	if s.Remote != "" && (h.Unknown != "" || h.LandedIn != "" && base.behind != "") {
		return "git fetch " + api.ShellWord(s.Remote) + " && " + command
	}
	return command
}
