package pulls

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/forge"
)

// Show brings each pull request into line with the queue: its status, its comment, and what a landing leaves to do.
// It writes only what has changed, and goes by nothing that a restart forgets. One refusal does not stop the rest.
func (d *Desk) Show(ctx context.Context, picks func(branch string) bool) error {
	d.showing.Lock()
	defer d.showing.Unlock()
	q, err := d.Client.Queue(ctx, api.QueueFilter{Base: d.Base})
	if err != nil {
		return err
	}
	all := entriesOf(q)
	bound := d.view.Load().bound
	// The writes are paced, so those that are offered go first.
	unoffered := func(name string) int {
		if all[name].Offered == nil {
			return 1
		}
		return 0
	}
	names := slices.SortedFunc(maps.Keys(bound), func(a, b string) int {
		return cmp.Or(unoffered(a)-unoffered(b), bound[a].Number-bound[b].Number)
	})
	var refused error
	for _, name := range names {
		err := d.show(ctx, name, all, picks(name))
		if _, isRefusal := errors.AsType[*forge.Refusal](err); isRefusal {
			refused = cmp.Or(refused, fmt.Errorf("pull request %d: %w", bound[name].Number, err))
		} else if err != nil {
			return err
		}
	}
	return refused
}

func (d *Desk) show(ctx context.Context, name string, all entries, picked bool) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	p, open := d.view.Load().bound[name]
	// Until the lander has passed a label on, the entry does not know of it.
	unheard := labelled(p.Pull) && all[name].Finding == nil && !all.landedOn(d.Base, name)
	if !open || unheard || d.merging[p.Number] {
		return nil
	}
	if _, stacked := d.view.Load().bound[p.Target]; p.Target != d.Base && !stacked && all.landedOn(d.Base, p.Target) {
		if err := d.Forge.Retarget(ctx, p.Number, d.Base); err != nil {
			return err
		}
		p.Target = d.Base
		d.replace(name, p)
	}
	if !picked {
		return nil
	}
	n := noticeOf(all[name], p.Pull)
	if n.state != forge.Passed {
		return d.post(ctx, p.Pull, n)
	}
	// Its work has landed through another pull request, so the forge will never merge this one.
	now, err := d.Forge.Pull(ctx, p.Number)
	if err == nil && now.State == forge.PullOpen && now.Head == p.Head {
		if err = d.Forge.Say(ctx, p.Number, n.comment); err == nil {
			err = d.Forge.Close(ctx, p.Number)
		}
	}
	if err == nil {
		d.replace(name, forge.Standing{})
	}
	return err
}

// replace changes one pull request of the view, or with the zero one takes it out. The caller holds d.mu.
func (d *Desk) replace(name string, p forge.Standing) {
	v := *d.view.Load()
	if v.bound = maps.Clone(v.bound); p.Number == 0 {
		delete(v.bound, name)
	} else {
		v.bound[name] = p
	}
	d.view.Store(&v)
}

func (d *Desk) link(run api.RunID) string {
	if run == 0 || d.RunPages == "" {
		return ""
	}
	return fmt.Sprint(d.RunPages, run)
}

func (d *Desk) post(ctx context.Context, p forge.Pull, n notice) error {
	if err := d.Forge.SetStatus(ctx, p.Head, n.state, n.description, d.link(n.run)); err != nil {
		return err
	}
	if n.refusal {
		return d.Forge.Say(ctx, p.Number, n.comment)
	}
	return d.Forge.Amend(ctx, p.Number, n.comment)
}
