package git

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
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

// noteContent is note for reading files, which a partial clone may well lack.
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

// line returns the commits after one and up to a tip, if they are few and none is a merge.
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

// Edits implements branch.Repository.
func (h *History) Edits(commits []api.Commit) map[api.Commit]branch.Edit {
	asked := slices.DeleteFunc(wellFormed(commits), func(id api.Commit) bool { return h.edits[id].Digest != "" })
	// In portions, since a patch can be of any size.
	for some := range slices.Chunk(asked, 200) {
		out, err := h.merger.git.feed(h.ctx, lines(some), "diff-tree", "--stdin", "--always", "--root", "-r",
			"--patch", "--unified=0", "--no-renames", "--full-index")
		h.noteContent(err)
		readEdits(out, h.edits)
	}
	return h.edits
}

// readEdits reads the patches of several commits, each after a line with its id.
func readEdits(patches string, edits map[api.Commit]branch.Edit) {
	var id api.Commit
	var files []string
	digest := patchDigest{Hash: sha256.New()}
	finish := func() { edits[id] = branch.Edit{Files: files, Digest: fmt.Sprintf("%.8x", digest.Sum(nil))} }
	for line := range strings.Lines(patches) {
		bare := strings.TrimSuffix(line, "\n")
		if isObjectID(bare) {
			finish()
			id, files = api.Commit(bare), nil
			digest.Reset()
			continue
		}
		digest.add(line)
		if strings.HasPrefix(line, "diff --git ") {
			files = append(files, bare)
		}
	}
	finish()
}

// patchDigest hashes a patch without its line numbers and the ids of its text files, which a rebase changes.
type patchDigest struct {
	hash.Hash
	// index is the last line with a file's ids, which are all that a patch shows of a binary file.
	index string
}

func (d *patchDigest) add(line string) {
	switch {
	case strings.HasPrefix(line, "index "):
		d.index = line
	case strings.HasPrefix(line, "Binary files "):
		d.Write([]byte(d.index))
	case !strings.HasPrefix(line, "@@"):
		d.Write([]byte(line))
	}
}

// Apply implements branch.Repository.
func (h *History) Apply(onto api.Commit, spans []branch.Span) string {
	_, v := h.Join(onto, spans...)
	if h.Lacking = h.Lacking || v.Result == api.ResultFailed; v.Result != api.ResultClean {
		return ""
	}
	return v.Tree
}

// Differ implements branch.Repository.
func (h *History) Differ(tree, other string) []string {
	paths, err := h.merger.git.paths(h.ctx, nameList("diff-tree", "-r", tree, other)...)
	h.noteContent(err)
	return paths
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

// NeedsDriver reports whether a merge into a commit may call for one of the user's merge drivers, which never run here.
func (h *History) NeedsDriver(id api.Commit) bool {
	h.merger.mu.Lock()
	defer h.merger.mu.Unlock()
	if l, err := h.merger.layoutOf(h.merger.objects, id); err != nil || !strings.Contains(l.merging, "merge=") {
		return false
	}
	drivers, err := h.merger.repo.git.lookup(h.ctx, "config", "--get-regexp", `^merge\..*\.driver$`)
	h.note(err)
	return drivers != ""
}
