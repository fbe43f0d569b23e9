package merges

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/git"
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
			asked := slices.ContainsFunc(subjects, func(ref string) bool { return s.branchName(ref) == b.Name && !namesOrigin(ref, b.Name) })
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

// count chooses a branch's head: the local one if the branch is the caller's or in a shared
// repository, or if it is asked about and only adds to what is pushed; else the last pushed.
func (s *survey) count(ctx context.Context, b api.Branch, asked bool) *counted {
	local, localName := s.refs.Local[b.Name], b.Name
	pushed, rev := s.lastPushed(ctx, b)
	c := &counted{Branch: b, head: pushed, rev: rev}
	held := s.sharedRepository() || slices.ContainsFunc(b.Claims, func(c api.BranchClaim) bool { return c.Holder.Principal == s.known.Principal })
	if held && local == "" {
		localName = s.renames()[b.Name]
		if local = s.refs.Local[localName]; local != "" {
			s.warn("%s has been renamed to %s, and counts at that branch's tip", b.Name, localName)
		}
	}
	if pushed == "" && local == "" && s.sharedRepository() {
		c.head, c.rev = b.Head, string(b.Head)
	}
	switch {
	case local != "" && (held && !s.supersedes(ctx, b.Name, pushed, local) || asked && (pushed == "" || s.contains(ctx, local, pushed))):
		c.head, c.rev = local, localName
	case c.head != "" && s.fetched && !s.has(ctx, c.head):
		c.head, c.Head, pushed = "", c.head, ""
		if b.Pushed != "" {
			s.report.Gone = append(s.report.Gone, b.Name)
		}
	case pushed == "" && c.head != "" && c.head != b.LandedHead:
		s.warn("%s is not a branch here, so it counts at %s, as last recorded; if it will not land, run: overlane claim close --branch %s",
			b.Name, c.head.Short(), api.ShellWord(b.Name))
	case pushed != "" && b.Unpushed && (b.Pushed == "" || pushed == b.Pushed) && !s.contains(ctx, pushed, b.Head):
		c.partial = true
		s.warn("%s has commits that are not pushed; it counts at %s", b.Name, pushed.Short())
	}
	s.reportMove(b, c, held && local != "", pushed)
	return c
}

func (s *survey) reportMove(recorded api.Branch, c *counted, ownHead bool, pushed api.Commit) {
	moved := api.Position{Branch: recorded.Name}
	if s.Repo.Origin == "" {
		pushed = c.head
	}
	if pushed != recorded.Pushed {
		moved.Pushed = pushed
	}
	// A pushed head reported alone would pass for later news than the holder's own.
	if ownHead && (c.head != recorded.Head || moved.Pushed != "") {
		moved.Head = c.head
	}
	if moved.Head != "" || moved.Pushed != "" {
		s.report.Heads = append(s.report.Heads, moved)
	}
}

// supersedes reports whether origin's tip has left a local one behind, also by a force-push.
func (s *survey) supersedes(ctx context.Context, name string, pushed, local api.Commit) bool {
	return pushed != "" && pushed != local && (s.contains(ctx, pushed, local) || s.Repo.WasOnOrigin(ctx, name, local))
}

// lastPushed chooses between origin's tip as this clone has it and as the server does.
func (s *survey) lastPushed(ctx context.Context, b api.Branch) (head api.Commit, rev string) {
	tracking, rev := s.refs.Remote[b.Name], "origin/"+b.Name
	if tracking == "" && b.Pull != 0 {
		tracking = s.refs.Remote[pullRef(b)]
		rev = string(tracking)
	}
	if s.sharedRepository() || b.Pushed == "" || tracking == b.Pushed || tracking != "" && s.fetched {
		return tracking, rev
	}
	// A clone that lacks the recorded tip, or has only part of it, is the one out of date,
	// unless it has watched origin go back from there.
	if tracking == "" || !s.has(ctx, b.Pushed) || s.contains(ctx, b.Pushed, tracking) && !s.Repo.WasOnOrigin(ctx, b.Name, b.Pushed) {
		return b.Pushed, string(b.Pushed)
	}
	return tracking, rev
}

func (s *survey) findLandings(ctx context.Context, branches []*counted) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.NumCPU())
	for _, b := range branches {
		if s.view.Base.Commit == "" || b.head == "" || b.head == b.LandedHead || mergecheck.HasActiveClaim(b.Branch) {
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

// noteLanding records a landing for good only on the claims whose work it surely is. A
// branch that has not moved since it was claimed, or that may only have caught up with the
// base while its lease ran out, may still get its commits.
func (s *survey) noteLanding(b *counted) {
	landing := api.Landing{Branch: b.Name, Head: b.head, In: b.landedIn}
	for _, c := range b.Claims {
		if !b.partial && (b.landedIn != b.head || c.State == api.StateDone && c.Start != b.head) {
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
	local, tracking := s.refs.Local[name], s.refs.Remote[name]
	open, isOpen := s.view.Find(name)
	switch {
	case name == s.view.Base.Ref:
		return s.view.Base.Side, nil
	case tracking != "" && namesOrigin(ref, name):
		return api.Side{Ref: name, Commit: tracking}, nil
	case isOpen:
		if local != "" && !s.contains(ctx, open.Commit, local) {
			s.warn("%s is judged at %s, its pushed head, and not at this clone's own %s", name, open.Commit.Short(), local.Short())
		}
		return open.Side, nil
	case local == "" && tracking == "":
		return s.side(ctx, ref)
	case local == "" || s.supersedes(ctx, name, tracking, local):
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
		return api.Side{}, api.Fail(api.CodeInvalid, "the branch %s has no commit yet, so there is nothing to merge", ref).Run("git commit")
	case s.fetched:
		return api.Side{}, api.Fail(api.CodeInvalid, "%s", s.missingRef(ctx, ref)).Run("git", "ls-remote", "--heads", "origin")
	case s.Repo.Origin == "" || git.ValidBranch(s.branchName(ref)) != nil:
		return api.Side{}, api.Fail(api.CodeInvalid, "%q is no branch or commit of this repository", ref).Run("git branch", "--all")
	}
	return api.Side{Ref: ref}, nil
}
