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
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
	"github.com/overlane/overlane/internal/claim"
	"github.com/overlane/overlane/internal/queue"
	"github.com/overlane/overlane/internal/server/auth"
	"github.com/overlane/overlane/internal/server/forge"
	"github.com/overlane/overlane/internal/server/store"
	"github.com/overlane/overlane/internal/text"
)

const changesNoBranch = "ignored: it changes no branch"

// Deliver applies a forge's webhook. Its signature stands in for a token.
func (s Merges) Deliver(ctx context.Context, project string, d forge.Delivery) (api.WebhookResult, error) {
	if err := checkProjectName(project); err != nil {
		return api.WebhookResult{}, err
	}
	p, err := s.store.Project(ctx, project)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return api.WebhookResult{}, err
	}
	// One answer for all three causes, so that a stranger learns nothing about projects.
	if !d.SignedBy(p.WebhookSecret) || p.Provider != d.Forge() {
		return api.WebhookResult{}, d.Refusal()
	}
	u, err := d.Update()
	if err == nil {
		err = checkUpdate(u)
	}
	if err != nil {
		return api.WebhookResult{}, err
	}
	a := Access{Project: project, Caller: auth.Forge(string(d.Forge()))}
	hash := sha256.Sum256(d.Signed())
	return locked(ctx, s.core, a, writing, func(t *transaction) (api.WebhookResult, error) {
		outcome, err := t.deliver(project, hash[:], u, a.Actor())
		return api.WebhookResult{Outcome: outcome}, err
	})
}

func checkUpdate(u forge.Update) error {
	err := text.FirstInvalid(checkBranch("default_branch", u.Repository.DefaultBranch),
		text.Line("id", u.Repository.ID, longestRef))
	switch {
	case err != nil || u.Change == "":
		return err
	case u.Pull < 0 || u.Pull > math.MaxInt32:
		return api.Invalid("number", "is out of range")
	case u.Change == forge.Deleted && u.Head == "":
		return checkBranch("ref", u.Branch)
	}
	return text.FirstInvalid(checkSide("ref", u.Branch, "sha", u.Head), checkCommit("merge_commit_sha", u.MergedAs),
		checkBranch("base", u.Target))
}

// isAbout tells a project's own repository from the others that an organisation's webhook delivers for.
func isAbout(project string, known store.Repository, r forge.Repository) bool {
	host, name, _ := strings.Cut(project, "/")
	// A forge can be served below a path.
	for strings.Count(name, "/") > 1 {
		_, name, _ = strings.Cut(name, "/")
	}
	return !strings.Contains(host, ".") || name == "" || known.ForgeID != "" && known.ForgeID == r.ID ||
		strings.EqualFold(name, r.Name) || strings.EqualFold(name, r.FormerName)
}

func (t *transaction) deliver(project string, hash []byte, u forge.Update, by api.Actor) (outcome string, err error) {
	was, err := t.repository()
	switch {
	case err != nil || u.Repository.Name == "" && u.Change == "":
		return changesNoBranch, err
	case !isAbout(project, was, u.Repository):
		return "ignored: it is about another repository", nil
	}
	if first, err := t.tx.FirstDelivery(t.ctx, hash); err != nil || !first {
		return "ignored: already delivered", err
	}
	now := was
	now.ForgeID = cmp.Or(u.Repository.ID, was.ForgeID)
	now.BaseName = cmp.Or(t.board.Settings().Policy.Base, u.Repository.DefaultBranch, was.BaseName)
	if now.BaseName != was.BaseName {
		t.board.Log(api.EventMoved, by, "the base is "+now.BaseName, t.now)
	}
	if now != was {
		err = t.tx.SaveRepository(t.ctx, now)
	}
	if err != nil || u.Change == "" {
		return changesNoBranch, err
	}
	bases, err := t.queueBases()
	if err != nil {
		return "", err
	}
	var landing []string
	if u.Change == forge.Merged {
		landing = []string{u.Branch, u.ForkRef}
	}
	err = t.editLanding(by, []string{u.Branch, u.ForkRef}, landing, func(e *branchEdits) {
		outcome = e.apply(u, now.BaseName, bases)
	})
	return outcome, err
}

func (e *branchEdits) apply(u forge.Update, projectBase string, bases map[string]queue.Base) (outcome string) {
	if u.Head = cmp.Or(u.Head, e.records[u.Branch].Pushed); u.Head == "" {
		return changesNoBranch
	}
	claims := e.claimsOn(u.Branch)
	applied := fmt.Sprintf("%s %s at %s", u.Branch, u.Change, u.Head.Short())
	// Anybody can name a fork's branch after one of ours; only its commit ties it to a claim.
	tied := u.Branch != projectBase && (e.records[u.Branch].Pull == u.Pull ||
		slices.ContainsFunc(claims, func(c *claim.Claim) bool { return c.Position.Head == u.Head }))
	if u.ForkRef != "" && !tied {
		u.Branch, claims = u.ForkRef, nil
		applied = fmt.Sprintf("%s, from a fork, %s at %s", u.Branch, u.Change, u.Head.Short())
	}
	record := e.records[u.Branch]
	switch {
	case u.Change == forge.Merged && u.Target != cmp.Or(record.With(claims).Base, projectBase):
		return "ignored: merged into a branch that is not the base"
	case u.Change == forge.Declined && record.OpenedAt.IsZero():
		return changesNoBranch
	case u.Change == forge.Merged:
		landing := api.Landing{Branch: u.Branch, Head: u.Head, In: cmp.Or(u.MergedAs, u.Head)}
		for _, c := range claims {
			if c.LandedIn == "" && (c.Position.Head == u.Head || c.EndedAt.Before(u.At)) {
				landing.Claims = append(landing.Claims, c.ID)
			}
		}
		// A delivery that is overtaken still lands its claims, but never takes the place of a later landing.
		if supersedes(u, record) || record.LandedIn == "" && len(landing.Claims) > 0 {
			e.land(landing, bases)
			break
		}
		for _, id := range landing.Claims {
			e.board.LandAlong(e.board.Find(id), landing.Head, landing.In, e.by, e.now)
		}
	}
	// A push and the opening of its pull request often share a second, and come in either order.
	opens := u.Change == forge.Pushed && u.Pull != 0 && u.Pull != record.Pull
	later := supersedes(u, record)
	if !later && !opens {
		return "ignored: a later change is already known"
	}
	kind := api.EventClosed
	if u.Change == forge.Pushed || u.Change == forge.Merged {
		kind = api.EventMoved
	}
	e.logged(u.Branch, kind, applied, func(r *branch.Record) {
		r.Pull = cmp.Or(u.Pull, r.Pull)
		if u.Change == forge.Pushed && u.Pull != 0 {
			r.Open(e.now)
			r.Target = u.Target
			if u.Target == projectBase {
				// It then follows a rename of the base.
				r.Target = ""
			}
		}
		if later {
			applyChange(r, u, e.now)
		}
	})
	return applied
}

func applyChange(r *branch.Record, u forge.Update, now time.Time) {
	r.Move(api.Position{Pushed: u.Head}, now)
	r.ProviderAt = u.At
	switch {
	case u.Change == forge.Declined:
		r.OpenedAt, r.Target = time.Time{}, ""
	case u.Change == forge.Merged:
		r.Land(u.Head, cmp.Or(u.MergedAs, u.Head), now)
		r.Closed = true
	case u.Change == forge.Deleted && r.LandedHead != u.Head:
		r.LandedHead, r.LandedIn, r.Closed = u.Head, "", true
	case u.Change == forge.Deleted:
		r.Closed = true
	case r.Closed && r.LandedIn == "":
		r.LandedHead, r.Closed = "", false
	default:
		r.Closed = false
	}
}

// supersedes orders deliveries, which a forge does not: by its own time, and within one
// second by which tip a push replaced.
func supersedes(u forge.Update, r branch.Record) bool {
	if !u.At.Equal(r.ProviderAt) {
		return u.At.After(r.ProviderAt)
	}
	return u.Before == r.Pushed || (u.Head == r.Pushed || u.InTurn) && !r.Closed || u.Created && r.Closed
}
