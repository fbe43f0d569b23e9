package github

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/forge"
	"github.com/overlane/overlane/internal/local/forge/rest"
)

// Rules adds up a branch's protection and its rulesets, all of which apply.
func (h host) Rules(ctx context.Context, name string) (forge.Rules, error) {
	var branch struct {
		Protected  bool
		Protection struct {
			Enabled bool
			Checks  struct{ Contexts []string } `json:"required_status_checks"`
		}
	}
	if err := h.Find(ctx, "/branches/"+rest.Escape(name), "branch "+name+" in", &branch); err != nil {
		return forge.Rules{}, err
	}
	r := rules{Protected: branch.Protected, Checks: branch.Protection.Checks.Contexts}
	if branch.Protection.Enabled {
		if err := h.addProtection(ctx, name, &r); err != nil {
			return forge.Rules{}, err
		}
	}
	// A plan or an Enterprise Server that has no rulesets refuses to list them.
	listed, err := rest.List[rule](ctx, h.Client, h.Repo+"/rules/branches/"+rest.Escape(name))
	if err != nil && !rest.Refused(err, http.StatusForbidden, http.StatusNotFound) {
		return forge.Rules{}, err
	}
	for _, rule := range listed {
		r.add(rule)
	}
	slices.Sort(r.Checks)
	slices.Sort(r.Unjudged)
	r.Checks, r.Unjudged = slices.Compact(r.Checks), slices.Compact(r.Unjudged)
	return forge.Rules(r), nil
}

type rules forge.Rules

// reviewRule has the names of both a ruleset and a branch's protection.
type reviewRule struct {
	Approvals      int  `json:"required_approving_review_count"`
	LastPush       bool `json:"require_last_push_approval"`
	Owners         bool `json:"require_code_owner_review"`
	OwnersOfBranch bool `json:"require_code_owner_reviews"`
	Threads        bool `json:"required_review_thread_resolution"`
}

type rule struct {
	Type       string
	Parameters struct {
		reviewRule
		Methods []api.LandMethod           `json:"allowed_merge_methods"`
		Checks  []struct{ Context string } `json:"required_status_checks"`
		Strict  bool                       `json:"strict_required_status_checks_policy"`
	}
}

func (r *rules) add(rule rule) {
	r.Protected = true
	switch p := rule.Parameters; rule.Type {
	case "pull_request":
		r.addReviews(p.reviewRule, false)
		for _, method := range rest.Allowed(true, true, true) {
			if p.Methods != nil && !slices.Contains(p.Methods, method) {
				r.Forbidden = append(r.Forbidden, method)
			}
		}
	case "required_status_checks":
		r.UpToDate = r.UpToDate || p.Strict && len(p.Checks) > 0
		for _, check := range p.Checks {
			r.Checks = append(r.Checks, check.Context)
		}
	case "required_linear_history":
		r.addReviews(reviewRule{}, true)
	case "merge_queue":
		r.Barred = "it must go through GitHub's own merge queue"
	case "creation", "deletion", "non_fast_forward":
	default:
		r.Unjudged = append(r.Unjudged, strings.ReplaceAll(rule.Type, "_", " "))
	}
}

func (r *rules) addReviews(rule reviewRule, linear bool) {
	if r.Approvals = max(r.Approvals, rule.Approvals); rule.LastPush {
		r.FreshApprovals = 1
	}
	if rule.Owners || rule.OwnersOfBranch {
		r.Unjudged = append(r.Unjudged, "approval by code owners")
	}
	if rule.Threads {
		r.Unjudged = append(r.Unjudged, "resolved conversations")
	}
	if linear {
		r.Forbidden = append(r.Forbidden, api.LandByMerge)
	}
}

// addProtection needs an administrator's token. Any other is told its own rules, and only through GraphQL.
func (h host) addProtection(ctx context.Context, branch string, r *rules) error {
	var p struct {
		Reviews reviewRule             `json:"required_pull_request_reviews"`
		Checks  struct{ Strict bool }  `json:"required_status_checks"`
		Linear  struct{ Enabled bool } `json:"required_linear_history"`
		Threads struct{ Enabled bool } `json:"required_conversation_resolution"`
	}
	err := h.Get(ctx, h.Repo+"/branches/"+rest.Escape(branch)+"/protection", &p)
	if !rest.Refused(err, http.StatusForbidden, http.StatusNotFound) {
		p.Reviews.Threads, r.UpToDate = p.Threads.Enabled, p.Checks.Strict && len(r.Checks) > 0
		r.addReviews(p.Reviews, p.Linear.Enabled)
		return err
	}
	const query = `query($owner: String!, $name: String!, $ref: String!) { repository(owner: $owner, name: $name) {
		ref(qualifiedName: $ref) { rule: refUpdateRule { approvals: requiredApprovingReviewCount
			owners: requiresCodeOwnerReviews threads: requiresConversationResolution linear: requiresLinearHistory } } } }`
	type ownRule struct {
		Approvals               int
		Owners, Threads, Linear bool
	}
	var reply struct {
		Data struct {
			Repository struct{ Ref struct{ Rule *ownRule } }
		}
	}
	owner, name, _ := strings.Cut(h.Repository, "/")
	err = h.graph.Do(ctx, http.MethodPost, "/graphql", map[string]any{
		"query": query, "variables": map[string]string{"owner": owner, "name": name, "ref": "refs/heads/" + branch},
	}, &reply)
	if own := reply.Data.Repository.Ref.Rule; own != nil {
		r.addReviews(reviewRule{Approvals: own.Approvals, Owners: own.Owners, Threads: own.Threads}, own.Linear)
		r.Unjudged = append(
			r.Unjudged,
			"any on the last push or outdated branches, which only an administrator can read",
		)
	} else {
		r.Barred = "it cannot read how many approvals the branch requires; let it read the repository's administration"
	}
	return err
}
