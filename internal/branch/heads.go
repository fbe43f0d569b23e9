package branch

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/mergecheck"
	"github.com/overlane/overlane/internal/text"
)

// Shared reports whether the repository's own branches are the truth, as opposed to what has been pushed.
func (f Facts) Shared() bool { return f.Known.Local || f.Remote == "" }

func (f Facts) fetched() bool { return len(f.Fetched) > 0 }

// fork reports whether the clone reads its base from another repository than the project does.
func (f Facts) fork() bool {
	return f.Remote != "" && !f.Vouched && f.Known.Remote != "" && f.Known.Remote != f.URL
}

// NameOfBase names the project's base.
func (f Facts) NameOfBase() string {
	switch {
	case f.Known.BaseFixed:
		return f.Known.Base.Ref
	case f.Default != "":
		return f.Default
	case !f.Shared() && f.Known.Base.Ref != "":
		// A CI clone often has no origin/HEAD, but somebody else's has told the server.
		return f.Known.Base.Ref
	}
	for _, name := range []string{"main", "master"} {
		if f.Local[name] != "" || f.Tracking[name] != "" {
			return name
		}
	}
	return cmp.Or(f.Known.Base.Ref, "main")
}

// OwnBase is "" for a branch that lands on the project's base.
func (f Facts) OwnBase(r api.Branch) string {
	switch {
	case r.Name == f.Asked.Branch && f.Asked.Base != "":
		return f.Asked.Base
	case !r.BaseFixed && f.Local[r.Name] != "" && f.Holds(r):
		return f.Bases[r.Name]
	}
	return cmp.Or(r.Base, f.Bases[r.Name])
}

// Holds reports whether the clone's own branch of that name is the one that was claimed.
func (f Facts) Holds(r api.Branch) bool {
	return f.Shared() ||
		slices.ContainsFunc(r.Claims, func(c api.BranchClaim) bool { return c.Holder.Principal == f.Known.Principal })
}

// localName is the name under which the clone has a branch, if it has it at all.
func (f Facts) localName(name string) string {
	if f.Local[name] != "" {
		return name
	}
	return cmp.Or(f.Repo.RenamedTo(name), name)
}

// pullRef names the head of a branch's pull request, or is "".
func pullRef(r api.Branch) string {
	if r.Pull == 0 {
		return ""
	}
	return "pull/" + strconv.Itoa(r.Pull)
}

// Listed returns every branch that the server lists, the earliest opened first.
func (f Facts) Listed() []api.Branch { return listed(f.Known) }

// Names lists the bases and the branches whose tips matter.
func (f Facts) Names() []string {
	names := setOf([]string{f.NameOfBase(), f.Asked.Branch, f.Asked.Base, f.Bases[f.Asked.Branch]})
	for _, r := range f.Listed() {
		names[r.Name], names[pullRef(r)], names[f.OwnBase(r)] = true, true, true
	}
	delete(names, "")
	return slices.Sorted(maps.Keys(names))
}

// Count chooses each base's commit and each branch's head, and reads their histories.
func Count(f Facts) *State {
	s := &State{Facts: f, bases: map[string]*base{}, byName: map[string]*Branch{}}
	s.Report.AsOf, s.OnRemote = f.Known.AsOf, f.Tracking
	if s.Bare && s.Remote != "" {
		s.mergeBareTips()
	}
	s.ProjectBase = s.NameOfBase()
	s.findBase(s.ProjectBase)
	s.findBase(cmp.Or(s.Asked.Base, s.ProjectBase))
	if s.fork() {
		s.Warn("%s is %s, but the project's base is on %s; to read it from there, run: git config overlane.remote NAME",
			s.Remote, s.URL, s.Known.Remote)
	} else if tip := s.BaseTip(s.ProjectBase); s.Upstream != "" && !s.Repo.Contains(tip, s.Upstream) {
		s.Warn("upstream has a newer %s than %s; to judge by it, run: git config overlane.remote upstream",
			s.ProjectBase, cmp.Or(s.Remote, "this clone"))
	}
	for _, r := range s.Listed() {
		if base := cmp.Or(s.OwnBase(r), s.ProjectBase); r.Name != base && r.Name != s.ProjectBase {
			s.findBase(base)
			s.add(s.count(r)).Base = base
		}
	}
	s.findSubject()
	for _, b := range s.Branches {
		s.findUnpulled(b)
	}
	s.readHistories()
	return s
}

// mergeBareTips gives a bare clone one tip for each branch: the newer of its own and of what a fetch left beside it.
func (s *State) mergeBareTips() {
	s.Local, s.Tracking = maps.Clone(s.Local), maps.Clone(s.Tracking)
	for name, own := range s.Local {
		fetched := s.Tracking[name]
		if s.Repo.Contains(fetched, own) || s.fetched() && fetched != "" && !s.Repo.Contains(own, fetched) {
			own = fetched
		}
		s.Local[name], s.Tracking[name] = own, own
	}
}

// findBase leaves the commit empty when nobody knows it.
func (s *State) findBase(name string) {
	if s.bases[name] != nil {
		return
	}
	var recorded api.Commit
	for _, side := range append([]api.Side{s.Known.Base}, s.Known.Bases...) {
		if side.Ref == name {
			recorded = side.Commit
		}
	}
	b := &base{
		Branch: mergecheck.Branch{Side: api.Side{Ref: name, Commit: s.Tracking[name]}, Rev: s.Remote + "/" + name},
		news:   map[api.Commit][]api.Commit{},
	}
	s.bases[name] = b
	switch local, tracking := s.Local[name], s.Tracking[name]; {
	case s.Shared() && (tracking == "" || s.Repo.Contains(local, tracking)):
		b.Commit, b.Rev = local, name
	case s.Shared() && local != "" && !s.Repo.Contains(tracking, local):
		s.Warn("%s and %s have diverged; %s is taken as the base", name, b.Rev, b.Rev)
	// Just after a fetch the remote is right whatever was recorded, which is how a rewritten base recovers.
	case s.Shared() || recorded == "" || tracking != "" && s.fetched() || s.Repo.Contains(tracking, recorded):
	default:
		if b.Commit = recorded; tracking != "" || !s.has(recorded) {
			b.behind = fmt.Sprintf("%s has been seen at %s, which this clone's %s does not have: "+
				"fetch it with --fetch, which also recovers from a rewritten %s", name, recorded.Short(), b.Rev, name)
		}
	}
	s.reportBase(b, recorded)
	s.checkBase(b, recorded)
}

// reportBase keeps a clone that may be out of date, or a fork's, from moving the base for everybody.
func (s *State) reportBase(b *base, recorded api.Commit) {
	report, projects := api.BaseReport{Side: b.Side, Was: recorded}, b.Ref == s.ProjectBase
	switch {
	case b.Commit == "" || s.fork() || b.Commit == recorded && (!projects || s.URL == "" || s.URL == s.Known.Remote):
	case !projects && (recorded == "" || s.fetched() || s.has(recorded)):
		s.Report.Bases = append(s.Report.Bases, report)
	case projects && !s.fetched() && !s.Shared() && s.Known.Base.Ref != "" && b.Ref != s.Known.Base.Ref:
		s.Warn("this clone's %s/HEAD names %s, but the base last seen is %s; --fetch asks %s",
			s.Remote, b.Ref, s.Known.Base.Ref, s.Remote)
	case !s.fetched() && recorded != "" && s.Remote != "" && !s.has(recorded):
		s.Warn("another clone has seen %s at %s, which this one lacks; --fetch brings it", b.Ref, recorded.Short())
	default:
		s.Report.Base, s.Report.Remote = &report, s.URL
	}
}

// count chooses a branch's head: the local one if the branch is the caller's or in a shared repository,
// or if it is asked about and only adds to what is pushed; else the last pushed.
func (s *State) count(r api.Branch) *Branch {
	at := func(head api.Commit, rev string) *Branch {
		b := fromRecord(r, head)
		b.Rev = cmp.Or(rev, string(head))
		return b
	}
	if len(r.Claims) > 0 && !s.claimedNow(r.Name) {
		b := at(r.LandedHead, "")
		b.Fate = Landed
		return b
	}
	held, localName := s.Holds(r), r.Name
	if held {
		localName = s.localName(r.Name)
	}
	local := s.Local[localName]
	pushed, rev := s.lastPushed(r)
	asked := r.Name == s.Asked.Branch && s.Asked.Commit == ""
	b := at(pushed, rev)
	switch {
	case local != "" && held && !s.leftBehind(r.Name, pushed, local),
		local != "" && asked && (pushed == "" || s.Repo.Contains(local, pushed)):
		if b = at(local, localName); localName != r.Name {
			s.followRename(b, localName)
		}
	case s.gone(r, pushed):
		b = at(cmp.Or(pushed, r.Gone, r.Pushed, r.Head), "")
		b.Fate, pushed = Gone, r.Pushed
	case pushed == "":
		s.setElsewhere(b)
	case r.Unpushed && (r.Pushed == "" || pushed == r.Pushed) && !s.Repo.Contains(pushed, r.Head):
		s.warnOfUnpushed(b)
	}
	if b.Fate == Open {
		s.reportMove(r, b.Commit, held && local != "", pushed)
	}
	return b
}

func (s *State) followRename(b *Branch, name string) {
	b.local = name
	s.Warn("%s has been renamed to %s, and counts at that branch's tip", b.Ref, name)
	if was := b.Record.Head; was != "" && b.Commit != was {
		// The claims and holds on its new name do not show on this one, so no earlier offer may cover the move.
		s.Report.Renamed = append(s.Report.Renamed, api.Side{Ref: b.Ref, Commit: was})
	}
}

// gone reports whether a branch that has no local tip to count is known to have been deleted.
func (s *State) gone(r api.Branch, pushed api.Commit) bool {
	switch {
	case pushed == "":
		// Only the repository that had the commits knows that an unpushed branch was deleted.
		return r.Gone != "" || s.Shared() && s.has(r.Head)
	case r.Pushed == "" || !s.fetched():
		return pushed == r.Gone && !s.fetched()
	case s.Tracking[r.Name] != "":
		return false
	case s.Tracking[pullRef(r)] != "" && r.Remote == "":
		// A pull request's ref outlives its branch, but is all there is of a fork's.
		return false
	}
	if !slices.Contains(s.Fetched, cmp.Or(r.Remote, s.Known.Remote, s.URL)) {
		// One clone's remote does not speak for another's.
		return false
	}
	// It may have been pushed under another name, and is then on the remote all the same.
	for name, tip := range s.Tracking {
		if tip == pushed && s.bases[name] == nil && name != pullRef(r) &&
			!slices.ContainsFunc(s.Listed(), func(o api.Branch) bool { return o.Name == name }) {
			return false
		}
	}
	s.Report.Gone = append(s.Report.Gone, r.Name)
	return true
}

func (s *State) reportMove(r api.Branch, head api.Commit, ownHead bool, pushed api.Commit) {
	moved := api.Position{Branch: r.Name}
	if s.Remote == "" {
		pushed = head
	}
	if pushed != r.Pushed && (pushed != r.Gone || s.fetched()) && (ownHead || !s.fork()) {
		moved.Pushed = pushed
	}
	// A pushed head reported alone would pass for later news than the holder's own.
	if ownHead && (head != r.Head || moved.Pushed != "") {
		moved.Head = head
	}
	if moved.Head != "" || moved.Pushed != "" {
		s.Report.Heads = append(s.Report.Heads, moved)
	}
}

// leftBehind reports whether the remote's tip has replaced a local one, also by a force-push.
func (f Facts) leftBehind(name string, pushed, local api.Commit) bool {
	return pushed != "" && pushed != local &&
		(f.Repo.Contains(pushed, local) || f.wasPushed(name, local))
}

// wasPushed reports whether this clone has seen the remote's branch at a commit. If the branch is elsewhere now,
// the commit is the older of the two, whatever their ancestry.
func (f Facts) wasPushed(name string, at api.Commit) bool {
	return f.Repo.ForkPoint(f.PushRemote, name, at) == at
}

// lastPushed chooses between the remote's tip as this clone has it and as the server does.
func (s *State) lastPushed(r api.Branch) (head api.Commit, rev string) {
	tracking, rev := s.Tracking[r.Name], s.Remote+"/"+r.Name
	if tracking == "" {
		tracking, rev = s.Tracking[pullRef(r)], ""
	}
	switch {
	case s.Shared() || r.Pushed == "" || tracking == r.Pushed:
	case tracking != "" && s.fetched() && (!s.fork() || r.Remote == s.URL):
	// A clone whose tip lacks the recorded one is out of date, unless it has watched the remote move on from there.
	// That it has the commit shows nothing, since the base or another branch may have brought it.
	case tracking == "" || !s.has(r.Pushed),
		!s.Repo.Contains(tracking, r.Pushed) && !s.wasPushed(r.Name, r.Pushed):
		return r.Pushed, ""
	}
	return tracking, rev
}

// findSubject gives the branch that was asked about its head, open or not. That is empty when a fetch might bring it.
func (s *State) findSubject() {
	name := s.Asked.Branch
	baseName := cmp.Or(s.OwnBase(api.Branch{Name: name}), s.ProjectBase)
	b := s.Find(name)
	if name == "" || b == nil && (name == baseName || s.bases[name] != nil) {
		return
	}
	local, tracking := s.Local[name], s.Tracking[name]
	head := s.Asked.Commit
	switch {
	case b != nil && b.Fate == Open && head == "":
		if head = b.Commit; local != "" && !s.Repo.Contains(head, local) {
			s.Warn("%s is judged at %s, its pushed head, and not at this clone's own %s", name, head.Short(),
				local.Short())
		}
	case b != nil && b.Fate == Open && head != b.Commit && !s.Repo.Contains(head, b.Commit):
		s.Warn("%s is judged at %s, but others see it at %s", name, head.Short(), b.Commit.Short())
	case head != "":
	case local == "" || s.leftBehind(name, tracking, local):
		head = tracking
	default:
		head = local
	}
	if head == "" && (b == nil || b.Commit == "") {
		head = s.Asked.Otherwise
	}
	if b == nil {
		s.findBase(baseName)
		b = s.add(fromRecord(api.Branch{Name: name}, head))
		b.Fate, b.Base = Unopened, baseName
	} else if head != "" && head != b.Commit {
		b.Branch = fromRecord(b.Record, head).Branch
		if b.Fate != Open {
			b.Fate = Unopened
		}
	}
	s.Subject = b
}

// findUnpulled tells commits that somebody else pushed to a branch from the holder's own before a rebase.
func (s *State) findUnpulled(b *Branch) {
	pushed := s.Tracking[b.Ref]
	for b.Fate == Open && s.has(pushed) && s.Repo.Commit(pushed).Bridge {
		pushed = s.Repo.Commit(pushed).Parents[0]
	}
	if b.Fate == Open && pushed != "" && b.Commit == s.Local[b.Ref] && !s.Repo.Contains(b.Commit, pushed) &&
		s.Repo.NeverHad(b.Ref, pushed) {
		b.Unpulled = pushed
	}
}

// claimedNow tells a branch that an unlanded claim keeps open from one that is listed for its landed claims.
func (s *State) claimedNow(name string) bool {
	if s.claimed == nil {
		s.claimed = map[string]bool{}
		for _, r := range s.Known.Branches {
			s.claimed[r.Name] = true
		}
	}
	return s.claimed[name]
}

func (s *State) warnOfUnpushed(b *Branch) {
	b.Partial = true
	s.Warn("%s has commits that are not pushed; it counts at %s", b.Ref, b.Commit.Short())
}

func (s *State) setElsewhere(b *Branch) {
	if b.Fate = Elsewhere; b.Record.Head != "" && b.Record.Head != b.Record.LandedHead {
		s.Unseen = append(s.Unseen, b.Ref)
	}
}

// warnOfUnseen takes one line, since in a busy team most branches at work have yet to be pushed.
func (s *State) warnOfUnseen() []string {
	format := "%s are open but have not been pushed, or %s no longer has them, so they are in no pair"
	switch len(s.Unseen) {
	case 0:
		return nil
	case 1:
		format = "%s is open but has not been pushed, or %s no longer has it, so it is in no pair"
	}
	return []string{fmt.Sprintf(format, text.List(s.Unseen, 5), cmp.Or(s.Remote, "the remote"))}
}
