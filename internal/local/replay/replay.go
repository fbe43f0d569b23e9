// Package replay makes new commits of recorded work, in memory. Each goes on record as holding what its source held.
package replay

import (
	"context"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
	"github.com/overlane/overlane/internal/local/facts"
	"github.com/overlane/overlane/internal/local/git"
)

// Replayer makes commits in the sandbox of one look.
type Replayer struct {
	look  *facts.Look
	picks map[git.Pair]picked
	// unkept has the sources of each commit that was made and is not yet in the real repository.
	unkept map[api.Commit][]api.Commit
}

type picked struct {
	commit  api.Commit
	verdict git.Verdict
}

// New returns a Replayer that has made nothing.
func New(l *facts.Look) *Replayer {
	return &Replayer{look: l, picks: map[git.Pair]picked{}, unkept: map[api.Commit][]api.Commit{}}
}

// Result is how far some runs could be replayed.
type Result struct {
	Head api.Commit
	// Rest starts with the commit that does not apply, and Verdict says why. It is empty if all did.
	Rest    []branch.Run
	Verdict git.Verdict
}

// Runs replays runs on a commit. Those of own, which may be nil, lose a commit that has become empty. Any other run
// is squashed if it applies only as a whole, as one with a conflict resolved in a merge does.
func (r *Replayer) Runs(ctx context.Context, onto api.Commit, runs []branch.Run, own *branch.Branch) (Result, error) {
	for i, run := range runs {
		result, err := r.run(ctx, onto, run, run.Branch == own)
		if err == nil && len(result.Rest) > 0 && run.Branch != own {
			result = Result{Head: onto, Rest: []branch.Run{run}}
			_, result.Verdict = r.look.History.Join(onto, r.look.Spans(run.Branch.History, run.Commits)...)
			if result.Verdict.Result == api.ResultClean {
				result.Rest = nil
				result.Head, err = r.Squash(ctx, onto, result.Verdict.Tree, run.Commits)
			}
		}
		if err != nil {
			return result, err
		} else if onto = result.Head; len(result.Rest) > 0 {
			result.Rest = append(result.Rest, runs[i+1:]...)
			return result, r.look.History.Err()
		}
	}
	return Result{Head: onto}, r.look.History.Err()
}

func (r *Replayer) run(ctx context.Context, onto api.Commit, run branch.Run, dropEmptied bool) (Result, error) {
	history := r.look.History
	for i, id := range run.Commits {
		source := history.Commit(id)
		p, err := r.pick(ctx, onto, source, run.Branch)
		if err != nil || p.commit == "" {
			return Result{onto, []branch.Run{{Branch: run.Branch, Commits: run.Commits[i:]}}, p.verdict}, err
		}
		emptied := p.verdict.Tree == history.Commit(onto).Tree && source.Tree != history.Commit(source.Parents[0]).Tree
		if !dropEmptied || !emptied {
			onto = p.commit
		}
	}
	return Result{Head: onto}, nil
}

func (r *Replayer) pick(
	ctx context.Context, onto api.Commit, source *branch.Commit, in *branch.Branch,
) (picked, error) {
	key := git.Pair{A: onto, B: source.ID}
	p, known := r.picks[key]
	switch {
	case known || len(source.Parents) != 1:
		return p, nil
	case source.Parents[0] == onto && r.look.Reusable(in, source.ID):
		return picked{commit: source.ID}, nil
	}
	var err error
	_, p.verdict = r.look.History.Join(onto, branch.Span{Tip: source.ID, Behind: source.Parents})
	if p.verdict.Result == api.ResultClean {
		p.commit, err = r.Commit(ctx, git.NewCommit{
			Tree: p.verdict.Tree, Parents: []api.Commit{onto}, Authored: r.look.History.Authored(source.ID),
		}, source.ID)
	}
	if err == nil && p.verdict.Result != api.ResultFailed {
		r.picks[key] = p
	}
	return p, err
}

// Squash makes one commit that holds the work of several.
func (r *Replayer) Squash(
	ctx context.Context, onto api.Commit, tree string, sources []api.Commit, trailers ...string,
) (api.Commit, error) {
	authored := r.Squashed(sources, trailers...)
	return r.Commit(ctx, git.NewCommit{Tree: tree, Parents: []api.Commit{onto}, Authored: authored}, sources...)
}

// Squashed returns the author and the message of a squash.
func (r *Replayer) Squashed(sources []api.Commit, trailers ...string) git.Authored {
	var authored []git.Authored
	for _, id := range sources {
		if len(r.look.History.Commit(id).Parents) == 1 || len(sources) == 1 {
			authored = append(authored, r.look.History.Authored(id))
		}
	}
	return squashed(authored, trailers)
}

// Commit makes a commit that holds the work of some others, or of none if it only joins its parents.
func (r *Replayer) Commit(ctx context.Context, c git.NewCommit, sources ...api.Commit) (api.Commit, error) {
	id, err := r.look.Merger.Commit(ctx, c)
	if err == nil {
		r.unkept[id] = sources
	}
	return id, err
}

// Keep copies into the real repository what was made for some heads, and adds it to the look's report. The server has
// to hear that before a branch has these commits, or they would pass for new work.
func (r *Replayer) Keep(ctx context.Context, base api.Commit, heads ...api.Commit) error {
	if !slices.ContainsFunc(heads, func(id api.Commit) bool { _, made := r.unkept[id]; return made }) {
		return nil
	}
	if err := r.look.Merger.Keep(ctx, heads, base); err != nil {
		return err
	}
	for todo := slices.Clone(heads); len(todo) > 0; todo = todo[1:] {
		sources, made := r.unkept[todo[0]]
		if !made {
			continue
		}
		mark := api.Mark{Commit: todo[0]}
		for _, id := range sources {
			mark.Revisions = append(mark.Revisions, r.look.Revisions(id)...)
		}
		if delete(r.unkept, mark.Commit); len(mark.Revisions) > 0 {
			r.look.Mark(mark)
		}
		todo = append(todo, r.look.History.Commit(mark.Commit).Parents...)
	}
	return nil
}
