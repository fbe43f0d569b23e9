package branch

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/scope"
	"github.com/overlane/overlane/internal/text"
)

// Asker is who asks about the subject, and what only their checkout or the claims can tell.
type Asker struct {
	Agent string
	Peers api.Peers
	// OnBranch is the subject's claims, and Mine the asker's live ones if none of those is theirs.
	OnBranch, Mine []api.Claim
	// Changed is the files that the subject's own commits change.
	Changed []string
	// Stopped says that a sync has stopped half way here.
	Stopped bool
	Landers
}

// Landers says how work gets landed from a clone.
type Landers struct{ Watching, HasVerify bool }

// Here reports whether the subject is the branch that is checked out, at the commit that is.
func (s *State) Here() bool {
	return s.Subject != nil && s.Subject.Ref == s.Branch && s.Subject.Commit == s.Head && !s.Bare
}

// Flags makes a command about the same branch and base as the question.
func (s *State) Flags(verb api.Verb) api.Action {
	action := api.Action{Verb: verb, Base: s.Asked.Base}
	if !s.Asked.CheckedOut && !s.Here() {
		action.Branch = s.Asked.Branch
	}
	return action
}

// Holding reports whether a claim is a live one of an agent of the caller's.
func (s *State) Holding(agent string, c api.Claim) bool {
	return c.State.Live() && c.Holder == api.Actor{Principal: s.Known.Principal, Agent: agent}
}

// Caller works out what the advice depends on, and what there is to warn of.
func (s *State) Caller(a Asker) (c Caller, warnings []string) {
	warn := func(format string, args ...any) { warnings = append(warnings, fmt.Sprintf(format, args...)) }
	base := s.BaseName()
	c = Caller{
		Here: s.Here(), Flags: s.Flags(""), Peers: a.Peers, CanFetch: s.CanFetch(),
		Detached: s.Asked.Branch == Detached, Stopped: a.Stopped,
		LacksCommits: slices.ContainsFunc(s.Branches,
			func(b *Branch) bool { return b.Fate == Open && b.Base == base && !s.has(b.Commit) }),
	}
	if c.Stopped {
		warn("a sync has stopped half way here; it goes on once its conflicts are resolved")
	}
	if len(a.Mine) == 1 && s.Branch != "" && !c.Detached {
		held := a.Mine[0]
		warn("your claim %s is recorded on %s, not %s; overlane claim renew moves it", held.ID,
			cmp.Or(held.Branch, "no branch"), s.Branch)
		if held.Branch == "" || held.Branch == base {
			c.Move = held.ID
		}
	}
	for _, b := range s.Branches {
		// After a rename, what is checked out also stands for its old name.
		if c.Here && b.Fate == Open && b.local == s.Branch && c.Push.Verb == "" {
			c.Push = s.push(b)
		}
	}
	b := s.Subject
	if b == nil || b.Fate != Open {
		return c, warnings
	}
	unclaimed := slices.Clone(a.Changed)
	for _, held := range a.OnBranch {
		covers, err := scope.NewSet(held.Scope)
		if err != nil || held.State == api.StateQueued {
			continue
		}
		unclaimed = slices.DeleteFunc(unclaimed, covers.Covers)
		if s.Holding(a.Agent, held) && c.Here &&
			(slices.ContainsFunc(a.Changed, covers.Covers) || b.hasNoMoreUseFor(held, a.OnBranch)) {
			c.Finish = held.ID
		}
	}
	if len(unclaimed) > 0 && len(b.Claims) > 0 {
		warn("%s changed %s outside its claims: %s", b.Ref, text.Count(len(unclaimed), "file"),
			text.List(text.FileNames(unclaimed), 10))
	}
	if c.Here {
		c.LacksBase, c.Pull = !b.Has(s.BaseTip(base)), s.Pull()
		c.Land, c.LandedByOthers = s.LandAdvice(a.Landers), a.Watching
	}
	return c, warnings
}

// hasNoMoreUseFor reports whether a live claim can be finished although the branch changes none of its files: another
// of the branch's claims was done after this one was granted, or the work done under it has landed.
func (b *Branch) hasNoMoreUseFor(held api.Claim, all []api.Claim) bool {
	earlier := false
	for _, other := range all {
		if other.State == api.StateDone && other.LandedIn == "" {
			if other.EndedAt.After(*held.GrantedAt) {
				return true
			}
			earlier = true
		}
	}
	return b.Empty && b.LandedIn != "" && !earlier &&
		(b.LandedIn != b.Record.LandedIn || b.Record.LandedAt.After(*held.GrantedAt))
}

// push is the command that lets a team see a branch's head. After a rebase it replaces only the head last fetched.
func (s *State) push(b *Branch) api.Action {
	pushed, ref := s.Tracking[b.Ref], "refs/heads/"+b.Ref
	refspec := ref
	if b.local != b.Ref {
		refspec = "refs/heads/" + b.local + ":" + ref
	}
	switch {
	case s.Shared() || s.PushRemote == "" || b.Empty,
		b.Record.Pushed == b.Commit || s.Repo.Contains(pushed, b.Commit):
		return api.Action{}
	case pushed == "" || s.Repo.Contains(b.Commit, pushed):
		return api.Run("git push", s.PushRemote, refspec)
	}
	return api.Run("git push", "--force-with-lease="+ref+":"+string(pushed), s.PushRemote, refspec)
}

// Pull brings in what others have pushed to the subject.
func (s *State) Pull() api.Action {
	return api.Run("git pull", "--rebase", cmp.Or(s.PushRemote, s.Remote), s.Subject.Ref)
}

// LandAdvice is the command that lands work from this clone, if that is safe to advise. It is not while a lander
// watches, nor without a verify command if the base is a team's or its work has been verified before.
func (s *State) LandAdvice(l Landers) api.Action {
	verified := s.Known.Verified ||
		slices.ContainsFunc(s.Listed(), func(r api.Branch) bool { return r.Verification != nil })
	switch {
	case l.Watching || !l.HasVerify && (verified || !s.Shared()):
		return api.Action{}
	case s.Shared():
		return api.Action{Verb: api.DoLand, Base: s.Asked.Base}
	}
	return api.Action{Verb: api.DoLand, Base: s.Asked.Base, Words: []string{"--push"}}
}

// AfterChecks is what to do after some checks. again is the command that ran them. A branch that is checked out and in
// a conflict is sent to readiness, which says who is to move.
func (s *State) AfterChecks(checks []api.Check, again, otherwise api.Action) api.Action {
	switch {
	case s.Subject == nil && s.Find(s.Branch) != nil && slices.ContainsFunc(checks, func(c api.Check) bool {
		return c.Result == api.ResultConflict && (c.A.Ref == s.Branch || c.B.Ref == s.Branch)
	}):
		return api.Action{Verb: api.DoReadiness, Base: s.Asked.Base}
	case !slices.ContainsFunc(checks, func(c api.Check) bool { return c.Result == api.ResultFailed }):
		return otherwise
	case !s.CanFetch():
		return api.Run(api.DoDoctor)
	}
	again.Fetch = true
	return again
}
