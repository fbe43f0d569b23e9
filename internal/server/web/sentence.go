package web

import (
	"slices"
	"strings"
	"time"

	"github.com/overlane/overlane/api"
)

// sentence is an event as it reads: the subject, the verb, a branch, a run or the event's paths, and the rest.
type sentence struct {
	api.Event
	When       moment
	Subject    api.Actor
	Verb, Rest string
	Named      string
	Run        api.RunID
	// NewDay marks the first sentence of its day in the list.
	NewDay bool
}

// sentencesOf words a page of the log, the newest event first.
func sentencesOf(events []api.Event, now time.Time) []sentence {
	var sentences []sentence
	for _, e := range slices.Backward(events) {
		sentences = append(sentences, sentenceOf(e))
	}
	return dated(sentences, now)
}

func dated(sentences []sentence, now time.Time) []sentence {
	var day string
	for i := range sentences {
		s := &sentences[i]
		s.When = when(s.At, now)
		s.NewDay, day = s.When.Day() != day, s.When.Day()
	}
	return sentences
}

func sentenceOf(e api.Event) sentence {
	if e.Branch != "" && (strings.HasPrefix(e.Detail, e.Branch) || e.Kind == api.EventClosed) {
		return aboutBranch(e)
	}
	if w, ok := wordings[e.Kind]; ok {
		return w.of(e, e.Actor)
	}
	switch {
	case e.Kind == api.EventToken || e.Kind == api.EventLander:
		return wording{verb: e.Detail}.of(e, e.Actor)
	case e.Claim == "":
		return wording{"reported", ": "}.of(e, e.Actor)
	}
	return aboutClaim(e)
}

// wording is a verb, and what leads on to the event's detail. With no link the detail is left out.
type wording struct{ verb, link string }

// wordings has the kinds of event whose subject is their actor, with or without a claim.
var wordings = map[api.EventKind]wording{
	api.EventQueued:  {"queued for", " "},
	api.EventGranted: {"was granted", " "},
	api.EventRenewed: {"renewed", " "},
	api.EventRefused: {"was refused", ": "},
	api.EventPolicy:  {"set the policy", ": "},
	api.EventRule:    {"changed a rule", ": "},
	api.EventModule:  {"changed the modules", ": "},
	api.EventProject: {"changed the project", ": "},
	api.EventChecked: {"checked", " "},
	api.EventVoided:  {"voided", " "},
	api.EventOpened:  {"opened", " "},
	api.EventHeld:    {"held", " "},
	api.EventResumed: {"resumed", " "},
}

func (w wording) of(e api.Event, subject api.Actor) sentence {
	s := sentence{Event: e, Subject: subject, Verb: w.verb}
	if e.Detail != "" && w.link != "" {
		s.Rest = w.link + e.Detail
	}
	return s
}

// aboutBranch takes the branch's name off the start of the detail, so that the page can link it.
func aboutBranch(e api.Event) sentence {
	rest, startsWithName := strings.CutPrefix(e.Detail, e.Branch)
	s := sentence{Event: e, Subject: e.Actor, Verb: string(e.Kind), Named: e.Branch, Rest: rest}
	s.Claim, s.Scope = "", nil
	switch e.Kind {
	case api.EventRejected:
		s.Verb, s.Rest = "turned away", ", which"+rest
	case api.EventVerified:
		s.Verb, s.Kind = "reported that", "failed"
	case api.EventUnlanded:
		s.Verb = "found that"
	case api.EventClosed:
		if startsWithName {
			s.Verb, s.Rest = "reported", ":"+rest
		} else {
			s.Rest = ""
		}
	default:
	}
	return s
}

// aboutClaim makes the holder the subject wherever the detail names the other party.
func aboutClaim(e api.Event) sentence {
	switch e.Kind {
	case api.EventWidened:
		return wording{verb: "widened its claim " + e.Detail + ", and so held"}.of(e, e.Holder)
	case api.EventNarrowed:
		return wording{"was left with", ": "}.of(e, e.Holder)
	case api.EventMoved:
		return wording{"updated the claim on", ": "}.of(e, e.Actor)
	case api.EventDone:
		return wording{verb: "finished its work on"}.of(e, e.Holder)
	case api.EventReleased, api.EventExpired, api.EventBroken:
		if e.Kind == api.EventReleased && strings.HasPrefix(e.Detail, "its holder") {
			return wording{verb: "released"}.of(e, e.Holder)
		}
		return wording{"lost", ": "}.of(e, e.Holder)
	case api.EventUnlanded:
		return wording{"found that the base has lost the work of " + e.Holder.String() + " on", ": "}.of(e, e.Actor)
	default:
		return wording{string(e.Kind) + " the work of " + e.Holder.String() + " on", ": "}.of(e, e.Actor)
	}
}
