// Package merges gathers what git and the server know of the branches, has the rules judge it, and carries out
// the result: merge checks, hand-off, sync and landing.
package merges

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/internal/mergecheck"
)

// question says what to gather facts for.
type question struct {
	// ref is the branch or revision to judge, checkedOut for HEAD, or "" for all the open branches.
	ref   string
	base  string
	fetch bool
	// sides are further revisions to fetch, and commits further commits to know the history of.
	sides   []string
	commits []api.Commit
	// otherwise is the head to take for a branch that this clone lacks.
	otherwise api.Commit
}

const checkedOut = "HEAD"

// gathered is one look at the branches. The State has the facts and what the rules made of them.
type gathered struct {
	*branch.State
	w        *checkout.Workspace
	question question
	// sandbox is made by the first merge.
	sandbox *git.Merger
	// peers overrides the policy's, and evidence is what the subject was last judged by.
	peers    api.Peers
	evidence mergecheck.Evidence
}

// with gathers the facts, runs work on them, and tells the server what is new.
func with[T any](
	ctx context.Context, w *checkout.Workspace, q question, work func(*gathered) (T, error),
) (none T, err error) {
	g, err := gather(ctx, w, q)
	if err != nil {
		return none, err
	}
	defer g.close()
	result, err := work(g)
	if err != nil {
		return result, err
	}
	return result, g.report(ctx)
}

func gather(ctx context.Context, w *checkout.Workspace, q question) (*gathered, error) {
	facts, err := readFacts(ctx, w, q)
	if err != nil {
		return nil, err
	}
	if err := readHistory(ctx, w.Repo, &facts); err != nil {
		return nil, err
	}
	g := &gathered{State: branch.Count(facts), w: w, question: q}
	var former api.BranchList
	if commits := g.Unlanded(); len(commits) > 0 {
		commits = commits[max(0, len(commits)-api.MaxLookupCommits):]
		former, err = w.Client.FormerBranches(ctx, api.BranchLookup{Commits: commits})
		if failure, ok := errors.AsType[*api.Failure](err); ok && failure.Cause.Code == api.CodeNotFound {
			// An older server remembers no former branches, so their commits count as their holder's own.
			err = nil
		}
	}
	copies, copiesErr := g.findCopies(ctx)
	if err = cmp.Or(err, copiesErr); err != nil {
		g.close()
		return nil, err
	}
	g.Complete(copies, former.Branches)
	return g, nil
}

// readFacts reads the server and then the refs, in that order, so that what it reports is dated no later than it was seen.
func readFacts(ctx context.Context, w *checkout.Workspace, q question) (f branch.Facts, err error) {
	if err := w.NeedRepo(); err != nil {
		return f, err
	}
	if f.Asked.Base, err = baseNamed(w.Repo, q.base); err != nil {
		return f, err
	}
	if f.Known, err = w.Client.Branches(ctx, api.BranchFilter{}); err != nil {
		return f, err
	}
	if err := readRefs(ctx, w, &f); err != nil {
		return f, err
	}
	if rebased := w.Repo.Stopped().Branch; q.ref == checkedOut && f.Branch == "" && f.Local[rebased] != "" {
		// In the middle of a rebase HEAD is at the base, or at half the work.
		q.ref = "refs/heads/" + rebased
	}
	f.Asked.Branch, f.Asked.Also = nameOf(f.Clone, q.ref), q.commits
	if q.fetch && f.Remote != "" {
		if err := fetch(ctx, w, &f, append(q.sides, q.ref)); err != nil {
			return f, err
		}
	}
	f.Bases = map[string]string{}
	for name := range f.Local {
		if base := w.Repo.Setting("branch." + name + ".gh-merge-base"); git.ValidBranch(base) == nil {
			f.Bases[name] = base
		}
	}
	if slices.ContainsFunc(f.Known.Branches, func(r api.Branch) bool { return f.Local[r.Name] == "" && f.Holds(r) }) {
		f.Renamed = w.Repo.Renames(ctx)
	}
	if name := f.Asked.Branch; q.otherwise != "" &&
		cmp.Or(f.Local[name], f.Tracking[name], f.Local[f.Renamed[name]]) == "" {
		f.Asked.Otherwise = q.otherwise
		return f, nil
	}
	f.Asked.Commit, err = askedCommit(ctx, w.Repo, f, q.ref)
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
		return api.Fail(api.CodeInvalid, "%s names the remote %s, which this clone does not have", git.RemoteSetting,
			named).
			Run("git remote", "--verbose")
	}
	f.Branch, f.Head, f.Local = repo.Branch, repo.Head, byRemote[""].Local
	f.Bare, f.Shallow = repo.Root == "", repo.IsShallow()
	f.Remote = cmp.Or(named, own)
	f.Tracking, f.Default = byRemote[f.Remote].Remote, cmp.Or(f.Default, repo.BareHead(ctx), byRemote[f.Remote].Default)
	base := f.NameOfBase()
	if f.Remote = cmp.Or(repo.BaseRemote(base), own); f.Remote == "" && !f.Known.Local && len(repo.Remotes()) > 0 {
		return api.Fail(
			api.CodeInvalid,
			"on a team server, merge checks go by what is pushed to origin, and this clone "+
				"has no remote of that name; name the one to use",
		).Run("git config", git.RemoteSetting, repo.Remotes()[0])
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

func readHistory(ctx context.Context, repo *git.Repo, f *branch.Facts) (err error) {
	var local []string
	for _, r := range append(slices.Clone(f.Known.Branches), api.Branch{Name: f.Asked.Branch}) {
		if f.Local[r.Name] != "" && r.Name != f.NameOfBase() {
			local = append(local, r.Name)
		}
	}
	made := make(chan []branch.Made, 1)
	go func() { made <- repo.Made(ctx, local) }()
	f.Graph, err = repo.Graph(ctx, f.Commits())
	if f.Made = <-made; err != nil {
		return err
	}
	f.WasPushed = map[api.Side]bool{}
	for _, doubt := range f.Doubts() {
		f.WasPushed[doubt] = repo.WasPushed(ctx, repo.PushRemote(), doubt)
	}
	return nil
}

func (g *gathered) merger(ctx context.Context) (_ *git.Merger, err error) {
	if g.sandbox == nil {
		g.sandbox, err = g.w.Repo.NewMerger(ctx)
	}
	return g.sandbox, err
}

func (g *gathered) close() {
	if g.sandbox != nil {
		g.sandbox.Close()
	}
}

// report sends what is new. What does not fit is left for the next look to find again.
func (g *gathered) report(ctx context.Context) error {
	r := g.Report
	g.Report = api.BranchReport{AsOf: r.AsOf}
	if g.Known.AsOf.IsZero() {
		// An older server refuses what it does not know.
		r = api.BranchReport{Base: r.Base, Heads: r.Heads, Landings: r.Landings, Gone: r.Gone}
	}
	news := len(r.Bases) + len(r.Heads) + len(r.Landings) + len(r.Undone) + len(r.Gone) +
		len(r.BuiltOn) + len(r.Notes) + len(r.Verifications)
	if !g.Known.CanReport || r.Base == nil && news == 0 {
		return nil
	}
	r.Bases, r.Heads, r.Landings, r.Undone = onePage(r.Bases), onePage(r.Heads), onePage(r.Landings), onePage(r.Undone)
	r.Gone, r.BuiltOn = onePage(r.Gone), onePage(r.BuiltOn)
	r.Notes, r.Verifications = onePage(r.Notes), onePage(r.Verifications)
	_, err := g.w.Client.Report(ctx, r)
	return err
}

func onePage[T any](items []T) []T { return items[:min(len(items), api.MaxPageSize)] }

// view returns the base that the question is about, with its branches. It fails when there is no base and no
// fetch could bring one.
func (g *gathered) view() (mergecheck.View, error) { return g.viewOf(g.BaseName()) }

func (g *gathered) viewOf(base string) (mergecheck.View, error) {
	view := g.View(base)
	if g.question.fetch && g.Remote == "" {
		view.Warnings = append(view.Warnings, "nothing was fetched: this repository has no origin")
	}
	switch {
	case view.Base.Commit != "" || len(view.Open) == 0 && g.Subject == nil:
	case g.canFetch():
		view.Behind = missingRef(g.Clone, base)
	default:
		return view, api.Fail(
			api.CodeInvalid,
			"the base branch %s has no commit here; commit to it, or name the branch "+
				"that work lands on with --base or with overlane policy set --base",
			base,
		).Run("git branch", "--all")
	}
	return view, nil
}

func (g *gathered) canFetch() bool { return g.Remote != "" && len(g.Fetched) == 0 }

// BaseName names the project's base, and returns the local branches.
func BaseName(ctx context.Context, w *checkout.Workspace) (string, git.Refs, error) {
	f, err := readFacts(ctx, w, question{})
	return f.NameOfBase(), git.Refs{Local: f.Local, Remote: f.Tracking, Default: f.Default}, err
}

// HasWork reports whether a branch has commits that its base lacks.
func HasWork(ctx context.Context, w *checkout.Workspace, p api.Position) (bool, error) {
	return with(
		ctx,
		w,
		question{ref: cmp.Or(p.Branch, checkedOut), commits: []api.Commit{p.Head}},
		func(g *gathered) (bool, error) {
			return g.Subject != nil && !g.Graph.Contains(g.BaseTip(g.BaseName()), p.Head), nil
		},
	)
}

// BaseOf names the base of the branch that is checked out, unless one is named, and lists the commits that stand for it here.
func BaseOf(ctx context.Context, w *checkout.Workspace, named string) (string, []api.Commit, error) {
	f, err := readFacts(ctx, w, question{base: named})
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
