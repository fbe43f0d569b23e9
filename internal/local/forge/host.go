// Package forge is pull requests on a code host, in no host's own words. A package below this one implements Host
// for each kind of forge, and hosts.Open picks it. Forge adds what is the same for all of them.
package forge

import (
	"context"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/pause"
)

// The names by which Overlane is known on a pull request.
const (
	QueueCheck = "overlane/queue"
	LandLabel  = "overlane:land"
)

// Host is one repository on a forge. Each call goes to the forge, and is not repeated if it fails. Its error is an
// *Unavailable, a *Refusal or the context's.
type Host interface {
	Access(ctx context.Context) (Access, error)
	// User is the token's user. It is "" for an app, which has none.
	User(ctx context.Context) (string, error)
	Rules(ctx context.Context, branch string) (Rules, error)
	// Pulls lists the open pull requests. Pages can shift while they are read, so only Pull says that one is closed.
	Pulls(ctx context.Context) ([]Pull, error)
	Pull(ctx context.Context, number int) (Pull, error)
	// Reviews returns those that give a verdict, the oldest first.
	Reviews(ctx context.Context, p Pull) ([]Review, error)
	// Checks returns the latest result of each status and check run of a commit.
	Checks(ctx context.Context, commit api.Commit) ([]Check, error)
	Comments(ctx context.Context, number int) ([]Comment, error)

	// RequestMerge asks once, for a pull request as it was just seen. Use Forge.Merge.
	RequestMerge(ctx context.Context, p Pull, m Merge) (MergeResult, error)
	Retarget(ctx context.Context, number int, target string) error
	// Close closes a pull request without merging it. Gitea neither merges nor closes one whose head is in its target.
	Close(ctx context.Context, number int) error
	CreatePull(ctx context.Context, p NewPull) (Pull, error)
	PostCheck(ctx context.Context, commit api.Commit, c Check) error
	// PutComment edits a comment, or adds it if it has no ID.
	PutComment(ctx context.Context, number int, c Comment) error
}

// Access is what the token may do in the repository.
type Access struct {
	DefaultBranch string
	// Missing names the rights that landing takes and the token lacks.
	Missing []string
	Methods []api.LandMethod
}

// Rules is what a branch's protection requires of a pull request.
type Rules struct {
	Protected bool
	// Approvals is how many it takes. Of those, FreshApprovals must not be stale.
	Approvals, FreshApprovals int
	// Checks are names, or with Globs they are patterns in which * also matches a slash.
	Checks []string
	Globs  bool
	// UpToDate means that the head must hold the target's tip, so that each merge takes a new head.
	UpToDate bool
	// Forbidden are the methods that the repository may allow and this branch does not.
	Forbidden []api.LandMethod
	// Barred says why the token can merge nothing into the branch.
	Barred string
	// Unjudged names the rules that Lacks cannot judge, or that the token cannot read. They show when a merge is refused.
	Unjudged []string
}

// PullState is where a pull request is in its life.
type PullState string

// A closed pull request was not merged.
const (
	PullOpen   PullState = "open"
	PullMerged PullState = "merged"
	PullClosed PullState = "closed"
)

// Pull is a pull request.
type Pull struct {
	Number             int
	Title, URL, Author string
	// Branch is in another repository if Fork is set. Ref always names Head in this one.
	Branch, Ref string
	Head        api.Commit
	Target      string
	Draft, Fork bool
	Labels      []string
	Updated     time.Time
	State       PullState
	// MergedAs is the commit to which the merge moved the target.
	MergedAs api.Commit
	// Conflicts is set once the forge has found that it cannot merge the head as it is.
	Conflicts bool
	// StackBase is set if the forge keeps it in a stack, and is where a merge would land all below it too.
	StackBase string
}

// NewPull is a pull request to open, from a branch of the repository itself.
type NewPull struct{ Branch, Target, Title, Body string }

// Verdict is what a review says.
type Verdict string

// A dismissed review says nothing, and still replaces its author's earlier ones.
const (
	Approved         Verdict = "approved"
	ChangesRequested Verdict = "changes_requested"
	Dismissed        Verdict = "dismissed"
)

// Review is somebody's verdict on one head.
type Review struct {
	By      string
	Head    api.Commit
	Verdict Verdict
	// Counts is whether the forge's rules heed this reviewer. Writer is whether they also have write access.
	Counts, Writer bool
	// Stale is whether the forge takes the work to have changed since.
	Stale bool
}

// CheckState is how far a status or a check run has got.
type CheckState string

// A skipped check meets a forge's rule, but proves nothing. A stopped one was cancelled before it had an answer.
const (
	Pending CheckState = "pending"
	Passed  CheckState = "passed"
	Skipped CheckState = "skipped"
	Stopped CheckState = "stopped"
	Failed  CheckState = "failed"
)

// Check is a commit's status or check run.
type Check struct {
	Name             string
	State            CheckState
	Description, URL string
}

// Comment is a comment on a pull request.
type Comment struct {
	ID int64
	// By is "" for an app.
	By, Body string
}

// Unavailable says that the forge is down or at its rate limit.
type Unavailable struct {
	Reason string
	// Until is when to ask again, if the forge said. Calls before then fail without a request.
	Until time.Time
}

func (u *Unavailable) Error() string {
	if u.Until.IsZero() {
		return u.Reason
	}
	return u.Reason + " until " + u.Until.UTC().Format(time.RFC3339)
}

// Refusal is a forge's no, or a set-up that cannot work. Asking again does not help until somebody changes something.
type Refusal struct {
	// Status is HTTP's, or 0 if no request was refused.
	Status         int
	Reason, Remedy string
}

func (r *Refusal) Error() string {
	if r.Remedy == "" {
		return r.Reason
	}
	return r.Reason + "; " + r.Remedy
}

// Clock is the time, for a test to move.
type Clock interface {
	Now() time.Time
	Sleep(ctx context.Context, d time.Duration) error
}

// WallClock is the real one.
type WallClock struct{}

// Now implements Clock.
func (WallClock) Now() time.Time { return time.Now() }

// Sleep implements Clock.
func (WallClock) Sleep(ctx context.Context, d time.Duration) error { return pause.For(ctx, d) }
