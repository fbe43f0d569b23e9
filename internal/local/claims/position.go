package claims

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/facts"
	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/internal/refname"
)

// positionOf returns where a branch stands; "" is the one checked out.
func positionOf(ctx context.Context, w *checkout.Workspace, branch string) (api.Position, error) {
	if branch = strings.TrimPrefix(branch, "refs/heads/"); branch != "" {
		if err := refname.CheckBranch(branch); err != nil {
			return api.Position{}, api.Invalid("branch", "%v", err)
		}
	}
	if w.Repo == nil {
		return api.Position{Branch: branch}, nil
	}
	p := api.Position{Branch: cmp.Or(branch, w.Repo.Branch), Head: w.Repo.Head}
	// The usual case on the local server needs no further git process.
	if p.Branch != w.Repo.Branch || !w.Local && w.Repo.PushRemote() != "" && p.Branch != "" {
		refs, err := w.Repo.Refs(ctx)
		if err != nil {
			return p, err
		}
		p.Head, p.Pushed = cmp.Or(refs.Local[p.Branch], refs.Remote[p.Branch]), refs.Remote[p.Branch]
		if p.Pushed == "" && pushedUnderAnotherName(refs, p.Head) {
			p.Pushed = p.Head
		}
		if p.Pushed != "" && !w.Local {
			p.Remote = w.Repo.RemoteURL(w.Repo.PushRemote())
		}
		// A CI job names the branch that it has checked out by commit.
		if p.Head == "" && w.Repo.Branch == "" {
			p.Head = w.Repo.Head
		}
	}
	// With no remote there is nowhere to push: the repository is what everybody shares.
	if !w.Local && len(w.Repo.Remotes()) == 0 && p.Branch != "" {
		p.Pushed = p.Head
	}
	return p, nil
}

// pushedUnderAnotherName leaves out the likely bases, at whose tips a new branch starts.
func pushedUnderAnotherName(refs git.Refs, head api.Commit) bool {
	onBase := slices.Contains([]api.Commit{refs.Remote[refs.Default], refs.Remote["main"], refs.Remote["master"]}, head)
	return !onBase && slices.Contains(slices.Collect(maps.Values(refs.Remote)), head)
}

// positionFor returns what a renewal or a finish records. The claim follows the checkout
// to another branch, except that it leaves a branch of its own only when asked to, and
// never for the base or a detached HEAD, which would drop its work from the merge checks.
func positionFor(ctx context.Context, w *checkout.Workspace, c api.Claim, automatic bool) (api.Position, error) {
	if w.Repo == nil {
		return api.Position{}, nil
	}
	if c.Branch == "" || c.Branch == w.Repo.Branch {
		return positionOf(ctx, w, "")
	}
	base, refs, err := facts.BaseName(ctx, w)
	if err != nil {
		return api.Position{}, err
	}
	if w.Repo.Branch != "" && (c.Branch == base || !automatic && w.Repo.Branch != base) {
		return positionOf(ctx, w, "")
	}
	if refs.Local[c.Branch] == "" && refs.Remote[c.Branch] == "" {
		return api.Position{}, nil
	}
	return positionOf(ctx, w, c.Branch)
}

// positionAsked completes the branch and the base that an acquire names.
func positionAsked(ctx context.Context, w *checkout.Workspace, asked api.Position) (api.Position, error) {
	p, err := positionOf(ctx, w, asked.Branch)
	if err == nil {
		p.Base, err = facts.BaseToRecord(ctx, w.Repo, asked.Base)
	}
	return p, err
}
