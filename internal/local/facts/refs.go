package facts

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/internal/refname"
)

// readFacts reads the server before the refs, so that what it reports is dated no later than it was seen.
func readFacts(ctx context.Context, w *checkout.Workspace, q Question) (f branch.Facts, err error) {
	if err := w.NeedRepo(); err != nil {
		return f, err
	}
	if f.Asked.Base, err = baseNamed(w.Repo, q.Base); err != nil {
		return f, err
	}
	if f.Known, err = w.Client.Branches(ctx, api.BranchFilter{Open: true, Also: mayName(w.Repo, q.Ref)}); err != nil {
		return f, err
	}
	if err := readRefs(ctx, w, &f); err != nil {
		return f, err
	}
	f.Asked.CheckedOut = q.Ref == CheckedOut
	if rebased := w.Repo.Rebasing(); q.Ref == CheckedOut && f.Branch == "" && f.Local[rebased] != "" {
		// In the middle of a rebase HEAD is at the base, or at half the work.
		q.Ref = "refs/heads/" + rebased
	}
	f.Asked.Branch = NameOf(f.Clone, q.Ref)
	if q.Fetch && f.Remote != "" {
		if err := fetch(ctx, w, &f, append(q.Sides, q.Ref)); err != nil {
			return f, err
		}
	}
	f.Bases = map[string]string{}
	for name := range f.Local {
		if base := w.Repo.Setting("branch." + name + ".gh-merge-base"); refname.CheckBranch(base) == nil {
			f.Bases[name] = base
		}
	}
	if name := f.Asked.Branch; q.Otherwise != "" && f.Local[name] == "" && f.Tracking[name] == "" {
		f.Asked.Otherwise = q.Otherwise
		return f, nil
	}
	f.Asked.Commit, err = askedCommit(ctx, w.Repo, f, q.Ref)
	return f, err
}

// readRefs reads the base from its remote, and other branches from there too unless they are on the clone's own.
func readRefs(ctx context.Context, w *checkout.Workspace, f *branch.Facts) error {
	repo := w.Repo
	byRemote, err := repo.RefsByRemote(ctx)
	if err != nil {
		return err
	}
	named, own := repo.Setting(git.RemoteSetting), repo.PushRemote()
	if _, exists := byRemote[named]; !exists {
		return api.Fail(api.CodeInvalid, "%s names the remote %s, which this clone does not have",
			git.RemoteSetting, named).Run("git remote", "--verbose")
	}
	f.Branch, f.Head, f.Local = repo.Branch, repo.Head, byRemote[""].Local
	f.Bare, f.Shallow = repo.Root == "", repo.IsShallow()
	f.Remote, f.PushRemote = cmp.Or(named, own), own
	f.Tracking, f.Default = byRemote[f.Remote].Remote, cmp.Or(f.Default, repo.BareHead(ctx), byRemote[f.Remote].Default)
	base := f.NameOfBase()
	if f.Remote = cmp.Or(repo.BaseRemote(base), own); f.Remote == "" && !f.Known.Local && len(repo.Remotes()) > 0 {
		return api.Fail(api.CodeInvalid, "on a team server, merge checks go by what is pushed to origin, "+
			"and this clone has no remote of that name; name the one to use").
			Run("git config", git.RemoteSetting, repo.Remotes()[0])
	}
	f.Tracking, f.URL = maps.Clone(byRemote[f.Remote].Remote), repo.RemoteURL(f.Remote)
	f.Vouched = named != "" || f.URL == w.Client.Project
	if own != f.Remote {
		elsewhere := map[string]bool{base: true}
		for _, r := range f.Listed() {
			elsewhere[r.Name], elsewhere[r.Base] = r.Remote != "" && r.Remote != repo.RemoteURL(own), true
		}
		for name, tip := range byRemote[own].Remote {
			if !elsewhere[name] && name != f.Asked.Base {
				f.Tracking[name] = tip
			}
		}
	}
	if f.Remote != "upstream" {
		f.Upstream = byRemote["upstream"].Remote[base]
	}
	return nil
}

// BaseName names the project's base, and returns the local branches.
func BaseName(ctx context.Context, w *checkout.Workspace) (string, git.Refs, error) {
	f, err := readFacts(ctx, w, Question{})
	return f.NameOfBase(), git.Refs{Local: f.Local, Remote: f.Tracking, Default: f.Default}, err
}

// BaseOf names the base of the branch that is checked out, unless one is named, and lists the commits that
// stand for it here.
func BaseOf(ctx context.Context, w *checkout.Workspace, named string) (string, []api.Commit, error) {
	f, err := readFacts(ctx, w, Question{Base: named})
	own := api.Branch{Name: f.Branch}
	if slot := slices.IndexFunc(f.Listed(), func(r api.Branch) bool { return r.Name == f.Branch }); slot >= 0 {
		own = f.Listed()[slot]
	}
	name := cmp.Or(f.Asked.Base, f.OwnBase(own), f.NameOfBase())
	// A team knows only what is pushed.
	if !f.Shared() && f.Tracking[name] != "" {
		return name, []api.Commit{f.Tracking[name]}, err
	}
	return name, []api.Commit{f.Tracking[name], f.Local[name]}, err
}
