package facts

import (
	"cmp"
	"context"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
	"github.com/overlane/overlane/internal/local/checkout"
)

// OpenOptions say which branch to open; "" is the one checked out.
type OpenOptions struct {
	Branch, Base, Target string
	Fetch                bool
}

// Open puts a branch in the merge checks of others, whether or not it has a claim.
func Open(ctx context.Context, w *checkout.Workspace, o OpenOptions) (opened api.Opened, err error) {
	var r api.OpenRequest
	if r.Target, err = baseNamed(w.Repo, o.Target); err != nil {
		return opened, err
	}
	q := Question{Ref: cmp.Or(o.Branch, CheckedOut), Base: cmp.Or(o.Base, r.Target), Fetch: o.Fetch}
	if q.Otherwise, err = renamedTip(ctx, w, o.Branch); err != nil {
		return opened, err
	}
	f, err := readFacts(ctx, w, q)
	if err != nil {
		return opened, err
	}
	if r.Base, err = BaseToRecord(ctx, w.Repo, o.Base); err != nil {
		return opened, err
	}
	r.Branch = f.Asked.Branch
	if r.Head, r.Pushed = cmp.Or(f.Local[r.Branch], f.Asked.Otherwise), f.Tracking[r.Branch]; f.Remote == "" {
		r.Pushed = r.Head
	} else if r.Pushed != "" && !f.Shared() {
		// The clone's own copy may be anybody's, and of any age.
		r.Head, r.Remote = "", w.Repo.RemoteURL(w.Repo.PushRemote())
	}
	hasOwnBase := func(b api.Branch) bool { return b.Name == r.Branch && b.Base != "" }
	switch {
	case r.Branch == CheckedOut:
		return opened, api.Fail(api.CodeInvalid, "HEAD is detached, so name the branch with --branch")
	case r.Head == "" && r.Pushed == "":
		return opened, api.Fail(api.CodeInvalid, "%s", MissingRef(f.Clone, r.Branch))
	case r.Branch == f.NameOfBase():
		return opened, api.Fail(api.CodeInvalid, "%s is the base, which is in no pair", r.Branch)
	case r.Target == f.NameOfBase() && !slices.ContainsFunc(f.Listed(), hasOwnBase):
		// It then follows a rename of the base.
		r.Target = ""
	}
	return w.Client.OpenBranch(ctx, r)
}

// renamedTip is the tip of the branch that once had a name, or "". Its work is on record under that name.
func renamedTip(ctx context.Context, w *checkout.Workspace, former string) (api.Commit, error) {
	if err := w.NeedRepo(); err != nil || former == "" {
		return "", err
	}
	if name := w.Repo.Renames(ctx)[former]; name != "" {
		return w.Repo.Tip(ctx, name)
	}
	return "", nil
}

// GoneBranches lists the open branches that are known to be gone, both here and from the remote.
func GoneBranches(ctx context.Context, w *checkout.Workspace, fetch bool) ([]string, error) {
	return With(ctx, w, Question{Fetch: fetch}, func(g *Look) (names []string, err error) {
		for _, b := range g.Branches {
			if b.Fate == branch.Gone && g.Local[b.Ref] == "" {
				names = append(names, b.Ref)
			}
		}
		return names, nil
	})
}

// Record puts on record the commits of a branch, and reports whether it has any that its base lacks.
func Record(ctx context.Context, w *checkout.Workspace, p api.Position) (hasWork bool, err error) {
	return With(ctx, w, Question{Ref: cmp.Or(p.Branch, CheckedOut), Otherwise: p.Head}, func(l *Look) (bool, error) {
		return l.Subject != nil && !l.History.Contains(l.BaseTip(l.BaseName()), p.Head), nil
	})
}
