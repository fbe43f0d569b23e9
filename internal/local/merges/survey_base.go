package merges

import (
	"cmp"
	"context"
	"fmt"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/internal/mergecheck"
)

func (s *survey) baseName() string {
	if s.known.BaseFixed {
		return s.known.Base.Ref
	}
	if s.refs.Default != "" {
		return s.refs.Default
	}
	// A CI clone often has no origin/HEAD, but somebody else's has told the server.
	if !s.sharedRepository() && s.known.Base.Ref != "" {
		return s.known.Base.Ref
	}
	for _, name := range []string{"main", "master"} {
		if s.refs.Local[name] != "" || s.refs.Remote[name] != "" {
			return name
		}
	}
	return cmp.Or(s.known.Base.Ref, "main")
}

func branchAt(name string, commit api.Commit, rev string) mergecheck.Branch {
	return mergecheck.Branch{Side: api.Side{Ref: name, Commit: commit}, Rev: rev}
}

// findBase leaves the base's commit empty when nobody knows it.
func (s *survey) findBase(ctx context.Context) {
	name := s.baseName()
	var recorded api.Commit
	if name == s.known.Base.Ref {
		recorded = s.known.Base.Commit
	}
	if s.sharedRepository() {
		s.view.Base = s.newerOfLocalAndTracking(ctx, name)
	} else {
		s.view.Base = s.newestPushedBase(ctx, name, recorded)
	}
	// A clone that may be out of date must not move the base for everybody.
	switch tip := s.view.Base.Commit; {
	case tip == "" || tip == recorded:
	case !s.fetched && !s.sharedRepository() && s.known.Base.Ref != "" && name != s.known.Base.Ref:
		s.warn("this clone's origin/HEAD names %s, but the base last seen is %s; --fetch asks origin", name, s.known.Base.Ref)
	case !s.fetched && recorded != "" && s.Repo.Origin != "" && !s.has(ctx, recorded):
		s.warn("another clone has seen %s at %s, which this one lacks; --fetch brings it", name, recorded.Short())
	default:
		s.report.Base = &api.BaseReport{Side: s.view.Base.Side, Was: recorded}
	}
}

func (s *survey) newerOfLocalAndTracking(ctx context.Context, name string) mergecheck.Branch {
	local, tracking := s.refs.Local[name], s.refs.Remote[name]
	if tracking == "" || s.contains(ctx, local, tracking) {
		return branchAt(name, local, name)
	}
	if local != "" && !s.contains(ctx, tracking, local) {
		s.warn("%s and origin/%s have diverged; origin/%s is taken as the base", name, name, name)
	}
	return branchAt(name, tracking, "origin/"+name)
}

func (s *survey) newestPushedBase(ctx context.Context, name string, recorded api.Commit) mergecheck.Branch {
	tracking := s.refs.Remote[name]
	// Just after a fetch origin is right whatever was recorded, which is how a rewritten base recovers.
	if recorded == "" || tracking != "" && s.fetched || s.contains(ctx, tracking, recorded) {
		return branchAt(name, tracking, "origin/"+name)
	}
	if tracking != "" || !s.has(ctx, recorded) {
		s.view.Behind = fmt.Sprintf("%s has been seen at %s, which this clone's origin/%s does not have: fetch it with --fetch, which also recovers from a rewritten %s",
			name, recorded.Short(), name, name)
	}
	return branchAt(name, recorded, "origin/"+name)
}

// needBase refuses to go on when there is no base and no fetch could bring one.
func (s *survey) needBase() error {
	if s.view.Base.Commit != "" || s.Repo.Origin != "" && !s.fetched {
		return nil
	}
	return api.Fail(api.CodeInvalid, "the base branch %s has no commit here; commit to it, or name the branch that work lands on", s.view.Base.Ref).
		Run("overlane policy set", "--base", "BRANCH")
}

// BaseName names the project's base, and returns the refs that it was found among.
func BaseName(ctx context.Context, w *checkout.Workspace) (string, git.Refs, error) {
	s, err := newSurvey(ctx, w)
	if err != nil {
		return "", git.Refs{}, err
	}
	return s.baseName(), s.refs, nil
}

// HasWork reports whether a branch has commits that its base lacks.
func HasWork(ctx context.Context, w *checkout.Workspace, p api.Position) (bool, error) {
	s, err := newSurvey(ctx, w)
	if err != nil {
		return false, err
	}
	s.findBase(ctx)
	return p.Branch != s.view.Base.Ref && !s.contains(ctx, s.view.Base.Commit, p.Head), nil
}
