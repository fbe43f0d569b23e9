package branch

import (
	"fmt"
	"slices"
	"strings"

	"github.com/overlane/overlane/api"
)

// Commit is what the rules need to know of a commit.
type Commit struct {
	ID      api.Commit
	Parents []api.Commit
	Tree    string
	Time    int64
	Subject string
	// Stamp is a digest of its author, date and message, which a rebase leaves alone.
	Stamp string
	// Bridge marks a merge that a lander has pushed onto a pull request, for the forge's sake.
	Bridge bool
}

// Repository answers questions about commits. Whatever it cannot find out is answered with no.
type Repository interface {
	// Commit is nil for one that is not there.
	Commit(api.Commit) *Commit
	// Contains reports whether id is tip or one of its ancestors.
	Contains(tip, id api.Commit) bool
	// Since lists what some tips have and some other commits lack, parents first.
	Since(tips []api.Commit, others ...api.Commit) []api.Commit
	// Edits says what each of some commits, none of them a merge, does to its parent.
	Edits([]api.Commit) map[api.Commit]Edit
	// ByHand picks the merges that are not what git would have made alone.
	ByHand([]api.Commit) map[api.Commit]bool
	// Apply returns the tree that some spans give on top of a commit, or "" if they conflict.
	Apply(onto api.Commit, spans []Span) string
	// Differ lists the paths at which two trees differ.
	Differ(tree, other string) []string
	// ForkPoint is the newest commit of head at which a branch's reflog shows that branch. No remote means a local one.
	ForkPoint(remote, branch string, head api.Commit) api.Commit
	// NeverHad reports whether nothing in a local branch's reflog shows that it has contained a commit.
	NeverHad(branch string, id api.Commit) bool
	// RenamedTo names the local branch whose reflog shows that it once had another name, or is "".
	RenamedTo(former string) string
}

// Edit is a label for each file that a commit changes, and a digest of the lines that it adds and removes.
type Edit struct {
	Files  []string
	Digest string
}

// Span is work that one merge can apply anywhere: all that Tip has and the commits Behind it lack.
type Span struct {
	Tip    api.Commit
	Behind []api.Commit
}

// LeaveBehindSubject marks a helper commit of a sync by merging. It has the files of its first parent, so the
// commits of its other parents stay in the history without their changes.
const LeaveBehindSubject = "Leave behind commits that were rewritten or given up"

func (c *Commit) isMerge() bool { return len(c.Parents) > 1 }

// isHelper also knows the merge with which earlier releases joined a branch's parents.
func (c *Commit) isHelper() bool {
	return c.isMerge() && (c.Subject == LeaveBehindSubject ||
		strings.HasPrefix(c.Subject, "Merge ") && strings.HasSuffix(c.Subject, " to build on"))
}

// History is what a head has beyond its base.
type History struct {
	// Commits has parents before their children.
	Commits []*Commit
	// Forks is the commits of the base on which they rest.
	Forks []api.Commit
	// Unread says why there is no telling which commits those are.
	Unread string
	// void is the commits that change no file of the head: helper commits, and those that a helper has left behind.
	void map[api.Commit]bool
}

// lacksCommits is the Unread of a head that is not all here.
const lacksCommits = "has commits that this clone lacks; add --fetch"

// MostCommits is how many commits a branch may have beyond its base.
const MostCommits = 5000

func readHistory(repo Repository, head api.Commit, inBase func(api.Commit) bool) (h History) {
	seen := map[api.Commit]bool{}
	var visit func(api.Commit)
	visit = func(id api.Commit) {
		if seen[id] || h.Unread != "" {
			return
		}
		seen[id] = true
		switch c := repo.Commit(id); {
		case c == nil:
			h.Unread = lacksCommits
		case inBase(id):
			h.Forks = append(h.Forks, id)
		case len(seen) > MostCommits:
			h.Unread = fmt.Sprintf("has more than %d commits that its base lacks", MostCommits)
		default:
			for _, parent := range c.Parents {
				visit(parent)
			}
			h.Commits = append(h.Commits, c)
		}
	}
	if visit(head); h.Unread == "" && len(h.Forks) == 0 {
		h.Unread = "has no history in common with its base"
	}
	if h.Unread != "" {
		return History{Unread: h.Unread}
	}
	h.void = map[api.Commit]bool{}
	for _, c := range h.Commits {
		if c.isHelper() {
			h.void[c.ID] = true
		}
		if c.isHelper() && c.Subject == LeaveBehindSubject {
			kept := h.upTo(c.Parents[0])
			for id := range h.upTo(c.Parents[1:]...) {
				h.void[id] = h.void[id] || !kept[id]
			}
		}
	}
	return h
}

// upTo returns some tips with their ancestors, down to the forks.
func (h History) upTo(tips ...api.Commit) map[api.Commit]bool {
	reached := setOf(tips)
	for _, c := range slices.Backward(h.Commits) {
		if reached[c.ID] {
			for _, parent := range c.Parents {
				reached[parent] = true
			}
		}
	}
	return reached
}

// Has reports whether a commit is one of the history's, or one that it rests on.
func (h History) Has(id api.Commit) bool {
	return slices.Contains(h.Forks, id) || slices.ContainsFunc(h.Commits, func(c *Commit) bool { return c.ID == id })
}

// span returns the span that brings just the taken commits among tip's. There is none if another commit with
// work in it lies on top of one of them, since a merge can only leave behind a commit with all that is below it.
func (h History) span(tip api.Commit, taken map[api.Commit]bool, hasWork func(*Commit) bool) (Span, bool) {
	reached, above := h.upTo(tip), map[api.Commit]bool{}
	behind := []api.Commit{tip}
	for _, c := range h.Commits {
		above[c.ID] = taken[c.ID] || slices.ContainsFunc(c.Parents, func(id api.Commit) bool { return above[id] })
		if !reached[c.ID] || !above[c.ID] {
			continue
		}
		if !taken[c.ID] && hasWork(c) {
			return Span{}, false
		}
		behind = append(behind, c.Parents...)
	}
	slices.Sort(behind)
	return Span{tip, slices.DeleteFunc(slices.Compact(behind), func(id api.Commit) bool { return above[id] })}, true
}

// Spans covers some of a history's commits, given in the order in which they apply, with as few spans as it can.
func (s *State) Spans(h History, commits []api.Commit) (spans []Span) {
	for len(commits) > 0 {
		for n := len(commits); n > 0; n-- {
			tip := commits[n-1]
			span, ok := h.span(tip, setOf(commits[:n]), s.hasWork)
			if ok && allIn(h.upTo(tip), commits[:n]) {
				spans, commits = append(spans, span), commits[n:]
				break
			}
		}
	}
	return spans
}

func setOf[T comparable](items []T) map[T]bool {
	set := make(map[T]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}

func allIn[T comparable](set map[T]bool, items []T) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !set[item] })
}

func idsOf(commits []*Commit) []api.Commit {
	ids := make([]api.Commit, len(commits))
	for i, c := range commits {
		ids[i] = c.ID
	}
	return ids
}
