package checks

import (
	"cmp"
	"context"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/facts"
	"github.com/overlane/overlane/internal/mergecheck"
)

// caller finds out what the advice depends on, and adds to the view's warnings what it notices on the way.
// It also returns the claims that stand for the subject's work.
func (g *Checker) caller(
	ctx context.Context, view *mergecheck.View, base api.BaseQueue,
) (c branch.Caller, claims []api.Claim, err error) {
	w, detached := g.Workspace, g.Asked.Branch == branch.Detached
	asker := branch.Asker{Agent: w.Client.Agent, Peers: g.Peers, Landers: Landers(w, base)}
	_, asker.Stopped = facts.StoppedSync(w.Repo, w.Repo.Stopped(ctx))
	var list api.ClaimList
	if !detached {
		list, err = w.Client.Claims(ctx, api.ClaimFilter{Branch: cmp.Or(g.Asked.Branch, g.BaseName()), Lingering: true})
		asker.OnBranch = list.Claims
	}
	holding := func(c api.Claim) bool { return g.Holding(asker.Agent, c) }
	if err == nil && g.Asked.CheckedOut && !slices.ContainsFunc(asker.OnBranch, holding) {
		if list, err = w.Client.Claims(ctx, api.ClaimFilter{Mine: true}); detached {
			asker.OnBranch = list.Claims
		}
		asker.Mine = list.Claims
	}
	if err != nil {
		return c, nil, err
	}
	if b := g.Subject; b != nil && b.Fate == branch.Open {
		// Where git cannot list the changes, the pair with the base has failed and says why.
		asker.Changed, _ = g.OwnFiles(ctx, b)
	}
	c, warnings := g.Caller(asker)
	if view.Warnings = append(view.Warnings, warnings...); c.Finish != "" {
		if dirty, err := w.Repo.Dirty(ctx); err != nil || len(dirty) > 0 {
			c.Finish = ""
		}
	}
	return c, asker.OnBranch, nil
}

// VerifySetting is git's own, and never a committed file's: a clone must not choose what runs.
const VerifySetting = "overlane.verify"

// Landers says how work gets landed on a base.
func Landers(w *checkout.Workspace, base api.BaseQueue) branch.Landers {
	return branch.Landers{
		Watching: base.Lander != nil && base.Lander.Watching, HasVerify: w.Repo.Setting(VerifySetting) != "",
	}
}
