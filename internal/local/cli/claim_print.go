package cli

import (
	"fmt"
	"strconv"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/handoff"
	"github.com/overlane/overlane/internal/text"
)

func stateStyle(state api.State, word string) styled {
	switch state {
	case api.StateActive, api.StateDone:
		return green(word)
	case api.StateQueued:
		return yellow(word)
	case api.StateExpired, api.StateBroken:
		return red(word)
	default:
		return plain(word)
	}
}

// printClaim shows one claim. whenActive is the heading of an active one, such as "granted".
func (a claimCommands) printClaim(r api.ClaimResult, whenActive string) {
	c, now := r.Claim, time.Now()
	heading := string(c.State)
	if c.State == api.StateActive {
		heading = whenActive
	}
	a.out.line("%s %s", stateStyle(c.State, heading), bold(string(c.ID)))

	var scopes, owed []string
	for _, s := range c.Scope {
		kind := string(s.Kind)
		if s.Lines != nil {
			kind = "lines"
		}
		scopes = append(scopes, fmt.Sprintf("%s (%s)", text.Scope(s), kind))
	}
	overlaps := firstFew(r.Overlaps, func(o api.Overlap) string { return describeOverlap(o, now) })
	for _, h := range r.Handoff {
		owed = append(owed, handoff.Describe(h))
	}
	pairs := listField("scope", scopes)
	if c.Mode == api.ModeShared {
		pairs = append(pairs, "mode", string(c.Mode))
	}
	pairs = append(pairs, "holder", text.Holder(c.Holder, c.Task), "note", quoted(c.Label), "branch",
		describePosition(c), "secret", r.Secret)
	switch c.State {
	case api.StateActive:
		pairs = append(pairs, "lease", fmt.Sprintf("ends %s; fence %d", text.Relative(c.ExpiresAt, now), c.Fence))
		pairs = append(pairs, listField("overlaps", overlaps)...)
	case api.StateQueued:
		pairs = append(pairs, "gives up", text.Relative(c.ExpiresAt, now))
		pairs = append(pairs, listField("behind", overlaps)...)
	default:
		pairs = append(pairs, "ended", text.Relative(*c.EndedAt, now)+": "+c.EndReason)
		pairs = append(pairs, listField("held now", overlaps)...)
	}
	pairs = append(pairs, listField("hand-off", owed)...)
	a.out.fields(pairs...)
	a.warn(r.Warnings)
	a.next(r.Next)
}

func describeOverlap(o api.Overlap, now time.Time) string {
	state := "queued"
	if o.State == api.StateActive {
		state = "lease ends " + text.Relative(o.ExpiresAt, now)
	}
	if o.Reason != "" {
		state += "; " + o.Reason
	}
	return fmt.Sprintf("%s of %s on %s, %s", o.Claim, text.Holder(o.Holder, o.Task), text.Place(o), state)
}

func describePosition(c api.Claim) string {
	switch {
	case c.Head == "":
		return c.Branch
	case c.Branch == "":
		return "detached at " + c.Head.Short()
	}
	return c.Branch + " at " + c.Head.Short()
}

// quoted sets somebody's note apart from what the server vouches for.
func quoted(label string) string {
	if label == "" {
		return ""
	}
	return strconv.Quote(label)
}

func (a *app) printClaims(claims []api.Claim, whenNone string) {
	if len(claims) == 0 {
		a.out.line("%s", whenNone)
	}
	now := time.Now()
	rows := make([][]styled, len(claims))
	for i, c := range claims {
		state, when := string(c.State), text.Relative(c.ExpiresAt, now)
		if c.Mode == api.ModeShared {
			state += ", shared"
		}
		if c.EndedAt != nil {
			when = text.Relative(*c.EndedAt, now)
		}
		var behind string
		if len(c.BlockedBy) > 0 {
			behind = string(c.BlockedBy[0])
		}
		if len(c.BlockedBy) > 1 {
			behind += " +" + strconv.Itoa(len(c.BlockedBy)-1)
		}
		rows[i] = []styled{
			plain(string(c.ID)), stateStyle(c.State, state), plain(shorten(text.Scopes(c.Scope, 2), 60)),
			plain(c.Holder.String()),
			plain(shorten(c.Task, 30)), plain(shorten(c.Branch, 30)), plain(when), plain(behind),
			dim(quoted(shorten(c.Label, 40))),
		}
	}
	a.out.table([]string{"CLAIM", "STATE", "SCOPE", "HOLDER", "TASK", "BRANCH", "ENDS", "BEHIND", "NOTE"}, rows)
}
