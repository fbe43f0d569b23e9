package queue

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/claim"
	"github.com/overlane/overlane/internal/mergecheck"
	"github.com/overlane/overlane/internal/policy"
	"github.com/overlane/overlane/internal/text"
)

// ShowLandedFor is how long a landed branch stays among the entries.
const ShowLandedFor = 24 * time.Hour

// Facts is all that the server knows which bears on the queue.
type Facts struct {
	Known    api.Branches
	Settings policy.Settings
	// Claims has each branch's claims on the board, in arrival order.
	Claims  map[string][]*claim.Claim
	Records map[string]Record
	Bases   map[string]Base
	// Runs are those in progress, the oldest first.
	Runs     []api.VerifyRun
	Evidence mergecheck.Evidence
}

func (f Facts) tip(base string) api.Side {
	for _, side := range append([]api.Side{f.Known.Base}, f.Known.Bases...) {
		if side.Ref == base {
			return side
		}
	}
	return api.Side{Ref: base}
}

// View shows one base.
func (f Facts) View(base string) api.BaseQueue { return f.Bases[base].View(f.tip(base), f.Known.AsOf) }

// Lookup asks for the checks of the branches against the bases.
func (f Facts) Lookup() (lookup api.CheckLookup) {
	for _, side := range append([]api.Side{f.Known.Base}, f.Known.Bases...) {
		lookup.With = append(lookup.With, side.Commit)
	}
	for _, b := range slices.Concat(f.Known.Branches, f.Known.Others) {
		lookup.Commits = append(lookup.Commits, f.head(b))
	}
	return lookup
}

// head is the newest one that the server has heard of.
func (f Facts) head(b api.Branch) api.Commit {
	// Where all work in one repository, the holder's head counts, unless a lander has found that the pushed one does.
	found := f.Records[b.Name].Finding
	if b.Unpushed || f.Known.Local && (found == nil || found.Branch.Commit != b.Pushed) {
		return cmp.Or(b.Head, b.Pushed)
	}
	return cmp.Or(b.Pushed, b.Head)
}

// derivation is the entries while their states are worked out.
type derivation struct {
	Facts
	entries []*entry
	open    map[string]*entry
	// below has, for each open branch, those that must land before it or with it, directly or not.
	below map[*entry][]*entry
}

// Derive gives every branch its one state.
func Derive(f Facts) api.Queue {
	d := &derivation{Facts: f, open: map[string]*entry{}, below: map[*entry][]*entry{}}
	for _, b := range f.branches() {
		e := f.newEntry(b)
		if e.judge(f); e.gone {
			continue
		}
		if d.entries = append(d.entries, e); e.State != api.EntryLanded {
			d.open[e.Branch] = e
		}
	}
	for _, e := range d.entries {
		closed := func(name string) bool { return d.open[name] == nil }
		if e.State != api.EntryLanded {
			e.Parents = slices.DeleteFunc(slices.Clone(e.known.Stack.Parents), closed)
			e.With = slices.DeleteFunc(slices.Clone(e.known.Stack.With), closed)
		}
	}
	for _, e := range d.entries {
		d.below[e] = d.reach(e)
	}
	for _, pass := range []func(*entry){d.judgePause, d.judgeResult, d.judgeStack} {
		for _, e := range d.entries {
			pass(e)
		}
	}
	return d.queue()
}

// branches adds to the known branches any that a lander was told to land and that nobody has opened.
func (f Facts) branches() []api.Branch {
	all := slices.Concat(f.Known.Branches, f.Known.Others)
	for _, name := range slices.Sorted(maps.Keys(f.Bases)) {
		leader := f.Bases[name].Leader(f.Known.AsOf)
		if leader != nil && leader.Named.Ref != "" && !f.Records[leader.Named.Ref].ClosedAt.After(leader.NamedBy.At) &&
			!slices.ContainsFunc(all, func(b api.Branch) bool { return b.Name == leader.Named.Ref }) {
			all = append(all, api.Branch{Name: leader.Named.Ref})
		}
	}
	return all
}

// reach lists the branches that an entry cannot land without, the nearest first.
func (d *derivation) reach(from *entry) []*entry {
	found, seen := []*entry{from}, map[*entry]bool{from: true}
	for i := 0; i < len(found); i++ {
		for _, name := range slices.Concat(found[i].Parents, found[i].With) {
			if next := d.open[name]; !seen[next] {
				found, seen[next] = append(found, next), true
			}
		}
	}
	return found[1:]
}

func (d *derivation) judgePause(e *entry) {
	if !e.Cleared || e.base.Pause == nil {
		return
	}
	var named *api.Act
	if e.leader != nil {
		if top := d.open[e.leader.Named.Ref]; top != nil && (top == e || slices.Contains(d.below[top], e)) {
			named = top.named
		}
	}
	e.paused = e.pausedFor(named)
	e.Cleared = !e.paused
}

// judgeResult applies what merges and runs have shown.
func (d *derivation) judgeResult(e *entry) {
	if e.State != "" {
		return
	}
	var parents []api.Side
	for _, parent := range d.below[e] {
		if !parent.empty {
			parents = append(parents, parent.side())
		}
	}
	e.Blamed = e.stillFails(parents)
	check, _ := d.Evidence.On(mergecheck.Pair{A: e.tip, B: e.side()})
	switch found := e.Finding; {
	case found != nil && found.State == api.EntryConflict:
		e.Files = found.Files
		e.set(api.EntryConflict, "", "%s", found.Reason)
	case found == nil && check.Result == api.ResultConflict && !e.empty:
		e.Files = check.Files
		e.set(api.EntryConflict, "", "conflicts with %s in %s", e.Base, text.List(check.Files, 3))
	case e.Blamed:
		e.Run = e.Failure.Run
		if e.set(api.EntryFailed, api.DoQueueLog, "%s", DescribeFailure(*e.Failure)); e.Run == 0 {
			e.Advise(api.Action{Verb: api.DoReadiness, Branch: e.Branch})
		}
	}
	if e.State == api.EntryConflict {
		e.Advise(api.Action{Verb: api.DoSync})
	}
}

// judgeStack has an entry wait for a parent that cannot land. A failed parent stops only a child that has been tried
// with it, since any other may mend it.
func (d *derivation) judgeStack(e *entry) {
	if e.State != "" && !e.State.NeedsAuthor() {
		return
	}
	for _, parent := range slices.Backward(d.below[e]) {
		partner := slices.Contains(e.With, parent.Branch)
		relation := "is stacked on"
		if partner {
			relation = "took turns with"
		}
		switch {
		case parent.empty && parent.Offered != nil:
		case !parent.Cleared && !parent.paused, parent.State == api.EntryConflict && (!partner || e.State == ""):
			e.set(api.EntryWaiting, api.DoQueueWait, "%s %s, which %s", relation, parent.Branch, parent.Reason)
			return
		case parent.Blamed && e.Blamed && !partner:
			e.set(api.EntryWaiting, api.DoQueueWait,
				"is stacked on %s, which failed verify; together they failed run %d", parent.Branch, e.Run)
			return
		}
	}
	switch {
	case !e.empty || e.State != "":
	case len(e.Parents) > 0:
		e.set(api.EntryWaiting, api.DoQueueWait, "has no commits of its own, and is stacked on %s", e.Parents[0])
	default:
		e.set(api.EntryLanded, "", "has no commits of its own to land")
	}
}

// place finds the shortest run that has an entry's head, which is the first to answer for it, and its slot there.
func (d *derivation) place(e *entry) (run api.RunID, slot int) {
	slot, shortest := math.MaxInt, math.MaxInt
	for _, r := range d.Runs {
		if at := slices.Index(r.Heads, e.side()); at >= 0 && r.Base.Ref == e.Base && len(r.Heads) < shortest {
			run, slot, shortest = r.ID, at, len(r.Heads)
		}
	}
	return run, slot
}

// line returns the entries that are on their way, in the order in which they are to land.
func (d *derivation) line() (line []*entry) {
	waiting := slices.DeleteFunc(slices.Clone(d.entries), func(e *entry) bool { return e.State != "" })
	slots := map[*entry]int{}
	for _, e := range waiting {
		e.Run, slots[e] = d.place(e)
	}
	bumpedAt := func(e *entry) time.Time { return cmp.Or(e.Bumped, &api.Act{}).At }
	slices.SortStableFunc(waiting, func(a, b *entry) int {
		return cmp.Or(bumpedAt(b).Compare(bumpedAt(a)), cmp.Compare(slots[a], slots[b]),
			a.offeredAt().Compare(b.offeredAt()))
	})
	placed := map[*entry]bool{}
	var add func(*entry)
	add = func(e *entry) {
		if !placed[e] {
			placed[e] = true
			for _, name := range slices.Concat(e.Parents, e.With) {
				add(d.open[name])
			}
			if e.State == "" {
				line = append(line, e)
			}
		}
	}
	for _, e := range waiting {
		add(e)
	}
	return line
}

// describeWay words an entry that is on its way.
func (d *derivation) describeWay(e *entry) {
	switch trouble := Trouble(d.View(e.Base), d.Known.AsOf); {
	case e.base.Landing(e.Branch, d.Known.AsOf):
		e.set(api.EntryVerifying, api.DoQueueWait, "is being landed")
	case e.Run != 0 && !e.paused:
		e.set(api.EntryVerifying, api.DoQueueWait, "is being verified in run %d", e.Run)
	case trouble != "":
		e.set(api.EntryQueued, api.DoQueueWait, "is queued, but %s", trouble)
	case e.Finding != nil && e.Finding.Reason != "":
		e.set(api.EntryQueued, api.DoQueueWait, "%s", e.Finding.Reason)
	case e.Position == 1:
		e.set(api.EntryQueued, api.DoQueueWait, "is next")
	default:
		e.set(api.EntryQueued, api.DoQueueWait, "is behind %s", text.Count(e.Position-1, "branch"))
	}
}

func (d *derivation) queue() api.Queue {
	now, main := d.Known.AsOf, d.Known.Base.Ref
	q := api.Queue{
		BaseQueue: d.View(main), Runs: append([]api.VerifyRun{}, d.Runs...),
		Entries: []api.Entry{}, AsOf: now, LastEvent: d.Known.LastEvent,
	}
	lengths, bases := map[string]int{}, map[string]bool{}
	for _, e := range d.line() {
		lengths[e.Base]++
		e.Position = lengths[e.Base]
		d.describeWay(e)
		q.Entries = append(q.Entries, e.Entry)
	}
	order := []api.EntryState{
		api.EntryFailed, api.EntryConflict, api.EntryReview, api.EntryHeld, api.EntryWaiting, api.EntryUnfinished,
		api.EntryWorking, api.EntryLanded,
	}
	slices.SortStableFunc(d.entries, func(a, b *entry) int {
		return cmp.Or(cmp.Compare(slices.Index(order, a.State), slices.Index(order, b.State)),
			b.LandedAt.Compare(a.LandedAt), a.offeredAt().Compare(b.offeredAt()))
	})
	for _, e := range d.entries {
		if bases[e.Base] = true; e.Position == 0 {
			q.Entries = append(q.Entries, e.Entry)
		}
	}
	for name, base := range d.Bases {
		bases[name] = bases[name] || base.Pause != nil || base.Leader(now) != nil
	}
	for _, name := range slices.Sorted(maps.Keys(bases)) {
		if bases[name] && name != main {
			q.Others = append(q.Others, d.View(name))
		}
	}
	return q
}
