// Package handoff finds out which earlier work on a claim's scope its holder's branch lacks.
package handoff

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/facts"
	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/internal/local/lines"
	"github.com/overlane/overlane/internal/scope"
	"github.com/overlane/overlane/internal/text"
)

// Describe says what earlier work on a claim's scope its holder has to know of.
func Describe(h api.Handoff) string {
	holder := fmt.Sprintf("%s in %s", text.Holder(h.Holder, h.Task), h.Claim)
	work := fmt.Sprintf("%s at %s, the work of %s", cmp.Or(h.Branch, "a detached HEAD"), h.Head.Short(), holder)
	var said string
	switch {
	case h.Command == "":
		return fmt.Sprintf("%s left uncommitted edits: %s", holder, h.Uncommitted)
	case h.Unknown != "":
		said = fmt.Sprintf("your branch may lack %s (%s)", work, h.Unknown)
	case h.Unfinished:
		said = fmt.Sprintf("your branch lacks %s, which is unfinished; sync brings it in only if you name it", work)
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

// Advise is Describe with the command, in one line.
func Advise(h api.Handoff) string {
	if !Syncs(h) {
		return Describe(h)
	}
	return Describe(h) + "; bring it in with: " + string(api.DoSync)
}

// Syncs reports whether a sync brings in the work of a hand-off.
func Syncs(h api.Handoff) bool { return h.Command != "" && !h.Unfinished && !h.Unpushed }

// Narrow keeps those of the server's candidates that the claim's branch lacks, and advises a sync if there are any.
// A grant must not fail over this, so when git cannot tell they all stay, marked as unknown.
func Narrow(ctx context.Context, w *checkout.Workspace, result *api.ClaimResult) {
	if len(result.Handoff) == 0 {
		return
	}
	c := result.Claim
	l, err := facts.Gather(ctx, w, facts.Question{Ref: cmp.Or(c.Branch, facts.CheckedOut), Otherwise: c.Head})
	if err != nil {
		markUnknown(w, result, err)
		return
	}
	defer l.Close()
	_, result.Handoff = Owed(ctx, l, *result)
	if syncs := slices.ContainsFunc(result.Handoff, Syncs); syncs && l.Here() {
		result.Advise(api.Run(api.DoSync))
	} else if syncs && l.Subject == nil {
		result.Warnings = append(result.Warnings,
			l.Asked.Branch+" is the base; make a branch for this work, and sync there")
	}
	for _, h := range result.Handoff {
		if b := l.Find(h.Branch); b != nil && b.Failed != nil && h.LandedIn == "" {
			warning := h.Branch +
				" failed verify, so work on top of it lands only once it is mended, by its author or by you"
			if !slices.Contains(result.Warnings, warning) {
				result.Warnings = append(result.Warnings, warning)
			}
		}
	}
	_ = l.Tell(ctx) // The next look finds the same again.
}

func markUnknown(w *checkout.Workspace, result *api.ClaimResult, cause error) {
	remote := "origin"
	if w.Repo != nil {
		if remote = cmp.Or(w.Repo.PushRemote(), remote); w.Repo.Branch == result.Claim.Branch {
			result.Advise(api.Run(api.DoSync))
		}
	}
	unknown := "whether it does, or the work has landed, is unknown: " + text.OneLine(cause.Error())
	for i, h := range result.Handoff {
		result.Handoff[i].Unknown = unknown
		result.Handoff[i].Command = "git fetch " + api.ShellWord(remote) + " && git merge " +
			api.ShellWord(cmp.Or(string(h.LandedIn), string(h.Head), remote+"/"+h.Branch))
	}
}

// Owed returns the work that a grant's branch lacks, and the hand-off that says so. The server can go only by what
// was claimed, so finished work that git shows to leave the claim's files and lines alone is left out.
func Owed(ctx context.Context, l *facts.Look, granted api.ClaimResult) ([]branch.Owed, []api.Handoff) {
	repo, owed := l.Workspace.Repo, l.Owed(granted.Handoff)
	owed = slices.DeleteFunc(owed, func(o branch.Owed) bool {
		spans := make([]git.Span, len(o.Steps))
		for i, step := range o.Steps {
			spans[i] = git.Span{From: step[0], To: step[1]}
		}
		return len(spans) > 0 && !o.Unfinished && (lines.Apart(ctx, repo, granted.Claim, spans) ||
			o.LandedIn != "" && outside(ctx, repo, granted.Claim, spans[0]))
	})
	var tags map[string]bool
	if len(owed) > 0 {
		tags = repo.Tags(ctx)
	}
	return owed, l.Handoff(owed, granted.Handoff, tags)
}

// outside reports whether git shows that a span changes no file of a claim.
func outside(ctx context.Context, repo *git.Repo, c api.Claim, span git.Span) bool {
	changes, err := repo.Changes(ctx, []git.Span{span})
	covers, invalid := scope.NewSet(c.Scope)
	return err == nil && invalid == nil && !slices.ContainsFunc(changes[span], covers.Covers)
}
