package forgetest

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/gittest"
)

func (g *github) path(repo *repository) string { return filepath.Join(g.dir, repo.name+".git") }

func (g *github) try(dir string, args ...string) (string, error) {
	out, err := (&gittest.Repo{Dir: dir}).Try("", args...)
	return strings.TrimSpace(out), err
}

// git runs on the server's goroutine, which may fail a test but not end it.
func (g *github) git(repo *repository, args ...string) string {
	out, err := g.try(g.path(repo), args...)
	if err != nil {
		g.t.Errorf("the stand-in for GitHub: %v", err)
	}
	return out
}

func (g *github) newRepository(owner User, name string) *repository {
	repo := &repository{
		id:          g.nextID(),
		name:        string(owner) + "/" + name,
		writers:     []User{owner},
		merge:       true,
		squash:      true,
		rebase:      true,
		protections: map[string]Protection{},
		statuses:    map[api.Commit][]object{},
		runs:        map[api.Commit][]object{},
	}
	g.repos[repo.name] = repo
	if err := os.MkdirAll(g.path(repo), 0o755); err != nil {
		g.t.Error(err)
	}
	g.git(repo, "init", "-q", "--bare", "--template=", "-b", "main")
	g.git(repo, "config", "receive.hideRefs", "refs/pull")
	return repo
}

func (g *github) createRepository(r *request) (int, any) {
	repo := g.newRepository(r.user, r.in.Name)
	g.git(
		repo,
		"update-ref",
		"refs/heads/main",
		g.git(repo, "commit-tree", "-m", "Initial commit", g.git(repo, "mktree")),
	)
	g.followPushes()
	return http.StatusCreated, repo.brief()
}

func (g *github) fork(r *request) (int, any) {
	repo := g.newRepository(r.user, r.PathValue("repo"))
	g.git(repo, "fetch", "-q", g.path(r.repo), "refs/heads/*:refs/heads/*")
	g.followPushes()
	return http.StatusAccepted, repo.brief()
}

// followPushes reads every branch's tip, and moves the open pull requests' heads.
func (g *github) followPushes() {
	for _, repo := range g.repos {
		repo.tips = map[string]api.Commit{}
		for line := range strings.Lines(g.git(repo, "for-each-ref", "--format=%(refname:strip=2) %(objectname)", "refs/heads")) {
			name, commit, _ := strings.Cut(strings.TrimSpace(line), " ")
			repo.tips[name] = api.Commit(commit)
		}
	}
	for _, repo := range g.repos {
		for _, p := range repo.pulls {
			g.follow(repo, p)
		}
	}
}

func (g *github) follow(repo *repository, p *pull) {
	switch tip := p.from.tips[p.branch]; {
	case p.closed:
	case tip == "" || repo.tips[p.target] == "":
		p.closed = true
	case tip != p.head:
		p.head, p.updated = tip, g.clock.Now()
		if ref := fmt.Sprintf("refs/pull/%d/head", p.number); p.from == repo {
			g.git(repo, "update-ref", ref, string(tip))
		} else {
			g.git(repo, "fetch", "-q", g.path(p.from), "+refs/heads/"+p.branch+":"+ref)
		}
	}
}

// alreadyTried works out whether a pull request conflicts, and reports whether that was known before.
func (g *github) alreadyTried(repo *repository, p *pull) bool {
	pair := [2]api.Commit{p.head, repo.tips[p.target]}
	if p.tried == pair {
		return true
	}
	_, err := g.try(g.path(repo), "merge-tree", "--write-tree", string(pair[1]), string(pair[0]))
	p.tried, p.conflicts = pair, err != nil
	return false
}

func (g *github) mergeableState(repo *repository, p *pull) string {
	switch {
	case p.conflicts:
		return "dirty"
	case g.behind(repo, p):
		return "behind"
	case g.unmetRule(repo, p) != "":
		return "blocked"
	}
	return "clean"
}

func (g *github) behind(repo *repository, p *pull) bool {
	if !repo.protections[p.target].UpToDate {
		return false
	}
	return g.git(repo, "merge-base", string(p.head), string(repo.tips[p.target])) != string(repo.tips[p.target])
}

func (g *github) unmetRule(repo *repository, p *pull) string {
	rules, protected := repo.protections[p.target]
	last, said := map[User]any{}, map[any]int{}
	for _, review := range p.reviews {
		if u := review["user"].(object)["login"].(User); repo.writes(u) && review["state"] != "COMMENTED" {
			last[u] = review["state"]
		}
	}
	for _, state := range last {
		said[state]++
	}
	if protected && said["CHANGES_REQUESTED"] > 0 {
		return "1 review requesting changes by reviewers with write access."
	} else if said["APPROVED"] < rules.Approvals {
		return fmt.Sprintf("At least %d approving review is required by reviewers with write access.", rules.Approvals)
	}
	for _, name := range rules.Checks {
		passed := false
		for _, c := range slices.Concat(repo.statuses[p.head], repo.runs[p.head]) {
			if c["context"] == name || c["name"] == name {
				passed = c["state"] == "success" ||
					slices.Contains([]any{"success", "skipped", "neutral"}, c["conclusion"])
			}
		}
		if !passed || g.behind(repo, p) {
			return fmt.Sprintf("Required status check %q is expected.", name)
		}
	}
	return ""
}

func (g *github) mergeNow(r *request) (int, any) {
	if r.pull.stackBase != "" {
		return refuse(http.StatusForbidden, "Merging stacked PRs via this endpoint is not supported.")
	} else if !r.repo.writes(r.user) {
		return refuse(http.StatusNotFound, "Not Found")
	} else if !g.alreadyTried(r.repo, r.pull) && api.Commit(r.in.SHA) == r.pull.head {
		return refuse(http.StatusMethodNotAllowed, "Base branch was modified. Review and try the merge again.")
	} else if status, refusal := g.merge(r); refusal != "" {
		return refuse(status, refusal)
	}
	return http.StatusOK, object{"sha": r.pull.mergedAs, "merged": true, "message": "Pull Request successfully merged"}
}

// mergeLater merges when the result is first asked for.
func (g *github) mergeLater(r *request) (int, any) {
	p := r.pull
	job := func(status string, details object) object { return object{"status": status, "details": details} }
	switch {
	case p.mergedAs != "":
		return http.StatusOK, job("merged", object{"message": "Pull request is already merged.", "sha": p.mergedAs})
	case p.closed || p.draft:
		return http.StatusBadRequest, job("failed", object{"message": "Pull request is closed."})
	case p.pending != nil:
		return http.StatusConflict, p.job
	}
	p.job = job("pending", object{
		"message": "Merge request enqueued.", "uuid": fmt.Sprintf("00000000-0000-4000-8000-%012d", g.nextID()),
		"merge_method": r.in.Method, "merge_action": "direct_merge", "expected_head_sha": r.in.SHA,
	})
	p.pending = func() object {
		if g.alreadyTried(r.repo, p); p.conflicts {
			return job("failed", object{"message": "Merge conflict: the pull request could not be merged."})
		} else if _, refusal := g.merge(r); refusal != "" {
			return job("failed", object{"message": refusal})
		}
		return job("merged", object{"message": "Pull request was merged.", "sha": p.mergedAs})
	}
	return http.StatusAccepted, p.job
}

func showMergeJob(r *request) (int, any) {
	if p := r.pull; p.pending != nil && p.job["details"].(object)["uuid"] == r.PathValue("id") {
		p.job, p.pending = p.pending(), nil
		return http.StatusOK, p.job
	}
	return refuse(http.StatusNotFound, "Not Found")
}

func (g *github) merge(r *request) (status int, refusal string) {
	repo, p, method := r.repo, r.pull, cmp.Or(r.in.Method, "merge")
	switch {
	case r.in.SHA != "" && api.Commit(r.in.SHA) != p.head:
		return http.StatusConflict, "Head branch was modified. Review and try the merge again."
	case p.closed || p.conflicts:
		return http.StatusMethodNotAllowed, "Pull Request is not mergeable"
	case p.draft:
		return http.StatusMethodNotAllowed, "Pull Request is still a draft"
	case !map[string]bool{"merge": repo.merge, "squash": repo.squash, "rebase": repo.rebase}[method]:
		return http.StatusMethodNotAllowed, "Merges by " + method + " are not allowed on this repository."
	case g.unmetRule(repo, p) != "":
		return http.StatusMethodNotAllowed, g.unmetRule(repo, p)
	}
	tip, head := string(repo.tips[p.target]), string(p.head)
	var commit string
	if method == "rebase" {
		work := filepath.Join(g.dir, "rebase")
		g.git(repo, "worktree", "add", "-q", "--detach", work, head)
		defer g.git(repo, "worktree", "remove", "--force", work)
		if _, err := g.try(work, "rebase", "--force-rebase", tip); err != nil {
			return http.StatusMethodNotAllowed, "This branch can't be rebased"
		}
		commit, _ = g.try(work, "rev-parse", "HEAD")
	} else {
		args := []string{"commit-tree", "-m", cmp.Or(r.in.CommitTitle, p.title), "-m", r.in.CommitMessage, "-p", tip}
		if method == "merge" {
			args = append(args, "-p", head)
		}
		commit = g.git(repo, append(args, g.git(repo, "merge-tree", "--write-tree", tip, head))...)
	}
	g.git(repo, "update-ref", "refs/heads/"+p.target, commit, tip)
	p.mergedAs, p.closed, p.updated = api.Commit(commit), true, g.clock.Now()
	g.followPushes()
	return http.StatusOK, ""
}
