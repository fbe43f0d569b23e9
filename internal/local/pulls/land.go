package pulls

import (
	"context"
	"errors"
	"fmt"
	"slices"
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
	why := "the forge would not give " + d.Base + " the files that passed"
	upToDate := way.holdsAll(top.Head)
	methods := way.methods(ctx, top.Head)
	if err := l.History.Err(); err != nil {
		return Landing{}, err
	} else if rules.UpToDate && !upToDate {
		methods, why = nil, "it has to be up to date with "+d.Base
	}
	for _, method := range methods {
		result, err := d.merge(ctx, l, s, top, method)
		switch {
		case err != nil:
			return Landing{}, err
		case result.Outcome == forge.Merged:
			return d.merged(context.WithoutCancel(ctx), l, top, method, result.Commit)
		case result.Outcome == forge.RuleUnmet:
			d.refuse(top, api.EntryReview, inReview(top.Number, "the forge refuses to merge it: "+result.Reason))
			return Landing{}, ErrNotNow
		case result.Outcome != forge.Conflict:
			return Landing{}, ErrNotNow
		}
		why = result.Reason
	}
	if upToDate || top.Fork {
		d.refuse(top, api.EntryConflict, needsSync(top, why))
		return Landing{}, ErrNotNow
	}
	return Landing{}, d.bridge(ctx, way, top, why)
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
		if p.State != forge.PullOpen || p.Head != head.Commit || p.Target != was.Target && p.Target != d.Base ||
			labelled(was.Pull) && !labelled(p.Pull) || v.lacking(p) != "" {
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
	if err == nil && (now.Head != top.Head || v.lacking(now) != "") {
		err = ErrNotNow
	}
	return now, err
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
	request := forge.Merge{Number: p.Number, Head: p.Head, Target: d.Base, Method: method}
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
	if d.merging[number] = true; !merging {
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

// bridge pushes onto a pull request's branch a merge commit with the files that passed, which any forge can merge.
func (d *Desk) bridge(ctx context.Context, way approach, p forge.Standing, why string) error {
	l, s := way.look, way.step
	parents := []api.Commit{p.Head}
	for _, other := range way.parts() {
		if !slices.ContainsFunc(parents, func(id api.Commit) bool { return l.History.Contains(id, other) }) {
			parents = append(parents, other)
		}
	}
	commit, err := l.Merger.Commit(ctx, git.NewCommit{
		Tree: l.History.Commit(s.Commit).Tree, Parents: parents,
		Authored: git.Authored{Message: fmt.Sprintf("Merge %s into %s\n\n%s%s\n", d.Base, p.Branch, bridgeTrailer, s.Base)},
	})
	if err != nil {
		return err
	}
	if len(way.methods(ctx, commit)) == 0 {
		d.refuse(p, api.EntryConflict, needsSync(p, why))
		return errors.Join(ErrNotNow, l.History.Err())
	}
	if err := l.Merger.Keep(ctx, []api.Commit{commit}, s.Base); err != nil {
		return err
	}
	// The record hears first that it holds no work, or it would pass for a conflict that the author resolved.
	l.Mark(api.Mark{Commit: commit})
	if err := l.Tell(ctx); err != nil {
		return err
	}
	err = l.Workspace.Repo.Push(ctx, l.Remote, p.Branch, p.Head, commit)
	if err != nil && !errors.Is(err, git.ErrMoved) {
		d.refuse(p, api.EntryWaiting, fmt.Sprintf("needs %s merged into it, and the lander's push failed: %v", d.Base, err))
	}
	// A forge takes a moment to show a push on its pull request.
	for tries := 0; err == nil && tries < 20; tries++ {
		var now forge.Pull
		if now, err = d.Forge.Pull(ctx, p.Number); err != nil || now.Head != p.Head {
			break
		}
		err = d.Clock.Sleep(ctx, 500*time.Millisecond)
	}
	return ErrNotNow
}
