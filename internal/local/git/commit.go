package git

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/overlane/overlane/api"
)

// NewCommit is a commit to be made. Author is the user unless it is set.
type NewCommit struct {
	Tree    string
	Parents []api.Commit
	Message string
	Author  *Authored
	// Lands is the branch head whose work it brings into a base.
	Lands api.Commit
}

// Committer makes a commit in a Merger's temporary repository.
type Committer func(context.Context, NewCommit) (api.Commit, error)

func (g runner) commit(ctx context.Context, c NewCommit, options ...string) (api.Commit, error) {
	args := slices.Concat([]string{"commit-tree"}, options, []string{c.Tree})
	for _, parent := range c.Parents {
		args = append(args, "-p", string(parent))
	}
	message := cmp.Or(c.Message, "Temporary commit") + "\n"
	if c.Lands != "" {
		// Trailers count only in the last paragraph, so this one joins any that are there.
		if !strings.Contains(message[strings.LastIndex(message, "\n\n")+1:], "\nCo-authored-by: ") {
			message += "\n"
		}
		message += landsTrailer + ": " + string(c.Lands) + "\n"
	}
	if a := c.Author; a != nil {
		g = g.with("GIT_AUTHOR_NAME="+a.Name, "GIT_AUTHOR_EMAIL="+a.Email, "GIT_AUTHOR_DATE=@"+a.Date)
	}
	id, err := g.feed(ctx, message, args...)
	return api.Commit(strings.TrimSpace(id)), err
}

// Temporary is the Committer for commits that are thrown away.
func (m *Merger) Temporary(ctx context.Context, c NewCommit) (api.Commit, error) {
	return m.git.commit(ctx, c)
}

// AsUser returns the Committer for commits that are to be kept. They have the user's identity and signature.
func (m *Merger) AsUser(ctx context.Context) (Committer, error) {
	git := m.repo.git.with("GIT_OBJECT_DIRECTORY=" + filepath.Join(m.dir, "git", "objects"))
	// commit-tree, unlike commit, does not read this setting.
	sign, err := m.repo.git.lookup(ctx, "config", "--type=bool", "--get", "commit.gpgSign")
	var options []string
	if sign == "true" {
		options = []string{"--gpg-sign"}
	}
	return func(ctx context.Context, c NewCommit) (api.Commit, error) { return git.commit(ctx, c, options...) }, err
}

// LeaveBehind returns a commit with the tree of onto and some other commits in its history, so that a merge with
// it takes nothing from them. That needs no --merge-base, which git has only from 2.40. With no others it is
// onto itself.
func LeaveBehind(ctx context.Context, onto api.Commit, others []api.Commit, commit Committer) (api.Commit, error) {
	if len(others) == 0 {
		return onto, nil
	}
	return commit(ctx, NewCommit{
		Tree: string(onto) + "^{tree}", Parents: append([]api.Commit{onto}, others...),
		Message: "Leave behind commits that were rewritten or given up",
	})
}

// Keep copies into the real repository what the temporary one has made for a commit. known bounds the search.
func (m *Merger) Keep(ctx context.Context, commit api.Commit, known []api.Commit) error {
	revisions := []api.Commit{commit}
	for _, id := range known {
		revisions = append(revisions, "^"+id)
	}
	pack, err := m.git.feed(ctx, lines(revisions), "pack-objects", "--revs", "--local", "--missing=allow-any",
		"--window=0", "--quiet", "--stdout")
	if err == nil {
		_, err = m.repo.git.feed(ctx, pack, "unpack-objects", "-q")
	}
	return err
}
