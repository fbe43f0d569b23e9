// Package mergecheck says which branches are open, which evidence stands for a pair of
// them, whether a branch is ready, and in what order to land them. It is pure.
package mergecheck

import (
	"cmp"
	"slices"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/claim"
)

// Record is what checkouts and the provider have reported about a branch, apart from
// what its claims record.
type Record struct {
	Name       string
	Head       api.Commit
	HeadAt     time.Time
	Pushed     api.Commit
	PushedAt   time.Time
	Pull       int
	LandedHead api.Commit
	Closed     bool
	// ProviderAt is the provider's own time for the last push that it reported.
	ProviderAt time.Time
}

// since forgets the heads reported before a time, which belong to an earlier use of the name.
func (r Record) since(t time.Time) Record {
	if r.HeadAt.Before(t) {
		r.Head = ""
	}
	if r.PushedAt.Before(t) {
		r.Pushed = ""
	}
	return r
}

// Branches groups the claims that keep branches open, the earliest claimed first. Each
// branch gets the newest heads that a claim or a record has for it.
func Branches(unlanded []*claim.Claim, records map[string]Record, base string) []api.Branch {
	branches := []api.Branch{}
	slots := map[string]int{}
	newest := map[string]Record{}
	for _, c := range unlanded {
		name := c.Position.Branch
		if name == base {
			continue
		}
		if _, seen := slots[name]; !seen {
			slots[name], newest[name] = len(branches), records[name].since(c.RequestedAt)
			branches = append(branches, api.Branch{Name: name})
		}
		r := newest[name]
		if c.Position.Head != "" && !c.MovedAt.Before(r.HeadAt) {
			r.Head, r.HeadAt = c.Position.Head, c.MovedAt
		}
		if c.Position.Pushed != "" && !c.MovedAt.Before(r.PushedAt) {
			r.Pushed, r.PushedAt = c.Position.Pushed, c.MovedAt
		}
		newest[name] = r
		b := &branches[slots[name]]
		b.Head, b.Pushed, b.Pull, b.LandedHead, b.Closed = r.Head, r.Pushed, r.Pull, r.LandedHead, r.Closed
		b.Unpushed = r.Head != "" && r.Head != r.Pushed && (r.Pushed == "" || !r.HeadAt.Before(r.PushedAt))
		b.Claims = append(b.Claims, api.BranchClaim{ID: c.ID, State: c.State, Holder: c.Holder.Actor, Start: c.Start})
	}
	return branches
}

// HasActiveClaim reports whether somebody is still at work on the branch.
func HasActiveClaim(b api.Branch) bool {
	return slices.ContainsFunc(b.Claims, func(c api.BranchClaim) bool { return c.State == api.StateActive })
}

// OpenAt reports whether a branch whose tip is head still has work to land. Only the
// provider's word closes one with an active claim: to git, a branch that has not
// started looks the same as one that has landed.
func OpenAt(b api.Branch, head api.Commit) bool {
	return head != b.LandedHead || HasActiveClaim(b) && !b.Closed
}

// Recorded is the view of somebody with no checkout, who has only the server's heads.
func Recorded(known api.Branches) View {
	view := View{Base: Branch{Side: known.Base, Rev: known.Base.Ref}}
	for _, b := range known.Branches {
		head := b.Pushed
		if known.Local {
			head = cmp.Or(b.Head, b.Pushed)
		}
		view.Add(b, head, b.Name)
	}
	return view
}
