package workspace

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/git"
	"github.com/overlane/overlane/internal/mergecheck"
)

// counted is a branch at the head that counts for this caller.
type counted struct {
	api.Branch
	head api.Commit
	rev  string
	// partial says that the holder has commits beyond head.
	partial  bool
	landedIn api.Commit
}

func (s *survey) findOpenBranches(ctx context.Context, subjects []string) error {
	var branches []*counted
	for _, b := range s.known.Branches {
		if b.Name != s.view.Base.Ref {
			asked := slices.ContainsFunc(subjects, func(ref string) bool { return s.branchName(ref) == b.Name })
			branches = append(branches, s.count(ctx, b, asked))
		}
	}
	if err := s.findLandings(ctx, branches); err != nil {
		return err
	}
	for _, b := range branches {
		if b.landedIn != "" {
			s.noteLanding(b)
		}
		if b.head != "" && !mergecheck.OpenAt(b.Branch, b.head) {
			s.landed[b.Name] = cmp.Or(b.landedIn, b.head)
		}
		s.view.Add(b.Branch, b.head, b.rev)
	}
	return nil
}

// count chooses a branch's head: the local one if the branch is the caller's, asked
// about or in a shared repository, and otherwise the last pushed.
func (s *survey) count(ctx context.Context, b api.Branch, asked bool) *counted {
	local := s.refs.Local[b.Name]
	pushed, rev := s.lastPushed(ctx, b)
	c := &counted{Branch: b, head: pushed, rev: rev}
	held := s.sharedRepository() || slices.ContainsFunc(b.Claims, func(c api.BranchClaim) bool { return c.Holder.Principal == s.known.Principal })
	moved := api.Position{Branch: b.Name}
	switch {
	case local != "" && (held || asked) && (local == pushed || !s.contains(ctx, pushed, local)):
		c.head, c.rev = local, b.Name
	case pushed == "" && s.sharedRepository():
		c.head, c.rev = b.Head, string(b.Head)
	case pushed != "" && local == "" && s.fetched && !s.has(ctx, pushed):
		s.warn("%s is open, but origin no longer has it, so it is in no pair; overlane claim close --branch %s closes it", b.Name, b.Name)
		c.head, c.Head = "", ""
	case pushed != "" && b.Head != "" && (b.Pushed == "" || pushed == b.Pushed) && !s.contains(ctx, pushed, b.Head):
		c.partial = true
		s.warn("%s has commits that are not pushed; it counts at %s", b.Name, pushed.Short())
	}
	if held && local != "" && c.head != b.Head {
		moved.Head = c.head
	}
	if s.Repo.Origin == "" {
		pushed = c.head
	}
	if pushed != b.Pushed {
		moved.Pushed = pushed
	}
	if moved.Head != "" || moved.Pushed != "" {
		s.report.Heads = append(s.report.Heads, moved)
	}
	return c
}

// lastPushed chooses between origin's tip as this clone has it and as the server does.
func (s *survey) lastPushed(ctx context.Context, b api.Branch) (head api.Commit, rev string) {
	tracking, rev := s.tracking(b.Name), "origin/"+b.Name
	if tracking == "" && b.Pull != 0 {
		tracking = s.refs.Remote[pullRef(b)]
		rev = string(tracking)
	}
	if s.sharedRepository() || b.Pushed == "" || tracking == b.Pushed || tracking != "" && s.fetched {
		return tracking, rev
	}
	// A clone that lacks the recorded tip, or has only part of it, is the one out of date.
	if tracking == "" || !s.has(ctx, b.Pushed) || s.contains(ctx, b.Pushed, tracking) {
		return b.Pushed, string(b.Pushed)
	}
	return tracking, rev
}

func (s *survey) findLandings(ctx context.Context, branches []*counted) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.NumCPU())
	for _, b := range branches {
		if s.view.Base.Commit == "" || b.head == "" || b.partial || b.head == b.LandedHead || mergecheck.HasActiveClaim(b.Branch) {
			continue
		}
		group.Go(func() error {
			in, landed, err := s.merger.Landed(ctx, b.head, s.view.Base.Commit)
			if landed {
				b.landedIn = in
			}
			return err
		})
	}
	return group.Wait()
}

// noteLanding records a landing for good only on the claims that had work to land. One
// whose branch has not moved since it was made may still get its commits.
func (s *survey) noteLanding(b *counted) {
	landing := api.Landing{Branch: b.Name, Head: b.head, In: b.landedIn}
	for _, c := range b.Claims {
		if b.landedIn != b.head || c.Start != b.head {
			landing.Claims = append(landing.Claims, c.ID)
		}
	}
	b.LandedHead = b.head
	s.report.Landings = append(s.report.Landings, landing)
}

// subject finds the branch that a caller asks about, open or not. Its commit is empty
// when a fetch might bring it.
func (s *survey) subject(ctx context.Context, ref string) (api.Side, error) {
	name := s.branchName(ref)
	if open, ok := s.view.Find(name); ok {
		return open.Side, nil
	}
	if name == s.view.Base.Ref {
		return s.view.Base.Side, nil
	}
	local, tracking := s.refs.Local[name], s.refs.Remote[name]
	if local == "" && tracking == "" {
		return s.side(ctx, ref)
	}
	if local == "" || s.contains(ctx, tracking, local) {
		return api.Side{Ref: name, Commit: tracking}, nil
	}
	return api.Side{Ref: name, Commit: local}, nil
}

// side resolves a ref exactly as named. Its commit is empty when a fetch might bring it.
func (s *survey) side(ctx context.Context, ref string) (api.Side, error) {
	commit, err := s.Repo.Resolve(ctx, ref)
	switch {
	case !errors.Is(err, git.ErrUnknownRef):
		return api.Side{Ref: ref, Commit: commit}, err
	case isCommitID(ref):
		return api.Side{Ref: ref, Commit: api.Commit(ref)}, nil
	case ref == s.Repo.Branch:
		return api.Side{}, api.Fail(api.CodeInvalid, "the branch %s has no commit yet, so there is nothing to merge", ref).Then("git commit")
	case s.Repo.Origin == "" || git.ValidBranch(s.branchName(ref)) != nil:
		return api.Side{}, api.Fail(api.CodeInvalid, "%q is no branch or commit of this repository", ref).Then("git branch --all")
	}
	return api.Side{Ref: ref}, nil
}
