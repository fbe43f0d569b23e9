package branch

import (
	"cmp"
	"slices"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/claim"
)

// mostBuiltOn bounds the earlier heads that a record keeps. Only clients that record no changes report them.
const mostBuiltOn = 64

// Record is what checkouts and the forge have reported about a branch, apart from what its claims record.
type Record struct {
	Name     string
	Head     api.Commit
	HeadAt   time.Time
	Pushed   api.Commit
	PushedAt time.Time
	Remote   string
	Gone     api.Commit

	Pull int
	// ProviderAt is the forge's own time for the last push that it reported.
	ProviderAt time.Time
	// OpenedAt is set while the branch is open without needing a claim.
	OpenedAt time.Time

	LandedHead, LandedIn api.Commit
	Closed               bool
	// WithdrawnAt is when its landing was reset away.
	LandedAt, WithdrawnAt time.Time

	// The base by a flag, by the pull request, and by a clone's configuration. The first that is set counts.
	NamedBase, Target, ConfiguredBase string

	BuiltOn      []api.Commit
	Stack        api.Stack
	Verification *api.Verification
}

// Move takes in a position that was seen at a time, unless a later sighting is on record.
func (r *Record) Move(p api.Position, at time.Time) {
	if p.Head != "" && !at.Before(r.HeadAt) {
		r.Head, r.HeadAt = p.Head, at
	}
	if p.Pushed != "" && !at.Before(r.PushedAt) {
		r.Pushed, r.PushedAt, r.Remote, r.Gone = p.Pushed, at, cmp.Or(p.Remote, r.Remote), ""
	}
	r.NamedBase = cmp.Or(p.Base, r.NamedBase)
}

// Open opens the branch. One that is open already keeps its place.
func (r *Record) Open(now time.Time) {
	if r.OpenedAt.IsZero() || r.Closed || r.Gone != "" || r.LandedIn != "" && r.LandedHead == r.Pushed {
		r.OpenedAt = now
	}
}

// Land notes that all the branch's work up to a head is in a commit of its base.
func (r *Record) Land(head, in api.Commit, now time.Time) {
	if r.LandedIn != in {
		r.LandedAt = now
	}
	r.Closed = r.Closed && r.LandedHead == head
	r.LandedHead, r.LandedIn, r.WithdrawnAt = head, in, time.Time{}
}

// EndedSince returns the head at which the branch was deleted or closed without landing, if that is news since an
// earlier record. Whatever has its name later need not be the same work.
func (r Record) EndedSince(was Record) api.Commit {
	switch {
	case r.Stack.GoneAt != "" && r.Stack.GoneAt != was.Stack.GoneAt:
		return r.Stack.GoneAt
	case r.Gone != "" && r.Gone != was.Gone:
		return r.Gone
	case r.Closed && !was.Closed && r.LandedIn == "":
		return r.LandedHead
	case r.OpenedAt.IsZero() && !was.OpenedAt.IsZero():
		return cmp.Or(r.Pushed, r.Head)
	}
	return ""
}

// BuildOn notes a head on which another branch stands.
func (r *Record) BuildOn(head api.Commit) {
	if !slices.Contains(r.BuiltOn, head) {
		r.BuiltOn = slices.Concat(r.BuiltOn[max(0, len(r.BuiltOn)+1-mostBuiltOn):], []api.Commit{head})
	}
}

// With returns the branch as the API shows it, with the newest news that the record or one of the claims has.
func (r Record) With(claims []*claim.Claim) api.Branch {
	opened := r.OpenedAt
	if len(claims) > 0 && opened.IsZero() {
		// What was reported before the first claim belongs to an earlier use of the name.
		if opened = claims[0].RequestedAt; r.HeadAt.Before(opened) {
			r.Head = ""
		}
		if r.PushedAt.Before(opened) {
			r.Pushed, r.Gone = "", ""
		}
	} else if len(claims) > 0 && claims[0].RequestedAt.Before(opened) {
		opened = claims[0].RequestedAt
	}
	listed, withdrawn := []api.BranchClaim{}, !r.WithdrawnAt.IsZero()
	for _, c := range claims {
		r.Move(c.Position, c.MovedAt)
		listed = append(listed, api.BranchClaim{
			ID: c.ID, State: c.State, Holder: c.Holder.Actor, Start: c.Start, Head: c.Position.Head,
			Midway: c.Automatic && c.Position.Uncommitted != "",
		})
		withdrawn = withdrawn && (c.State != api.StateDone || !c.EndedAt.After(r.WithdrawnAt))
		if c.LandedIn != "" {
			r.LandedHead, r.LandedIn = c.Position.Head, c.LandedIn
		}
	}
	return api.Branch{
		Name: r.Name, Claims: listed, OpenedAt: opened,
		Head: r.Head, Pushed: r.Pushed, Remote: r.Remote, Gone: r.Gone, Pull: r.Pull,
		Unpushed:   r.Head != "" && r.Head != r.Pushed && (r.Pushed == "" || !r.HeadAt.Before(r.PushedAt)),
		LandedHead: r.LandedHead, LandedIn: r.LandedIn, Closed: r.Closed,
		Base: cmp.Or(r.NamedBase, r.Target, r.ConfiguredBase), BaseFixed: r.NamedBase != "" || r.Target != "",
		BuiltOn: r.BuiltOn, Stack: r.Stack, Verification: r.Verification,
		LandedAt: r.LandedAt, Withdrawn: withdrawn,
	}
}

// List groups a board's claims, given in arrival order, by their branches. claimed is those that an unlanded
// claim keeps open; others is those that were only opened, or whose claims have all landed.
func List(board []*claim.Claim, records map[string]Record, base string) (claimed, others []api.Branch) {
	unlanded, landed := map[string][]*claim.Claim{}, map[string][]*claim.Claim{}
	queued := map[string][]api.ClaimID{}
	for _, c := range board {
		switch name := c.Position.Branch; {
		case c.State == api.StateQueued:
			queued[name] = append(queued[name], c.ID)
		case c.LandedIn == "":
			unlanded[name] = append(unlanded[name], c)
		default:
			landed[name] = append(landed[name], c)
		}
	}
	claimed = []api.Branch{}
	for name, r := range records {
		switch {
		case name == base:
		case len(unlanded[name]) > 0:
			// A base that was named for the work that has landed still holds.
			for _, c := range landed[name] {
				r.NamedBase = cmp.Or(c.Position.Base, r.NamedBase)
			}
			claimed = append(claimed, r.With(unlanded[name]))
			claimed[len(claimed)-1].Queued = queued[name]
		case !r.OpenedAt.IsZero():
			others = append(others, r.With(nil))
			others[len(others)-1].Queued = queued[name]
		case len(landed[name]) > 0:
			others = append(others, r.With(landed[name]))
		}
	}
	// Claims that are made in one transaction share a time.
	arrival := func(b api.Branch) int64 {
		if claims := unlanded[b.Name]; len(claims) > 0 {
			return claims[0].Seq
		}
		return 0
	}
	for _, list := range [][]api.Branch{claimed, others} {
		slices.SortFunc(list, func(a, b api.Branch) int {
			return cmp.Or(a.OpenedAt.Compare(b.OpenedAt), cmp.Compare(arrival(a), arrival(b)),
				cmp.Compare(a.Name, b.Name))
		})
	}
	return claimed, others
}

// Former shows a branch that was not listed, given its last claims. Work that only ran out of its seven days was not
// given up, and has not landed.
func (r Record) Former(claims []*claim.Claim, now time.Time) api.Branch {
	b := r.With(claims)
	b.Open = slices.ContainsFunc(claims, func(c *claim.Claim) bool { return c.OnBoard() && c.LandedIn == "" })
	if len(claims) > 0 && !b.Open {
		last := claims[len(claims)-1]
		lapsed := (last.State == api.StateDone || last.State == api.StateExpired) &&
			!now.Before(last.EndedAt.Add(claim.LingerFor))
		if b.GivenUp = last.LandedIn == "" && !lapsed; last.LandedIn == "" && lapsed {
			b.LandedIn = ""
		}
	}
	return b
}
