package claims

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/facts"
	"github.com/overlane/overlane/internal/local/lines"
	"github.com/overlane/overlane/internal/scope"
)

// linesHere prepares the checkout for work on lines. Where the branch shares no commit with its
// base, HEAD has the home versions: any will do that others can read.
func linesHere(ctx context.Context, w *checkout.Workspace, base string) (lines.Checkout, error) {
	_, tips, err := facts.BaseOf(ctx, w, base)
	if err != nil {
		return lines.Checkout{}, err
	}
	fork, err := w.Repo.Fork(ctx, w.Repo.Head, tips...)
	return lines.Checkout{Repo: w.Repo, Fork: cmp.Or(fork, w.Repo.Head), Cloned: !w.Local}, err
}

// locate places lines as a user numbers them in the file's home version. With no worktree to
// count in, they stay as they are.
func locate(
	ctx context.Context, w *checkout.Workspace, scopes []api.Scope, base string,
) ([]api.Scope, []string, error) {
	if w.Repo == nil || w.Repo.Root == "" || !slices.ContainsFunc(scopes, lines.Unlocated) {
		return scopes, nil, nil
	}
	here, err := linesHere(ctx, w, base)
	if err != nil {
		return nil, nil, err
	}
	return here.Locate(ctx, scopes)
}

// ChangedScopes returns what the branch has changed against its base, uncommitted work included.
func ChangedScopes(ctx context.Context, w *checkout.Workspace, base string) ([]api.Scope, error) {
	name, tips, err := facts.BaseOf(ctx, w, base)
	if err != nil {
		return nil, err
	}
	fork, err := w.Repo.Fork(ctx, w.Repo.Head, tips...)
	if err != nil {
		return nil, err
	}
	if fork == "" {
		return nil, api.Invalid("--changed",
			"this checkout shares no commit with the base %s; fetch it, or name the base with --base", name)
	}
	paths, err := w.Repo.ChangedSince(ctx, fork)
	if err != nil {
		return nil, err
	}
	return lines.Checkout{Repo: w.Repo, Fork: fork, Cloned: !w.Local}.Changed(ctx, paths)
}

// EditScopes returns one scope for each edit: the lines that it changes or, where those cannot be told, the file.
func EditScopes(ctx context.Context, w *checkout.Workspace, edits []lines.Edit) ([]api.Scope, error) {
	here, err := linesHere(ctx, w, "")
	if err != nil {
		return nil, err
	}
	return withinLimits(here.Edited(ctx, edits))
}

// StagedScopes is EditScopes for what the next commit would change in some files.
func StagedScopes(ctx context.Context, w *checkout.Workspace, paths []string) ([]api.Scope, error) {
	here, err := linesHere(ctx, w, "")
	if err != nil {
		return nil, err
	}
	return withinLimits(here.Staged(ctx, paths))
}

// SinceScopes is EditScopes for what has changed in some files since the branch left a commit.
func SinceScopes(ctx context.Context, w *checkout.Workspace, since api.Commit, paths []string) ([]api.Scope, error) {
	fork, err := w.Repo.Fork(ctx, w.Repo.Head, since)
	if err != nil {
		return nil, err
	}
	return withinLimits(lines.Checkout{Repo: w.Repo, Fork: fork}.Changed(ctx, paths))
}

// withinLimits takes files whole once their ranges would be more than a request may have.
func withinLimits(scopes []api.Scope, err error) ([]api.Scope, error) {
	room := api.MaxLineRanges
	for i, s := range scopes {
		if s.Lines != nil && len(s.Ranges) > room {
			scopes[i].Lines = nil
		} else if s.Lines != nil {
			room -= len(s.Ranges)
		}
	}
	return scopes, err
}

// translating sends a request until its lines are translated into every version that the server
// asks for. A further round is needed only when a claim on yet another version has just arrived.
func translating[T any](
	ctx context.Context, w *checkout.Workspace, scopes []api.Scope, send func([]api.Scope) (T, error),
) (T, error) {
	const mostRounds = 20
	for round := 1; ; round++ {
		result, err := send(scopes)
		failure, _ := errors.AsType[*api.Failure](err)
		if failure == nil || failure.Cause.Code != api.CodeUntranslated || w.Repo == nil || round == mostRounds {
			return result, err
		}
		if scopes, err = lines.Translate(ctx, w.Repo, scopes, failure.Versions); err != nil {
			return result, err
		}
	}
}

// sendCheck is the client's Check for scopes that may have lines.
func sendCheck(ctx context.Context, w *checkout.Workspace, r api.CheckRequest) (_ api.CheckResult, err error) {
	if r.Scope, _, err = locate(ctx, w, r.Scope, ""); err != nil {
		return api.CheckResult{}, err
	}
	return translating(ctx, w, r.Scope, func(scopes []api.Scope) (api.CheckResult, error) {
		r.Scope = scopes
		return w.Client.Check(ctx, r)
	})
}

// sendWiden adds scopes, which may have lines, to one of the agent's claims.
func sendWiden(ctx context.Context, w *checkout.Workspace, id api.ClaimID, more []api.Scope) (api.ClaimResult, error) {
	return translating(ctx, w, more, func(scopes []api.Scope) (api.ClaimResult, error) {
		return w.Client.Widen(ctx, id, api.WidenRequest{Proof: prove(w, id, api.Proof{}), Scope: scopes})
	})
}

// Uncovered returns the files, or lines of files, that none of the claims has in full.
func Uncovered(ctx context.Context, w *checkout.Workspace, scopes []api.Scope, held []api.Claim) []api.Scope {
	scopes = slices.Clone(scopes)
	drop := func(covered []api.Scope) {
		if set, err := scope.NewSet(covered); err == nil {
			scopes = slices.DeleteFunc(scopes, set.Contains)
		}
	}
	var all []api.Scope
	for _, c := range held {
		all = append(all, c.Scope...)
		drop(c.Scope)
	}
	if w.Repo != nil {
		// Without git's help, the claims still cover what they name.
		moved, _ := lines.Covering(ctx, w.Repo, all, scopes)
		drop(moved)
	}
	return scopes
}

// InTheWayOf returns the overlaps of a Check that lie on some of the scopes which it was asked about.
func InTheWayOf(ctx context.Context, w *checkout.Workspace, scopes []api.Scope, checked api.CheckResult) []api.Overlap {
	var found []api.Overlap
	for chunk := range slices.Chunk(inVersionsOf(ctx, w, scopes, checked.Claims), api.MaxScopes) {
		asked, _ := scope.NewSet(chunk) // The server has accepted these scopes, and made the others.
		for i, c := range checked.Claims {
			held, _ := scope.NewSet(c.Scope)
			o, listed := checked.Overlaps[i], func(o api.Overlap) bool { return o.Claim == c.ID }
			m, met := asked.Meeting(held)
			// The server has more versions of a claim's lines than it shows, so it knows better.
			if m.Reason == "" || m.Path != o.Example {
				o.Example, o.Lines, o.Asked, o.Reason = m.Path, m.Theirs, m.Ours, m.Reason
			}
			if met && !slices.ContainsFunc(found, listed) {
				found = append(found, o)
			}
		}
	}
	return found
}

// inVersionsOf returns a copy of the scopes that can be compared here with the claims' lines. What
// git cannot translate stays as it was, and so overlaps them.
func inVersionsOf(ctx context.Context, w *checkout.Workspace, scopes []api.Scope, claims []api.Claim) []api.Scope {
	var homes []api.FileVersion
	for _, c := range claims {
		for _, s := range c.Scope {
			if s.Lines != nil && len(s.Versions) > 0 {
				homes = append(homes, api.FileVersion{Path: s.Pattern, Blob: s.Versions[0].Blob})
			}
		}
	}
	if len(homes) > 0 && w.Repo != nil {
		if translated, err := lines.Translate(ctx, w.Repo, scopes, homes); err == nil {
			return translated
		}
	}
	return slices.Clone(scopes)
}
