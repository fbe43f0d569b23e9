package hook

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/agenttool"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/claims"
	"github.com/overlane/overlane/internal/local/handoff"
	"github.com/overlane/overlane/internal/scope"
	"github.com/overlane/overlane/internal/text"
)

// Commit judges the commit that git is about to make in the current directory. It covers
// what no tool announces, such as a file written through the shell.
func Commit(ctx context.Context, options Options) Verdict {
	ctx, cancel := context.WithTimeout(ctx, budget)
	defer cancel()
	v := Verdict{Notes: []string{}}
	if err := options.underSupervisor().commit(ctx, &v); err != nil {
		v.unchecked("the commit", err)
	}
	return v
}

func (o Options) commit(ctx context.Context, v *Verdict) error {
	w, err := o.open(ctx, checkout.Place{})
	if err != nil {
		return err
	}
	staged, err := w.Repo.Staged(ctx)
	if err != nil {
		return err
	}
	// A merge or a squash stages other people's work, and is how that work lands.
	if w.Repo.TakingIn() {
		return nil
	}
	// Nothing would ever end a person's automatic claim.
	o.AutoClaim = o.AutoClaim && !w.IsPerson()
	g := guard{Options: o, told: func(string) bool { return false }, worktreeOf: func(string) string { return "" }}
	err = g.check(ctx, w, change{files: staged, lines: func(names []string) ([]api.Scope, error) {
		return claims.StagedScopes(ctx, w, names)
	}}, v)
	if err != nil {
		return err
	}
	return claims.ClearRefused(ctx, w)
}

// guard is how changes are judged in one worktree.
type guard struct {
	Options
	// event is zero for a commit.
	event agenttool.Event
	// told reports whether the agent has had a note before.
	told func(string) bool
	// worktreeOf returns where this same conversation works as another agent, or "".
	worktreeOf func(agent string) string
	// alreadyMade marks changes that were noticed after the command that made them.
	alreadyMade bool
}

// change is some files, and a way to find the changed lines in them, which takes git.
type change struct {
	files []string
	lines func(files []string) ([]api.Scope, error)
}

// check judges a change, in one request unless lines matter or a claim is to be made or renewed.
func (g guard) check(ctx context.Context, w *checkout.Workspace, c change, v *Verdict) error {
	checked, err := claims.Check(ctx, w, checkout.FileScopes(c.files))
	if err != nil {
		return err
	}
	v.say(checked.Warnings...)
	scopes, narrowed, err := g.narrow(c, checked)
	if err != nil {
		// To judge whole files instead would refuse an agent its own lines.
		return err
	}
	if narrowed && len(checked.Claims) > 0 {
		// The server has versions of the others' lines that it does not show.
		again, err := claims.Check(ctx, w, scopes)
		if err != nil {
			return err
		}
		checked.Claims, checked.Overlaps = again.Claims, again.Overlaps
	}
	if len(checked.Claims) > 0 {
		unclaimed := claims.Uncovered(ctx, w, scopes, checked.Mine)
		g.object(w, v, unclaimed, claims.InTheWayOf(ctx, w, unclaimed, checked))
		scopes = slices.DeleteFunc(scopes, func(s api.Scope) bool {
			return len(claims.InTheWayOf(ctx, w, []api.Scope{s}, checked)) > 0
		})
	}
	if g.AutoClaim && !v.Blocked {
		owed, err := claims.ClaimAutomatically(ctx, w, scopes, checked.Mine)
		g.handOff(v, owed)
		if failure, ok := errors.AsType[*api.Failure](err); ok && failure.Cause.Code == api.CodeOverlap {
			// Somebody was quicker, or is queued for the file.
			g.object(w, v, scopes, failure.Overlaps)
		} else if err != nil {
			v.say(fmt.Sprintf("%s could not be claimed: %v", text.Scopes(scopes, 3), err))
		}
	}
	notes, err := claims.KeepAlive(ctx, w)
	v.say(notes...)
	if err != nil {
		v.say("this agent's claims were not renewed: " + err.Error())
	}
	return nil
}

// narrow gives the change's scopes: lines where they make a difference, and whole files elsewhere.
func (g guard) narrow(c change, checked api.CheckResult) (scopes []api.Scope, narrowed bool, err error) {
	mine, theirLines := holdings(checked.Mine), claims.HeldByLine(checked.Claims)
	var whole, byLine []string
	for _, name := range c.files {
		// An agent that holds lines of a file is judged by lines there, with or without the flag.
		if !mine.whole(name) && (mine.lines[name] || g.ByLine && (g.AutoClaim || theirLines[name])) {
			byLine = append(byLine, name)
		} else {
			whole = append(whole, name)
		}
	}
	if len(byLine) > 0 {
		scopes, err = c.lines(byLine)
	}
	return append(checkout.FileScopes(whole), scopes...), len(byLine) > 0, err
}

// holding is what some claims have of each file.
type holding struct {
	sets  []scope.Set
	lines map[string]bool
}

func holdings(held []api.Claim) holding {
	h := holding{lines: claims.HeldByLine(held)}
	for _, c := range held {
		set, _ := scope.NewSet(c.Scope) // The server made these scopes.
		h.sets = append(h.sets, set)
	}
	return h
}

func (h holding) whole(name string) bool {
	file := api.Scope{Kind: api.ScopeFile, Pattern: name}
	return slices.ContainsFunc(h.sets, func(set scope.Set) bool { return set.Contains(file) })
}

// handOff tells of earlier work on files just claimed. The model reads a warning only after its edit,
// when it could no longer sync, so --block holds that one edit back.
func (g guard) handOff(v *Verdict, owed claims.Owed) {
	syncs := false
	for _, h := range owed.Handoff {
		// Each widening of a claim lists all of its hand-off again.
		if note := handoff.Describe(h); !g.told(note) {
			v.say(note)
			syncs = syncs || owed.Syncs && handoff.Syncs(h)
		}
	}
	if !syncs {
		return
	}
	advice := "commit what you have, and then " + g.event.Advise(api.Action{Verb: api.DoSync})
	if g.Block && g.event.Kind == agenttool.Editing {
		v.Blocked = true
		v.say("the claim is now yours, but this edit was not made; " + advice + "; then read the file and edit again")
	} else {
		v.say("to build on that work, " + advice)
	}
}
