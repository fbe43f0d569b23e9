package web

import (
	"time"
	_ "time/tzdata" // A container may have no time zones of its own.

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/text"
)

// zoneCookie is set by controls.js to the name of the browser's time zone.
const zoneCookie = "overlane_zone"

// zone is the one in which a page gives and reads times: the browser's, or else UTC.
func (v *visit) zone() *time.Location {
	if c, err := v.r.Cookie(zoneCookie); err == nil {
		if zone, err := time.LoadLocation(c.Value); err == nil {
			return zone
		}
	}
	return time.UTC
}

// moment is a time as the templates draw it.
type moment struct {
	time.Time
	Relative string
}

// when puts a time in the zone of now.
func when(t, now time.Time) moment {
	m := moment{Time: t.In(now.Location()), Relative: text.Relative(t, now)}
	if now.Sub(t).Abs() < time.Second {
		m.Relative = "just now"
	}
	return m
}

// Exact, Full, Day and TimeOfDay are the ways to write a moment.
func (m moment) Exact() string     { return m.UTC().Format(time.RFC3339) }
func (m moment) Full() string      { return m.Format("2 Jan 2006, 15:04:05 MST") }
func (m moment) Day() string       { return m.Format("Monday 2 January 2006 (MST)") }
func (m moment) TimeOfDay() string { return m.Format(time.TimeOnly) }

// time reads an optional field of the type datetime-local, which leaves out seconds that are zero.
func (f *form) time(name string, zone *time.Location, into *time.Time) (err error) {
	if f.Value(name) == "" {
		return nil
	}
	for _, layout := range []string{"2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if *into, err = time.ParseInLocation(layout, f.Value(name), zone); err == nil {
			return nil
		}
	}
	return f.unreadable(name, "%q is not a date and time such as 2025-01-31T15:00:30", f.Value(name))
}

// lease is the time that a live claim has left, to hold or to wait.
type lease struct {
	Left    string
	Percent int
	// Ending marks the last fifth.
	Ending bool
}

func leaseOf(c api.Claim, now time.Time) lease {
	began := c.RequestedAt
	if c.RenewedAt != nil {
		began = *c.RenewedAt
	}
	left := c.ExpiresAt.Sub(now)
	percent := int(100 * float64(left) / float64(max(c.ExpiresAt.Sub(began), 1)))
	return lease{Left: text.Span(left), Percent: percent, Ending: percent < 20}
}
