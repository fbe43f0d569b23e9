// Package text words counts, times, scopes and users' text for messages. It is pure.
package text

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/overlane/overlane/api"
)

// Count writes "1 file" or "3 files".
func Count(n int, noun string) string {
	switch {
	case n == 1:
		return "1 " + noun
	case strings.HasSuffix(noun, "ch"):
		return strconv.Itoa(n) + " " + noun + "es"
	}
	return strconv.Itoa(n) + " " + noun + "s"
}

// List joins the first few items and counts the rest.
func List(items []string, most int) string {
	if len(items) <= most {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
}

// Span writes a length of time roughly, in at most two units.
func Span(d time.Duration) string {
	const day = 24 * time.Hour
	twoUnits := func(large, small time.Duration, largeName, smallName string) string {
		d = d.Round(small)
		if d%large == 0 {
			return fmt.Sprintf("%d%s", d/large, largeName)
		}
		return fmt.Sprintf("%d%s%d%s", d/large, largeName, d%large/small, smallName)
	}
	switch d = d.Abs().Round(time.Second); {
	case d < time.Minute:
		return fmt.Sprintf("%ds", d/time.Second)
	case d < 5*time.Minute:
		return twoUnits(time.Minute, time.Second, "m", "s")
	case d.Round(time.Minute) < time.Hour:
		return fmt.Sprintf("%dm", d.Round(time.Minute)/time.Minute)
	case d.Round(time.Minute) <= 2*day:
		return twoUnits(time.Hour, time.Minute, "h", "m")
	}
	return twoUnits(day, time.Hour, "d", "h")
}

// Relative writes "in 5m" or "5m ago".
func Relative(t, now time.Time) string {
	if t.Sub(now).Abs() < time.Second/2 {
		return "just now"
	}
	if t.After(now) {
		return "in " + Span(t.Sub(now))
	}
	return Span(now.Sub(t)) + " ago"
}

// Moment writes a time both ways, for a message that may be read later.
func Moment(t, now time.Time) string {
	return t.UTC().Format(time.RFC3339) + " (" + Relative(t, now) + ")"
}

// Scope writes a scope as a user would type it.
func Scope(s api.Scope) string {
	if s.Kind == api.ScopeDirectory && s.Pattern != "." {
		return s.Pattern + "/"
	}
	if s.Lines != nil {
		return s.Pattern + ":" + Ranges(s.Ranges, 4)
	}
	return s.Pattern
}

// Scopes writes the first few scopes and counts the rest.
func Scopes(scopes []api.Scope, most int) string {
	items := make([]string, len(scopes))
	for i, s := range scopes {
		items[i] = Scope(s)
	}
	return List(items, most)
}

// Side writes a ref with its commit, where that is known and says more.
func Side(s api.Side) string {
	if s.Commit == "" || string(s.Commit) == s.Ref {
		return s.Ref
	}
	return s.Ref + " (" + s.Commit.Short() + ")"
}

// Holder names who holds a claim.
func Holder(actor api.Actor, task string) string {
	return fmt.Sprintf("%s (task %s)", actor, task)
}

// Escape replaces whatever a terminal would act on, line breaks and text direction
// overrides included, by a visible escape.
func Escape(s string) string {
	var out strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&out, `\x%02x`, s[0])
		case unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp):
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			out.WriteString(s[:size])
		}
		s = s[size:]
	}
	return out.String()
}

// FileName makes a name from git fit for JSON: one that is not UTF-8 is quoted as
// git's core.quotePath does.
func FileName(raw string) string {
	if utf8.ValidString(raw) {
		return raw
	}
	quoted := []byte{'"'}
	for _, b := range []byte(raw) {
		switch {
		case b == '"' || b == '\\':
			quoted = append(quoted, '\\', b)
		case b < ' ' || b > '~':
			quoted = fmt.Appendf(quoted, `\%03o`, b)
		default:
			quoted = append(quoted, b)
		}
	}
	return string(append(quoted, '"'))
}

// Ended says when and why a claim ended and, given the claims now in its way, who has its scope.
func Ended(c api.Claim, inTheWay []api.Overlap, now time.Time) string {
	message := fmt.Sprintf("%s ended as %s at %s: %s", c.ID, c.State, Moment(*c.EndedAt, now), c.EndReason)
	if len(inTheWay) > 0 {
		next := inTheWay[0]
		message += fmt.Sprintf("; %s is now held by %s in %s", Place(next), Holder(next.Holder, next.Task), next.Claim)
	}
	return message
}

// Moved warns that a claim has left a branch, which then drops out of the merge checks.
func Moved(id api.ClaimID, from, to string) string {
	return fmt.Sprintf("%s is now on %s, and no longer stands for the work on %s", id, to, from)
}

// FileNames is FileName for each of some names.
func FileNames(raw []string) []string {
	names := make([]string, len(raw))
	for i, name := range raw {
		names[i] = FileName(name)
	}
	return names
}

// OneLine makes a reason that came from another program fit a line.
func OneLine(reason string) string {
	return fmt.Sprintf("%.2000s", Escape(strings.Join(strings.Fields(reason), " ")))
}

// Brief makes any text one inert line of at most some characters.
func Brief(s string, most int) string {
	letters := []rune(Escape(strings.Join(strings.Fields(s), " ")))
	if len(letters) > most {
		letters = append(letters[:most-1], '…')
	}
	return string(letters)
}
