package merges

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/internal/scope"
	"github.com/overlane/overlane/internal/text"
)

// DescribeHandoff says what earlier work on a claim's scope its holder has to know of.
func DescribeHandoff(h api.Handoff) string {
	holder := fmt.Sprintf("%s in %s", text.Holder(h.Holder, h.Task), h.Claim)
	work := fmt.Sprintf("%s at %s, the work of %s", cmp.Or(h.Branch, "a detached HEAD"), h.Head.Short(), holder)
	var said string
	switch {
	case h.Command == "":
		return fmt.Sprintf("%s left uncommitted edits: %s", holder, h.Uncommitted)
	case h.Unknown != "":
		said = fmt.Sprintf("your branch may lack %s (%s)", work, h.Unknown)
	case h.Unfinished:
		said = fmt.Sprintf(
			"your branch lacks %s, which is unfinished; sync brings it in only if you name it",
			work,
		)
	case h.LandedIn != "":
		said = fmt.Sprintf("your branch lacks %s, which has landed", work)
	default:
		said = fmt.Sprintf("your branch lacks %s (%s)", work, h.State)
	}
	if h.Uncommitted != "" {
		said += "; it also left uncommitted edits: " + h.Uncommitted
	}
	return said
}

// AdviseHandoff is DescribeHandoff with the command, in one line.
func AdviseHandoff(h api.Handoff) string {
	if !Syncs(h) {
		return DescribeHandoff(h)
	}
	return DescribeHandoff(h) + "; bring it in with: " + string(api.DoSync)
}

// Syncs reports whether a sync brings in the work of a hand-off.
func Syncs(h api.Handoff) bool { return h.Command != "" && !h.Unfinished && !h.Unpushed }

// Handoff keeps those of the server's candidates that the claim's branch lacks, and advises a sync if there are any.
// A grant must not fail over this, so when git cannot tell they all stay, marked as unknown.
func Handoff(ctx context.Context, w *checkout.Workspace, result *api.ClaimResult) {
	if len(result.Handoff) == 0 {
		return
	}
	c := result.Claim
	q := question{ref: cmp.Or(c.Branch, checkedOut), otherwise: c.Head, commits: commitsOf(result.Handoff)}
	g, err := gather(ctx, w, q)
	if err == nil {
		defer g.close()
		var list []api.Handoff
		if list, err = g.handoff(ctx, *result); err == nil {
			if result.Handoff = list; g.here() && slices.ContainsFunc(list, Syncs) {
				result.Advise(api.Run(api.DoSync))
			} else if g.Subject == nil && slices.ContainsFunc(list, Syncs) {
				result.Warnings = append(result.Warnings,
					g.Asked.Branch+" is the base; make a branch for this work, and sync there")
			}
			return
		}
	}
	for i, h := range result.Handoff {
		result.Handoff[i].Unknown = "whether it does, or the work has landed, is unknown: " + oneLine(err.Error())
		result.Handoff[i].Command = "git fetch origin && git merge " +
			api.ShellWord(cmp.Or(string(h.LandedIn), string(h.Head), "origin/"+h.Branch))
	}
	if w.Repo != nil && w.Repo.Branch == c.Branch {
		result.Advise(api.Run(api.DoSync))
	}
}

func commitsOf(candidates []api.Handoff) (commits []api.Commit) {
	for _, h := range candidates {
		commits = append(commits, h.Head)
	}
	return commits
}

func (g *gathered) handoff(ctx context.Context, granted api.ClaimResult) (_ []api.Handoff, err error) {
	facts := branch.HandoffFacts{Claim: granted.Claim.ID, Candidates: granted.Handoff}
	copies, landed := g.HandoffCopies(facts)
	base, head := g.BaseTip(g.BaseName()), g.HolderHead()
	// A copy in the base would have been found as a landing, so only the branch's own commits can hold one.
	if len(copies) > 0 && len(g.Graph.Since(head, base)) > 0 {
		merger, err := g.merger(ctx)
		if err != nil {
			return nil, err
		}
		ruledOut := map[api.Commit]api.Commit{}
		for _, c := range copies {
			ruledOut[c.Head] = base
		}
		if facts.Copies, err = merger.FindCopies(ctx, g.Graph, copies, ruledOut); err != nil {
			return nil, err
		}
	}
	if landed {
		span := g.sinceFork(head, base)
		changes, err := g.w.Repo.Changes(ctx, []git.Span{span})
		changed, listed := changes[span]
		covers, invalid := scope.NewSet(granted.Claim.Scope)
		facts.BaseChangedScope = err != nil || invalid != nil || !listed || slices.ContainsFunc(changed, covers.Covers)
	}
	if landed || len(copies) > 0 {
		facts.Tags = g.w.Repo.Tags(ctx)
	}
	return g.Handoff(facts), ctx.Err()
}
