//go:build unix

package faults

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"slices"

	"github.com/anishathalye/porcupine"

	"github.com/overlane/overlane/api"
)

// The model is the documented behaviour of one project, as plainly as it can be put. It
// shares no code with the product's rules: a scope is a set of bits, and the queue a list.

// minute is a time on the database's clock, which stands still between ticks.
type minute int64

const (
	holdLimit    minute = 12
	queueTimeout minute = 9
)

type verb string

const (
	verbAcquire verb = "acquire"
	verbRenew   verb = "renew"
	verbRelease verb = "release"
	verbShow    verb = "show"
	verbList    verb = "list"
	verbListAll verb = "list all"
	verbTick    verb = "tick"
)

// call is one attempt at a request. Every claim has a holder of its own.
type call struct {
	verb   verb
	id     api.ClaimID
	covers uint8
	// home is the version of a file that the claim's lines count in, and omits one that they do not mention.
	home, omits           api.Blob
	shared, noQueue, done bool
	ttl                   minute
}

// sighting is a claim as a reply shows it.
type sighting struct {
	id             api.ClaimID
	state          api.State
	seq, fence     int64
	expires, ended minute
}

// answer is what came of a call. A lost one may or may not have been applied.
type answer struct {
	lost    bool
	refusal api.Code
	claims  []sighting
}

type lease struct {
	sighting
	covers         uint8
	home           api.Blob
	shared         bool
	ttl, holdUntil minute
}

// past is a list that worlds share, the latest end first.
type past struct {
	sighting
	earlier *past
}

type world struct {
	now        minute
	seq, fence int64
	live       []lease // in arrival order
	past       *past
	pastDigest uint64 // the same for the same claims, in whatever order they ended
}

var digestSeed = maphash.MakeSeed()

func model() porcupine.Model {
	m := porcupine.NondeterministicModel{
		Init: func() []any { return []any{world{}} },
		Step: func(state, input, output any) []any {
			before, got := state.(world), output.(answer)
			after := before
			after.live = slices.Clone(before.live)
			want := after.apply(input.(call))
			switch {
			case got.lost:
				return []any{before, after}
			case got.refusal == want.refusal && slices.Equal(got.claims, want.claims):
				return []any{after}
			}
			return nil
		},
		Equal: func(x, y any) bool {
			a, b := x.(world), y.(world)
			return a.now == b.now && a.seq == b.seq && a.fence == b.fence && a.pastDigest == b.pastDigest &&
				slices.Equal(a.live, b.live)
		},
		DescribeOperation: func(input, output any) string { return fmt.Sprintf("%+v: %+v", input, output) },
	}
	return m.ToModel()
}

func (w *world) apply(c call) answer {
	slot := slices.IndexFunc(w.live, func(l lease) bool { return l.id == c.id })
	switch {
	case c.verb == verbTick:
		w.tick()
		return answer{}
	case c.verb == verbList || c.verb == verbListAll:
		return w.list(c.verb == verbListAll)
	case slot < 0:
		return w.applyToNoLiveClaim(c)
	}
	l := &w.live[slot]
	switch {
	case c.verb == verbRelease && c.done && l.state == api.StateActive:
		return showing(w.end(slot, api.StateDone))
	case c.verb == verbRelease:
		return showing(w.end(slot, api.StateReleased))
	case c.verb == verbRenew && l.state == api.StateActive:
		l.expires = min(w.now+l.ttl, l.holdUntil)
	}
	return showing(l.sighting)
}

func showing(s sighting) answer { return answer{claims: []sighting{s}} }

func (w *world) applyToNoLiveClaim(c call) answer {
	for p := w.past; p != nil; p = p.earlier {
		if p.id != c.id {
			continue
		}
		a := showing(p.sighting)
		if repeated := c.verb == verbRelease && p.state != api.StateExpired; !repeated && c.verb != verbShow {
			a.refusal = api.CodeEnded
		}
		return a
	}
	if c.verb != verbAcquire {
		return answer{refusal: api.CodeUnknownClaim}
	}
	if c.omits != "" && slices.ContainsFunc(w.live, func(l lease) bool { return l.home == c.omits }) {
		return answer{refusal: api.CodeUntranslated}
	}
	l := lease{covers: c.covers, home: c.home, shared: c.shared, ttl: c.ttl}
	if c.noQueue && slices.ContainsFunc(w.live, l.conflicts) {
		return answer{refusal: api.CodeOverlap}
	}
	w.seq++
	l.sighting = sighting{id: c.id, state: api.StateQueued, seq: w.seq, expires: w.now + queueTimeout}
	w.live = append(w.live, l)
	w.grant()
	return showing(w.live[len(w.live)-1].sighting)
}

func (l lease) conflicts(other lease) bool {
	return l.covers&other.covers != 0 && (!l.shared || !other.shared)
}

// grant activates each queued claim that no earlier one conflicts with.
func (w *world) grant() {
	for i := range w.live {
		if l := &w.live[i]; l.state == api.StateQueued && !slices.ContainsFunc(w.live[:i], l.conflicts) {
			w.fence++
			l.state, l.fence, l.expires, l.holdUntil = api.StateActive, w.fence, w.now+l.ttl, w.now+holdLimit
		}
	}
}

func (w *world) end(slot int, state api.State) sighting {
	s := w.live[slot].sighting
	s.state, s.ended = state, w.now
	w.past, w.pastDigest = &past{s, w.past}, w.pastDigest+maphash.Comparable(digestSeed, s)
	w.live = slices.Delete(w.live, slot, slot+1)
	w.grant()
	return s
}

func (w *world) tick() {
	w.now++
	for {
		slot := slices.IndexFunc(w.live, func(l lease) bool { return l.expires <= w.now })
		if slot < 0 {
			return
		}
		w.end(slot, api.StateExpired)
	}
}

func (w *world) list(all bool) (a answer) {
	for _, l := range w.live {
		a.claims = append(a.claims, l.sighting)
	}
	for p := w.past; all && p != nil; p = p.earlier {
		a.claims = append(a.claims, p.sighting)
	}
	slices.SortFunc(a.claims, func(x, y sighting) int { return cmp.Compare(x.seq, y.seq) })
	return a
}
