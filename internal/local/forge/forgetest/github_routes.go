package forgetest

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/overlane/overlane/api"
)

type repository struct {
	id                    int64
	name                  string
	writers               []User
	merge, squash, rebase bool
	protections           map[string]Protection
	tips                  map[string]api.Commit
	pulls                 []*pull
	statuses, runs        map[api.Commit][]object
}

type pull struct {
	number                int
	by                    User
	from                  *repository
	title, branch, target string
	head, mergedAs        api.Commit
	draft, closed         bool
	stackBase             string
	labels                []string
	updated               time.Time
	reviews, comments     []object
	// tried is the head and the target's tip for which conflicts has been worked out.
	tried     [2]api.Commit
	conflicts bool
	// job is the result of a merge in the background, which pending carries out.
	job     object
	pending func() object
}

func (g *github) addRoutes() {
	for pattern, h := range map[string]handler{
		"GET /api/v3/user":                      func(r *request) (int, any) { return http.StatusOK, account(r.user) },
		"POST /api/v3/user/repos":               g.createRepository,
		"POST /api/graphql":                     g.ownRule,
		"GET ~":                                 showRepository,
		"POST ~/forks":                          g.fork,
		"PUT ~/collaborators/{user}":            addWriter,
		"GET ~/collaborators/{user}/permission": showPermission,
		"GET ~/branches/{branch...}":            showBranch,
		"GET ~/rules/branches/{branch...}":      listRules,
		"GET ~/pulls":                           g.listPulls,
		"POST ~/pulls":                          g.createPull,
		"GET ~/pulls/{number}":                  g.showPull,
		"PATCH ~/pulls/{number}":                g.editPull,
		"PUT ~/pulls/{number}/merge":            g.mergeNow,
		"PUT ~/pulls/{number}/merge-async":      g.mergeLater,
		"GET ~/pulls/{number}/merge-async/{id}": showMergeJob,
		"GET ~/pulls/{number}/reviews":          func(r *request) (int, any) { return http.StatusOK, r.page(r.pull.reviews) },
		"POST ~/pulls/{number}/reviews":         g.addReview,
		"PUT ~/issues/{number}/labels":          g.setLabels,
		"GET ~/issues/{number}/comments":        func(r *request) (int, any) { return http.StatusOK, r.page(r.pull.comments) },
		"POST ~/issues/{number}/comments":       g.addComment,
		"PATCH ~/issues/comments/{id}":          editComment,
		"POST ~/statuses/{commit}":              g.addStatus,
		"GET ~/commits/{commit}/status":         listChecks("statuses"),
		"GET ~/commits/{commit}/check-runs":     listChecks("check_runs"),
	} {
		g.handle(pattern, h)
	}
}

// CheckRun adds one to a commit on the stand-in for GitHub, as an app would. It is in progress if it has no conclusion.
func (r *Repo) CheckRun(commit api.Commit, name, conclusion string) {
	r.standIn(func(g *github) {
		run := object{
			"id": g.nextID(), "name": name, "head_sha": commit, "status": "in_progress", "conclusion": nil,
			"app": object{"id": 15368}, "html_url": r.URL + "/runs", "output": object{"title": nil},
		}
		if conclusion != "" {
			run["status"], run["conclusion"] = "completed", conclusion
		}
		g.repos[r.Name].runs[commit] = append(g.repos[r.Name].runs[commit], run)
	})
}

// Stack makes pull requests one of GitHub's own stacks, the lowest first.
func (r *Repo) Stack(numbers ...int) {
	r.standIn(func(g *github) {
		for _, number := range numbers {
			g.repos[r.Name].pulls[number-1].stackBase = g.repos[r.Name].pulls[numbers[0]-1].target
		}
	})
}

func (g *github) allow(r *Repo, merge, squash, rebase bool) {
	r.standIn(func(*github) {
		repo := g.repos[r.Name]
		repo.merge, repo.squash, repo.rebase = merge, squash, rebase
	})
}

func (g *github) protect(r *Repo, branch string, p Protection) {
	r.standIn(func(*github) {
		g.repos[r.Name].protections[branch] = p
		g.git(g.repos[r.Name], "config", "--add", "receive.hideRefs", "refs/heads/"+branch)
	})
}

func (repo *repository) writes(u User) bool { return slices.Contains(repo.writers, u) }
func (repo *repository) brief() object      { return object{"id": repo.id, "full_name": repo.name} }

func showRepository(r *request) (int, any) {
	shown := r.repo.brief()
	shown["default_branch"] = "main"
	shown["permissions"] = object{"admin": r.user == Owner, "push": r.repo.writes(r.user), "pull": true}
	if r.repo.writes(r.user) {
		shown["allow_merge_commit"], shown["allow_squash_merge"] = r.repo.merge, r.repo.squash
		shown["allow_rebase_merge"] = r.repo.rebase
	}
	return http.StatusOK, shown
}

func addWriter(r *request) (int, any) {
	r.repo.writers = append(r.repo.writers, User(r.PathValue("user")))
	return http.StatusNoContent, nil
}

func showPermission(r *request) (int, any) {
	u, permission := User(r.PathValue("user")), "read"
	if u == Owner {
		permission = "admin"
	} else if r.repo.writes(u) {
		permission = "write"
	}
	return http.StatusOK, object{"permission": permission, "role_name": permission, "user": account(u)}
}

func showBranch(r *request) (int, any) {
	name, whole := strings.CutSuffix(r.PathValue("branch"), "/protection")
	p, protected := r.repo.protections[name]
	if r.repo.tips[name] == "" || whole && (r.user != Owner || !protected || p.Ruleset) {
		return refuse(http.StatusNotFound, "Not Found")
	}
	checks := object{"contexts": []string{}}
	if !p.Ruleset {
		checks["contexts"] = append([]string{}, p.Checks...)
	}
	if !whole {
		return http.StatusOK, object{
			"name": name, "commit": object{"sha": r.repo.tips[name]}, "protected": protected,
			"protection": object{"enabled": protected && !p.Ruleset, "required_status_checks": checks},
		}
	}
	checks["strict"] = p.UpToDate
	return http.StatusOK, object{
		"required_status_checks": checks, "required_linear_history": object{"enabled": false},
		"required_conversation_resolution": object{"enabled": false},
		"required_pull_request_reviews": object{
			"required_approving_review_count": p.Approvals,
			"require_code_owner_reviews":      false,
			"require_last_push_approval":      false,
		},
	}
}

// ownRule answers the one GraphQL query that Overlane makes.
func (g *github) ownRule(r *request) (int, any) {
	v := r.in.Variables
	var rule object
	if p, protected := g.repos[v.Owner+"/"+v.Name].protections[strings.TrimPrefix(v.Ref, "refs/heads/")]; protected {
		rule = object{"approvals": p.Approvals, "owners": false, "threads": false, "linear": false}
	}
	return http.StatusOK, object{"data": object{"repository": object{"ref": object{"rule": rule}}}}
}

func listRules(r *request) (int, any) {
	p := r.repo.protections[r.PathValue("branch")]
	if !p.Ruleset {
		return http.StatusOK, []object{}
	}
	checks := []object{}
	for _, name := range p.Checks {
		checks = append(checks, object{"context": name})
	}
	return http.StatusOK, r.page([]object{
		{"type": "non_fast_forward", "ruleset_id": 1},
		{"type": "pull_request", "ruleset_id": 1, "parameters": object{
			"required_approving_review_count":   p.Approvals,
			"allowed_merge_methods":             []string{"merge", "squash", "rebase"},
			"dismiss_stale_reviews_on_push":     false,
			"require_code_owner_review":         false,
			"require_last_push_approval":        false,
			"required_review_thread_resolution": false,
		}},
		{"type": "required_status_checks", "ruleset_id": 1, "parameters": object{
			"required_status_checks": checks, "strict_required_status_checks_policy": p.UpToDate,
		}},
	})
}

func (g *github) describe(repo *repository, p *pull) object {
	labels := []object{}
	for _, name := range p.labels {
		labels = append(labels, object{"name": name})
	}
	shown := object{
		"number": p.number, "title": p.title, "user": account(p.by), "draft": p.draft, "labels": labels,
		"state":      map[bool]string{false: "open", true: "closed"}[p.closed],
		"html_url":   fmt.Sprintf("%s/%s/pull/%d", g.server.URL, repo.name, p.number),
		"updated_at": p.updated.UTC().Format(time.RFC3339),
		"head":       object{"ref": p.branch, "sha": p.head, "repo": p.from.brief()},
		"base":       object{"ref": p.target, "sha": repo.tips[p.target], "repo": repo.brief()},
		// That of a trial merge, until there is a real one.
		"merge_commit_sha": strings.Repeat("7", 40),
	}
	if p.mergedAs != "" {
		shown["merge_commit_sha"] = p.mergedAs
	}
	if p.stackBase != "" {
		shown["stack"] = object{"base": object{"ref": p.stackBase, "sha": repo.tips[p.stackBase]}}
	}
	return shown
}

func (g *github) listPulls(r *request) (int, any) {
	var open []object
	for _, p := range slices.Backward(r.repo.pulls) {
		if !p.closed {
			open = append(open, g.describe(r.repo, p))
		}
	}
	return http.StatusOK, r.page(open)
}

// showPull does not know whether a pull request is mergeable the first time that it is asked after a push.
func (g *github) showPull(r *request) (int, any) {
	shown := g.describe(r.repo, r.pull)
	shown["merged"], shown["mergeable"], shown["mergeable_state"] = r.pull.mergedAs != "", nil, "unknown"
	if !r.pull.closed && g.alreadyTried(r.repo, r.pull) {
		shown["mergeable"], shown["mergeable_state"] = !r.pull.conflicts, g.mergeableState(r.repo, r.pull)
	}
	return http.StatusOK, shown
}

func invalid(message string) (int, any) {
	return http.StatusUnprocessableEntity, object{
		"message": "Validation Failed", "errors": []object{{"code": "custom", "message": message}},
	}
}

func (g *github) createPull(r *request) (int, any) {
	p := &pull{
		number: len(r.repo.pulls) + 1, by: r.user, from: r.repo, title: r.in.Title, branch: r.in.Head,
		target: r.in.Base, draft: r.in.Draft, updated: g.clock.Now(),
	}
	if owner, branch, fork := strings.Cut(r.in.Head, ":"); fork {
		p.from, p.branch = g.repos[owner+"/"+r.PathValue("repo")], branch
	}
	if p.from == nil || p.from.tips[p.branch] == "" || r.repo.tips[p.target] == "" {
		return invalid("The head or the base is invalid.")
	}
	if slices.ContainsFunc(r.repo.pulls, func(o *pull) bool {
		return !o.closed && o.from == p.from && o.branch == p.branch && o.target == p.target
	}) {
		return invalid("A pull request already exists for " + r.in.Head + ".")
	}
	r.repo.pulls = append(r.repo.pulls, p)
	g.follow(r.repo, p)
	return http.StatusCreated, g.describe(r.repo, p)
}

func (g *github) editPull(r *request) (int, any) {
	if r.in.Base != "" {
		if r.repo.tips[r.in.Base] == "" || r.pull.closed {
			return invalid("Cannot change the base branch.")
		}
		r.pull.target = r.in.Base
	}
	r.pull.closed, r.pull.updated = r.pull.closed || r.in.State == "closed", g.clock.Now()
	return http.StatusOK, g.describe(r.repo, r.pull)
}

func (g *github) addReview(r *request) (int, any) {
	state := map[string]string{"APPROVE": "APPROVED", "REQUEST_CHANGES": "CHANGES_REQUESTED", "COMMENT": "COMMENTED"}
	review := object{"id": g.nextID(), "user": account(r.user), "state": state[r.in.Event], "commit_id": r.in.Commit}
	r.pull.reviews, r.pull.updated = append(r.pull.reviews, review), g.clock.Now()
	return http.StatusOK, review
}

func (g *github) setLabels(r *request) (int, any) {
	r.pull.labels, r.pull.updated = r.in.Labels, g.clock.Now()
	return http.StatusOK, g.describe(r.repo, r.pull)["labels"]
}

func (g *github) addComment(r *request) (int, any) {
	if utf8.RuneCountInString(r.in.Body) > 65536 {
		return invalid("Body is too long (maximum is 65536 characters)")
	}
	comment := object{"id": g.nextID(), "user": account(r.user), "body": r.in.Body}
	r.pull.comments, r.pull.updated = append(r.pull.comments, comment), g.clock.Now()
	return http.StatusCreated, comment
}

func editComment(r *request) (int, any) {
	for _, p := range r.repo.pulls {
		for _, comment := range p.comments {
			if fmt.Sprint(comment["id"]) == r.PathValue("id") {
				comment["body"] = r.in.Body
				return http.StatusOK, comment
			}
		}
	}
	return refuse(http.StatusNotFound, "Not Found")
}

func (g *github) addStatus(r *request) (int, any) {
	if !r.repo.writes(r.user) {
		return refuse(http.StatusNotFound, "Not Found")
	} else if utf8.RuneCountInString(r.in.Description) > 140 {
		return invalid("description is too long (maximum is 140 characters)")
	}
	commit := api.Commit(r.PathValue("commit"))
	status := object{
		"id":          g.nextID(),
		"context":     r.in.Context,
		"state":       r.in.State,
		"description": r.in.Description,
		"target_url":  nil,
	}
	if r.in.URL != "" {
		status["target_url"] = r.in.URL
	}
	r.repo.statuses[commit] = append(slices.DeleteFunc(r.repo.statuses[commit], func(s object) bool {
		return strings.EqualFold(s["context"].(string), r.in.Context)
	}), status)
	return http.StatusCreated, status
}

func listChecks(key string) handler {
	return func(r *request) (int, any) {
		commit := api.Commit(r.PathValue("commit"))
		all := map[string][]object{"statuses": r.repo.statuses[commit], "check_runs": r.repo.runs[commit]}[key]
		return http.StatusOK, object{"total_count": len(all), key: r.page(all)}
	}
}
