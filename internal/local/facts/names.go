package facts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/internal/refname"
)

// NameOf reads origin/x and refs/heads/x as x, and HEAD as the branch that is checked out.
func NameOf(clone branch.Clone, ref string) string {
	if clone.Local[ref] != "" {
		return ref
	}
	for _, prefix := range []string{"refs/heads/", "refs/remotes/" + clone.Remote + "/", clone.Remote + "/"} {
		if name, found := strings.CutPrefix(ref, prefix); found && name != "" {
			return name
		}
	}
	if ref == CheckedOut {
		return cmp.Or(clone.Branch, ref)
	}
	return ref
}

// baseNamed reads the value of --base.
func baseNamed(repo *git.Repo, input string) (string, error) {
	name := strings.TrimPrefix(strings.TrimSpace(input), "refs/heads/")
	if name == "" {
		return "", nil
	}
	if repo != nil {
		for _, remote := range repo.Remotes() {
			name = strings.TrimPrefix(strings.TrimPrefix(name, "refs/remotes/"+remote+"/"), remote+"/")
		}
	}
	if err := refname.CheckBranch(name); err != nil {
		return "", api.Invalid("--base", "%v", err)
	}
	return name, nil
}

// BaseToRecord reads a --base that is to be kept. A misspelt one would take its branch out of everybody's checks.
func BaseToRecord(ctx context.Context, repo *git.Repo, input string) (string, error) {
	name, err := baseNamed(repo, input)
	if err != nil || name == "" || repo == nil || repo.IsShallow() {
		return name, err
	}
	byRemote, err := repo.RefsByRemote(ctx)
	for _, refs := range byRemote {
		if refs.Local[name] != "" || refs.Remote[name] != "" {
			return name, err
		}
	}
	return "", cmp.Or(err, error(api.Invalid("--base", "this clone has no branch %s; fetch it first", name).
		Run("git branch", "--all")))
}

// askedCommit is the commit that a ref fixes. It is "" for a branch, whose head the rules choose, and for what a
// fetch might bring.
func askedCommit(ctx context.Context, repo *git.Repo, f branch.Facts, ref string) (api.Commit, error) {
	name := f.Asked.Branch
	switch {
	case ref == CheckedOut && (f.Head != "" || name == f.NameOfBase()):
		return f.Head, nil
	case ref != name && strings.HasSuffix(ref, f.Remote+"/"+name) && f.Remote != "" &&
		!strings.HasPrefix(ref, "refs/heads/"):
		return f.Tracking[name], nil
	case ref == "" || name == f.NameOfBase() || f.Local[name] != "" || f.Tracking[name] != "",
		name != f.Branch && slices.ContainsFunc(f.Listed(), func(r api.Branch) bool { return r.Name == name }):
		return "", nil
	}
	side, err := Resolve(ctx, repo, f.Clone, name)
	return side.Commit, err
}

// Resolve takes a ref exactly as named. Its commit is empty when a fetch might bring it.
func Resolve(ctx context.Context, repo *git.Repo, clone branch.Clone, ref string) (api.Side, error) {
	commit, err := repo.Resolve(ctx, ref)
	switch {
	case !errors.Is(err, git.ErrUnknownRef):
		return api.Side{Ref: ref, Commit: commit}, err
	case clone.Tracking[ref] != "":
		return api.Side{Ref: ref, Commit: clone.Tracking[ref]}, nil
	case refname.IsID(ref):
		return api.Side{Ref: ref, Commit: api.Commit(ref)}, nil
	case ref == clone.Branch:
		return api.Side{}, api.Fail(api.CodeInvalid, "the branch %s has no commit yet, so there is nothing to merge",
			ref).Run("git commit")
	case len(clone.Fetched) > 0:
		return api.Side{}, api.Fail(api.CodeInvalid, "%s", MissingRef(clone, ref)).
			Run("git ls-remote", "--heads", clone.Remote)
	case clone.Remote == "" || refname.CheckBranch(NameOf(clone, ref)) != nil:
		return api.Side{}, api.Fail(api.CodeInvalid, "%q is no branch or commit of this repository", ref).
			Run("git branch", "--all")
	}
	return api.Side{Ref: ref}, nil
}

// MissingRef explains a ref that gives no commit here.
func MissingRef(clone branch.Clone, ref string) string {
	switch {
	case clone.Remote == "":
		return "this repository has no " + ref
	case len(clone.Fetched) > 0:
		return fmt.Sprintf("neither this repository nor %s has %s", clone.Remote, ref)
	}
	byHand := api.Run("git fetch", clone.Remote, ref)
	if name := NameOf(clone, ref); !refname.IsID(ref) {
		byHand.Words[1] = "+refs/heads/" + name + ":refs/remotes/" + clone.Remote + "/" + name
	}
	if clone.Shallow {
		byHand.Verb = "git fetch --unshallow"
	}
	return fmt.Sprintf("%s is not in this clone: add --fetch, or run %s", ref, byHand)
}

// mayName lists the branches that a ref may mean, for the server is asked before the refs are read.
func mayName(repo *git.Repo, ref string) []string {
	names := []string{ref, strings.TrimPrefix(ref, "refs/heads/")}
	if ref == CheckedOut {
		names = []string{repo.Branch, repo.Rebasing()}
	}
	for _, remote := range repo.Remotes() {
		names = append(names, NameOf(branch.Clone{Remote: remote}, ref))
	}
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return refname.CheckBranch(name) != nil })
}

// BranchNamed gives the name under which the server knows a branch that was typed, perhaps with a remote's name.
// repo may be nil.
func BranchNamed(repo *git.Repo, typed string) string {
	name := strings.TrimPrefix(strings.TrimSpace(typed), "refs/heads/")
	if repo != nil && repo.PushRemote() != "" && repo.Branch != name {
		return strings.TrimPrefix(name, repo.PushRemote()+"/")
	}
	return name
}
