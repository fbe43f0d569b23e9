package service

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/claim"
	"github.com/overlane/overlane/internal/mergecheck"
	"github.com/overlane/overlane/internal/server/forge/github"
	"github.com/overlane/overlane/internal/server/store"
)

// Deliver applies a GitHub webhook. Its signature stands in for a token.
func (s Merges) Deliver(ctx context.Context, project string, d github.Delivery) (api.WebhookResult, error) {
	if err := checkProjectName(project); err != nil {
		return api.WebhookResult{}, err
	}
	p, err := s.store.Project(ctx, project)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return api.WebhookResult{}, err
	}
	// One answer for all three causes, so that a stranger learns nothing about projects.
	if !d.SignedBy(p.WebhookSecret) {
		return api.WebhookResult{}, api.Fail(api.CodeUnauthenticated, "X-Hub-Signature-256 is wrong, or this is not a GitHub project")
	}
	u, err := d.Update()
	if err != nil || u == nil {
		return api.WebhookResult{Outcome: "ignored: it changes no branch"}, err
	}
	if err := checkUpdate(*u); err != nil {
		return api.WebhookResult{}, err
	}
	// An organisation's webhook also delivers for its other repositories.
	if host, repository, _ := strings.Cut(project, "/"); strings.Contains(host, ".") && repository != "" && !strings.EqualFold(repository, u.Repository) {
		return api.WebhookResult{Outcome: "ignored: it is about another repository"}, nil
	}

	a := Access{Project: project, Caller: Caller{trusted: true}}
	a.Principal, a.Role = "github", api.RoleEditor
	// The delivery's id is not signed, so a repeat is known by its body.
	hash := sha256.Sum256(d.Body)
	return locked(ctx, s.core, a, needs{permission: ToWrite, alone: true}, func(t *transaction) (api.WebhookResult, error) {
		if first, err := t.tx.FirstDelivery(t.ctx, hash[:]); err != nil || !first {
			return api.WebhookResult{Outcome: "ignored: already delivered"}, err
		}
		outcome, err := t.applyUpdate(*u, a.Actor())
		return api.WebhookResult{Outcome: outcome}, err
	})
}

func checkUpdate(u github.Update) error {
	if u.Pull < 0 || u.Pull > math.MaxInt32 {
		return api.Invalid("number", "is out of range")
	}
	return cmp.Or(checkSide("ref", u.Branch, "sha", u.Head), checkCommit("merge_commit_sha", u.MergedAs), checkBranch("default_branch", u.DefaultBranch))
}

func (t *transaction) applyUpdate(u github.Update, by api.Actor) (outcome string, err error) {
	base, err := t.baseName()
	if err == nil && base == "" {
		base, err = u.DefaultBranch, t.tx.SaveBaseName(t.ctx, u.DefaultBranch)
	}
	if err != nil {
		return "", err
	}
	claims := slices.DeleteFunc(t.board.Unlanded(), func(c *claim.Claim) bool { return c.Position.Branch != u.Branch })
	if u.Fork {
		records, err := t.tx.BranchRecords(t.ctx, []string{u.Branch})
		// Anybody can name a fork's branch after one of ours; only its commit ties it to a claim.
		tied := records[u.Branch].Pull == u.Pull || slices.ContainsFunc(claims, func(c *claim.Claim) bool { return c.Position.Head == u.Head })
		if err != nil || !tied || u.Branch == base {
			return "ignored: no claim is on that fork's branch", err
		}
	}
	if u.Change == github.Merged && u.MergedInto != base {
		return "ignored: merged into a branch that is not the base", nil
	}

	kind := map[github.Change]api.EventKind{github.Pushed: api.EventMoved, github.Deleted: api.EventClosed, github.Merged: api.EventLanded}[u.Change]
	applied := fmt.Sprintf("%s %s at %s", u.Branch, u.Change, u.Head.Short())
	outcome = "ignored: a later change is already known"
	err = t.editBranch(u.Branch, by, kind, applied, func(r *mergecheck.Record) {
		if !supersedes(u, *r) {
			return
		}
		outcome = applied
		r.Pushed, r.PushedAt, r.ProviderAt, r.Pull = u.Head, t.now, u.At, cmp.Or(u.Pull, r.Pull)
		if u.Change != github.Pushed {
			r.LandedHead, r.Closed = u.Head, true
		} else if r.Closed {
			r.LandedHead, r.Closed = "", false
		}
	})
	if u.Change == github.Merged {
		for _, c := range claims {
			if c.Position.Head == u.Head || c.EndedAt.Before(u.At) {
				t.board.Land(c, u.Head, cmp.Or(u.MergedAs, u.Head), by, t.now)
			}
		}
	}
	return outcome, err
}

// supersedes orders deliveries, which GitHub does not: by its own time, and within one
// second by which tip a push replaced.
func supersedes(u github.Update, r mergecheck.Record) bool {
	if !u.At.Equal(r.ProviderAt) {
		return u.At.After(r.ProviderAt)
	}
	return u.Before == r.Pushed || u.Head == r.Pushed && !r.Closed
}
