package git

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
)

// History answers the rules' questions about commits, for the length of one command. It sees the Merger's commits too.
// The rules take no errors, so the first one is kept for Err, and whatever was decided after it must be thrown away.
type History struct {
	ctx      context.Context
	merger   *Merger
	boundary map[api.Commit]bool
	commits  map[api.Commit]*parsed
	contains map[Span]bool
	edits    map[api.Commit]branch.Edit
	renames  map[string]string
	err      error
	// Lacking says that some answer was no only because this clone lacks files or history.
	Lacking bool
}

type parsed struct {
	branch.Commit
	Authored
}

// History starts a reading of the repository's commits.
func (m *Merger) History(ctx context.Context) *History {
	h := &History{
		ctx: ctx, merger: m,
		commits: map[api.Commit]*parsed{}, contains: map[Span]bool{}, edits: map[api.Commit]branch.Edit{},
	}
	h.boundary, h.err = m.repo.shallowBoundary()
	return h
}

// Err is the first failure of git.
func (h *History) Err() error { return h.err }

func (h *History) note(err error) {
	if h.err == nil {
		h.err = err
	}
}

// noteContent is note for reading files. A partial clone may lack them, which is no error.
func (h *History) noteContent(err error) {
	if err != nil && h.merger.repo.partial() {
		h.Lacking = true
	} else {
		h.note(err)
	}
}

func (h *History) read(id api.Commit) *parsed {
	if c, known := h.commits[id]; known {
		return c
	}
	h.merger.mu.Lock()
	defer h.merger.mu.Unlock()
	objects, err := h.merger.reader(h.ctx)
	var content string
	if err == nil {
		content, err = objects.read("commit", string(id))
	}
	if _, missing := errors.AsType[*missingError](err); !missing {
		h.note(err)
	}
	// One that is missing is not remembered, since a fetch or a merge may yet bring it.
	if err == nil {
		if h.commits[id] = parseCommit(id, content); h.boundary[id] {
			h.commits[id].Parents = nil
		}
	}
	return h.commits[id]
}

func parseCommit(id api.Commit, content string) *parsed {
	c := &parsed{Commit: branch.Commit{ID: id}}
	headers, message, _ := strings.Cut(content, "\n\n")
	for line := range strings.SplitSeq(headers, "\n") {
		switch key, value, _ := strings.Cut(line, " "); key {
		case "tree":
			c.Tree = value
		case "parent":
			c.Parents = append(c.Parents, api.Commit(value))
		case "author":
			c.Author = value
		case "encoding":
			c.Encoding = value
		case "committer":
			seconds, _, _ := strings.Cut(value[strings.LastIndex(value, "> ")+1:][1:], " ")
			c.Time, _ = strconv.ParseInt(seconds, 10, 64)
		}
	}
	c.Message, c.Bridge = message, len(c.Parents) > 1 && strings.Contains(message, "\n"+BridgeTrailer)
	c.Subject, _, _ = strings.Cut(message, "\n")
	c.Stamp = fmt.Sprintf("%.8x", sha256.Sum256([]byte(c.Author+"\n"+strings.TrimSpace(message))))
	return c
}

// Commit implements branch.Repository.
func (h *History) Commit(id api.Commit) *branch.Commit {
	if c := h.read(id); c != nil {
		return &c.Commit
	}
	return nil
}

// Authored returns the author and the message of a commit that is here.
func (h *History) Authored(id api.Commit) Authored { return h.read(id).Authored }

// nearby is how many commits are read one by one before a git process is the quicker way.
const nearby = 16

// line returns the commits after one and up to a tip without starting git, if they are few and none is a merge.
func (h *History) line(tip, after api.Commit) (commits []api.Commit, found bool) {
	for ; tip != after; tip = h.Commit(tip).Parents[0] {
		if c := h.Commit(tip); c == nil || len(c.Parents) != 1 || len(commits) == nearby {
			return nil, false
		}
		commits = append(commits, tip)
	}
	slices.Reverse(commits)
	return commits, true
}

// Contains implements branch.Repository.
func (h *History) Contains(tip, id api.Commit) bool {
	if tip == id || tip == "" || id == "" {
		return tip == id && tip != ""
	}
	if answer, known := h.contains[Span{id, tip}]; known || h.Commit(tip) == nil || h.Commit(id) == nil {
		return answer
	}
	at := h.Commit(tip)
	for steps := 0; steps < nearby && at != nil && len(at.Parents) > 0; steps++ {
		if slices.Contains(at.Parents, id) {
			return true
		}
		at = h.Commit(at.Parents[0])
	}
	answer, err := h.merger.git.isAncestor(h.ctx, id, tip)
	h.note(err)
	h.contains[Span{id, tip}] = answer
	return answer
}

// Since implements branch.Repository.
func (h *History) Since(tips []api.Commit, others ...api.Commit) []api.Commit {
	if len(tips) == 1 && len(others) == 1 {
		if commits, found := h.line(tips[0], others[0]); found {
			return commits
		}
	}
	revisions := wellFormed(tips)
	for _, id := range wellFormed(others) {
		revisions = append(revisions, "^"+id)
	}
	out, err := h.merger.git.feed(h.ctx, lines(revisions),
		"rev-list", "--topo-order", "--reverse", "--ignore-missing", "--stdin")
	h.note(err)
	return commitList(out)
}

// ForkPoint implements branch.Repository. A reflog is a hint, so there is none when git cannot say.
func (h *History) ForkPoint(remote, name string, head api.Commit) api.Commit {
	ref := localRefs + name
	if remote != "" {
		ref = remoteRefs + remote + "/" + name
	}
	if !isObjectID(head) {
		return ""
	}
	out, _ := h.merger.repo.git.lookup(h.ctx, "merge-base", "--fork-point", ref, string(head))
	return api.Commit(out)
}

// NeverHad implements branch.Repository.
func (h *History) NeverHad(name string, id api.Commit) bool {
	out, _ := h.merger.repo.git.text(h.ctx, "rev-list", "--walk-reflogs", localRefs+name, "--")
	heads := commitList(out)
	if len(h.Since([]api.Commit{id}, heads...)) == 0 {
		return false
	}
	// The list lacks the head before the first entry, which matters where a sync began the reflog.
	first, _ := h.merger.repo.git.text(h.ctx, "rev-parse", "--quiet", "--verify",
		fmt.Sprintf("%s%s@{%d}", localRefs, name, len(heads)))
	return !h.Contains(api.Commit(first), id)
}

// RenamedTo implements branch.Repository.
func (h *History) RenamedTo(former string) string {
	if h.renames == nil {
		h.renames = h.merger.repo.Renames(h.ctx)
	}
	return h.renames[former]
}

// ByHand implements branch.Repository.
func (h *History) ByHand(merges []api.Commit) map[api.Commit]bool {
	pairs, byHand := make([]Pair, len(merges)), map[api.Commit]bool{}
	for i, id := range merges {
		pairs[i] = Pair{h.Commit(id).Parents[0], h.Commit(id).Parents[1]}
	}
	verdicts, err := h.merger.check(h.ctx, pairs, layout.whole, nil)
	h.note(err)
	for i, v := range verdicts {
		c := h.Commit(merges[i])
		byHand[c.ID] = v.Result != api.ResultClean || v.Tree != c.Tree || len(c.Parents) > 2
		h.Lacking = h.Lacking || v.Result == api.ResultFailed
	}
	return byHand
}

// Differ implements branch.Repository.
func (h *History) Differ(tree, other string) []string {
	paths, err := h.merger.git.paths(h.ctx, nameList("diff-tree", "-r", tree, other)...)
	h.noteContent(err)
	return paths
}
