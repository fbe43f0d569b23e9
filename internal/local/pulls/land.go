package pulls

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/facts"
	"github.com/overlane/overlane/internal/local/forge"
	"github.com/overlane/overlane/internal/local/git"
)

// Step is one move of the base, which has passed.
type Step struct {
	// Commit has the files that the base is to get. It is Heads put on Base.
	Base, Commit api.Commit
	// Heads has more than one branch if they pass only together.
	Heads []api.Side
	Run   api.RunID
	// Message is that of a squash of their commits.
	Message string
}

// Landing is a merge that the forge has made.
type Landing struct {
	Commit   api.Commit
	Warnings []string
}

// ErrNotNow means that nothing was merged, and that the next survey will say why.
var ErrNotNow = errors.New("the pull request cannot be merged as it was")

// Land merges a step through one of its pull requests. It returns git.ErrMoved if the base is no longer the step's.
func (d *Desk) Land(ctx context.Context, l *facts.Look, s Step) (_ Landing, err error) {
	defer func() {
		if err != nil {
			d.due = time.Time{}
		}
	}()
	top, err := d.inspect(ctx, l, s)
	if err != nil {
		return Landing{}, err
	}
	access, err := d.Forge.Access(ctx)
	if err != nil {
		return Landing{}, err
	}
	rules, err := d.Forge.Rules(ctx, d.Base)
	if err != nil {
		return Landing{}, err
	}
	way := approach{look: l, step: s, asked: d.Method, allowed: forge.Methods(access, rules)}
	landing, why, err := d.try(ctx, way, top, rules)
	if why != "" && !top.Fork && !way.holdsAll(top.Head) {
		// If the forge's rules let the new head merge at once, the runs of those behind it still count.
		if top, err = d.bridge(ctx, way, top, why); err != nil {
			return Landing{}, err
		}
		landing, why, err = d.try(ctx, way, top, rules)
	}
	if why != "" {
		d.refuse(top, api.EntryConflict, needsSync(top, why))
		return Landing{}, ErrNotNow
	}
	return landing, err
}

// try merges a pull request at its head, or says why that head cannot give the base the step's files.
func (d *Desk) try(
	ctx context.Context, way approach, p forge.Standing, rules forge.Rules,
) (_ Landing, why string, _ error) {
	if rules.UpToDate && !way.holdsAll(p.Head) {
		return Landing{}, "it has to be up to date with " + d.Base, nil
	}
	methods := way.methods(ctx, p.Head)
	if err := way.look.History.Err(); err != nil {
		return Landing{}, "", err
	}
	why = "the forge would not give " + d.Base + " the files that passed"
	for _, method := range methods {
		result, err := d.merge(ctx, way.look, way.step, p, method)
		switch {
		case err != nil:
			return Landing{}, "", err
		case result.Outcome == forge.Merged:
			landing, err := d.merged(context.WithoutCancel(ctx), way.look, p, method, result.Commit)
			return landing, "", err
		case result.Outcome == forge.RuleUnmet:
			d.refuse(p, api.EntryReview, inReview(p.Number, "the forge refuses to merge it: "+result.Reason))
			return Landing{}, "", ErrNotNow
		case result.Outcome != forge.Conflict:
			return Landing{}, "", ErrNotNow
		}
		why = result.Reason
	}
	return Landing{}, why, nil
}

func needsSync(p forge.Standing, why string) string {
	return fmt.Sprintf("has to be synced and pushed, since #%d cannot be merged as it is: %s", p.Number, why)
}

// inspect reads the step's pull requests afresh, and returns the one to merge, with the base as its target.
func (d *Desk) inspect(ctx context.Context, l *facts.Look, s Step) (top forge.Standing, err error) {
	v := d.view.Load()
	for _, head := range s.Heads {
		was, open := v.bound[head.Ref]
		if !open {
			return top, ErrNotNow
		}
		p, err := d.Forge.Inspect(ctx, was.Number)
		if err != nil {
			return top, err
		}
		if !d.stillReady(was, p, head.Commit) {
			return top, ErrNotNow
		}
		if top.Number == 0 || !l.History.Contains(top.Head, p.Head) {
			top = p
		}
	}
	if top.Target == d.Base {
		return top, nil
	}
	if err := d.Forge.Retarget(ctx, top.Number, d.Base); err != nil {
		return top, d.refusedBy(top, err)
	}
	// A new target can make an approval stale.
	now, err := d.Forge.Inspect(ctx, top.Number)
	if err == nil && !d.stillReady(top, now, top.Head) {
		err = ErrNotNow
	}
	return now, err
}

// stillReady reports whether a pull request may be merged at a head, and has not been withdrawn since it was last read.
func (d *Desk) stillReady(was, now forge.Standing, head api.Commit) bool {
	return now.State == forge.PullOpen && now.Head == head && (now.Target == was.Target || now.Target == d.Base) &&
		(labelled(now.Pull) || !labelled(was.Pull)) && d.view.Load().lacking(now) == ""
}

// refusedBy keeps a no that concerns one pull request from blocking the lander.
func (d *Desk) refusedBy(p forge.Standing, err error) error {
	if no, refused := errors.AsType[*forge.Refusal](err); refused {
		d.refuse(p, api.EntryReview, inReview(p.Number, "the forge refuses: "+no.Error()))
		return ErrNotNow
	}
	return err
}

// merge asks until the forge has decided. The status is green only meanwhile, so that nobody's button can use it.
func (d *Desk) merge(
	ctx context.Context, l *facts.Look, s Step, p forge.Standing, method api.LandMethod,
) (result forge.MergeResult, err error) {
	request := forge.Merge{
		Number: p.Number, Head: p.Head, Target: d.Base, Method: method, UpToDate: l.History.Contains(p.Head, s.Base),
	}
	if method == api.LandBySquash {
		request.Title, request.Message = squashMessage(p.Pull, s.Message)
	}
	d.reserve(p.Number, true)
	defer func() {
		if result.Outcome != forge.Merged {
			// If this fails too, Show mends it.
			_ = d.Forge.SetStatus(context.WithoutCancel(ctx), p.Head, forge.Pending, "queued", "")
			d.reserve(p.Number, false)
		}
	}()
	description := fmt.Sprintf("passed run %d", s.Run)
	if s.Run == 0 {
		description = "merged without verifying"
	}
	if err := d.Forge.SetStatus(ctx, p.Head, forge.Passed, description, d.link(s.Run)); err != nil {
		return result, d.refusedBy(p, err)
	}
	// unsure says that a request may have been carried out.
	unsure, deadline := false, d.Clock.Now().Add(2*d.Forge.Patience)
	for pause := 100 * time.Millisecond; ; pause = min(2*pause, 5*time.Second) {
		// No forge takes an expected base, so it is looked at as late as can be.
		var tip api.Commit
		if tip, err = l.Workspace.Repo.RemoteTip(ctx, l.Remote, d.Base, s.Base); err == nil && tip == s.Base {
			result, err = d.Forge.Merge(ctx, request)
		} else if err == nil {
			if result, err = d.Forge.Settled(ctx, request); err == nil && result.Outcome != forge.Merged {
				return result, git.ErrMoved
			}
		}
		unsure = unsure || result.Outcome == forge.Unknown
		switch {
		case err == nil && result.Outcome != forge.NotYet && result.Outcome != forge.Unknown:
			return result, nil
		case err != nil && !unsure:
			return result, d.refusedBy(p, err)
		case d.Clock.Now().After(deadline):
			return result, &forge.Unavailable{Reason: fmt.Sprintf("it is unknown whether #%d was merged", p.Number)}
		}
		if err := d.Clock.Sleep(ctx, pause); err != nil {
			return result, err
		}
	}
}

func (d *Desk) reserve(number int, merging bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if merging {
		d.merging[number] = true
	} else {
		delete(d.merging, number)
	}
}

// merged fetches the merge, for the caller to hold against the files that passed.
func (d *Desk) merged(
	ctx context.Context, l *facts.Look, p forge.Standing, method api.LandMethod, commit api.Commit,
) (Landing, error) {
	d.mu.Lock()
	for name, other := range d.view.Load().bound {
		if other.Number == p.Number {
			d.replace(name, forge.Standing{})
		}
	}
	delete(d.merging, p.Number)
	d.mu.Unlock()
	// A comment that still gave a refusal would mislead, but is no reason to forget the landing.
	_ = d.Forge.Amend(ctx, p.Number, landedComment(d.Base, commit))
	if _, err := l.Workspace.Repo.Fetch(ctx,
		git.FetchRequest{Remote: l.Remote, Branches: []string{d.Base}, Commits: []api.Commit{commit}}); err != nil {
		return Landing{}, fmt.Errorf("#%d was merged, but its commit could not be fetched: %w", p.Number, err)
	}
	landing := Landing{Commit: commit}
	if method != d.Method {
		landing.Warnings = append(landing.Warnings, fmt.Sprintf(
			"#%d was merged by %s, since the forge's %s would not have given what passed", p.Number, method, d.Method))
	}
	return landing, nil
}
