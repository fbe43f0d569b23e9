package service

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/claim"
	"github.com/overlane/overlane/internal/server/store"
)

// transaction is what a request has while its project is locked and settled.
type transaction struct {
	ctx   context.Context
	tx    *store.Tx
	lane  *lane
	board *claim.Board
	now   time.Time
	// probed lists the claims that the transaction's first read sought in the history.
	probed []api.ClaimID
}

// needs describes a request to the lane that will run it.
type needs struct {
	permission Permission
	// claims are looked for in the history while the lock is taken, to save a round trip.
	claims []api.ClaimID
	// alone is for requests with SQL of their own, whose failure must not take others along.
	alone bool
}

// What the requests with SQL of their own need: an editor's, a person's and an owner's.
var (
	writing       = needs{permission: ToWrite, alone: true}
	overseeing    = needs{permission: ToBreak, alone: true}
	administering = needs{permission: ToAdminister, alone: true}
)

var errNoProject = errors.New("no such project")

// locked authorises a request and runs it in its project's lane. It is the one way to a
// project's data. An *api.Failure from run is a result: the transaction still commits.
func locked[T any](ctx context.Context, s *core, a Access, n needs, run func(*transaction) (T, error)) (T, error) {
	var none T
	if err := checkProjectName(a.Project); err != nil {
		return none, err
	}
	if err := a.permit(n.permission); err != nil || !a.BelongsTo(a.Project) {
		return none, s.turnAway(ctx, a.Caller, a.Project, err)
	}
	var result T
	work := func(t *transaction) (err error) {
		result, err = run(t)
		return err
	}
	err := s.submit(ctx, a, n, work)
	if errors.Is(err, errNoProject) {
		if err = s.firstUse(ctx, a); err == nil {
			return locked(ctx, s, a, n, run)
		}
	}
	if err != nil {
		return none, err
	}
	return result, nil
}

func (s *core) firstUse(ctx context.Context, a Access) error {
	if _, err := s.Auth.WhoAmI(ctx, a.Caller); err != nil {
		return err
	}
	if !s.options.Local {
		return api.Fail(api.CodeUnknownProject, "this server has no project %q", a.Project).
			Run("overlane project create", a.Project)
	}
	_, err := s.store.CreateProject(ctx, a.Project, api.Connection{Provider: api.ProviderOverlane}, a.Actor())
	return err
}

// Snapshot is a project's state at one moment.
type Snapshot struct {
	project   store.ProjectID
	Now       time.Time
	LastEvent int64
}

// Snapshot authorises the caller and settles the project, for a read that needs no lock.
func (s *core) Snapshot(ctx context.Context, a Access, p Permission) (Snapshot, error) {
	t, err := locked(ctx, s, a, needs{permission: p}, func(t *transaction) (*transaction, error) { return t, nil })
	if err != nil {
		return Snapshot{}, err
	}
	// Read after the commit, so that the version counts what was settled.
	return t.snapshot(), nil
}

func (t *transaction) snapshot() Snapshot {
	return Snapshot{project: t.tx.Version.Project, Now: t.now, LastEvent: t.tx.Version.LastEvent}
}

// lookUp finds a claim wherever it is; nil means that there is none.
func (t *transaction) lookUp(id api.ClaimID) (*claim.Claim, error) {
	if c := t.board.Find(id); c != nil {
		return c, nil
	}
	if slices.Contains(t.probed, id) {
		return t.tx.Archived[id], nil
	}
	c, err := t.tx.ArchivedClaim(t.ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	}
	return c, err
}

// onClaim is locked for a request about one claim that must exist.
func onClaim[T any](
	ctx context.Context, s *core, a Access, p Permission, id api.ClaimID,
	run func(*transaction, *claim.Claim) (T, error),
) (T, error) {
	var none T
	unknown := api.Fail(api.CodeUnknownClaim, "the project %s has no claim %q", a.Project, id).
		Run(api.DoList, "--mine", "--all")
	if !id.WellFormed() {
		// It is not repeated: it may be a secret given in place of its id.
		return none, api.Fail(api.CodeUnknownClaim, "no claim has such an id; one reads like clm_abc123").
			Do(*unknown.Action)
	}
	return locked(ctx, s, a, needs{permission: p, claims: []api.ClaimID{id}}, func(t *transaction) (T, error) {
		c, err := t.lookUp(id)
		if err != nil {
			return none, err
		}
		if c == nil {
			return none, unknown
		}
		return run(t, c)
	})
}
