package git

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
)

// landingBatch is how many commits are tried together for one head. A landing is usually among the first.
const landingBatch = 16

// search is the looking for one copy.
type search struct {
	branch.Copy
	bases []api.Commit
	// history is the commits of Into that Head lacks, and candidates those of them that are left to try.
	history, candidates []api.Commit
}

// FindCopies finds out, for each head, whether its work was squashed or rebased into another commit's history.
// It passes over the commits that ruledOut has for a head. Whatever cannot be proven here is no copy. All heads
// share each git process, and most need no merge at all.
func (m *Merger) FindCopies(
	ctx context.Context, graph *branch.Graph, asked []branch.Copy, ruledOut map[api.Commit]api.Commit,
) (map[branch.Copy]branch.Copied, error) {
	answers := make(map[branch.Copy]branch.Copied, len(asked))
	var searches []*search
	var spans []Span
	for _, c := range asked {
		s := &search{Copy: c, bases: graph.MergeBases(c.Head, c.Into), history: graph.Since(c.Into, c.Head)}
		if len(s.bases) == 0 || len(s.history) == 0 {
			continue
		}
		searches = append(searches, s)
		for _, base := range s.bases {
			spans = append(spans, Span{base, c.Head})
		}
		for _, id := range s.history {
			spans = append(spans, lastStep(graph, id))
		}
	}
	changes, err := m.repo.Changes(ctx, spans)
	if err != nil && m.repo.partial() {
		// A treeless clone cannot list changes without fetching, and so proves nothing.
		for _, s := range searches {
			answers[s.Copy] = branch.Copied{Unknown: true}
		}
		return answers, ctx.Err()
	}
	for _, s := range searches {
		if alike := s.findCandidates(graph, changes); s.Gone {
			answers[s.Copy] = branch.Copied{Like: m.repo.firstLike(ctx, graph, Span{s.bases[0], s.Head}, alike)}
		}
		s.candidates = slices.DeleteFunc(s.candidates,
			func(id api.Commit) bool { return graph.Contains(ruledOut[s.Head], id) })
	}
	for err == nil {
		searches = slices.DeleteFunc(searches,
			func(s *search) bool { return len(s.candidates) == 0 || answers[s.Copy].In != "" })
		if len(searches) == 0 {
			break
		}
		err = m.tryCandidates(ctx, graph, searches, answers)
	}
	return answers, err
}

// lastStep is the way to a commit from its first parent.
func lastStep(graph *branch.Graph, id api.Commit) Span {
	return Span{cmp.Or(graph.Commit(id).Parents...), id}
}

// findCandidates keeps, oldest first, the commits at which the work may have become whole: those that change one
// of its files once all of them have been changed. Usually some file never was, and nothing needs merging. A head
// that changes nothing has no work to find. It returns those that changed all the files by themselves.
func (s *search) findCandidates(graph *branch.Graph, changes map[Span][]string) (alike []api.Commit) {
	// With several bases, a file is the head's own work only if it differs from them all.
	differs, own := map[string]int{}, map[string]bool{}
	for _, base := range s.bases {
		for _, name := range changes[Span{base, s.Head}] {
			if differs[name]++; differs[name] == len(s.bases) {
				own[name] = true
			}
		}
	}
	untouched := maps.Clone(own)
	for _, id := range s.history {
		// The tip stands for a landing in files that were renamed before it.
		relevant, ownChanged := id == s.Into, 0
		for _, name := range changes[lastStep(graph, id)] {
			relevant = relevant || differs[name] > 0
			if delete(untouched, name); own[name] {
				ownChanged++
			}
		}
		if len(own) == 0 || !relevant || len(untouched) > 0 {
			continue
		}
		if s.candidates = append(s.candidates, id); ownChanged == len(own) && graph.Commit(id).Lands == "" {
			alike = append(alike, id)
		}
	}
	return alike
}

// tryCandidates takes the next few candidates of each search. One holds the work by either of two proofs:
//
//   - merging the head into it changes nothing. Attributes are off for this, since merge=union
//     can swallow a change, or repeat one;
//   - it is just what merging the head into its parent gives, which is a squash.
func (m *Merger) tryCandidates(
	ctx context.Context, graph *branch.Graph, searches []*search, answers map[branch.Copy]branch.Copied,
) error {
	var tried []*search
	var intoCommit, intoParent []Pair
	for _, s := range searches {
		count := min(len(s.candidates), landingBatch)
		for _, id := range s.candidates[:count] {
			tried, intoCommit = append(tried, s), append(intoCommit, Pair{id, s.Head})
			intoParent = append(intoParent, Pair{cmp.Or(lastStep(graph, id).From, id), s.Head})
		}
		s.candidates = s.candidates[count:]
	}
	again, err := m.check(ctx, intoCommit, layout.withoutAttributes, nil)
	if err != nil {
		return err
	}
	squashes, err := m.check(ctx, intoParent, layout.whole, nil)
	if err != nil {
		return err
	}
	for i, s := range tried {
		c, answer := graph.Commit(intoCommit[i].A), answers[s.Copy]
		squash := len(c.Parents) == 1 && graph.Commit(c.Parents[0]).Tree != c.Tree && squashes[i].gives(c.Tree)
		// Against an older base, a head that undoes later work would look like no change at all.
		if answer.In == "" && (squash || again[i].gives(c.Tree)) &&
			slices.Equal(graph.MergeBases(s.Head, c.ID), s.bases) {
			answer.In = c.ID
		}
		answer.Unknown = answer.In == "" && (answer.Unknown || again[i].Result == api.ResultFailed)
		answers[s.Copy] = answer
	}
	return nil
}

func (v Verdict) gives(tree string) bool {
	return v.Result == api.ResultClean && v.Tree == tree
}

// firstLike returns the first of some commits that added at least half of the words which a span did, or "".
func (r *Repo) firstLike(ctx context.Context, graph *branch.Graph, work Span, commits []api.Commit) api.Commit {
	words := func(span Span, sign string) map[string]bool {
		// What git cannot show is like nothing.
		patch, _ := r.git.text(ctx, "diff-tree", "-r", "-p", "-U0", "--no-renames", string(span.From), string(span.To),
			"--")
		found := map[string]bool{}
		for _, line := range records(patch, '\n') {
			if changed, ok := strings.CutPrefix(line, sign); ok && !strings.HasPrefix(changed, sign+sign+" ") {
				for word := range strings.FieldsSeq(strings.ToLower(changed)) {
					found[word] = true
				}
			}
		}
		return found
	}
	if len(commits) == 0 {
		return ""
	}
	sign, wanted := "+", words(work, "+")
	if len(wanted) == 0 {
		sign, wanted = "-", words(work, "-")
	}
	for _, id := range commits[:min(len(commits), landingBatch)] {
		shared := words(lastStep(graph, id), sign)
		if maps.DeleteFunc(shared, func(word string, _ bool) bool { return !wanted[word] }); 2*len(shared) >= max(1,
			len(wanted)) {
			return id
		}
	}
	return ""
}
