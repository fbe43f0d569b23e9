package branch

import (
	"cmp"
	"slices"

	"github.com/overlane/overlane/api"
)

// HandoffFacts is what a hand-off needs beside the State, whose subject is the new holder's branch.
type HandoffFacts struct {
	// Claim is the new holder's.
	Claim api.ClaimID
	// Candidates is the server's list, the oldest first.
	Candidates []api.Handoff
	// Copies answers HandoffCopies.
	Copies map[Copy]Copied
	// BaseChangedScope says that the base has changes to the claimed paths which the branch lacks, or may have.
	BaseChangedScope bool
	// Tags names the tags that git would take for a branch of the same name.
	Tags map[string]bool
}

// HolderHead is where the subject stands, also when it is a base.
func (s *State) HolderHead() api.Commit {
	if s.Subject != nil {
		return s.Subject.Commit
	}
	return cmp.Or(s.Asked.Commit, s.Local[s.Asked.Branch])
}

// workOf returns the commit that has a candidate's work, and the base's commit for it if it has landed.
// Both are "" when there is nothing to hand off.
func (s *State) workOf(h api.Handoff) (head, landedIn api.Commit) {
	b := s.Find(h.Branch)
	switch {
	case b == nil && s.Graph.Contains(s.BaseTip(s.BaseName()), h.Head):
		// The work was done on the base itself, or on a detached HEAD.
		if h.Head == h.Start {
			return "", ""
		}
		return h.Head, h.Head
	case b == nil && s.bases[h.Branch] != nil && h.Branch != s.BaseName():
		return "", ""
	case b == nil || b.Fate == Elsewhere:
		return h.Head, ""
	case b.Base != s.BaseName() || b.Fate == Gone || b == s.Subject && b.Fate != Landed:
		return "", ""
	case b.Fate == Landed && b.Commit == h.Start && b.LandedIn == b.Commit && h.State != api.StateDone:
		return "", ""
	case b.Fate == Landed || b.Empty && b.LandedIn != "":
		return b.LandedHead, b.LandedIn
	case b.Empty:
		return "", ""
	}
	return b.Commit, ""
}

// lacking returns the candidates whose commits the holder's branch lacks. Of a stack it keeps the top, and of
// the landed ones the newest, since merging that brings the rest.
func (s *State) lacking(f HandoffFacts) (lacking []api.Handoff) {
	mine := s.HolderHead()
	var finished, all []api.Commit
	worked := s.Subject != nil && s.WorkedUnder(f.Claim)
	for _, h := range f.Candidates {
		h.Head, h.LandedIn = s.workOf(h)
		if b := s.Find(h.Branch); b != nil && b.Fate == Open && s.Subject != nil &&
			slices.Contains(b.Parents, s.Subject.Ref) &&
			(worked || len(b.Held[s.Subject.Ref]) == 0) {
			// A child's work comes back to its parent only when they take turns, and it is then the parent's turn.
			continue
		} else if b != nil {
			h.Unfinished = h.LandedIn == "" && b.Fate != Landed && h.State == api.StateExpired
		}
		if h.Head == "" || s.Graph.Contains(mine, h.Head) || s.Graph.Contains(mine, h.LandedIn) {
			continue
		}
		if lacking, all = append(lacking, h), append(all, cmp.Or(h.LandedIn, h.Head)); !h.Unfinished {
			finished = append(finished, cmp.Or(h.LandedIn, h.Head))
		}
	}
	finished, all = s.Graph.Tops(finished), s.Graph.Tops(all)
	var tops []api.Handoff
	for _, h := range slices.Backward(lacking) {
		at := cmp.Or(h.LandedIn, h.Head)
		covered := s.Graph.Has(at) && !slices.Contains(all, at) && (h.Unfinished || !slices.Contains(finished, at))
		repeated := slices.ContainsFunc(tops, func(top api.Handoff) bool {
			return top.Head == h.Head && (!top.Unfinished || h.Unfinished) || top.LandedIn != "" && h.LandedIn != ""
		})
		if !covered && !repeated {
			tops = append(tops, h)
		}
	}
	slices.Reverse(tops)
	return tops
}

// HandoffCopies asks which of the unlanded work the holder's branch has in another form.
// It also says whether any landed work is lacking, so that BaseChangedScope matters.
func (s *State) HandoffCopies(f HandoffFacts) (copies []Copy, landed bool) {
	for _, h := range s.lacking(f) {
		if landed = landed || h.LandedIn != ""; h.LandedIn == "" && s.Graph.Has(h.Head) {
			copies = append(copies, Copy{Head: h.Head, Into: s.HolderHead()})
		}
	}
	return copies, landed
}

// Handoff lists the earlier work on a claim's scope that the holder's branch lacks, and the edits that were
// left uncommitted.
func (s *State) Handoff(f HandoffFacts) []api.Handoff {
	list := []api.Handoff{}
	for _, h := range s.lacking(f) {
		copied := f.Copies[Copy{Head: h.Head, Into: s.HolderHead()}]
		if copied.In != "" || h.LandedIn != "" && !f.BaseChangedScope {
			continue
		}
		if copied.Unknown || !s.Graph.Has(h.Head) && h.LandedIn == "" {
			h.Unknown = "this clone lacks its commits"
		}
		if b := s.Find(h.Branch); b != nil && b.Fate == Elsewhere && !s.Graph.Has(h.Head) {
			h.Unpushed, h.Unknown = true, "its holder has not pushed it"
		}
		h.Command, h.Uncommitted = s.mergeCommand(h, f.Tags), ""
		list = append(list, h)
	}
	for _, h := range f.Candidates {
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
