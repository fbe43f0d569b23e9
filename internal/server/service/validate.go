package service

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/refname"
	"github.com/overlane/overlane/internal/scope"
	"github.com/overlane/overlane/internal/text"
)

// Everything is validated before it reaches a lane: one NUL in one request would abort
// the transaction of its whole group.

const longestRef = 1024

func checkProjectName(name string) error {
	if name == "." || name == ".." {
		return api.Invalid("project", "%q cannot be a project's name", name)
	}
	return text.Name("project", name)
}

// checkBranch allows an empty name.
func checkBranch(field, name string) error {
	if length := utf8.RuneCountInString(name); length > longestRef {
		return api.Invalid(field, "is %d characters long; the limit is %d", length, longestRef)
	}
	if err := refname.CheckBranch(name); err != nil && name != "" {
		return api.Invalid(field, "%v", err)
	}
	return nil
}

// checkCommit allows an empty id.
func checkCommit(field string, id api.Commit) error {
	if id != "" && !refname.IsID(id) {
		return api.Invalid(field, "is not a full commit id in lower-case hex")
	}
	return nil
}

func required[T ~string](field string, value T) error {
	if value == "" {
		return api.Invalid(field, "is required")
	}
	return nil
}

func requiredBranch(field, name string) error {
	return text.FirstInvalid(required(field, name), checkBranch(field, name))
}

func requiredCommit(field string, id api.Commit) error {
	return text.FirstInvalid(required(field, id), checkCommit(field, id))
}

func checkPosition(p api.Position) error {
	return text.FirstInvalid(
		checkBranch("branch", p.Branch),
		checkCommit("head", p.Head),
		checkCommit("pushed", p.Pushed),
		checkBranch("base", p.Base),
		text.Line("uncommitted", p.Uncommitted, longestRef),
		text.Line("remote", p.Remote, longestRef),
	)
}

func readScope(field string, scopes []api.Scope) (scope.Set, error) {
	if len(scopes) == 0 {
		return scope.Set{}, api.Invalid(field, "name at least one file, directory or glob")
	}
	set, err := scope.NewSet(scopes)
	if err != nil {
		return set, api.Invalid(field, "%v", err)
	}
	return set, nil
}

// readPathFilter returns a test that passes everything when no path is named.
func readPathFilter(f api.PathFilter) (func(scope.Set) bool, error) {
	if f.Path == "" {
		return func(scope.Set) bool { return true }, nil
	}
	wanted, err := readScope("path", []api.Scope{{Kind: cmp.Or(f.PathKind, api.ScopeDirectory), Pattern: f.Path}})
	return func(s scope.Set) bool { _, ok := wanted.Overlap(s); return ok }, err
}

func pageSize(limit, fallback int) (int, error) {
	if limit < 0 || limit > api.MaxPageSize {
		return 0, api.Invalid("limit", "must be between 1 and %d", api.MaxPageSize)
	}
	return cmp.Or(limit, fallback), nil
}

// within moves the blame for a failure under a field, such as an entry of a list.
func within(err error, format string, args ...any) error {
	failure, ok := errors.AsType[*api.Failure](err)
	if !ok {
		return err
	}
	parent := fmt.Sprintf(format, args...)
	return api.Invalid(strings.TrimSuffix(parent+"."+failure.Cause.Field, "."), "%s",
		strings.TrimPrefix(failure.Cause.Message, failure.Cause.Field+": "))
}

// checkText allows any number of lines.
func checkText(field, value string, mostBytes int) error {
	if len(value) > mostBytes || strings.ContainsRune(value, 0) {
		return api.Invalid(field, "may have %d bytes, and no NUL", mostBytes)
	}
	return nil
}

func checkHeads(heads []api.Side) error {
	for i, head := range heads {
		if err := checkHead(fmt.Sprintf("heads[%d]", i), head); err != nil {
			return err
		}
	}
	return nil
}

// checkHead allows any revision as the name, since a lander may be told to land one.
func checkHead(field string, side api.Side) error {
	return text.FirstInvalid(required(field+".ref", side.Ref), text.Line(field+".ref", side.Ref, longestRef),
		requiredCommit(field+".commit", side.Commit))
}

func checkSide(branchField, name, commitField string, commit api.Commit) error {
	return text.FirstInvalid(requiredBranch(branchField, name), requiredCommit(commitField, commit))
}

func checkNames(field string, names []string) (err error) {
	if len(names) > api.MaxPageSize {
		return api.Invalid(field, "may name at most %d branches", api.MaxPageSize)
	}
	for _, name := range names {
		err = text.FirstInvalid(err, requiredBranch(field, name))
	}
	return err
}

func checkCommits(field string, ids []api.Commit) (err error) {
	if len(ids) > api.MaxLookupCommits {
		return api.Invalid(field, "may name at most %d commits", api.MaxLookupCommits)
	}
	for _, id := range ids {
		err = text.FirstInvalid(err, requiredCommit(field, id))
	}
	return err
}
