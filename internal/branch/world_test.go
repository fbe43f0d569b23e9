package branch_test

import (
	"slices"
	"strings"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
)

// history is a repository of commits written as name:parent,parent, the oldest first. a1' is a1 rebased, and a1* is a1
// amended. s=a2 has the tree that applying a2's work gives, and a name that starts with "leave" is a helper.
type history []*branch.Commit

func parse(written string) (h history) {
	for word := range strings.FieldsSeq("root " + written) {
		name, parents, _ := strings.Cut(word, ":")
		name, tree, _ := strings.Cut(name, "=")
		c := &branch.Commit{
			ID:    api.Commit(name),
			Tree:  "tree " + tree,
			Time:  int64(len(h)),
			Stamp: strings.Trim(name, "'*"),
		}
		for parent := range strings.FieldsFuncSeq(parents, func(r rune) bool { return r == ',' }) {
			c.Parents = append(c.Parents, api.Commit(parent))
		}
		if strings.HasPrefix(name, "leave") {
			c.Subject = branch.LeaveBehindSubject
		}
		h = append(h, c)
	}
	return h
}

func (h history) Commit(id api.Commit) *branch.Commit {
	if slot := slices.IndexFunc(h, func(c *branch.Commit) bool { return c.ID == id }); slot >= 0 {
		return h[slot]
	}
	return nil
}

func (h history) below(tips ...api.Commit) map[api.Commit]bool {
	reached := map[api.Commit]bool{}
	for _, c := range slices.Backward(h) {
		if reached[c.ID] || slices.Contains(tips, c.ID) {
			for _, id := range append([]api.Commit{c.ID}, c.Parents...) {
				reached[id] = true
			}
		}
	}
	return reached
}

func (h history) Contains(tip, id api.Commit) bool { return h.below(tip)[id] }

func (h history) Since(tips []api.Commit, others ...api.Commit) (commits []api.Commit) {
	had, lacked := h.below(tips...), h.below(others...)
	for _, c := range h {
		if had[c.ID] && !lacked[c.ID] {
			commits = append(commits, c.ID)
		}
	}
	return commits
}

func (history) Edits(commits []api.Commit) map[api.Commit]branch.Edit {
	edits := map[api.Commit]branch.Edit{}
	for _, id := range commits {
		edits[id] = branch.Edit{Files: []string{"f"}, Digest: strings.ReplaceAll(string(id), "'", "")}
	}
	return edits
}

func (history) Apply(_ api.Commit, spans []branch.Span) string {
	return "tree " + string(spans[len(spans)-1].Tip)
}
func (history) Differ(_, _ string) []string                    { return []string{"f"} }
func (history) ByHand([]api.Commit) map[api.Commit]bool        { return nil }
func (history) ForkPoint(_, _ string, _ api.Commit) api.Commit { return "" }
func (history) RenamedTo(string) string                        { return "" }
func (history) NeverHad(string, api.Commit) bool               { return false }

type tips = map[string]api.Commit

func claimed(name string, state api.State, start, head api.Commit) api.Branch {
	claim := api.BranchClaim{
		ID: api.ClaimID("clm_" + name), State: state, Start: start, Head: head, Holder: api.Actor{Principal: name},
	}
	return api.Branch{Name: name, Head: head, Claims: []api.BranchClaim{claim}, OpenedAt: time.Unix(1, 0)}
}

func done(name string, head api.Commit) api.Branch { return claimed(name, api.StateDone, "root", head) }

func with(b api.Branch, change func(*api.Branch)) api.Branch {
	change(&b)
	return b
}

// situation is a repository on the local server, unless it has a remote. The branch b is the one asked about.
type situation struct {
	history          string
	local, tracking  tips
	branches, others []api.Branch
	former           []api.Branch
	// before is the local tips at each earlier look, of which the record remembers.
	before []tips
	change func(*branch.Facts)
}

func (s situation) state() (state *branch.State) {
	var record api.Record
	for _, local := range append(slices.Clone(s.before), s.local) {
		state = s.look(local, record)
		remember(&record, state.Report)
	}
	return state
}

func (s situation) look(local tips, record api.Record) *branch.State {
	f := branch.Facts{Repo: parse(s.history), Asked: branch.Asked{Branch: "b"}}
	f.Known = api.Branches{
		Local: s.tracking == nil, Principal: "b", Branches: s.branches, Others: s.others, Base: api.Side{Ref: "main"},
		Readings: record.Readings,
	}
	if f.Local, f.Tracking = local, s.tracking; s.tracking != nil {
		f.Remote, f.URL = "origin", "example.com/shop"
	}
	if s.change != nil {
		s.change(&f)
	}
	state := branch.Count(f)
	state.ReportDropped(nil)
	remember(&record, api.BranchReport{Dropped: state.Report.Dropped})
	state.Complete(api.RecordExcerpt{Record: record, Branches: s.former})
	return state
}

// remember stands in for the server. Of two entries for one thing, the rules take the later.
func remember(record *api.Record, report api.BranchReport) {
	news := report.Record
	record.Marks, record.Changes = slices.Concat(record.Marks, news.Marks), slices.Concat(record.Changes, news.Changes)
	record.Landed = slices.DeleteFunc(slices.Concat(record.Landed, news.Landed),
		func(l api.LandedRevision) bool { return slices.Contains(report.Dropped, l.In) })
	for _, id := range report.Dropped {
		record.Marks = append([]api.Mark{{Commit: id}}, record.Marks...)
		for i, m := range record.Marks {
			record.Marks[i].WasBase = m.WasBase || m.Commit == id
		}
	}
	for _, r := range news.Readings {
		slot := slices.IndexFunc(record.Readings, func(old api.Reading) bool { return old.Branch == r.Branch })
		if slot < 0 {
			record.Readings = append(record.Readings, r)
			continue
		} else if r.Commits == nil && r.Head == record.Readings[slot].Head {
			r.Commits = record.Readings[slot].Commits
		}
		record.Readings[slot] = r
	}
}
