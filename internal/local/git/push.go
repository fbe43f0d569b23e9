package git

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/overlane/overlane/api"
)

// ErrMoved means that a branch is no longer where the caller last saw it.
var ErrMoved = errors.New("the branch has moved")

// push sets a remote's branch to a commit, or deletes it for "".
func (r *Repo) push(ctx context.Context, remote, branch string, to api.Commit, options ...string) error {
	// A mirror's setting would refuse the refspec, and without one force every ref.
	args := slices.Concat([]string{
		"-c", "remote." + remote + ".mirror=false",
		"push", "--porcelain", "--no-follow-tags", "--recurse-submodules=no",
	}, options, []string{"--", remote, string(to) + ":" + localRefs + branch})
	out, err := r.unprompted().run(ctx, "", args...)
	if out.stderr += out.stdout; err == nil && out.status != 0 {
		err = out.failure(args)
	}
	return err
}

func onlyFrom(branch string, from api.Commit) string {
	return "--force-with-lease=" + localRefs + branch + ":" + string(from)
}

// Publish makes a remote's branch a commit, or deletes it for "". It returns ErrMoved unless the branch is at from,
// or is as it should be already.
func (r *Repo) Publish(ctx context.Context, remote, branch string, from, to api.Commit) error {
	pushErr := r.push(ctx, remote, branch, to, onlyFrom(branch, from))
	if pushErr == nil {
		return nil
	}
	switch tip, err := r.RemoteTip(ctx, remote, branch, from, to); {
	case err == nil && tip == to:
		update := []string{"update-ref", remoteRefs + remote + "/" + branch, string(to)}
		if to == "" {
			update = []string{"update-ref", "-d", update[1]}
		}
		_, err = r.git.text(ctx, update...)
		return err
	case err == nil && tip != from:
		return ErrMoved
	}
	return pushErr
}

// PushScratch sets by force a remote's branch that is Overlane's alone. An empty commit deletes it.
func (r *Repo) PushScratch(ctx context.Context, remote, branch string, commit api.Commit) error {
	return r.push(ctx, remote, branch, commit, "--force", "--no-verify")
}

// Push moves a remote's branch from exactly one commit to another that descends from it. The user's pre-push hook runs.
// The outcome is read from the remote's ref, since a push can fail after it took effect, or succeed elsewhere.
func (r *Repo) Push(ctx context.Context, remote, branch string, from, to api.Commit) error {
	ctx = context.WithoutCancel(ctx)
	pushErr := r.push(ctx, remote, branch, to, onlyFrom(branch, from))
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
