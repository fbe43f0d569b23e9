// Package pulls is a lander's dealings with pull requests: it tells the queue which are offered and which the forge's
// rules hold back, shows on each where it stands, and merges them so that the base gets only trees that passed.
package pulls

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/client"
	"github.com/overlane/overlane/internal/local/forge"
)

// Options say where a Desk works.
type Options struct {
	Forge  *forge.Forge
	Client client.Client
	Clock  forge.Clock
	Base   string
	Method api.LandMethod
	// Forks lets pull requests from forks land.
	Forks bool
	// RunPages, if set, is what a run's number follows in the address of its page.
	RunPages string
}

// Desk serves one base. Show may be called beside the other methods, which are for one goroutine.
type Desk struct {
	Options
	bases *forge.Memo[string, bool]
	// refusals has the forge's last no to each pull request.
	refusals map[int]refusal
	// findings are the last survey's, and due is the time of the next.
	findings map[string]api.Finding
	due      time.Time

	// showing keeps an older reading of the queue from being shown after a newer one.
	showing sync.Mutex
	// view is replaced, and never changed.
	view atomic.Pointer[view]
	// mu is held to replace it, and by Show for each write, so that it cannot undo a status that Land has set.
	mu sync.Mutex
	// merging has the pull requests that Show is to leave alone.
	merging map[int]bool
}

// New makes no request.
func New(o Options) *Desk {
	d := &Desk{
		Options: o, bases: forge.NewMemo[string, bool](o.Clock, time.Hour),
		refusals: map[int]refusal{}, merging: map[int]bool{},
	}
	d.view.Store(&view{base: o.Base})
	return d
}

// Survey reads the forge if that is due, and tells the server of pull requests that are new to it. It reports
// whether Find would now say anything else.
func (d *Desk) Survey(ctx context.Context) (changed bool, err error) {
	if d.Clock.Now().Before(d.due) {
		return false, nil
	}
	q, err := d.Client.Queue(ctx, api.QueueFilter{})
	if err != nil {
		return false, err
	}
	all := entriesOf(q)
	v := view{base: d.Base, forks: d.Forks, read: map[string]bool{}}
	if v.rules, err = d.Forge.Rules(ctx, d.Base); err != nil {
		return false, err
	}
	read := map[int]bool{}
	open, err := d.Forge.Survey(ctx, func(p forge.Pull) bool {
		e, known := all[all.nameOf(p)]
		read[p.Number] = labelled(p) || known && e.State != api.EntryLanded
		return read[p.Number]
	})
	if err != nil {
		return false, err
	}
	if v.ended, err = d.findEnded(ctx, open, all); err != nil {
		return false, err
	}
	for name, p := range v.ended {
		// The queue has yet to hear of it, and its children need not wait for that.
		if p.State == forge.PullMerged && p.Target == d.Base {
			all[name] = api.Entry{State: api.EntryLanded, Base: d.Base, Head: p.Head, LandedIn: p.MergedAs}
		}
	}
	var failures []error
	v.bound = match(d.Base, open, all, func(branch string) bool {
		protected, err := d.protected(ctx, branch)
		failures = append(failures, err)
		return protected || q.On(branch).Lander != nil
	})
	if err := errors.Join(failures...); err != nil {
		return false, err
	}
	for name, p := range v.bound {
		v.read[name] = read[p.Number]
	}
	for _, r := range toOpen(d.Base, v.bound, all) {
		if _, err := d.Client.OpenBranch(ctx, r); err != nil {
			return false, fmt.Errorf("opening %s: %w", r.Branch, err)
		}
	}
	maps.DeleteFunc(d.refusals, func(number int, _ refusal) bool { return !read[number] })
	d.mu.Lock()
	d.view.Store(&v)
	d.mu.Unlock()
	// GitHub allows 900 requests a minute, and each pull request that is read again takes three.
	d.due = d.Clock.Now().Add(time.Second + 300*time.Millisecond*time.Duration(min(len(open), 30)))
	findings := map[string]api.Finding{}
	for name, p := range v.bound {
		findings[name] = d.Find(api.Side{Ref: name, Commit: p.Head})
	}
	changed, d.findings = !reflect.DeepEqual(findings, d.findings), findings
	return changed, nil
}

func (d *Desk) protected(ctx context.Context, branch string) (bool, error) {
	return d.bases.Load(branch, func() (bool, error) {
		rules, err := d.Forge.Host.Rules(ctx, branch)
		if no, _ := errors.AsType[*forge.Refusal](err); no != nil && no.Status == http.StatusNotFound {
			// The branch has been deleted.
			return false, nil
		}
		return rules.Protected, err
	})
}

// findEnded asks after the pull requests that have left the list.
func (d *Desk) findEnded(ctx context.Context, open []forge.Standing, all entries) (map[string]forge.Pull, error) {
	ended, listed := map[string]forge.Pull{}, map[string]bool{}
	for _, p := range open {
		listed[all.nameOf(p.Pull)] = true
	}
	for name, e := range all {
		if listed[name] || e.Pull == 0 || e.Base != d.Base || e.State == api.EntryLanded {
			continue
		}
		p, err := d.view.Load().ended[name], error(nil)
		if p.Number != e.Pull || p.State == forge.PullOpen {
			p, err = d.Forge.Pull(ctx, e.Pull)
		}
		if no, _ := errors.AsType[*forge.Refusal](err); no != nil && no.Status == http.StatusNotFound {
			p = forge.Pull{Number: e.Pull, State: forge.PullClosed}
		} else if err != nil {
			return nil, err
		}
		ended[name] = p
	}
	return ended, nil
}

// Merged lists the branches that are open in the queue, and that somebody else has merged on the forge.
func (d *Desk) Merged() (landings []api.Landing) {
	for name, p := range d.view.Load().ended {
		if p.State == forge.PullMerged && p.Target == d.Base && p.MergedAs != "" {
			landings = append(landings, api.Landing{Branch: name, Head: p.Head, In: p.MergedAs})
		}
	}
	return landings
}

// Find says what the forge had to say of a branch at the last survey.
func (d *Desk) Find(side api.Side) api.Finding {
	v := d.view.Load()
	found, p := v.find(side), v.bound[side.Ref]
	if r := d.refusals[p.Number]; found.State == api.EntryQueued && r.stands(p, d.Clock.Now()) {
		found.State, found.Reason = r.state, r.reason
	}
	return found
}

// FromFork reports whether any of some branches is a fork's.
func (d *Desk) FromFork(heads []api.Side) bool {
	return slices.ContainsFunc(heads, func(head api.Side) bool {
		p, open := d.view.Load().bound[head.Ref]
		return p.Fork || !open
	})
}

// refusal is the forge's no to a merge, for a reason that the lander cannot see coming.
type refusal struct {
	state  api.EntryState
	reason string
	of     forge.Standing
	// wait is how long it stands if nothing changes, and doubles each time. A conflict stands for good.
	wait  time.Duration
	until time.Time
}

func (r refusal) stands(p forge.Standing, now time.Time) bool {
	return r.of.Head == p.Head &&
		(r.state == api.EntryConflict || now.Before(r.until) && slices.Equal(r.of.Reviews, p.Reviews))
}

func (d *Desk) refuse(p forge.Standing, state api.EntryState, reason string) {
	wait := time.Minute
	if last := d.refusals[p.Number]; last.of.Head == p.Head {
		wait = min(2*last.wait, 30*time.Minute)
	}
	d.refusals[p.Number] = refusal{state, reason, p, wait, d.Clock.Now().Add(wait)}
}
