package lander

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/client"
	"github.com/overlane/overlane/internal/local/home"
	"github.com/overlane/overlane/internal/local/pause"
	"github.com/overlane/overlane/internal/text"
)

// errTermOver ends one stretch of leading, after which the lander asks for the lease again.
var errTermOver = errors.New("this lander no longer leads")

// renewEvery leaves room for several renewals to fail within api.LanderLease.
const renewEvery = 3 * time.Second

// lease is a lander's lead of one base. It only spares double work: the permit and the base's ref keep landings right.
type lease struct {
	client client.Client
	// seat is a lock that the leader holds, among the landers of one user and machine. The kernel frees it when that
	// one dies, so the next can tell the server, and need not wait for the lease to lapse.
	seat *flock.Flock

	mu      sync.Mutex
	request api.LeadRequest
	last    api.Lead
}

func newLease(w *checkout.Workspace, request api.LeadRequest) *lease {
	request.Lander = api.LanderID(rand.Text())
	request.Host, _ = os.Hostname() // It is only shown.
	path := w.Home.Path("landers", home.Digest(w.Client.URL+"\x00"+w.Client.Project+"\x00"+request.Base, 16))
	_ = home.MakePrivate(filepath.Dir(path)) // Without the lock, a successor waits for the lease to lapse.
	return &lease{client: w.Client, seat: flock.New(path), request: request}
}

// seatName is the same for all who lock one file, and differs for a file of the same path on another machine.
func (l *lease) seatName() string {
	if locked, err := l.seat.TryLock(); err != nil || !locked {
		return ""
	}
	name, _ := os.ReadFile(l.seat.Path() + ".name")
	if len(name) == 0 {
		if name = []byte(rand.Text()); home.WritePrivate(l.seat.Path()+".name", string(name)) != nil {
			return ""
		}
	}
	return home.Digest(l.request.Host+"\x00"+l.seat.Path()+"\x00"+string(name), 32)
}

// ask takes or renews the lease, after a change of what it says, which may be nil.
func (l *lease) ask(ctx context.Context, change func(*api.LeadRequest)) (api.Lead, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if change != nil {
		change(&l.request)
	}
	if l.request.Seat == "" {
		l.request.Seat = l.seatName()
	}
	lead, err := l.client.Lead(ctx, l.request)
	if err != nil {
		return lead, err
	}
	if l.last = lead; !lead.Leading {
		l.request.Seat = ""
		_ = l.seat.Unlock()
	}
	return lead, nil
}

// state returns the request and its answer as they last were.
func (l *lease) state() (api.LeadRequest, api.Lead) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.request, l.last
}

// take waits for the lease, and reports whether it had to.
func (l *lease) take(ctx context.Context, waiting func(api.Lander)) (waited bool, err error) {
	for ; ; waited = true {
		lead, err := l.ask(ctx, nil)
		if err != nil || lead.Leading {
			return waited, err
		}
		if lead.Leader != nil && waiting != nil {
			waiting(*lead.Leader)
			waiting = nil
		}
		if _, err := l.news(ctx, &lead.LastEvent, time.Second, isOfALander); err != nil {
			return waited, err
		}
	}
}

// noteRefusal has the activity log told of a refusal when the lease is given up.
func (l *lease) noteRefusal(r api.Refused) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.request.Refused = append(l.request.Refused, branch.Refuse(r.Branch, r.Reason, "%.500s", text.Escape(r.Message)))
}

// leave gives the lease up. If the server does not hear of that, it lapses.
func (l *lease) leave(ctx context.Context) {
	if _, lead := l.state(); lead.Leading {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
		defer cancel()
		_, _ = l.ask(ctx, func(r *api.LeadRequest) { r.Leave = true })
	}
	_ = l.seat.Close()
}

// news waits for events that bear on something, or for the time to pass.
func (l *lease) news(
	ctx context.Context, after *int64, limit time.Duration, bears func(api.Event) bool,
) (found []api.Event, err error) {
	for deadline := time.Now().Add(limit); len(found) == 0 && time.Now().Before(deadline); {
		wait := api.Duration(max(time.Millisecond, time.Until(deadline).Round(time.Millisecond)))
		filter := api.ActivityFilter{After: max(1, *after), Wait: wait, Limit: api.MaxPageSize}
		page, err := l.client.Activity(ctx, filter)
		if err != nil {
			return nil, err
		}
		found, *after = slices.DeleteFunc(page.Events, func(e api.Event) bool { return !bears(e) }), page.NextAfter
	}
	return found, nil
}

// keep renews the lease until the context ends, and signals whenever the queue may have changed. It does not depend on
// the lander's loop, which a slow fetch or push can hold up.
func (l *lease) keep(ctx context.Context, signal chan<- struct{}) {
	idle := []api.EventKind{
		api.EventRenewed, api.EventWidened, api.EventNarrowed, api.EventRefused, api.EventModule, api.EventToken,
	}
	_, lead := l.state()
	after, renewed := lead.LastEvent, time.Now()
	for ctx.Err() == nil {
		events, err := l.news(ctx, &after, time.Until(renewed.Add(renewEvery)),
			func(e api.Event) bool { return !slices.Contains(idle, e.Kind) })
		// Another lander may want a turn.
		if slices.ContainsFunc(events, isOfALander) || time.Since(renewed) >= renewEvery {
			lead, err = l.ask(ctx, nil)
			if renewed = time.Now(); err == nil {
				// A database that was restored counts its events again.
				after = min(after, lead.LastEvent)
			}
		}
		rest := 20 * time.Millisecond
		if len(events) > 0 || err != nil || !lead.Leading || lead.Yield {
			select {
			case signal <- struct{}{}:
			default:
			}
		}
		if err != nil {
			rest = time.Second
		}
		_ = pause.For(ctx, rest) // The loop sees that the context has ended.
	}
}

func isOfALander(e api.Event) bool { return e.Kind == api.EventLander }
