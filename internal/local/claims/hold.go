package claims

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/checks"
	"github.com/overlane/overlane/internal/local/facts"
	"github.com/overlane/overlane/internal/text"
)

// conversationSecret lets the checkout's own person, and no agent, act for a conversation in it.
func conversationSecret(w *checkout.Workspace, c api.Claim) string {
	if w.Client.AsAgent || !w.HasConversation(c.Holder.Agent) || !strings.HasPrefix(c.Holder.Agent, w.Client.Agent) {
		return ""
	}
	return w.KeysOf(c.Holder.Agent).Secret(c.ID)
}

// Secret returns the secret that this agent has for a claim, or "".
func Secret(w *checkout.Workspace, id api.ClaimID) string {
	carried := checkout.Env("OVERLANE_CLAIM_SECRET")
	if secret := w.Keys.Secret(id); secret != "" || w.Repo == nil || api.ClaimIDFor(carried) == id {
		return cmp.Or(secret, carried)
	}
	// An agent with a name of its own may have made the claim in another worktree.
	for _, keys := range w.KeysElsewhere() {
		if secret := keys.Secret(id); secret != "" {
			return secret
		}
	}
	return carried
}

// Renewal asks for a renewal. An empty secret stands for the stored one.
type Renewal struct {
	api.Proof
	TTL api.Duration
	// Automatic marks one that nobody asked for, which does not move the claim to another branch.
	Automatic bool
}

// Renew restarts a claim's lease and records where its branch stands.
func Renew(ctx context.Context, w *checkout.Workspace, c api.Claim, r Renewal) (api.ClaimResult, error) {
	position, err := positionFor(ctx, w, c, r.Automatic)
	if err != nil {
		return api.ClaimResult{}, err
	}
	if w.Task != "" {
		r.TTL = api.Duration(SupervisedLease)
	}
	request := api.RenewRequest{Proof: prove(w, c.ID, r.Proof), Position: position, TTL: r.TTL}
	result, err := w.Client.Renew(ctx, c.ID, request)
	if err == nil {
		var notes []string
		result.Claim, notes = follow(ctx, w, result.Claim)
		result.Warnings = append(result.Warnings, notes...)
	}
	if r.Automatic && c.State == api.StateActive {
		// The hand-off was given with the grant, and working it out again takes git.
		result.Handoff = []api.Handoff{}
	}
	return noteResultOrEnd(ctx, w, noteMove(c, result), err)
}

// noteMove warns of a claim that followed the checkout, since its old branch drops out of the checks.
func noteMove(before api.Claim, result api.ClaimResult) api.ClaimResult {
	if now := result.Claim.Branch; before.Branch != "" && now != "" && now != before.Branch {
		result.Warnings = append(result.Warnings, text.Moved(before.ID, before.Branch, now))
	}
	return result
}

// Release ends a claim as r says. It adds the position and, if there is none, the stored secret.
func Release(
	ctx context.Context, w *checkout.Workspace, c api.Claim, r api.ReleaseRequest,
) (result api.ClaimResult, err error) {
	r.Secret = cmp.Or(r.Secret, conversationSecret(w, c))
	r.Proof = prove(w, c.ID, r.Proof)
	if w.Task != "" && r.Done {
		r = api.ReleaseRequest{Proof: r.Proof, Unfinished: true, Reason: offeredBySupervisor, Hold: r.Hold}
	}
	var warnings []string
	if r.Done || r.Unfinished {
		if r.Position, err = positionFor(ctx, w, c, false); err != nil {
			return result, err
		}
		if warnings, err = noteUncommitted(ctx, w, c, &r); err != nil {
			warnings = []string{"it is unknown whether all is committed: " + err.Error()}
		}
	}
	result, err = w.Client.Release(ctx, c.ID, r)
	result.Warnings = append(result.Warnings, warnings...)
	if err == nil && (r.Done || r.Unfinished) && w.Repo != nil && r.Branch != "" && r.Head != "" &&
		len(w.Keys.Known()) <= 1 {
		// Record whose commits these are now, before another branch can take them in. If this fails, the next
		// command that reads the branch infers it.
		_, _ = facts.Record(ctx, w, r.Position)
	}
	if r.Unfinished {
		// The server's advice is for a lease that was lost by accident.
		result.Advise(api.Action{})
	} else if err == nil && r.Done && result.Claim.State == api.StateDone {
		adviseOffered(ctx, w, &result)
	}
	return noteResultOrEnd(ctx, w, noteMove(c, result), err)
}

// adviseOffered gives the next step for a branch that this release has offered: to push it if need be, or else to wait.
func adviseOffered(ctx context.Context, w *checkout.Workspace, result *api.ClaimResult) {
	name := result.Claim.Branch
	if name == "" {
		return
	}
	q, err := w.Client.Queue(ctx, api.QueueFilter{Branch: name})
	e, open := q.Find(name)
	if err != nil || !open || e.Offered == nil {
		return
	}
	wait := api.Action{Verb: api.DoQueueWait, Branch: name, Claim: result.Claim.ID}
	if w.Repo != nil && w.Repo.Branch == name {
		wait.Branch = ""
	}
	result.Advise(wait)
	if e.Action == nil || e.Action.Verb != "git push" || w.Repo == nil {
		return
	}
	// Only git can tell what kind of push it takes.
	if verdict, err := checks.Readiness(ctx, w, checks.ReadinessRequest{Branch: wait.Branch}); err == nil &&
		verdict.Action != nil {
		result.Advise(*verdict.Action)
	}
}

func prove(w *checkout.Workspace, id api.ClaimID, proof api.Proof) api.Proof {
	if proof.Secret == "" {
		proof.Secret = Secret(w, id)
	}
	return proof
}

// noteResultOrEnd is noteResult for a call that may have found the claim ended.
func noteResultOrEnd(
	ctx context.Context, w *checkout.Workspace, result api.ClaimResult, err error,
) (api.ClaimResult, error) {
	if err == nil {
		return noteResult(ctx, w, result), nil
	}
	if failure, ok := errors.AsType[*api.Failure](err); ok && failure.Claim != nil {
		w.Keys.Note(*failure.Claim)
	}
	return result, err
}
