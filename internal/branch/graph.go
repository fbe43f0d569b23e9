package branch

import (
	"slices"

	"github.com/overlane/overlane/api"
)

// Commit is what the rules need to know of a commit.
type Commit struct {
	ID      api.Commit
	Parents []api.Commit
	Tree    string
	// Lands is the branch head that `claim land` made this commit from.
	Lands api.Commit
}

// Graph is the history of some commits, down to an ancestor of them all. What lies below is left out,
// since every one of them has it. A Graph is not safe for concurrent use.
type Graph struct {
	commits []Commit
	slots   map[api.Commit]int
	// history and since remember their answers, which a stack asks for again and again.
	history map[api.Commit][]bool
	since   map[[2]api.Commit][]api.Commit
}

// NewGraph takes commits with parents before their children.
func NewGraph(commits []Commit) *Graph {
	g := &Graph{commits: commits, slots: make(map[api.Commit]int, len(commits)), history: map[api.Commit][]bool{}}
	g.since = map[[2]api.Commit][]api.Commit{}
	for slot, c := range commits {
		g.slots[c.ID] = slot
	}
	return g
}

// Has reports whether a commit is in the graph. One that was asked for and is not, is not in the repository.
func (g *Graph) Has(id api.Commit) bool {
	_, found := g.slots[id]
	return found
}

// Commit returns the zero Commit for one that is not in the graph.
func (g *Graph) Commit(id api.Commit) Commit {
	if slot, found := g.slots[id]; found {
		return g.commits[slot]
	}
	return Commit{}
}

// mark sets the slots of the tips and their ancestors, and does not go on below one that is set.
func (g *Graph) mark(marked []bool, tips []api.Commit) []bool {
	for todo := slices.Clone(tips); len(todo) > 0; {
		slot, found := g.slots[todo[len(todo)-1]]
		if todo = todo[:len(todo)-1]; found && !marked[slot] {
			marked[slot], todo = true, append(todo, g.commits[slot].Parents...)
		}
	}
	return marked
}

func (g *Graph) historyOf(tip api.Commit) []bool {
	if g.history[tip] == nil {
		g.history[tip] = g.mark(make([]bool, len(g.commits)), []api.Commit{tip})
	}
	return g.history[tip]
}

// Contains reports whether id is tip or one of its ancestors. When either is missing, it is not.
func (g *Graph) Contains(tip, id api.Commit) bool {
	slot, found := g.slots[id]
	return found && g.historyOf(tip)[slot]
}

// Since lists the commits of tip that other lacks, parents first. The caller must not change the list.
func (g *Graph) Since(tip, other api.Commit) []api.Commit {
	commits, known := g.since[[2]api.Commit{tip, other}]
	if !known {
		theirs := g.historyOf(other)
		for slot, marked := range g.mark(slices.Clone(theirs), []api.Commit{tip}) {
			if marked && !theirs[slot] {
				commits = append(commits, g.commits[slot].ID)
			}
		}
		g.since[[2]api.Commit{tip, other}] = commits
	}
	return commits
}

// Tops returns those of the commits that are no ancestor of another, each once and in the order given.
func (g *Graph) Tops(commits []api.Commit) (tops []api.Commit) {
	if len(commits) == 1 && g.Has(commits[0]) {
		return slices.Clone(commits)
	}
	var parents []api.Commit
	for _, id := range commits {
		parents = append(parents, g.Commit(id).Parents...)
	}
	below := g.mark(make([]bool, len(g.commits)), parents)
	for _, id := range commits {
		if slot, found := g.slots[id]; found && !below[slot] {
			tops, below[slot] = append(tops, id), true
		}
	}
	return tops
}

// MergeBases returns the best common ancestors of two commits: none when they are unrelated.
func (g *Graph) MergeBases(a, b api.Commit) []api.Commit {
	if g.Contains(b, a) {
		return []api.Commit{a}
	}
	var edge []api.Commit
	for _, id := range g.Since(a, b) {
		for _, parent := range g.Commit(id).Parents {
			if g.Contains(b, parent) {
				edge = append(edge, parent)
			}
		}
	}
	if len(edge) > 1 {
		edge = g.Tops(edge)
		slices.Sort(edge)
	}
	return edge
}

// keepsFirstParent reports whether a merge takes nothing from its other parents. That is how a sync by
// merging records the commits that it leaves behind.
func (g *Graph) keepsFirstParent(id api.Commit) bool {
	c := g.Commit(id)
	return len(c.Parents) > 1 && g.Commit(c.Parents[0]).Tree == c.Tree
}

// IsPlain reports whether a commit is no merge.
func (g *Graph) IsPlain(id api.Commit) bool { return len(g.Commit(id).Parents) < 2 }
