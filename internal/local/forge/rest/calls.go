package rest

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/forge"
)

// Account is a user, or on GitHub an app.
type Account struct{ Login, Type string }

type pull struct {
	Number        int
	Title, State  string
	URL           string `json:"html_url"`
	User          Account
	Draft, Merged bool
	Labels        []struct{ Name string }
	Updated       time.Time  `json:"updated_at"`
	MergedAs      api.Commit `json:"merge_commit_sha"`
	Head, Base    struct {
		Ref  string
		SHA  api.Commit
		Repo struct{ ID int64 } // null once a fork is deleted
	}
	// Only GitHub has these two.
	MergeableState string `json:"mergeable_state"`
	Stack          struct{ Base struct{ Ref string } }
}

func (w pull) neutral() forge.Pull {
	p := forge.Pull{
		Number: w.Number, Title: w.Title, URL: w.URL, Author: w.User.Login, Branch: w.Head.Ref, Head: w.Head.SHA,
		Ref: fmt.Sprintf("refs/pull/%d/head", w.Number), Target: w.Base.Ref, Draft: w.Draft, Updated: w.Updated,
		Fork: w.Head.Repo.ID != w.Base.Repo.ID, State: forge.PullState(w.State), StackBase: w.Stack.Base.Ref,
		Conflicts: w.MergeableState == "dirty" || w.MergeableState == "behind",
	}
	for _, label := range w.Labels {
		p.Labels = append(p.Labels, label.Name)
	}
	// Until then GitHub gives the commit of a trial merge.
	if w.Merged {
		p.State, p.MergedAs = forge.PullMerged, w.MergedAs
	}
	return p
}

// PullPath is where a pull request is.
func (c *Client) PullPath(number int) string { return fmt.Sprintf("%s/pulls/%d", c.Repo, number) }

// Find reads the repository, or a path below it, and says what is not there.
func (c *Client) Find(ctx context.Context, path, what string, out any) error {
	err := c.Get(ctx, c.Repo+path, out)
	if Refused(err, http.StatusNotFound) {
		return &forge.Refusal{
			Status: http.StatusNotFound,
			Reason: fmt.Sprintf(
				"%s has no %s %s that the token from %s can see",
				c.URL,
				what,
				c.Repository,
				c.TokenFrom,
			),
			Remedy: "check the name, git config overlane.forge and the token's access",
		}
	}
	return err
}

// User implements forge.Host.
func (c *Client) User(ctx context.Context) (string, error) {
	return c.user.Load(struct{}{}, func() (string, error) {
		var user Account
		err := c.Get(ctx, "/user", &user)
		if Refused(err, http.StatusForbidden) {
			return "", nil
		}
		return user.Login, err
	})
}

// Pulls implements forge.Host.
func (c *Client) Pulls(ctx context.Context) ([]forge.Pull, error) {
	listed, err := List[pull](ctx, c, c.Repo+"/pulls?state=open")
	pulls := make([]forge.Pull, len(listed))
	for i, p := range listed {
		pulls[i] = p.neutral()
	}
	slices.SortFunc(pulls, func(a, b forge.Pull) int { return a.Number - b.Number })
	return slices.CompactFunc(pulls, func(a, b forge.Pull) bool { return a.Number == b.Number }), err
}

// Pull implements forge.Host.
func (c *Client) Pull(ctx context.Context, number int) (forge.Pull, error) {
	var p pull
	err := c.Find(ctx, fmt.Sprintf("/pulls/%d", number), fmt.Sprintf("pull request %d in", number), &p)
	return p.neutral(), err
}

// CreatePull implements forge.Host.
func (c *Client) CreatePull(ctx context.Context, n forge.NewPull) (forge.Pull, error) {
	var p pull
	err := c.Do(ctx, http.MethodPost, c.Repo+"/pulls",
		map[string]string{"head": n.Branch, "base": n.Target, "title": n.Title, "body": n.Body}, &p)
	return p.neutral(), err
}

// Retarget implements forge.Host.
func (c *Client) Retarget(ctx context.Context, number int, target string) error {
	return c.Do(ctx, http.MethodPatch, c.PullPath(number), map[string]string{"base": target}, nil)
}

// Close implements forge.Host.
func (c *Client) Close(ctx context.Context, number int) error {
	return c.Do(ctx, http.MethodPatch, c.PullPath(number), map[string]string{"state": "closed"}, nil)
}

// Checks returns a commit's statuses.
func (c *Client) Checks(ctx context.Context, commit api.Commit) ([]forge.Check, error) {
	type status struct {
		Context, Description string
		State, Status        string // GitHub's name and Gitea's
		URL                  string `json:"target_url"`
	}
	statuses, err := Pages(ctx, c, c.Repo+"/commits/"+Escape(string(commit))+"/status",
		func(page struct{ Statuses []status }) []status { return page.Statuses })
	checks := make([]forge.Check, len(statuses))
	for i, s := range statuses {
		checks[i] = forge.Check{
			Name:        s.Context,
			State:       State(cmp.Or(s.State, s.Status)),
			Description: s.Description,
			URL:         s.URL,
		}
	}
	return checks, err
}

// State reads a status's state or a check run's conclusion.
func State(word string) forge.CheckState {
	switch word {
	case "success":
		return forge.Passed
	case "", "pending":
		return forge.Pending
	case "skipped", "neutral", "warning":
		return forge.Skipped
	case "cancelled", "stale":
		return forge.Stopped
	}
	return forge.Failed
}

// PostCheck implements forge.Host.
func (c *Client) PostCheck(ctx context.Context, commit api.Commit, check forge.Check) error {
	states := map[forge.CheckState]string{forge.Pending: "pending", forge.Passed: "success"}
	status := map[string]string{
		"context": check.Name, "state": cmp.Or(states[check.State], "failure"), "description": check.Description,
	}
	if check.URL != "" {
		status["target_url"] = check.URL
	}
	return c.Do(ctx, http.MethodPost, c.Repo+"/statuses/"+Escape(string(commit)), status, nil)
}

// Comments implements forge.Host.
func (c *Client) Comments(ctx context.Context, number int) ([]forge.Comment, error) {
	listed, err := List[struct {
		ID   int64
		Body string
		User Account
	}](ctx, c, fmt.Sprintf("%s/issues/%d/comments", c.Repo, number))
	comments := make([]forge.Comment, len(listed))
	for i, w := range listed {
		if comments[i] = (forge.Comment{ID: w.ID, Body: w.Body}); w.User.Type != "Bot" {
			comments[i].By = cmp.Or(w.User.Login, "ghost")
		}
	}
	return comments, err
}

// PutComment implements forge.Host.
func (c *Client) PutComment(ctx context.Context, number int, comment forge.Comment) error {
	body := map[string]string{"body": comment.Body}
	if comment.ID == 0 {
		return c.Do(ctx, http.MethodPost, fmt.Sprintf("%s/issues/%d/comments", c.Repo, number), body, nil)
	}
	return c.Do(ctx, http.MethodPatch, fmt.Sprintf("%s/issues/comments/%d", c.Repo, comment.ID), body, nil)
}

// Allowed lists the methods that are.
func Allowed(merge, squash, rebase bool) []api.LandMethod {
	allowed := map[api.LandMethod]bool{api.LandByMerge: merge, api.LandBySquash: squash, "rebase": rebase}
	return slices.DeleteFunc([]api.LandMethod{api.LandByMerge, api.LandBySquash, "rebase"},
		func(m api.LandMethod) bool { return !allowed[m] })
}
