package claims

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/client"
	"github.com/overlane/overlane/internal/local/facts"
	"github.com/overlane/overlane/internal/local/home"
)

// startFile marks a claim that a hook or a coding tool made, and has the head at which it began. It stays
// until a conversation has finished the claim or given it up. With no id it is the folder of them all.
func startFile(w *checkout.Workspace, id api.ClaimID) string {
	if w.IsRemote() {
		return ""
	}
	return filepath.Join(w.Keys.Dir(), "automatic", string(id))
}

func tieToConversation(w *checkout.Workspace, c api.Claim) error {
	return home.WritePrivate(startFile(w, c.ID), string(w.Repo.Head))
}

// EndsWithConversation tells the claims of hooks and coding tools from those of people and their scripts.
func EndsWithConversation(w *checkout.Workspace, c api.Claim) bool {
	_, err := os.Stat(startFile(w, c.ID))
	return err == nil
}

func askedFile(w *checkout.Workspace) string { return filepath.Join(w.Keys.Dir(), "asked") }

// noteAsked marks a claim that a coding tool has asked for. If that fails, the claim lasts until it expires.
func noteAsked(w *checkout.Workspace, c api.Claim) {
	if w.Repo != nil && tieToConversation(w, c) == nil {
		_ = home.WritePrivate(askedFile(w), "")
	}
}

// JustAsked reports, to one caller, that a coding tool has asked for a claim. Not every tool tells its
// commands their conversation, so the claim is taken for that of the next hook.
func JustAsked(w *checkout.Workspace) bool { return os.Remove(askedFile(w)) == nil }

// Ending is how a conversation has ended.
type Ending struct {
	// Failure says why it did not succeed, or is "".
	Failure string
	// Owns picks its claims, live and ended, among the agent's. Nil picks them all.
	Owns func(api.Claim) bool
}

// Ended is what a conversation's end has left.
type Ended struct {
	Unfinished bool
	Warnings   []string
}

// End ends a conversation's claims: as done if it succeeded and its work is committed, and otherwise as
// unfinished. Queued claims are withdrawn, and those with no work to show are given up. Claims that
// ended earlier and have not landed follow the others, so that a resumed conversation finishes them.
func End(ctx context.Context, w *checkout.Workspace, e Ending) (ended Ended, err error) {
	open, err := openClaims(ctx, w)
	if err != nil {
		return ended, err
	}
	halfDone := map[string]bool{}
	for _, c := range open {
		if e.Owns != nil && !e.Owns(c) {
			continue
		}
		state, warnings, failure := endClaim(ctx, w, c, e.Failure, halfDone[c.Branch])
		if state == api.StateExpired {
			ended.Unfinished, halfDone[c.Branch] = true, true
		}
		ended.Warnings, err = append(ended.Warnings, warnings...), errors.Join(err, failure)
	}
	return ended, err
}

// openClaims lists the agent's live claims, and then those of its conversations that await landing.
func openClaims(ctx context.Context, w *checkout.Workspace) ([]api.Claim, error) {
	marked, _ := os.ReadDir(startFile(w, ""))
	if len(marked) == 0 && !HoldsClaims(w) {
		return nil, nil
	}
	live, err := w.Client.Claims(ctx, api.ClaimFilter{Mine: true})
	if err != nil {
		return nil, err
	}
	open := live.Claims
	// The newest goes first, so that none is granted for a moment by the end of an older one.
	slices.Reverse(open)
	for _, entry := range marked {
		id := api.ClaimID(entry.Name())
		if !id.WellFormed() || hasClaim(open, id) {
			continue
		}
		shown, err := w.Client.Show(ctx, id, 0)
		if err != nil && !client.FailedAs(err, api.CodeUnknownClaim) {
			return nil, err
		}
		if c := shown.Claim; c.LandedIn == "" && c.Fence != 0 &&
			(c.State == api.StateDone || c.State == api.StateExpired) {
			open = append(open, c)
		} else {
			_ = os.Remove(startFile(w, id))
		}
	}
	return open, nil
}

// endLeftBehind frees an automatic claim whose agent has gone on to another branch. Under a coding tool,
// the work is finished only when the conversation succeeds.
func endLeftBehind(ctx context.Context, w *checkout.Workspace, c api.Claim) error {
	failure := ""
	if w.Client.AsAgent {
		failure = "its conversation went on to another branch, and has yet to succeed"
	}
	_, _, err := endClaim(ctx, w, c, failure, false)
	return err
}

// leftWork is what a claim has to show when its conversation ends.
type leftWork struct {
	state api.State
	// failure says why the conversation did not succeed, or is "".
	failure string
	// commits says that the branch has work, and moved that its head is not the claim's.
	commits, moved bool
	// edits are uncommitted, and in tracked files. newFiles are the claim's untracked ones.
	edits, newFiles bool
	// besideHalfDone says that another claim of the branch has just been left unfinished.
	besideHalfDone bool
}

// verdict gives the claim's next state and, for unfinished work, the reason.
func (l leftWork) verdict() (state api.State, why string) {
	nothing := !l.commits && !l.edits && !l.newFiles
	switch {
	case l.state == api.StateQueued, l.state == api.StateActive && nothing:
		return api.StateReleased, ""
	case nothing, l.state == api.StateDone && !l.moved && !l.besideHalfDone:
		// An agent's own word that this very commit is done stands.
		return l.state, ""
	case l.failure != "":
		return api.StateExpired, l.failure
	case l.edits || !l.commits:
		return api.StateExpired, "its conversation ended with uncommitted edits"
	}
	return api.StateDone, ""
}

func endClaim(
	ctx context.Context, w *checkout.Workspace, c api.Claim, failure string, besideHalfDone bool,
) (state api.State, warnings []string, err error) {
	r := api.ReleaseRequest{Proof: prove(w, c.ID, api.Proof{})}
	left := leftWork{state: c.State, failure: failure, besideHalfDone: besideHalfDone}
	if c.State != api.StateQueued {
		if r.Position, err = positionFor(ctx, w, c, true); err != nil {
			return c.State, nil, err
		}
		if err := left.gather(ctx, w, c, r.Position); err != nil {
			return c.State, nil, err
		}
	}
	state, r.Reason = left.verdict()
	r.Done, r.Unfinished = state == api.StateDone, state == api.StateExpired
	r.Resumed = r.Done && c.State == api.StateExpired
	if left.edits || left.newFiles {
		if warnings, err = noteUncommitted(ctx, w, c, &r); err != nil {
			return c.State, nil, err
		}
	}
	// A claim that has ended meanwhile, or whose work was given up, has nothing left to say.
	result, err := w.Client.Release(ctx, c.ID, r)
	if err != nil && !client.FailedAs(err, api.CodeEnded) {
		return c.State, warnings, err
	}
	w.Keys.Note(result.Claim)
	if result.Claim.State != api.StateExpired {
		_ = os.Remove(startFile(w, c.ID))
	} else if c.State != api.StateExpired {
		warnings = append(warnings, fmt.Sprintf("%s is left unfinished, because %s; resume the conversation, or land "+
			"it by name", cmp.Or(result.Claim.Branch, string(c.ID)), r.Reason))
	}
	return result.Claim.State, warnings, nil
}

func (l *leftWork) gather(ctx context.Context, w *checkout.Workspace, c api.Claim, at api.Position) (err error) {
	start, _ := os.ReadFile(startFile(w, c.ID))
	l.moved = at.Head != "" && at.Head != c.Head
	if l.commits = at.Head != "" && at.Head != api.Commit(start); !l.commits && at.Head != "" {
		if l.commits, err = facts.Record(ctx, w, at); err != nil {
			return err
		}
	}
	if at.Branch != w.Repo.Branch {
		return nil
	}
	claimed, err := Uncommitted(ctx, w, c)
	if err != nil {
		return err
	}
	tracked, err := w.Repo.Dirty(ctx)
	// Others edit in the main checkout too, so there only the claim's own files count.
	if w.Repo.GitDir == w.Repo.CommonDir {
		tracked = slices.DeleteFunc(tracked, func(name string) bool { return !slices.Contains(claimed, name) })
	}
	l.edits = len(tracked) > 0
	l.newFiles = slices.ContainsFunc(claimed, func(name string) bool { return !slices.Contains(tracked, name) })
	return err
}
