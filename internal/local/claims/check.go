package claims

import (
	"context"
	"errors"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/git"
)

// Check asks who holds some scopes, of which there may be any number or none. Its
// warnings tell the agent, once, of its claims that were granted or lost since its last call.
func Check(ctx context.Context, w *checkout.Workspace, scopes []api.Scope) (api.CheckResult, error) {
	count := min(len(scopes), api.MaxScopes)
	result, err := sendCheck(ctx, w, api.CheckRequest{Scope: scopes[:count], Known: w.Keys.Known()})
	if err != nil {
		return result, err
	}
	result.Warnings = append(result.Warnings, tell(ctx, w, result.Changed)...)
	for rest := range slices.Chunk(scopes[count:], api.MaxScopes) {
		more, err := sendCheck(ctx, w, api.CheckRequest{Scope: rest})
		if err != nil {
			return result, err
		}
		for i, c := range more.Claims {
			if !hasClaim(result.Claims, c.ID) {
				result.Claims, result.Overlaps = append(result.Claims, c), append(result.Overlaps, more.Overlaps[i])
			}
		}
		listed := func(c api.Claim) bool { return hasClaim(result.Mine, c.ID) }
		result.Mine = append(result.Mine, slices.DeleteFunc(more.Mine, listed)...)
	}
	return result, nil
}

func hasClaim(claims []api.Claim, id api.ClaimID) bool {
	return slices.ContainsFunc(claims, func(c api.Claim) bool { return c.ID == id })
}

// CheckOptions say what to check: paths and lines as a user typed them, and changes that git finds.
type CheckOptions struct {
	Paths, Lines []string
	// Staged adds what the next commit would change, and Since all that changed after the branch left that ref.
	Staged bool
	Since  string
}

// CheckChanges asks about changed files whole, and compares lines only in those of which somebody holds lines.
func CheckChanges(ctx context.Context, w *checkout.Workspace, o CheckOptions) (result api.CheckResult, err error) {
	typed, warnings, err := w.ReadScopesAndLines(ctx, o.Paths, nil, o.Lines)
	if err != nil {
		return result, err
	}
	changed, err := o.changes(ctx, w)
	if err != nil {
		return result, err
	}
	whole := checkout.FileScopes(slices.Concat(changed.staged, changed.sinceBase))
	if result, err = Check(ctx, w, slices.Concat(whole, typed)); err != nil {
		return result, err
	}
	warnings = slices.Concat(result.Warnings, warnings)
	byLine := HeldByLine(result.Claims)
	rest := slices.DeleteFunc(slices.Clone(whole), func(s api.Scope) bool { return byLine[s.Pattern] })
	if len(rest) < len(whole) {
		narrowed, err := changed.linesOf(ctx, w, byLine)
		if err != nil {
			return result, err
		}
		if result, err = Check(ctx, w, slices.Concat(rest, narrowed, typed)); err != nil {
			return result, err
		}
	}
	result.Warnings = append([]string{}, warnings...)
	return result, nil
}

// HeldByLine returns the files of which some claims hold lines.
func HeldByLine(held []api.Claim) map[string]bool {
	files := map[string]bool{}
	for _, c := range held {
		for _, s := range c.Scope {
			files[s.Pattern] = files[s.Pattern] || s.Lines != nil
		}
	}
	return files
}

// changedFiles is what Staged and Since found.
type changedFiles struct {
	staged, sinceBase []string
	base              api.Commit
}

func (o CheckOptions) changes(ctx context.Context, w *checkout.Workspace) (changed changedFiles, err error) {
	if o.Staged || o.Since != "" {
		err = w.NeedRepo()
	}
	if err == nil && o.Staged {
		changed.staged, err = w.Repo.Staged(ctx)
	}
	if err != nil || o.Since == "" {
		return changed, err
	}
	if changed.base, err = w.Repo.Resolve(ctx, o.Since); errors.Is(err, git.ErrUnknownRef) {
		return changed, api.Invalid("--since", "%v", err).Run("git branch", "--all")
	} else if err == nil {
		changed.sinceBase, err = w.Repo.ChangedSince(ctx, changed.base)
	}
	return changed, err
}

// linesOf returns the changed lines of some of the files.
func (c changedFiles) linesOf(ctx context.Context, w *checkout.Workspace, files map[string]bool) ([]api.Scope, error) {
	among := func(names []string) []string {
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !files[name] })
	}
	staged, err := StagedScopes(ctx, w, among(c.staged))
	if err != nil {
		return nil, err
	}
	since, err := SinceScopes(ctx, w, c.base, among(c.sinceBase))
	return append(staged, since...), err
}
