package git

import (
	"fmt"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
)

// Apply implements branch.Repository.
func (h *History) Apply(onto api.Commit, spans []branch.Span) string {
	_, v := h.Join(onto, spans...)
	if h.Lacking = h.Lacking || v.Result == api.ResultFailed; v.Result != api.ResultClean {
		return ""
	}
	return v.Tree
}

// Join applies spans to a commit, one after another, up to the first that does not merge. If all do, it also returns a
// commit with the resulting files, which lasts as long as the Merger.
func (h *History) Join(onto api.Commit, spans ...branch.Span) (api.Commit, Verdict) {
	for _, span := range spans {
		v := h.join(onto, span)
		if v.Result != api.ResultClean {
			return "", v
		}
		var err error
		if onto, err = h.merger.Temporary(v.Tree, onto); err != nil {
			return "", h.failed(err)
		}
	}
	if c := h.Commit(onto); c != nil {
		return onto, Verdict{Result: api.ResultClean, Tree: c.Tree}
	}
	return "", failed(h.merger.explainUnreadable(&missingError{"commit", string(onto)}))
}

func (h *History) failed(err error) Verdict {
	h.note(err)
	return failed(err.Error())
}

func (h *History) join(onto api.Commit, span branch.Span) Verdict {
	target, tip := h.Commit(onto), h.Commit(span.Tip)
	if target == nil || tip == nil || len(span.Behind) == 0 {
		return failed(fmt.Sprintf("%s and %s have no history in common here", onto.Short(), span.Tip.Short()))
	}
	if below := h.Commit(span.Behind[0]); len(span.Behind) == 1 && below != nil && below.Tree == target.Tree {
		return Verdict{Result: api.ResultClean, Tree: tip.Tree}
	}
	standIn, err := h.StandIn(onto, span.Behind...)
	if err != nil {
		return h.failed(err)
	}
	verdicts, err := h.merger.check(h.ctx, []Pair{{standIn, span.Tip}}, layout.whole, nil)
	if err != nil {
		return h.failed(err)
	}
	return verdicts[0]
}

// StandIn returns a temporary commit with the files of one commit and others as its parents, which makes those the
// merge base. That needs no --merge-base, which git has only from 2.40.
func (h *History) StandIn(files api.Commit, parents ...api.Commit) (api.Commit, error) {
	return h.merger.Temporary(h.Commit(files).Tree, parents...)
}

// joinAll returns a commit with the merged files of some others, or "" if they do not merge.
func (h *History) joinAll(commits []api.Commit) api.Commit {
	if len(commits) == 0 {
		return ""
	}
	joined := commits[0]
	for _, next := range commits[1:] {
		verdicts, err := h.merger.Check(h.ctx, []Pair{{joined, next}}, nil)
		if h.note(err); err != nil || verdicts[0].Result != api.ResultClean {
			return ""
		}
		joined, err = h.merger.Temporary(verdicts[0].Tree, joined, next)
		if h.note(err); err != nil {
			return ""
		}
	}
	return joined
}
