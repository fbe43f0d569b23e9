package merges

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/mergecheck"
	"github.com/overlane/overlane/internal/scope"
	"github.com/overlane/overlane/internal/text"
)

// ReadinessRequest names a claim or a branch; with neither, it is the branch checked out.
type ReadinessRequest struct {
	Claim  api.ClaimID
	Branch string
	Fetch  bool
}

// Readiness judges a branch by the recorded evidence, at the heads that the repository
// shows. Outside a checkout it has to take the server's word for the heads.
func Readiness(ctx context.Context, w *checkout.Workspace, r ReadinessRequest) (api.Readiness, error) {
	r, warnings, err := defaultSubject(ctx, w, r)
	if err != nil {
		return api.Readiness{}, err
	}
	q, err := question(ctx, w, r)
	if err != nil {
		return api.Readiness{}, err
	}
	if w.Repo == nil {
		return recordedReadiness(ctx, w, q)
	}
	return withSurvey(ctx, w, r.Fetch, []string{q.Subject.Ref}, func(s *survey) (verdict api.Readiness, err error) {
		if q.Claim != nil {
			q.Claim.LandedIn = s.landingOf(ctx, *q.Claim)
		}
		if q.Claim == nil || q.Claim.LandedIn == "" {
			if q.Subject, err = s.judged(ctx, q.Subject); err != nil {
				return verdict, err
			}
		}
		s.view.Warnings = append(s.view.Warnings, warnings...)
		evidence, err := s.evidence(ctx, s.view.LookupFor(q.Subject))
		if err != nil {
			return verdict, err
		}
		if err := s.warnOfUnclaimedChanges(ctx, q.Subject); err != nil {
			return verdict, err
		}
		return mergecheck.Readiness(q, s.view, evidence), nil
	})
}

// defaultSubject lets the agent's only claim stand for the checkout, unless it was recorded
// on another branch.
func defaultSubject(ctx context.Context, w *checkout.Workspace, r ReadinessRequest) (_ ReadinessRequest, warnings []string, err error) {
	if r.Claim != "" || r.Branch != "" {
		return r, nil, nil
	}
	mine, err := w.Client.Claims(ctx, api.ClaimFilter{Mine: true})
	if err != nil || len(mine.Claims) != 1 {
		return r, nil, cmp.Or(err, w.NeedRepo())
	}
	only := mine.Claims[0]
	if w.Repo != nil && w.Repo.Branch != "" && w.Repo.Branch != only.Branch {
		return r, []string{fmt.Sprintf("your claim %s is recorded on %s, not %s; overlane claim renew moves it", only.ID, cmp.Or(only.Branch, "no branch"), w.Repo.Branch)}, nil
	}
	r.Claim = only.ID
	return r, nil, nil
}

// landingOf returns where a done claim's work landed, unless its branch has new work since.
func (s *survey) landingOf(ctx context.Context, c api.Claim) api.Commit {
	if in := s.landed[c.Branch]; in != "" && c.State == api.StateDone {
		return cmp.Or(c.LandedIn, in)
	}
	if c.LandedIn == "" {
		return ""
	}
	// A branch that is gone has no new work.
	if now, _ := s.subject(ctx, c.Branch); now.Commit != "" && !s.contains(ctx, c.Head, now.Commit) && !s.contains(ctx, s.view.Base.Commit, now.Commit) {
		s.warn("the work of %s has landed, but %s has moved on since", c.ID, c.Branch)
		return ""
	}
	return c.LandedIn
}

func question(ctx context.Context, w *checkout.Workspace, r ReadinessRequest) (mergecheck.Question, error) {
	q := mergecheck.Question{Subject: api.Side{Ref: cmp.Or(r.Branch, "HEAD")}, Now: time.Now()}
	if r.Claim == "" {
		return q, nil
	}
	result, err := w.Client.Show(ctx, r.Claim, 0)
	q.Claim = &result.Claim
	q.Subject = api.Side{Ref: cmp.Or(q.Claim.Branch, string(q.Claim.Head)), Commit: q.Claim.Head}
	if err == nil && q.Subject.Ref == "" {
		err = api.Fail(api.CodeInvalid, "%s is on no branch; renew it in its checkout, or name a branch", r.Claim).Do(api.Action{Verb: api.DoReadiness, Branch: "BRANCH"})
	}
	return q, err
}

// judged finds the head to judge. A claim's recorded head stands in for a branch that is gone.
func (s *survey) judged(ctx context.Context, asked api.Side) (api.Side, error) {
	subject, err := s.subject(ctx, asked.Ref)
	if subject.Commit == "" && asked.Commit != "" {
		subject, err = asked, nil
	}
	if err != nil || subject.Ref == s.view.Base.Ref {
		return subject, err
	}
	if subject.Commit == "" {
		return subject, api.Fail(api.CodeFailed, "%s", s.missingRef(ctx, asked.Ref)).Do(api.Action{Verb: api.DoReadiness, Branch: asked.Ref, Fetch: true})
	}
	if s.view.Base.Commit == "" {
		s.view.Behind = s.missingRef(ctx, s.view.Base.Ref)
	}
	return subject, s.needBase()
}

func recordedReadiness(ctx context.Context, w *checkout.Workspace, q mergecheck.Question) (api.Readiness, error) {
	known, err := w.Client.Branches(ctx)
	if err != nil {
		return api.Readiness{}, err
	}
	view := mergecheck.Recorded(known)
	if open, ok := view.Find(q.Subject.Ref); ok {
		q.Subject = open.Side
	} else if q.Claim == nil {
		return api.Readiness{}, w.NeedRepo()
	}
	view.Warnings = append(view.Warnings, "outside a checkout, this is judged at the heads last reported")
	found, err := w.Client.Checks(ctx, view.LookupFor(q.Subject))
	return mergecheck.Readiness(q, view, mergecheck.NewEvidence(found.Checks)), err
}

func (s *survey) warnOfUnclaimedChanges(ctx context.Context, subject api.Side) error {
	if _, open := s.view.Find(subject.Ref); !open {
		return nil
	}
	claims, err := s.Client.Claims(ctx, api.ClaimFilter{Branch: subject.Ref, Lingering: true})
	if err != nil {
		return err
	}
	// Where git cannot list the changes, the pair with the base has failed and says why.
	changed, _ := s.Repo.Changed(ctx, s.view.Base.Commit, subject.Commit)
	for _, c := range claims.Claims {
		if covers, err := scope.NewSet(c.Scope); err == nil && c.State != api.StateQueued {
			changed = slices.DeleteFunc(changed, covers.Covers)
		}
	}
	if len(changed) > 0 {
		s.view.Warnings = append(s.view.Warnings, fmt.Sprintf("%s changed %s outside its claims: %s",
			subject.Ref, text.Count(len(changed), "file"), text.List(fileNames(changed), 10)))
	}
	return nil
}
