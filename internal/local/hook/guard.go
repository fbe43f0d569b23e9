package hook

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/claims"
	"github.com/overlane/overlane/internal/scope"
	"github.com/overlane/overlane/internal/text"
)

const mostClaimsNamed = 5

// Commit judges the commit that git is about to make in the current directory. It covers
// what no tool announces, such as a file written through the shell.
func Commit(ctx context.Context, options Options) Verdict {
	ctx, cancel := context.WithTimeout(ctx, budget)
	defer cancel()
	v := Verdict{Notes: []string{}}
	if err := options.commit(ctx, &v); err != nil {
		v.unchecked("the commit", err)
	}
	return v
}

func (o Options) commit(ctx context.Context, v *Verdict) error {
	w, err := o.open(ctx, checkout.Place{})
	if err != nil {
		return err
	}
	staged, err := w.Repo.Staged(ctx)
	if err != nil {
		return err
	}
	// A merge stages other people's work, and is how a hand-off is brought in.
	if _, err := os.Stat(filepath.Join(w.Repo.GitDir, "MERGE_HEAD")); err == nil {
		o.Block, o.AutoClaim = false, false
	}
	return o.guard(ctx, w, checkout.FileScopes(staged), v)
}

// guard judges a change to some files, in one request unless a claim is to be made or renewed.
func (o Options) guard(ctx context.Context, w *checkout.Workspace, files []api.Scope, v *Verdict) error {
	checked, err := claims.Check(ctx, w, files)
	if err != nil {
		return err
	}
	v.say(checked.Warnings...)
	o.object(v, trespasses(claims.Outside(files, checked.Mine), checked))
	if o.AutoClaim && !v.Blocked {
		notes, err := claims.ClaimAutomatically(ctx, w, claims.Outside(files, checked.Claims), checked.Mine)
		v.say(notes...)
		if failure, ok := errors.AsType[*api.Failure](err); ok && failure.Cause.Code == api.CodeOverlap {
			// Somebody was quicker, or is queued for the file.
			o.object(v, failure.Overlaps)
		} else if err != nil {
			v.say(fmt.Sprintf("%s could not be claimed: %v", text.Scopes(files, 3), err))
		}
	}
	notes, err := claims.KeepAlive(ctx, w)
	if v.say(notes...); err != nil {
		v.say("this agent's claims were not renewed: " + err.Error())
	}
	return nil
}

// trespasses returns the others' claims on files that the agent has no claim to.
func trespasses(unclaimed []api.Scope, checked api.CheckResult) (found []api.Overlap) {
	for i, c := range checked.Claims {
		held, _ := scope.NewSet(c.Scope)
		for j := range unclaimed {
			file, _ := scope.NewSet(unclaimed[j : j+1])
			if example, ok := held.Overlap(file); ok {
				checked.Overlaps[i].Example = example
				found = append(found, checked.Overlaps[i])
				break
			}
		}
	}
	return found
}

// object names the claims in the way, and what to do about them. It leaves out their
// labels: free text from others has no place in an agent's context unasked.
func (o Options) object(v *Verdict, inTheWay []api.Overlap) {
	if len(inTheWay) == 0 {
		return
	}
	for _, c := range inTheWay[:min(len(inTheWay), mostClaimsNamed)] {
		if c.State == api.StateQueued {
			v.say(fmt.Sprintf("%s is promised to %s, queued in %s", c.Example, text.Holder(c.Holder, c.Task), c.Claim))
		} else {
			v.say(fmt.Sprintf("%s is held by %s in %s, whose lease ends %s", c.Example, text.Holder(c.Holder, c.Task), c.Claim, text.Relative(c.ExpiresAt, time.Now())))
		}
	}
	if more := len(inTheWay) - mostClaimsNamed; more > 0 {
		v.say("also in the way: " + text.Count(more, "other claim"))
	}
	outcome := "changing it now risks a merge conflict"
	if v.Blocked = v.Blocked || o.Block; o.Block {
		outcome = "the change is refused"
	}
	v.say(fmt.Sprintf("%s; work on something else, or queue for it with claim_path, or with: overlane claim acquire --wait --path %s", outcome, api.ShellWord(inTheWay[0].Example)))
}
