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

// fetch brings the bases, the open branches and some further refs, and reads the refs again.
func fetch(ctx context.Context, w *checkout.Workspace, f *branch.Facts, refs []string) error {
	// Of two fetches at once, the slower could put back an older tip, which would pass for a rewritten base.
	lock, err := w.Repo.Lock(ctx, "fetching")
	if err != nil {
		return err
	}
	defer lock.Close()
	remoteDefault, err := w.Repo.RemoteDefault(ctx, f.Remote)
	if err != nil {
		return err
	}
	if w.Repo.GitDir == w.Repo.CommonDir || w.Repo.BareHead(ctx) == "" {
		f.Default = cmp.Or(remoteDefault, f.Default)
	}
	request := git.FetchRequest{Branches: append(f.Names(), "main", "master")}
	for _, ref := range refs {
		if refname.IsID(ref) {
			request.Commits = append(request.Commits, api.Commit(ref))
		} else if ref != "" {
			request.Branches = append(request.Branches, NameOf(f.Clone, ref),
				w.Repo.Setting("branch."+f.Asked.Branch+".gh-merge-base"))
		}
	}
	for _, r := range f.Listed() {
		if r.Pushed != "" && r.Pushed != r.LandedHead {
			request.Commits = append(request.Commits, r.Pushed)
		}
	}
	lacked := map[string]int{}
	remotes := slices.Compact([]string{f.Remote, cmp.Or(w.Repo.PushRemote(), f.Remote)})
	for _, request.Remote = range remotes {
		missing, err := w.Repo.Fetch(ctx, request)
		if err != nil {
			return err
		}
		for _, name := range missing {
			lacked[name]++
		}
		f.Fetched = append(f.Fetched, w.Repo.RemoteURL(request.Remote))
	}
	err = readRefs(ctx, w, f)
	maps.DeleteFunc(f.Tracking, func(name string, _ api.Commit) bool { return lacked[name] == len(remotes) })
	return err
}
