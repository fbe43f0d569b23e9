// Package merges gathers what git and the server know of the branches, has the rules judge it, and
// carries out the result: merge checks, hand-off, sync and landing.
package merges

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/internal/mergecheck"
)

// survey sets what the server knows of the branches against what the repository shows.
type survey struct {
	*checkout.Workspace
	known api.Branches
	refs  git.Refs
	// fetched says that origin's refs are fresh.
	fetched bool
	// renames walks every reflog, so it runs only for a missing branch, and once.
	renames func() map[string]string

	view   mergecheck.View
	report api.BranchReport
	// landed maps the branches that have nothing left to land to the commit that has their work.
	landed map[string]api.Commit
	merger *git.Merger
}

func newSurvey(ctx context.Context, w *checkout.Workspace) (s *survey, err error) {
	if err := w.NeedRepo(); err != nil {
		return nil, err
	}
	s = &survey{Workspace: w, landed: map[string]api.Commit{}}
	s.renames = sync.OnceValue(func() map[string]string { return w.Repo.Renames(ctx) })
	if s.known, err = w.Client.Branches(ctx); err != nil {
		return nil, err
	}
	return s, s.readRefs(ctx)
}

// readRefs gives a bare clone, which keeps origin's branches as its own, one tip for each:
// the newer of its own and of what a fetch of ours left beside it.
func (s *survey) readRefs(ctx context.Context) (err error) {
	if s.refs, err = s.Repo.Refs(ctx); err != nil || s.Repo.Root != "" || s.Repo.Origin == "" {
		return err
	}
	for name, own := range s.refs.Local {
		fetched := s.refs.Remote[name]
		if s.contains(ctx, fetched, own) || s.fetched && fetched != "" && !s.contains(ctx, own, fetched) {
			own = fetched
		}
		s.refs.Local[name], s.refs.Remote[name] = own, own
	}
	return nil
}

// withSurvey surveys the branches, runs work, and tells the server what is new. The
// subjects are refs that the caller will want besides the open branches.
func withSurvey[T any](ctx context.Context, w *checkout.Workspace, fetch bool, subjects []string, work func(*survey) (T, error)) (none T, err error) {
	s, err := newSurvey(ctx, w)
	if err != nil {
		return none, err
	}
	if err := s.needOrigin(ctx); err != nil {
		return none, err
	}
	if fetch {
		if err := s.fetch(ctx, subjects); err != nil {
			return none, err
		}
	}
	if s.merger, err = w.Repo.NewMerger(ctx); err != nil {
		return none, err
	}
	defer s.merger.Close()
	s.findBase(ctx)
	if err := s.findOpenBranches(ctx, subjects); err != nil {
		return none, err
	}
	result, err := work(s)
	if err != nil {
		return none, err
	}
	return result, s.sendReport(ctx)
}

// needOrigin refuses a team's clone whose remote goes by another name.
func (s *survey) needOrigin(ctx context.Context) error {
	if s.known.Local || s.Repo.Origin != "" {
		return nil
	}
	if elsewhere, err := s.Repo.HasRemotes(ctx); err != nil || !elsewhere {
		return err
	}
	return api.Fail(api.CodeInvalid, "on a team server, merge checks go by what is pushed to origin, and this clone has no remote of that name").
		Run("git remote add origin", "URL")
}

func (s *survey) sendReport(ctx context.Context) error {
	r := s.report
	if !s.known.CanReport || r.Base == nil && len(r.Heads)+len(r.Landings)+len(r.Gone) == 0 {
		return nil
	}
	r.Heads, r.Landings, r.Gone = onePage(r.Heads), onePage(r.Landings), onePage(r.Gone)
	_, err := s.Client.Report(ctx, r)
	return err
}

// onePage leaves what does not fit in a report for the next survey to find again.
func onePage[T any](items []T) []T { return items[:min(len(items), api.MaxPageSize)] }

// sharedRepository reports whether the repository's own branches are the truth, as
// opposed to what has been pushed.
func (s *survey) sharedRepository() bool { return s.known.Local || s.Repo.Origin == "" }

func (s *survey) warn(format string, args ...any) {
	s.view.Warnings = append(s.view.Warnings, fmt.Sprintf(format, args...))
}

// branchName reads origin/x and refs/heads/x as x.
func (s *survey) branchName(ref string) string {
	if s.refs.Local[ref] != "" {
		return ref
	}
	for _, prefix := range []string{"refs/heads/", "refs/remotes/origin/", "origin/"} {
		if name, found := strings.CutPrefix(ref, prefix); found {
			return name
		}
	}
	if ref == "HEAD" {
		return cmp.Or(s.Repo.Branch, ref)
	}
	return ref
}

// namesOrigin reports whether a ref asks for origin's tip of a branch, and not the clone's own.
func namesOrigin(ref, branch string) bool { return strings.HasSuffix(ref, "origin/"+branch) }

func pullRef(b api.Branch) string { return "pull/" + strconv.Itoa(b.Pull) }

func (s *survey) fetch(ctx context.Context, subjects []string) error {
	if s.Repo.Origin == "" {
		s.warn("nothing was fetched: this repository has no origin")
		return nil
	}
	originDefault, err := s.Repo.OriginDefault(ctx)
	if err != nil {
		return err
	}
	s.refs.Default = cmp.Or(originDefault, s.refs.Default)
	request := git.FetchRequest{Branches: []string{s.baseName(), "main", "master"}}
	for _, ref := range subjects {
		if name := s.branchName(ref); isCommitID(ref) {
			request.Commits = append(request.Commits, api.Commit(ref))
		} else if git.ValidBranch(name) == nil {
			request.Branches = append(request.Branches, name)
		}
	}
	for _, b := range s.known.Branches {
		if request.Branches = append(request.Branches, b.Name); b.Pull != 0 {
			request.Branches = append(request.Branches, pullRef(b))
		}
		if b.Pushed != "" {
			request.Commits = append(request.Commits, b.Pushed)
		}
	}
	slices.Sort(request.Branches)
	request.Branches = slices.Compact(request.Branches)
	gone, err := s.Repo.Fetch(ctx, request)
	if err != nil {
		return err
	}
	s.fetched = true
	err = s.readRefs(ctx)
	s.refs.Default = cmp.Or(originDefault, s.refs.Default)
	for _, name := range gone {
		delete(s.refs.Remote, name)
	}
	return err
}

func isCommitID(ref string) bool {
	return (len(ref) == 40 || len(ref) == 64) && strings.Trim(ref, "0123456789abcdef") == ""
}

// contains reports whether commit is tip or one of its ancestors. When git cannot tell, it is not.
func (w *survey) contains(ctx context.Context, tip, commit api.Commit) bool {
	if tip == "" || commit == "" || tip == commit {
		return tip != "" && commit != ""
	}
	reachable, _ := w.Repo.Reachable(ctx, tip, []api.Commit{commit})
	return reachable[commit]
}

func (w *survey) has(ctx context.Context, commit api.Commit) bool {
	present, _ := w.Repo.Present(ctx, []api.Commit{commit})
	return present[commit]
}

// missingRef explains a ref that gives no commit here.
func (s *survey) missingRef(ctx context.Context, ref string) string {
	if s.fetched {
		return fmt.Sprintf("neither this repository nor origin has %s", ref)
	}
	remedy := "git fetch origin"
	if shallow, _ := s.Repo.Shallow(ctx); shallow {
		remedy = "git fetch --unshallow origin"
	}
	refspec := ref
	if name := s.branchName(ref); !isCommitID(ref) {
		refspec = "+refs/heads/" + name + ":refs/remotes/origin/" + name
	}
	return fmt.Sprintf("%s is not in this clone: add --fetch, or run %s %s", ref, remedy, api.ShellWord(refspec))
}
