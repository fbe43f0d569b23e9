package git

import (
	"context"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/overlane/overlane/api"
)

// remoteTimeout is how long a fetch or a push may take, hooks included. A connection can fall silent for good.
const remoteTimeout = 10 * time.Minute

// unprompted reaches a remote and never asks for a password. ssh asks on the terminal unless it is
// made to use a helper, here one that declines.
func (r *Repo) unprompted() runner {
	git := r.online.with("GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never", "SSH_ASKPASS=false",
		"SSH_ASKPASS_REQUIRE=force")
	git.limit = remoteTimeout
	return git
}

// listRemote asks a remote where some refs are, and returns that by their full names.
func (g runner) listRemote(ctx context.Context, args ...string) (map[string]api.Commit, error) {
	out, err := g.text(ctx, append([]string{"ls-remote"}, args...)...)
	tips := map[string]api.Commit{}
	for _, line := range records(out, '\n') {
		id, ref, _ := strings.Cut(line, "\t")
		tips[ref] = api.Commit(id)
	}
	return tips, err
}

// RemoteBranches asks a remote for the tips of all its branches.
func (r *Repo) RemoteBranches(ctx context.Context, remote string) (map[string]api.Commit, error) {
	refs, err := r.unprompted().listRemote(ctx, "--heads", "--", remote)
	tips := map[string]api.Commit{}
	for ref, tip := range refs {
		tips[strings.TrimPrefix(ref, localRefs)] = tip
	}
	return tips, err
}

// RemoteDefault asks a remote for its default branch, which its HEAD here remembers only from the day
// of the clone. It is "" when the remote has none.
func (r *Repo) RemoteDefault(ctx context.Context, remote string) (string, error) {
	// The first line is "ref: refs/heads/NAME\tHEAD".
	out, err := r.unprompted().text(ctx, "ls-remote", "--symref", "--", remote, "HEAD")
	line, symbolic := strings.CutPrefix(out, "ref: "+localRefs)
	if name, _, _ := strings.Cut(line, "\t"); symbolic {
		return name, err
	}
	return "", err
}

// RemoteSetting is the key that names the remote from which the base is read.
const RemoteSetting = "overlane.remote"

// BaseRemote names the remote from which a base is read: the one configured, else the one that the local
// branch tracks, else origin. It is "" when there is none of these.
func (r *Repo) BaseRemote(base string) string {
	return r.firstRemote(r.Setting(RemoteSetting), r.Setting("branch."+base+".remote"), "origin")
}

// PushRemote names the remote on which the clone's own branches are looked for, or is "".
func (r *Repo) PushRemote() string {
	return r.firstRemote("origin", r.BaseRemote("main"), r.BaseRemote("master"), r.BaseRemote(r.Branch))
}

func (r *Repo) firstRemote(names ...string) string {
	for _, name := range names {
		if r.Setting("remote."+name+".url") != "" {
			return name
		}
	}
	return ""
}

// RemoteURL says where a remote is, spelled as a project's name.
func (r *Repo) RemoteURL(remote string) string {
	if names := r.ProjectNames(); remote == "origin" && len(names) > 0 {
		return names[0]
	}
	return ProjectName(r.absoluteURL(r.Setting("remote." + remote + ".url")))
}

// ForgeURL returns the URL from which git fetches a remote, credentials and all. Where url.BASE.insteadOf sends a
// public forge's URL to a mirror or an ssh alias, it is the URL as written.
func (r *Repo) ForgeURL(remote string) string {
	written := r.Setting("remote." + remote + ".url")
	if host, _, _ := strings.Cut(ProjectName(written), "/"); isPublicForge(host) {
		return written
	}
	return r.settings.rewrite(written)
}

// RemoteTip asks a remote where a branch is, and fetches it unless that is one of the commits known.
func (r *Repo) RemoteTip(ctx context.Context, remote, branch string, known ...api.Commit) (api.Commit, error) {
	git := fetcher{r.unprompted(), remote}
	tips, err := git.listRemote(ctx, "--", remote, localRefs+branch)
	tip := tips[localRefs+branch]
	if tip != "" && !slices.Contains(known, tip) {
		err = git.fetch(ctx, []string{string(tip)})
	}
	return tip, err
}

// RemoteSecrets returns the passwords and tokens that are written in the remotes' URLs.
func (r *Repo) RemoteSecrets() (secrets []string) {
	for _, remote := range r.Remotes() {
		u, err := url.Parse(r.settings.rewrite(r.Setting("remote." + remote + ".url")))
		if err != nil || u.User == nil || !strings.HasPrefix(u.Scheme, "http") {
			continue
		}
		if password, has := u.User.Password(); has {
			secrets = append(secrets, password)
		} else {
			secrets = append(secrets, u.User.Username())
		}
	}
	return secrets
}

// withoutCredentials keeps the user of an ssh URL, which is no secret. Over HTTP the user alone can be a token.
func withoutCredentials(remoteURL string) string {
	if u, err := url.Parse(remoteURL); err == nil && strings.HasPrefix(u.Scheme, "http") {
		u.User = nil
		return u.String()
	}
	return remoteURL
}
