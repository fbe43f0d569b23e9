package web

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/server/service"
	"github.com/overlane/overlane/internal/text"
)

// timeline is a history laid out along an axis that ends now.
type timeline struct {
	service.History
	// Span is the length of the axis, which starts no earlier than its first claim.
	Span time.Duration
	Rows []timelineRow
}

// timelineRow is one claim's wait and hold. Either may be nil.
type timelineRow struct {
	api.Claim
	Wait, Hold *bar
	// Summary says in words what the bars show.
	Summary string
}

// bar is a stretch of the axis, in SVG percentages.
type bar struct{ X, Width string }

func timelineOf(h service.History) *timeline {
	t := &timeline{History: h}
	if len(h.Claims) > 0 {
		t.Span = max(time.Minute, min(h.Now.Sub(h.Since), h.Now.Sub(h.Claims[0].RequestedAt)))
	}
	for _, c := range h.Claims {
		row := timelineRow{Claim: c}
		var words []string
		end := cmp.Or(c.EndedAt, &h.Now)
		if waitEnd := cmp.Or(c.GrantedAt, end); waitEnd.After(c.RequestedAt) {
			row.Wait = t.bar(c.RequestedAt, *waitEnd)
			words = append(words, "waited "+text.Span(waitEnd.Sub(c.RequestedAt)))
		}
		if c.GrantedAt != nil {
			row.Hold = t.bar(*c.GrantedAt, *end)
			words = append(words, "held "+text.Span(end.Sub(*c.GrantedAt)))
		}
		row.Summary = strings.Join(words, ", ")
		t.Rows = append(t.Rows, row)
	}
	return t
}

// Half is where the middle of the axis lies.
func (t *timeline) Half() time.Duration { return t.Span / 2 }

// bar is nil for a stretch that ended before the axis starts.
func (t *timeline) bar(from, to time.Time) *bar {
	const thinnest = 0.6
	place := func(at time.Time) float64 { return 100 - 100*float64(t.Now.Sub(at))/float64(t.Span) }
	if place(to) < 0 {
		return nil
	}
	x := max(0, min(place(from), 100-thinnest))
	return &bar{X: fmt.Sprintf("%.2f%%", x), Width: fmt.Sprintf("%.2f%%", max(thinnest, place(to)-x))}
}
