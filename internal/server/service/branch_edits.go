package service

import (
	"maps"
	"reflect"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
	"github.com/overlane/overlane/internal/claim"
	"github.com/overlane/overlane/internal/queue"
)

// branchEdits changes branch records within a transaction, and saves those that changed.
type branchEdits struct {
	*transaction
	by      api.Actor
	records map[string]branch.Record
	changed []string
	givenUp []claim.GivenUp
}

// editBranches runs edits on the records of the branches named.
func (t *transaction) editBranches(by api.Actor, names []string, edits func(*branchEdits)) error {
	records, err := t.tx.BranchRecords(t.ctx, distinct(names))
	if err != nil {
		return err
	}
	e := &branchEdits{transaction: t, by: by, records: maps.Clone(records)}
	edits(e)
	var changed []branch.Record
	for _, name := range distinct(e.changed) {
		changed = append(changed, e.records[name])
		if head := e.records[name].EndedSince(records[name]); head != "" {
			e.endOffers(name, head)
		}
	}
	if err := t.noteGivenUp(e.givenUp); err != nil {
		return err
	}
	return t.tx.SaveBranches(t.ctx, changed)
}

// endOffers keeps a branch's offers so far from covering any head but one.
func (e *branchEdits) endOffers(name string, head api.Commit) {
	e.givenUp = append(e.givenUp, claim.GivenUp{Branch: name, Start: head, At: e.now})
}

// edit changes one record, and reports whether that made a difference.
func (e *branchEdits) edit(name string, change func(*branch.Record)) bool {
	record := e.records[name]
	change(&record)
	if reflect.DeepEqual(record, e.records[name]) {
		return false
	}
	e.records[name], e.changed = record, append(e.changed, name)
	return true
}

// logged is edit with an entry in the activity log. Moves are too many to show on the branch's own page.
func (e *branchEdits) logged(name string, kind api.EventKind, detail string, change func(*branch.Record)) {
	switch {
	case !e.edit(name, change):
	case kind == api.EventMoved:
		e.board.Log(kind, e.by, detail, e.now)
	default:
		e.board.LogOn(name, kind, e.by, detail, e.now)
	}
}

// editLanding is editBranches for edits that may land some of the branches. It keeps who had offered each of those,
// which the queue no longer knows afterwards.
func (t *transaction) editLanding(by api.Actor, names, landing []string, edits func(*branchEdits)) error {
	if len(landing) == 0 {
		return t.editBranches(by, names, edits)
	}
	facts, err := t.queueFacts(landing, "")
	if err != nil {
		return err
	}
	before := queue.Derive(facts)
	var landings []Landing
	err = t.editBranches(by, names, func(e *branchEdits) {
		edits(e)
		for _, entry := range before.Entries {
			if r := e.records[entry.Branch]; r.LandedIn != "" && r.LandedAt.Equal(t.now) {
				landings = append(landings,
					Landing{Branch: r.Name, Base: entry.Base, In: r.LandedIn, At: t.now, Offered: entry.Offered})
			}
		}
	})
	if err != nil {
		return err
	}
	return t.tx.AddLandings(t.ctx, landings)
}
