package branch

import (
	"cmp"
	"slices"

	"github.com/overlane/overlane/api"
)

// reading returns the last reading of a branch, at a head if there is one, and else its holder's.
func reading(all []api.Reading, name string, head api.Commit) (last api.Reading) {
	for _, r := range all {
		if r.Branch == name && (r.Head == head || last.Head == "" || last.Head != head && !r.Pushed) {
			last = r
		}
	}
	return last
}

// readHistories finds each branch's commits, and the base's commits that have yet to be searched for its work.
// A head that has been read before costs only its own commits, however far the base has moved since.
func (s *State) readHistories() {
	readings := map[string][]api.Reading{}
	for _, r := range s.Known.Readings {
		readings[r.Branch] = append(readings[r.Branch], r)
	}
	moved := map[*base][]*Branch{}
	for _, b := range s.Branches {
		base := s.bases[b.Base]
		b.last = reading(readings[b.Ref], b.Ref, b.Commit)
		switch {
		case !s.has(b.Commit) || !s.has(base.Commit) || b.Fate == Landed && b != s.Subject:
			b.Unread = lacksCommits
		case b.last.Head != b.Commit || !s.Repo.Contains(base.Commit, b.last.Examined):
			moved[base] = append(moved[base], b)
		case b.last.Unread != "":
			b.Unread = b.last.Unread
		default:
			b.news = s.newsOf(base, b.last.Examined)
			inBase := setOf(slices.Concat(b.last.Forks, b.news))
			b.History = readHistory(s.Repo, b.Commit, func(id api.Commit) bool { return inBase[id] })
		}
	}
	for base, branches := range moved {
		var heads []api.Commit
		for _, b := range branches {
			heads = append(heads, b.Commit)
		}
		beyond := setOf(s.Repo.Since(heads, base.Commit))
		for _, b := range branches {
			b.moved, b.History = true, readHistory(s.Repo, b.Commit, func(id api.Commit) bool { return !beyond[id] })
			if s.has(b.last.Examined) {
				b.news = s.newsOf(base, b.last.Examined)
			} else if len(b.Commits) > 0 {
				b.news = s.newsOf(base, b.Forks[len(b.Forks)-1])
			}
		}
	}
}

// newsOf lists a base's commits since one, parents first.
func (s *State) newsOf(b *base, since api.Commit) []api.Commit {
	if _, asked := b.news[since]; !asked && since != b.Commit {
		b.news[since] = s.Repo.Since([]api.Commit{b.Commit}, since)
	}
	return b.news[since]
}

// searched is the part of a branch's news in which its landing is looked for.
func (b *Branch) searched() []api.Commit { return b.news[max(0, len(b.news)-MostCommits):] }

// Lookup names the part of the record that Complete needs.
func (s *State) Lookup() api.RecordLookup {
	lookup := api.RecordLookup{AsOf: s.Known.AsOf}
	seen := map[api.Commit]bool{}
	for _, b := range s.Branches {
		for _, id := range slices.Concat(idsOf(b.Commits), b.searched()) {
			if !seen[id] {
				seen[id], lookup.Commits = true, append(lookup.Commits, id)
			}
		}
		if b.moved && b.last.Head != "" {
			lookup.Branches = append(lookup.Branches, b.Ref)
		}
	}
	return lookup
}

// believed reports whether what this clone finds out about a base may go on record.
func (s *State) believed(base string) bool { return !s.fork() && s.bases[base].behind == "" }

// recorded reports whether a branch's commits go on record. Those of a revision that is no branch do not.
func (s *State) recorded(b *Branch) bool {
	return s.believed(b.Base) && (b != s.Subject || b.Fate != Unopened || s.Local[b.Ref] == b.Commit ||
		s.Tracking[b.Ref] == b.Commit)
}

func (s *State) readingOf(b *Branch) api.Reading {
	own := b.Commit == s.Local[b.local] && (len(b.Claims) == 0 || s.Holds(b.Record))
	return api.Reading{
		Branch: b.Ref, Pushed: !own && !s.Shared(), Head: b.Commit, Forks: b.Forks,
		Examined: s.BaseTip(b.Base), Unread: b.Unread,
	}
}

func (s *State) reportReadings() {
	for _, b := range s.Branches {
		r := s.readingOf(b)
		if !b.moved && len(b.news) == 0 || !s.recorded(b) || b.Unread != "" && s.Shallow {
			continue
		}
		if r.Head == b.last.Head {
			r.Pushed = b.last.Pushed
		}
		if b.moved {
			r.Commits = idsOf(b.Commits)
		}
		s.Report.Record.Readings = append(s.Report.Record.Readings, r)
	}
}

// Expect records that a sync is about to give a branch some commits, so that their owners are known even if the sync
// stops at a conflict and a person finishes it.
func (s *State) Expect(b *Branch, commits []api.Commit, stopped bool) {
	r := s.readingOf(b)
	r.Commits, r.Stopped = idsOf(b.Commits), stopped
	had := setOf(r.Commits)
	added := slices.DeleteFunc(slices.Clone(commits), func(id api.Commit) bool { return had[id] })
	r.Commits = append(r.Commits, added...)
	s.Report.Record.Readings = append(s.Report.Record.Readings, r)
}

// checkBase compares a base with the tip at which it was last read. Only a clone that is known to be up to date can
// say that the base was rewritten.
func (s *State) checkBase(b *base, recorded api.Commit) {
	read := reading(s.Known.Readings, b.Ref, b.Commit).Head
	last := cmp.Or(read, recorded)
	switch {
	case !s.has(b.Commit) || !s.believed(b.Ref):
		return
	case last == "" || s.Repo.Contains(b.Commit, last):
	case s.fetched() || s.Remote == "" || s.has(last) && s.Shared():
		s.rewritten = append(s.rewritten, api.Side{Ref: b.Ref, Commit: last})
	default:
		b.unsure = true
		return
	}
	if read != b.Commit {
		s.Report.Record.Readings = append(s.Report.Record.Readings, api.Reading{Branch: b.Ref, Head: b.Commit})
	}
}

// Rewritten reports whether a base has lost commits, which the server has to hear before anything is judged.
func (s *State) Rewritten() bool { return len(s.rewritten) > 0 }

// ReportDropped adds to the report the commits that rewritten bases have lost. If this clone never had the old tip, it
// goes by landed, which is all the branches that the server knows to have landed.
func (s *State) ReportDropped(landed []api.Branch) {
	for _, old := range s.rewritten {
		if tip := s.BaseTip(old.Ref); s.has(old.Commit) {
			s.Report.Dropped = append(s.Report.Dropped, s.Repo.Since([]api.Commit{old.Commit}, tip)...)
		} else {
			for _, r := range landed {
				if r.LandedIn != "" && cmp.Or(r.Base, s.ProjectBase) == old.Ref && !s.Repo.Contains(tip, r.LandedIn) {
					s.Report.Dropped = append(s.Report.Dropped, r.LandedIn)
				}
			}
		}
	}
	s.Report.Dropped = s.Report.Dropped[max(0, len(s.Report.Dropped)-api.MaxLookupCommits):]
}
