package policy

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/scope"
	"github.com/overlane/overlane/internal/text"
)

// checkApproval allows an empty value.
func checkApproval(approval api.ApprovalPolicy) error {
	if approval == "" {
		return nil
	}
	return text.OneOf("approval", approval, api.ApprovalNone, api.ApprovalPerson)
}

func (r Rules) putApproval(path string, change api.RuleChange) error {
	switch inherit := slices.Contains(change.Inherit, api.LimitApproval); {
	case change.Approval != "" && inherit:
		return errGivenAndInherited()
	case change.Approval != "" && path == "":
		return api.Invalid("approval", "a rule sets it for a path; for the whole project it is the policy").
			Run("overlane policy set", "--approval", string(change.Approval))
	case change.Approval != "":
		r.approvals[path] = change.Approval
	case inherit:
		delete(r.approvals, path)
	}
	return checkApproval(change.Approval)
}

// ApprovalRules spells out all that Guarded depends on. It is "" when no rule sets an approval, so that the policy
// decides whatever the files.
func (s Settings) ApprovalRules() string {
	if len(s.Rules.approvals) == 0 {
		return ""
	}
	lines := []string{string(cmp.Or(s.Policy.Approval, api.ApprovalNone))}
	for _, path := range slices.Sorted(maps.Keys(s.Rules.approvals)) {
		lines = append(lines, string(s.Rules.approvals[path])+" "+path)
	}
	return strings.Join(lines, "\n")
}

// Guarded returns the first of some files whose change needs a person's approval, or "". The narrowest rule around a
// file decides, and otherwise the policy.
func (s Settings) Guarded(files []string) string {
	for _, file := range files {
		clean := norm.NFC.String(file)
		var approval api.ApprovalPolicy
		for path := clean; path != "" && approval == ""; path = scope.Parent(path) {
			approval = s.Rules.approvals[path]
		}
		// A file or link in the place of a directory changes all that the directory held.
		for path, inner := range s.Rules.approvals {
			if inner == api.ApprovalPerson && below(path, clean) {
				approval = inner
			}
		}
		if cmp.Or(approval, s.Policy.Approval) == api.ApprovalPerson {
			return file
		}
	}
	return ""
}
