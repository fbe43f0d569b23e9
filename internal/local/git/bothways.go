package git

import (
	"context"
	"slices"

	"github.com/overlane/overlane/api"
)

// mergeBothWays settles every job, and merges it the other way round too, to find an edit that git drops in silence.
// Where one side renames a file to a name that the other has added alike, git keeps the first side's file, with the
// edits of the old one only if that is the side that renamed it.
func (m *Merger) mergeBothWays(ctx context.Context, git runner, jobs []job) error {
	both, turned := slices.Clone(jobs), make([]Verdict, len(jobs))
	for i, j := range jobs {
		both = append(both, job{Pair: Pair{j.B, j.A}, verdict: &turned[i]})
	}
	if err := m.mergeAll(ctx, git, both); err != nil {
		return err
	}
	for i, j := range jobs {
		switch tree := j.verdict.Tree; {
		case j.verdict.Result != api.ResultClean || turned[i].Tree == tree:
		case turned[i].Result == api.ResultFailed:
			j.settle(turned[i])
		default:
			files, err := alikeYetMergedApart(ctx, git, j.Pair, tree, turned[i].Tree)
			if err != nil {
				j.settle(failed(err.Error()))
			} else if len(files) > 0 {
				j.settle(Verdict{Result: api.ResultConflict, Files: files, Tree: tree, gitGoesOn: true})
			}
		}
	}
	return ctx.Err()
}

// Rehearse lists the files that git's own merge of a pair would get wrong without stopping at them, whether or not it
// stops at others. The tree has the markers of any conflicts, and is "" if the pair cannot be merged here.
func (m *Merger) Rehearse(ctx context.Context, p Pair) (tree string, passedOver []string, err error) {
	verdicts, err := m.check(ctx, []Pair{p, {p.B, p.A}}, layout.whole, nil)
	if err != nil {
		return "", nil, err
	}
	v, turned := verdicts[0], verdicts[1]
	if v.gitGoesOn {
		return v.Tree, v.Files, nil
	} else if v.Result != api.ResultConflict || turned.Tree == "" {
		return v.Tree, nil, nil
	}
	files, err := alikeYetMergedApart(ctx, m.git, p, v.Tree, turned.Tree)
	stopsAt := func(path string) bool { return slices.Contains(v.Files, ownName(path, p)) }
	return v.Tree, slices.DeleteFunc(files, stopsAt), err
}

// alikeYetMergedApart lists the files that are the same on both sides, and differ between two of their merges. Other
// files may well differ, as the order of a union does.
func alikeYetMergedApart(ctx context.Context, git runner, p Pair, merged, turned string) ([]string, error) {
	apart, err := git.paths(ctx, nameList("diff-tree", "-r", merged, turned)...)
	if err != nil {
		return nil, err
	}
	unlike, err := git.paths(ctx, nameList("diff-tree", "-r", string(p.A), string(p.B))...)
	return slices.DeleteFunc(apart, func(path string) bool { return slices.Contains(unlike, path) }), err
}
