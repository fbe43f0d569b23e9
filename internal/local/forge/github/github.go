// Package github is a repository on GitHub or GitHub Enterprise.
package github

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/forge"
	"github.com/overlane/overlane/internal/local/forge/rest"
)

type host struct {
	*rest.Client
	graph   *rest.Client
	writers *forge.Memo[string, bool]
}

// New makes no request.
func New(site rest.Site) forge.Host {
	restURL, graphURL := site.URL+"/api/v3", site.URL+"/api"
	if name := strings.TrimPrefix(site.URL, "https://"); name == "github.com" || strings.HasSuffix(name, ".ghe.com") {
		restURL, graphURL = "https://api."+name, "https://api."+name
	}
	c := rest.New(site, restURL)
	c.PageSizeName, c.PageSize = "per_page", 100
	c.Header.Set("Accept", "application/vnd.github+json")
	c.Header.Set("X-GitHub-Api-Version", "2022-11-28")
	// GitHub allows 80 writes in a minute.
	c.Writes = rate.NewLimiter(1, 15)
	return host{c, rest.New(site, graphURL), forge.NewMemo[string, bool](site.Clock, time.Minute)}
}

func (h host) Access(ctx context.Context) (forge.Access, error) {
	var repo struct {
		DefaultBranch string `json:"default_branch"`
		Permissions   struct{ Push bool }
		// Only a token that may write the contents is shown the methods.
		Merge  *bool `json:"allow_merge_commit"`
		Squash bool  `json:"allow_squash_merge"`
		Rebase bool  `json:"allow_rebase_merge"`
	}
	if err := h.Find(ctx, "", "repository", &repo); err != nil {
		return forge.Access{}, err
	}
	a := forge.Access{DefaultBranch: repo.DefaultBranch}
	// The permissions are a user's, and say nothing of an app.
	user, err := h.User(ctx)
	if repo.Merge == nil || user != "" && !repo.Permissions.Push {
		a.Missing = []string{"write access"}
	} else {
		a.Methods = rest.Allowed(*repo.Merge, repo.Squash, repo.Rebase)
	}
	return a, err
}

func (h host) Reviews(ctx context.Context, p forge.Pull) ([]forge.Review, error) {
	listed, err := rest.List[struct {
		User  rest.Account
		State string
		Head  api.Commit `json:"commit_id"`
	}](ctx, h.Client, h.PullPath(p.Number)+"/reviews")
	var reviews []forge.Review
	for _, w := range listed {
		verdict := map[string]forge.Verdict{
			"APPROVED": forge.Approved, "CHANGES_REQUESTED": forge.ChangesRequested, "DISMISSED": forge.Dismissed,
		}[w.State]
		if verdict == "" || w.User.Login == "" {
			continue
		}
		writer, err := h.writers.Load(w.User.Login, func() (bool, error) { return h.mayWrite(ctx, w.User.Login) })
		if err != nil {
			return nil, err
		}
		reviews = append(reviews, forge.Review{
			By: w.User.Login, Head: w.Head, Verdict: verdict, Counts: writer, Writer: writer, Stale: w.Head != p.Head,
		})
	}
	return reviews, err
}

func (h host) mayWrite(ctx context.Context, user string) (bool, error) {
	var has struct{ Permission string }
	err := h.Get(ctx, h.Repo+"/collaborators/"+url.PathEscape(user)+"/permission", &has)
	if rest.Refused(err, http.StatusNotFound) {
		return false, nil
	}
	return has.Permission == "write" || has.Permission == "admin", err
}

func (h host) Checks(ctx context.Context, commit api.Commit) ([]forge.Check, error) {
	checks, err := h.Client.Checks(ctx, commit)
	if err != nil {
		return nil, err
	}
	type name struct {
		Name string
		App  struct{ ID int64 }
	}
	type run struct {
		name
		ID         int64
		Conclusion string
		URL        string `json:"html_url"`
		Output     struct{ Title string }
	}
	runs, err := rest.Pages(ctx, h.Client, h.Repo+"/commits/"+rest.Escape(string(commit))+"/check-runs",
		func(page struct {
			Runs []run `json:"check_runs"`
		}) []run {
			return page.Runs
		})
	// A workflow that is started again makes a new suite, and the runs of the old one stay in the list.
	slices.SortFunc(runs, func(a, b run) int { return cmp.Compare(b.ID, a.ID) })
	seen := map[name]bool{}
	for _, r := range runs {
		if !seen[r.name] {
			checks = append(checks,
				forge.Check{Name: r.Name, State: rest.State(r.Conclusion), Description: r.Output.Title, URL: r.URL})
		}
		seen[r.name] = true
	}
	return checks, err
}
