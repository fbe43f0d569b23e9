package forgetest

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/forge"
	"github.com/overlane/overlane/internal/local/forge/hosts"
	"github.com/overlane/overlane/internal/local/gittest"
)

// Repo is a public repository of Owner's, whose branch main has one commit.
type Repo struct {
	*Server
	// Name is owner/name.
	Name string
	// Work is a clone whose origin pushes as Author.
	Work *gittest.Repo

	t       testing.TB
	asOwner *forge.Forge
	labels  map[string]bool
	hasFork bool
}

// Protection is a branch's. Nobody may push to a protected branch, and a request for changes blocks a merge.
type Protection struct {
	Approvals int
	Checks    []string
	UpToDate  bool
	// Ruleset has GitHub keep it as a ruleset.
	Ruleset bool
}

// NewRepo makes a repository.
func (s *Server) NewRepo(t testing.TB) *Repo {
	t.Helper()
	name := fmt.Sprintf("shop%d", s.repos.Add(1))
	r := &Repo{Server: s, Name: string(Owner) + "/" + name, Work: gittest.New(t), t: t, labels: map[string]bool{}}
	s.Call(t, Owner, http.MethodPost, "/user/repos", object{"name": name, "auto_init": true}, nil)
	for _, u := range []User{Lander, Author, Reviewer} {
		// Write access is the default.
		r.Do(Owner, http.MethodPut, "/collaborators/"+string(u), object{}, nil)
	}
	r.Work.Git("remote", "add", "origin", r.Remote(Author))
	r.Work.Git("pull", "-q", "origin", "main")
	r.asOwner = r.Forge(Owner, &Clock{})
	return r
}

// Remote returns the repository's URL for git, with a user's token in it.
func (r *Repo) Remote(u User) string { return r.remote(u, r.Name) }

func (r *Repo) remote(u User, name string) string {
	return strings.Replace(r.URL, "://", "://"+string(u)+":"+r.Token(u)+"@", 1) + "/" + name + ".git"
}

// Settings are those of a user's checkout. A nil clock is the real one.
func (r *Repo) Settings(u User, clock forge.Clock) hosts.Settings {
	return hosts.Settings{
		Kind:   r.Kind,
		Remote: r.URL + "/" + r.Name + ".git",
		Clock:  clock,
		Getenv: func(name string) string {
			return map[string]string{r.TokenVariable: r.Token(u)}[name]
		},
	}
}

// Forge opens the repository as Overlane does.
func (r *Repo) Forge(u User, clock forge.Clock) *forge.Forge {
	r.t.Helper()
	f, _, err := hosts.Open(r.t.Context(), r.Settings(u, clock))
	must(r.t, err)
	return f
}

// Do is Call for a path below the repository's.
func (r *Repo) Do(u User, method, path string, in, out any) {
	r.t.Helper()
	r.Call(r.t, u, method, "/repos/"+r.Name+path, in, out)
}

// Protect protects a branch that is not protected yet.
func (r *Repo) Protect(branch string, p Protection) { r.t.Helper(); r.backend.protect(r, branch, p) }

// Allow forbids all other methods.
func (r *Repo) Allow(methods ...api.LandMethod) {
	r.t.Helper()
	r.backend.allow(r, slices.Contains(methods, api.LandByMerge), slices.Contains(methods, api.LandBySquash),
		slices.Contains(methods, "rebase"))
}

// Tip fetches a branch into Work, and returns its commit.
func (r *Repo) Tip(branch string) api.Commit {
	r.t.Helper()
	r.Work.Git("fetch", "-q", "origin", "refs/heads/"+branch)
	return r.Work.Rev("FETCH_HEAD")
}

// Push commits files on a branch that the forge has, and pushes it.
func (r *Repo) Push(branch string, files gittest.Files) api.Commit {
	r.t.Helper()
	r.Work.Git("checkout", "-q", "-B", branch, string(r.Tip(branch)))
	head := r.Work.Commit(files)
	r.Work.Git("push", "-q", "origin", branch)
	return head
}

// Propose commits files on a new branch from the target's tip, pushes it, and opens Author's pull request.
func (r *Repo) Propose(branch, target string, files gittest.Files) forge.Pull {
	r.t.Helper()
	r.Work.Branch(branch, string(r.Tip(target)), files)
	r.Work.Git("push", "-q", "origin", branch)
	return r.Open(Author, branch, target, false)
}

// ProposeFromFork is Propose by Outsider, whose fork is the remote "fork" of Work.
func (r *Repo) ProposeFromFork(branch, target string, files gittest.Files) forge.Pull {
	r.t.Helper()
	if !r.hasFork {
		r.hasFork = true
		r.Do(Outsider, http.MethodPost, "/forks", object{}, nil)
		r.Work.Git(
			"remote",
			"add",
			"fork",
			r.remote(Outsider, strings.Replace(r.Name, string(Owner), string(Outsider), 1)),
		)
	}
	r.Work.Branch("fork-"+branch, string(r.Tip(target)), files)
	r.Work.Git("push", "-q", "fork", "+HEAD:refs/heads/"+branch)
	return r.Open(Outsider, string(Outsider)+":"+branch, target, false)
}

// Open opens a pull request for a branch that is pushed.
func (r *Repo) Open(by User, branch, target string, draft bool) forge.Pull {
	r.t.Helper()
	request := object{"head": branch, "base": target, "title": "Land " + branch}
	if draft && r.Kind == api.ProviderGitea {
		request["title"] = "WIP: Land " + branch
	} else if draft {
		request["draft"] = true
	}
	var opened struct{ Number int }
	r.Do(by, http.MethodPost, "/pulls", request, &opened)
	return r.Pull(opened.Number)
}

// Pull returns a pull request as it is now.
func (r *Repo) Pull(number int) forge.Pull {
	r.t.Helper()
	p, err := r.asOwner.Pull(r.t.Context(), number)
	must(r.t, err)
	return p
}

// Close closes a pull request without merging it.
func (r *Repo) Close(number int) {
	r.t.Helper()
	must(r.t, r.asOwner.Close(r.t.Context(), number))
}

// Merge presses a pull request's button as Owner, and returns the target's new tip.
func (r *Repo) Merge(number int, method api.LandMethod) api.Commit {
	r.t.Helper()
	p := r.Pull(number)
	result := Settled(r.t, r.asOwner, forge.Merge{Number: number, Head: p.Head, Target: p.Target, Method: method})
	if result.Outcome != forge.Merged {
		r.t.Fatalf("merging %d: %+v", number, result)
	}
	return result.Commit
}

// Settled repeats a merge while the forge puts it off.
func Settled(t testing.TB, f *forge.Forge, m forge.Merge) (result forge.MergeResult) {
	t.Helper()
	Eventually(t, "the forge decides on a merge", func() bool {
		var err error
		result, err = f.Merge(t.Context(), m)
		must(t, err)
		return result.Outcome != forge.NotYet
	})
	return result
}

// Review approves a pull request at its present head, or requests changes.
func (r *Repo) Review(number int, by User, verdict forge.Verdict) {
	r.t.Helper()
	event := "REQUEST_CHANGES"
	if verdict == forge.Approved {
		event = map[api.Provider]string{api.ProviderGitHub: "APPROVE", api.ProviderGitea: "APPROVED"}[r.Kind]
	}
	r.Do(by, http.MethodPost, fmt.Sprintf("/pulls/%d/reviews", number),
		object{"event": event, "body": "Seen.", "commit_id": r.Pull(number).Head}, nil)
}

// Label replaces a pull request's labels.
func (r *Repo) Label(number int, names ...string) {
	r.t.Helper()
	for _, name := range names {
		if !r.labels[name] && r.Kind == api.ProviderGitea {
			r.labels[name] = true
			r.Do(Owner, http.MethodPost, "/labels", object{"name": name, "color": "336699"}, nil)
		}
	}
	r.Do(
		Owner,
		http.MethodPut,
		fmt.Sprintf("/issues/%d/labels", number),
		object{"labels": append([]string{}, names...)},
		nil,
	)
}

// Status sets a commit's status to Pending, Passed or Failed.
func (r *Repo) Status(commit api.Commit, name string, state forge.CheckState) {
	r.t.Helper()
	must(r.t, r.asOwner.PostCheck(r.t.Context(), commit, forge.Check{Name: name, State: state}))
}

// Checks returns a commit's checks.
func (r *Repo) Checks(commit api.Commit) []forge.Check {
	r.t.Helper()
	checks, err := r.asOwner.Checks(r.t.Context(), commit)
	must(r.t, err)
	return checks
}

// Comments returns a pull request's comments.
func (r *Repo) Comments(number int) []forge.Comment {
	r.t.Helper()
	comments, err := r.asOwner.Comments(r.t.Context(), number)
	must(r.t, err)
	return comments
}
