// Package gitea is a repository on Gitea.
package gitea

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/forge"
	"github.com/overlane/overlane/internal/local/forge/rest"
)

type host struct{ *rest.Client }

// New makes no request.
func New(site rest.Site) forge.Host {
	c := rest.New(site, site.URL+"/api/v1")
	c.PageSizeName, c.PageSize = "limit", 50
	return host{c}
}

func (h host) Access(ctx context.Context) (forge.Access, error) {
	var repo struct {
		DefaultBranch string `json:"default_branch"`
		Permissions   struct{ Push bool }
		Merge         bool `json:"allow_merge_commits"`
		Squash        bool `json:"allow_squash_merge"`
		Rebase        bool `json:"allow_rebase"`
	}
	if err := h.Find(ctx, "", "repository", &repo); err != nil {
		return forge.Access{}, err
	}
	a := forge.Access{DefaultBranch: repo.DefaultBranch, Methods: rest.Allowed(repo.Merge, repo.Squash, repo.Rebase)}
	if !repo.Permissions.Push {
		a.Missing = append(a.Missing, "write access")
	}
	// Gitea does not list a token's scopes. It checks them before it finds that nothing has the number 0.
	for _, probe := range []struct{ scope, method, path string }{
		{"read:user", http.MethodGet, "/user"},
		{"write:repository", http.MethodPatch, h.PullPath(0)},
		{"write:issue", http.MethodPatch, h.Repo + "/issues/0"},
	} {
		err := h.Do(ctx, probe.method, probe.path, struct{}{}, nil)
		if rest.Refused(err, http.StatusForbidden) {
			a.Missing = append(a.Missing, "the scope "+probe.scope)
		} else if err != nil && !rest.Refused(err, http.StatusNotFound) {
			return a, err
		}
	}
	return a, nil
}

func (h host) Rules(ctx context.Context, name string) (forge.Rules, error) {
	var branch struct {
		Protected bool
		Approvals int      `json:"required_approvals"`
		Checked   bool     `json:"enable_status_check"`
		Checks    []string `json:"status_check_contexts"`
		MayMerge  bool     `json:"user_can_merge"`
		// Only the repository's administrators get the rule's name, and may read the rest of it.
		Rule string `json:"effective_branch_protection_name"`
	}
	if err := h.Find(ctx, "/branches/"+rest.Escape(name), "branch "+name+" in", &branch); err != nil {
		return forge.Rules{}, err
	}
	r := forge.Rules{Protected: branch.Protected, Approvals: branch.Approvals, Globs: true}
	if branch.Checked {
		if r.Checks = branch.Checks; len(r.Checks) == 0 {
			r.Checks = []string{"*"}
		}
	}
	if !branch.MayMerge {
		r.Barred = "its user is not among those who may merge"
	}
	if branch.Rule == "" {
		if r.Protected {
			r.Unjudged = []string{"any on stale approvals or outdated branches, which only an administrator can read"}
		}
		return r, nil
	}
	var rule struct {
		IgnoreStale bool `json:"ignore_stale_approvals"`
		UpToDate    bool `json:"block_on_outdated_branch"`
	}
	err := h.Get(ctx, h.Repo+"/branch_protections/"+url.PathEscape(branch.Rule), &rule)
	if r.UpToDate = rule.UpToDate; rule.IgnoreStale {
		r.FreshApprovals = r.Approvals
	}
	return r, err
}

// Pull gives a merged pull request the head that was merged, where Gitea gives its branch's present one.
func (h host) Pull(ctx context.Context, number int) (forge.Pull, error) {
	p, err := h.Client.Pull(ctx, number)
	if err != nil || p.State != forge.PullMerged {
		return p, err
	}
	var refs []struct{ Object struct{ SHA api.Commit } }
	if err = h.Get(ctx, h.Repo+"/git/"+p.Ref, &refs); len(refs) > 0 {
		p.Head = refs[0].Object.SHA
	}
	return p, err
}

func (h host) Reviews(ctx context.Context, p forge.Pull) ([]forge.Review, error) {
	listed, err := rest.List[struct {
		User                       rest.Account
		State                      string
		Head                       api.Commit `json:"commit_id"`
		Official, Stale, Dismissed bool
	}](ctx, h.Client, h.PullPath(p.Number)+"/reviews")
	// Only administrators may ask for a user's access. Those who can be assigned are the nearest that others get.
	var writers []rest.Account
	if err == nil && len(listed) > 0 {
		err = h.Get(ctx, h.Repo+"/assignees", &writers)
	}
	var reviews []forge.Review
	for _, w := range listed {
		verdict := map[string]forge.Verdict{"APPROVED": forge.Approved, "REQUEST_CHANGES": forge.ChangesRequested}[w.State]
		if verdict == "" {
			continue
		} else if w.Dismissed {
			verdict = forge.Dismissed
		}
		reviews = append(reviews, forge.Review{
			By: w.User.Login, Head: w.Head, Verdict: verdict, Stale: w.Stale,
			Counts: w.Official, Writer: w.Official && slices.Contains(writers, w.User),
		})
	}
	return reviews, err
}

func (h host) RequestMerge(ctx context.Context, _ forge.Pull, m forge.Merge) (forge.MergeResult, error) {
	err := h.Do(ctx, http.MethodPost, h.PullPath(m.Number)+"/merge", map[string]string{
		"Do":                string(m.Method),
		"head_commit_id":    string(m.Head),
		"MergeTitleField":   m.Title,
		"MergeMessageField": m.Message,
	}, nil)
	if !rest.Refused(err, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusConflict) {
		return forge.MergeResult{Outcome: forge.Merged}, err
	}
	result := forge.MergeResult{Outcome: forge.RuleUnmet, Reason: err.Error()}
	said := result.Reason
	switch behind := strings.Contains(said, "behind the base"); {
	case strings.Contains(said, "try again later"), strings.Contains(said, "out of date"), behind && m.UpToDate:
		result.Outcome = forge.NotYet
	case behind:
		result.Outcome = forge.Conflict
	case rest.Refused(err, http.StatusConflict) && !strings.Contains(said, "PushRejected"):
		result = forge.MergeResult{Outcome: forge.Conflict, Reason: fmt.Sprintf("the %s has conflicts", m.Method)}
	}
	return result, nil
}
