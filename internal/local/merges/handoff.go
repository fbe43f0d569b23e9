package merges

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/scope"
	"github.com/overlane/overlane/internal/text"
)

// DescribeHandoff says whose work the new holder's branch lacks.
func DescribeHandoff(h api.Handoff) string {
	return fmt.Sprintf("your branch lacks %s at %s, the work of %s in %s (%s)",
		cmp.Or(h.Branch, "a detached HEAD"), h.Head.Short(), text.Holder(h.Holder, h.Task), h.Claim, h.State)
}

// AdviseHandoff is DescribeHandoff with the command, in one line.
func AdviseHandoff(h api.Handoff) string {
	return DescribeHandoff(h) + "; bring it in with: " + h.Command
}

// Handoff keeps the server's candidates whose work the claim's branch lacks. A grant must
// not fail over this, so whatever git cannot decide stays in the list.
func Handoff(ctx context.Context, w *checkout.Workspace, result *api.ClaimResult) {
	if result.Handoff = handoff(ctx, w, *result); len(result.Handoff) > 0 {
		result.Next = result.Handoff[len(result.Handoff)-1].Command
	}
}

func handoff(ctx context.Context, w *checkout.Workspace, result api.ClaimResult) []api.Handoff {
	candidates := result.Handoff
	for i, h := range candidates {
		candidates[i].Command = "git fetch origin && git merge " + api.ShellWord(cmp.Or(string(h.Head), "origin/"+h.Branch))
	}
	if len(candidates) == 0 || w.Repo == nil {
		return candidates
	}
	s, err := newSurvey(ctx, w)
	if err != nil {
		return candidates
	}
	g := &grant{survey: s, head: cmp.Or(s.refs.Local[result.Claim.Branch], w.Repo.Head), decided: map[api.Commit]string{}}
	g.covers, _ = scope.NewSet(result.Claim.Scope)
	defer g.close()

	var commits []api.Commit
	for i, h := range candidates {
		candidates[i].Head = g.workOf(ctx, h)
		commits = append(commits, candidates[i].Head, h.LandedIn)
	}
	have, _ := w.Repo.Reachable(ctx, g.head, slices.DeleteFunc(commits, func(c api.Commit) bool { return c == "" }))
	lacking := []api.Handoff{}
	for _, h := range candidates {
		if h.Head == "" || have[h.Head] || have[h.LandedIn] {
			continue
		}
		if _, done := g.decided[h.Head]; !done {
			g.decided[h.Head] = g.commandFor(ctx, h)
		}
		if h.Command = g.decided[h.Head]; h.Command != "" {
			lacking = append(lacking, h)
		}
	}
	return lacking
}

// grant is a new holder's branch, against which earlier work is held.
type grant struct {
	*survey
	head    api.Commit
	covers  scope.Set
	decided map[api.Commit]string
}

func (g *grant) close() {
	if g.merger != nil {
		g.merger.Close()
	}
}

// tipOf returns a branch's tip as this repository has it, and its name in a command.
func (g *grant) tipOf(h api.Handoff) (tip api.Commit, rev string) {
	if local := g.refs.Local[h.Branch]; local != "" && (g.sharedRepository() || h.Holder.Principal == g.known.Principal) {
		return local, h.Branch
	}
	if tracking := g.refs.Remote[h.Branch]; tracking != "" {
		return tracking, "origin/" + h.Branch
	}
	for _, b := range g.known.Branches {
		if b.Name == h.Branch && !b.Unpushed {
			return b.Pushed, string(b.Pushed)
		}
	}
	return "", ""
}

// workOf returns the commit that holds a claim's work. That is the recorded head, unless
// the branch was rewritten since, or the holder committed after it was last recorded.
func (g *grant) workOf(ctx context.Context, h api.Handoff) api.Commit {
	tip, _ := g.tipOf(h)
	switch {
	case tip == "" || tip == h.Head || h.LandedIn != "":
		return h.Head
	case h.Head == "":
		return tip
	case g.contains(ctx, tip, h.Head):
		if h.State == api.StateDone && h.Head != h.Start && !g.touchesScope(ctx, h.Head, tip) {
			return h.Head
		}
		return tip
	case !g.has(ctx, h.Head) || g.contains(ctx, h.Head, tip):
		return h.Head
	}
	return tip
}

// commandFor returns how to bring in work that is no ancestor of the branch, or "" if
// there is nothing to bring.
func (g *grant) commandFor(ctx context.Context, h api.Handoff) string {
	if g.merger == nil {
		var err error
		if g.merger, err = g.Repo.NewMerger(ctx); err != nil {
			return h.Command
		}
		g.findBase(ctx)
	}
	fetch := ""
	if g.Repo.Origin != "" {
		fetch = "git fetch origin && "
	}
	base := g.view.Base
	if _, copied, _ := g.merger.Landed(ctx, h.Head, g.head); copied {
		return ""
	}
	in, landed, _ := g.merger.Landed(ctx, h.Head, base.Commit)
	switch {
	case landed && (g.contains(ctx, g.head, in) || in == h.Head && (h.Head == h.Start || h.State == api.StateExpired) && !g.touchesScope(ctx, g.head, h.Head)):
		return ""
	case landed && g.view.Behind == "":
		return g.merge(ctx, base.Rev)
	case landed || h.LandedIn != "":
		return fetch + g.merge(ctx, base.Rev)
	}
	if !g.has(ctx, h.Head) {
		return fetch + "git merge " + string(h.Head)
	}
	if tip, rev := g.tipOf(h); tip == h.Head {
		return g.merge(ctx, rev)
	}
	return "git merge " + string(h.Head)
}

// touchesScope reports whether the way from one commit to another changes the claimed paths.
// That tells work from later commits on other files, and from a newer base to start from.
func (g *grant) touchesScope(ctx context.Context, from, to api.Commit) bool {
	changed, err := g.Repo.Changed(ctx, from, to)
	return err != nil || slices.ContainsFunc(changed, g.covers.Covers)
}

// merge spells a branch out in full where git would take a tag of its name instead.
func (g *grant) merge(ctx context.Context, rev string) string {
	if g.refs.Local[rev] != "" {
		if _, err := g.Repo.Resolve(ctx, "refs/tags/"+rev); err == nil {
			rev = "refs/heads/" + rev
		}
	}
	return "git merge " + api.ShellWord(rev)
}
