package merges

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
	"github.com/overlane/overlane/internal/mergecheck"
	"github.com/overlane/overlane/internal/scope"
	"github.com/overlane/overlane/internal/text"
)

// here reports whether the subject is the branch that is checked out, at the commit that is.
func (g *gathered) here() bool {
	return g.Subject != nil && g.Subject.Ref == g.Branch && g.Subject.Commit == g.Head && !g.Bare
}

// flags makes a command about the same branch and base as the question.
func (g *gathered) flags(verb api.Verb) api.Action {
	action := api.Action{Verb: verb, Base: g.Asked.Base}
	if g.question.ref != checkedOut && !g.here() {
		action.Branch = g.Asked.Branch
	}
	return action
}

// caller finds out what the advice depends on, and adds to the view's warnings what it notices on the way.
// It also returns the claims that stand for the subject's work.
func (g *gathered) caller(ctx context.Context, view *mergecheck.View) (c branch.Caller, claims []api.Claim, err error) {
	c = branch.Caller{Here: g.here(), Flags: g.flags(""), Peers: g.peers, CanFetch: g.canFetch()}
	c.LacksCommits = slices.ContainsFunc(view.Open, func(b mergecheck.Branch) bool { return !g.Graph.Has(b.Commit) })
	c.Detached, c.Stopped = g.Asked.Branch == checkedOut, stoppedSync(g.w.Repo)
	warn := func(format string, args ...any) { view.Warnings = append(view.Warnings, fmt.Sprintf(format, args...)) }
	if c.Stopped {
		warn("a sync has stopped half way here; it goes on once its conflicts are resolved")
	}
	var onBranch api.ClaimList
	if !c.Detached {
		onBranch, err = g.w.Client.Claims(ctx,
			api.ClaimFilter{Branch: cmp.Or(g.Asked.Branch, g.BaseName()), Lingering: true})
	}
	claims = onBranch.Claims
	if err == nil && g.question.ref == checkedOut && !slices.ContainsFunc(claims, g.holding) {
		var mine api.ClaimList
		mine, err = g.w.Client.Claims(ctx, api.ClaimFilter{Mine: true})
		for _, held := range mine.Claims {
			if c.Detached {
				claims = append(claims, held)
			} else if len(mine.Claims) == 1 && g.Branch != "" {
				warn("your claim %s is recorded on %s, not %s; overlane claim renew moves it", held.ID,
					cmp.Or(held.Branch, "no branch"), g.Branch)
				if held.Branch == "" || held.Branch == view.Base.Ref {
					c.Move = held.ID
				}
			}
		}
	}
	b := g.Subject
	if err != nil || b == nil || b.Fate != branch.Open {
		return c, claims, err
	}
	// Where git cannot list the changes, the pair with the base has failed and says why.
	changed, _ := g.ownFiles(ctx, b)
	unclaimed := slices.Clone(changed)
	for _, held := range claims {
		covers, err := scope.NewSet(held.Scope)
		if err != nil || held.State == api.StateQueued {
			continue
		}
		unclaimed = slices.DeleteFunc(unclaimed, covers.Covers)
		// A claim is also finished when its work has landed already, or when it outlasts the others of its branch.
		outlasts := slices.ContainsFunc(claims, func(other api.Claim) bool {
			return other.State == api.StateDone && other.LandedIn == "" && other.EndedAt.After(*held.GrantedAt)
		})
		if g.holding(held) && c.Here &&
			(slices.ContainsFunc(changed, covers.Covers) || b.Empty && g.WorkedUnder(held.ID) || outlasts) {
			c.Finish = held.ID
		}
	}
	if len(unclaimed) > 0 && len(b.Claims) > 0 {
		warn("%s changed %s outside its claims: %s", b.Ref, text.Count(len(unclaimed), "file"),
			text.List(fileNames(unclaimed), 10))
	}
	if c.Finish != "" {
		if dirty, err := g.w.Repo.Dirty(ctx); err != nil || len(dirty) > 0 {
			c.Finish = ""
		}
	}
	if c.Here {
		c.LacksBase, c.Push = !g.Graph.Contains(b.Commit, view.Base.Commit), g.push(b)
		c.Land, c.LandedByOthers = g.landAdvice()
		c.Pull = g.pull()
	}
	return c, claims, nil
}

func (g *gathered) holding(c api.Claim) bool {
	return c.State.Live() && c.Holder == api.Actor{Principal: g.Known.Principal, Agent: g.w.Client.Agent}
}

// push is what shows a team the subject's head. After a rebase it replaces only what this clone had pushed itself.
func (g *gathered) push(b *branch.Branch) api.Action {
	pushed, remote := g.Tracking[b.Ref], g.w.Repo.PushRemote()
	switch {
	case g.Shared() || remote == "" || b.Empty || g.Graph.Contains(pushed, b.Commit) || b.Record.Pushed == b.Commit:
		return api.Action{}
	case pushed == "" || g.Graph.Contains(b.Commit, pushed):
		return api.Run("git push", remote, "refs/heads/"+b.Ref)
	}
	return api.Run("git push", "--force-with-lease", "--force-if-includes", remote, "refs/heads/"+b.Ref)
}

// landAdvice never leads round a verify command, and leaves a team's base alone unless the clone has one set.
func (g *gathered) landAdvice() (land api.Action, byOthers bool) {
	land = api.Action{Verb: api.DoLand, Base: g.Asked.Base}
	if !g.Shared() {
		land.Words = []string{"--push"}
	}
	verified := g.Known.Verified ||
		slices.ContainsFunc(g.Listed(), func(r api.Branch) bool { return r.Verification != nil })
	switch {
	case isWatched(g.w.Repo):
		return api.Action{}, true
	case g.w.Repo.Setting(verifySetting) != "" || g.Shared() && !verified:
		return land, false
	}
	return api.Action{}, false
}

func (g *gathered) pull() api.Action {
	return api.Run("git pull", "--rebase", cmp.Or(g.w.Repo.PushRemote(), g.Remote), g.Subject.Ref)
}
