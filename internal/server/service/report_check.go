package service

import (
	"math"
	"strings"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/text"
)

// reportCheck gathers the first fault in a report, and the branches that it names.
type reportCheck struct {
	names []string
	err   error
}

func checkEach[T any](c *reportCheck, field string, items []T, check func(T) (name string, err error)) {
	if len(items) > api.MaxPageSize {
		c.err = api.Invalid("body", "a list of a report may name at most %d branches", api.MaxPageSize)
	}
	for i := 0; i < len(items) && c.err == nil; i++ {
		name, err := check(items[i])
		c.names, c.err = append(c.names, name), within(err, "%s[%d]", field, i)
	}
}

func checkReport(r api.BranchReport) (names []string, err error) {
	checkBase := func(b api.BaseReport) (string, error) {
		return b.Ref, text.FirstInvalid(checkSide("ref", b.Ref, "commit", b.Commit), checkCommit("was", b.Was))
	}
	checkLanding := func(l api.Landing) (string, error) {
		return l.Branch, text.FirstInvalid(checkSide("branch", l.Branch, "head", l.Head), requiredCommit("in", l.In))
	}
	c := &reportCheck{err: text.Line("remote", r.Remote, longestRef)}
	if r.Base != nil {
		name, err := checkBase(*r.Base)
		c.names, c.err = []string{name}, text.FirstInvalid(c.err, within(err, "base"))
	}
	checkEach(c, "bases", r.Bases, checkBase)
	checkEach(c, "landings", r.Landings, checkLanding)
	checkEach(c, "undone", r.Undone, checkLanding)
	checkEach(c, "heads", r.Heads, func(p api.Position) (string, error) {
		return p.Branch, text.FirstInvalid(required("branch", p.Branch), checkPosition(p))
	})
	checkEach(c, "gone", r.Gone, func(name string) (string, error) { return name, requiredBranch("", name) })
	checkHeadOf := func(s api.Side) (string, error) { return s.Ref, checkSide("ref", s.Ref, "commit", s.Commit) }
	checkEach(c, "built_on", r.BuiltOn, checkHeadOf)
	checkEach(c, "renamed", r.Renamed, checkHeadOf)
	checkEach(c, "notes", r.Notes, func(n api.BranchNote) (string, error) {
		return n.Branch, text.FirstInvalid(requiredBranch("branch", n.Branch), checkBranch("base", n.Base),
			checkNames("stack.parents", n.Stack.Parents), checkNames("stack.with", n.Stack.With),
			checkCommit("stack.stale_at", n.Stack.StaleAt), checkCommit("stack.empty_at", n.Stack.EmptyAt),
			checkCommit("stack.gone_at", n.Stack.GoneAt))
	})
	checkEach(c, "verifications", r.Verifications, func(v api.Verification) (string, error) {
		if len(v.Output) > api.MaxOutputBytes || len(v.Command) > api.MaxOutputBytes ||
			strings.ContainsRune(v.Output+v.Command, 0) {
			return "", api.Invalid("output", "it and the command may have %d bytes each, and no NUL",
				api.MaxOutputBytes)
		}
		c.names = append(c.names, v.Base.Ref)
		return v.Branch.Ref, text.FirstInvalid(checkSide("branch.ref", v.Branch.Ref, "branch.commit", v.Branch.Commit),
			checkSide("base.ref", v.Base.Ref, "base.commit", v.Base.Commit),
			checkCommit("commit", v.Commit), checkNames("with", v.With), checkHeads(v.Parents),
			text.Line("outcome", string(v.Outcome), api.MaxNameLength))
	})
	return c.names, text.FirstInvalid(c.err, checkCommits("dropped", r.Dropped),
		within(checkRecord(r.Record), "record"))
}

func checkRevision(r api.Revision) error {
	if r.Depth < 0 || r.Depth > math.MaxInt32 {
		return api.Invalid("depth", "is out of range")
	}
	return text.FirstInvalid(text.Name("change", string(r.Change)), text.Line("key", r.Key, api.MaxNameLength))
}

func checkRecord(r api.Record) (err error) {
	for _, c := range r.Changes {
		err = text.FirstInvalid(err, checkRevision(api.Revision{Change: c.ID, Depth: c.Depth}),
			requiredBranch("branch", c.Branch), checkBranch("taken_from", c.TakenFrom))
	}
	for _, m := range r.Marks {
		err = text.FirstInvalid(err, requiredCommit("commit", m.Commit))
		for _, revision := range m.Revisions {
			err = text.FirstInvalid(err, checkRevision(revision))
		}
	}
	for _, l := range r.Landed {
		err = text.FirstInvalid(err, checkRevision(l.Revision), checkBranch("base", l.Base),
			requiredCommit("in", l.In))
	}
	for _, g := range r.Readings {
		err = text.FirstInvalid(err, checkSide("branch", g.Branch, "head", g.Head), checkCommit("examined", g.Examined),
			checkCommits("forks", g.Forks), checkCommits("commits", g.Commits),
			text.Line("unread", g.Unread, api.MaxLabelLength))
		if g.Touched != nil {
			g.Touched.Files = g.Touched.Files[:min(len(g.Touched.Files), api.MaxTouchedFiles)]
			err = text.FirstInvalid(err, checkCommit("touched.head", g.Touched.Head),
				checkText("touched.files", strings.Join(g.Touched.Files, ""), api.MaxBodyBytes))
		}
	}
	return err
}
