package lander

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
	"github.com/overlane/overlane/internal/local/facts"
	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/internal/local/replay"
	"github.com/overlane/overlane/internal/mergecheck"
	"github.com/overlane/overlane/internal/text"
)

// Builder lands branches on a base in memory, one unit after another. A unit is a branch, or several that took turns.
type Builder struct {
	look   *facts.Look
	method api.LandMethod
	// Trial makes commits that are good only for trying the files, and needs no identity.
	Trial bool
	// Start is the base, at the commit to build on.
	Start api.Side
	// private is the commits that only this clone's base has, and that Start therefore lacks.
	private []api.Commit

	replayer *replay.Replayer
	attempts map[git.Pair]mergecheck.Attempt
	steps    map[api.Commit]Step
	// unsaved has the results that only the look's temporary repository holds.
	unsaved map[api.Commit]bool
}

// Step is the landing of one unit.
type Step struct {
	Heads        []api.Side
	Onto, Commit api.Commit
	// brings is the commits of branches that it puts into the base as they are.
	brings []api.Commit
}

// NewBuilder builds on the base that a look is about.
func NewBuilder(l *facts.Look, method api.LandMethod) *Builder {
	b := &Builder{method: method, steps: map[api.Commit]Step{}}
	b.Follow(l)
	return b
}

// Look is the one that it builds from.
func (b *Builder) Look() *facts.Look { return b.look }

// Follow goes on with a later look, and reports whether the repository still has all that was built.
func (b *Builder) Follow(l *facts.Look) bool {
	b.look, b.replayer, b.private = l, replay.New(l), nil
	b.Start = api.Side{Ref: l.BaseName(), Commit: l.BaseTip(l.BaseName())}
	b.attempts, b.unsaved = map[git.Pair]mergecheck.Attempt{}, map[api.Commit]bool{}
	for commit := range b.steps {
		if l.History.Commit(commit) == nil {
			clear(b.steps)
			return false
		}
	}
	return true
}

// Save copies all that was built into the repository and onto the record, so that it outlives the look.
func (b *Builder) Save(ctx context.Context) error {
	if err := b.replayer.Keep(ctx, b.Start.Commit, slices.Collect(maps.Keys(b.unsaved))...); err != nil {
		return err
	}
	clear(b.unsaved)
	return b.look.Tell(ctx)
}

// Forget drops the results that will not be asked for again.
func (b *Builder) Forget(gone func(api.Commit) bool) {
	maps.DeleteFunc(b.steps, func(commit api.Commit, _ Step) bool { return gone(commit) })
}

// headTrailer names, in a commit that a landing makes, the head that it lands.
const headTrailer = "Overlane-Head: "

// Add lands a unit on Start or on an earlier result. What the unit stands on must be in that already.
func (b *Builder) Add(ctx context.Context, onto api.Commit, unit []*branch.Branch) (mergecheck.Attempt, error) {
	key := git.Pair{A: onto, B: unit[len(unit)-1].Commit}
	step := Step{Onto: onto}
	for _, member := range unit {
		step.Heads = append(step.Heads, member.Side)
	}
	if attempt, tried := b.attempts[key]; tried && slices.Equal(b.steps[attempt.Merged].Heads, step.Heads) {
		return attempt, nil
	}
	verdict, err := b.merge(ctx, onto, unit)
	attempt := mergecheck.Attempt{
		Result: verdict.Result, Files: text.FileNames(verdict.Files), Reason: text.OneLine(verdict.Reason),
	}
	if err != nil || verdict.Result != api.ResultClean {
		return attempt, err
	}
	if b.Trial {
		step.Commit, err = b.look.Merger.Temporary(verdict.Tree, onto)
	} else {
		step.Commit, err = b.commit(ctx, &step, unit, verdict.Tree)
	}
	if attempt.Merged = step.Commit; err == nil && step.Commit != onto {
		b.attempts[key], b.steps[step.Commit], b.unsaved[step.Commit] = attempt, step, true
	}
	return attempt, err
}

// merge finds the files that a unit gives, which are the same by every method.
func (b *Builder) merge(ctx context.Context, onto api.Commit, unit []*branch.Branch) (git.Verdict, error) {
	l := b.look
	if unread := unit[0]; unread.Unread != "" {
		verdicts, err := l.Merger.Check(ctx, []git.Pair{{A: onto, B: unread.Commit}}, nil)
		if err != nil {
			return git.Verdict{}, err
		}
		return git.Verdict{Result: api.ResultFailed, Reason: cmp.Or(verdicts[0].Reason, "it "+unread.Unread)}, nil
	}
	var spans []branch.Span
	runs := l.Turns(unit)
	if whole, found := l.Whole(unit); found {
		runs = []branch.Run{whole}
	}
	for _, run := range runs {
		spans = append(spans, l.Spans(run.Branch.History, run.Commits)...)
	}
	_, verdict := l.History.Join(onto, spans...)
	return verdict, l.History.Err()
}

// commit gives the base each own commit once: as it is where it can, else as a copy. Commits that cannot be copied
// one by one are squashed.
func (b *Builder) commit(ctx context.Context, step *Step, unit []*branch.Branch, tree string) (api.Commit, error) {
	l, turns := b.look, b.look.Turns(unit)
	var names, trailers []string
	for _, member := range unit {
		names, trailers = append(names, "'"+member.Ref+"'"), append(trailers, headTrailer+string(member.Commit))
	}
	var tip api.Commit
	if whole, found := l.Whole(unit); found && b.method != api.LandBySquash && b.method != api.LandByRebase &&
		!slices.ContainsFunc(whole.Branch.Forks, func(id api.Commit) bool { return slices.Contains(b.private, id) }) {
		tip, step.brings = l.AsItIs(whole, b.brought(step.Onto))
	}
	if tip == "" && b.method != api.LandBySquash {
		copies, err := b.replayer.Runs(ctx, step.Onto, turns, nil)
		if err != nil {
			return "", err
		} else if len(copies.Rest) == 0 && l.History.Commit(copies.Head).Tree == tree {
			tip = copies.Head
		}
	}
	switch {
	case tip == "":
		var own []api.Commit
		for _, run := range turns {
			own = append(own, run.Commits...)
		}
		return b.replayer.Squash(ctx, step.Onto, tree, own, trailers...)
	case b.method == api.LandByRebase:
		return tip, nil
	}
	message := "Merge branch " + strings.Join(names, ", ") + "\n\n" + strings.Join(trailers, "\n") + "\n"
	return b.replayer.Commit(ctx,
		git.NewCommit{Tree: tree, Parents: []api.Commit{step.Onto, tip}, Authored: git.Authored{Message: message}})
}

func (b *Builder) brought(tip api.Commit) map[api.Commit]bool {
	brought := map[api.Commit]bool{}
	for _, step := range b.stepsTo(tip) {
		for _, id := range step.brings {
			brought[id] = true
		}
	}
	return brought
}

// stepsTo lists the steps to a result, from Start or from the candidate that Start has the files of.
func (b *Builder) stepsTo(tip api.Commit) (steps []Step) {
	for ; tip != b.Start.Commit && b.steps[tip].Onto != ""; tip = b.steps[tip].Onto {
		steps = append(steps, b.steps[tip])
	}
	slices.Reverse(steps)
	return steps
}

// Keep copies a result into the real repository, so that it can be checked out.
func (b *Builder) Keep(ctx context.Context, tip api.Commit) error {
	if b.Trial {
		return b.look.Merger.Keep(ctx, []api.Commit{tip}, b.Start.Commit)
	}
	return b.replayer.Keep(ctx, b.Start.Commit, tip)
}
