package git

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/overlane/overlane/api"
)

// ErrMoved means that a branch is no longer where the caller last saw it.
var ErrMoved = errors.New("the branch has moved")

// PushTimeout is how long a remote may take to answer a push, hooks included.
var PushTimeout = 10 * time.Minute

// Push moves a remote's branch from exactly one commit to another that descends from it. The user's pre-push hook runs.
// The outcome is read from the remote's ref, since a push can fail after it took effect, or succeed elsewhere.
func (r *Repo) Push(ctx context.Context, remote, branch string, from, to api.Commit) error {
	ctx, ref := context.WithoutCancel(ctx), localRefs+branch
	limited, cancel := context.WithTimeout(ctx, PushTimeout)
	defer cancel()
	// A mirror's setting would refuse the refspec, and without one force every ref.
	args := []string{
		"-c", "remote." + remote + ".mirror=false", "push", "--porcelain", "--no-follow-tags",
		"--recurse-submodules=no", "--force-with-lease=" + ref + ":" + string(from), "--", remote, string(to) + ":" + ref,
	}
	out, pushErr := r.unprompted().run(limited, "", args...)
	if errors.Is(pushErr, context.DeadlineExceeded) {
		pushErr = fmt.Errorf("%s did not answer within %s", remote, PushTimeout)
	} else if out.stderr += out.stdout; pushErr == nil && out.status != 0 {
		pushErr = out.failure(args)
	}
	tip, err := r.RemoteTip(ctx, remote, branch, from, to)
	if err != nil {
		return errors.Join(pushErr, fmt.Errorf("it is unknown whether %s has it: %w", remote, err))
	}
	has := tip == to
	if !has && tip != from && tip != "" {
		// Somebody may have built on it already.
		if has, err = r.git.isAncestor(ctx, to, tip); err != nil {
			return err
		}
	}
	switch {
	case has:
		return nil
	case tip != from:
		return ErrMoved
	case pushErr == nil:
		return fmt.Errorf("git pushed it, but %s does not show it; see remote.%[1]s.pushurl", remote)
	}
	return pushErr
}

// RemoteTip asks a remote where a branch is, and fetches it unless that is one of the commits known.
func (r *Repo) RemoteTip(ctx context.Context, remote, branch string, known ...api.Commit) (api.Commit, error) {
	ctx, cancel := context.WithTimeout(ctx, PushTimeout)
	defer cancel()
	git := fetcher{r.unprompted(), remote}
	out, err := git.text(ctx, "ls-remote", "--", remote, localRefs+branch)
	for _, line := range records(out, '\n') {
		if id, ref, _ := strings.Cut(line, "\t"); ref == localRefs+branch {
			if !slices.Contains(known, api.Commit(id)) {
				err = git.fetch(ctx, []string{id})
			}
			return api.Commit(id), err
		}
	}
	return "", err
}

func (g runner) isAncestor(ctx context.Context, id, tip api.Commit) (bool, error) {
	args := []string{"merge-base", "--is-ancestor", string(id), string(tip)}
	out, err := g.run(ctx, "", args...)
	if err == nil && out.status > 1 {
		err = out.failure(args)
	}
	return err == nil && out.status == 0, err
}
