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

// aboutBranch words an event whose detail starts with its branch's name.
func aboutBranch(e api.Event) (_ sentence, worded bool) {
	rest, starts := strings.CutPrefix(e.Detail, e.Branch)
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
		if !starts {
			s.Rest, starts = "", true
		} else {
			s.Verb, s.Rest = "reported", ":"+rest
		}
	default:
	}
	return s, starts && e.Branch != ""
}

// sentenceOf makes the holder the subject wherever the detail names the other party.
func sentenceOf(e api.Event) sentence {
	if s, worded := aboutBranch(e); worded {
		return s
	}
	say := func(subject api.Actor, verb, link string) sentence {
		s := sentence{Event: e, Subject: subject, Verb: verb}
		if e.Detail != "" && link != "" {
			s.Rest = link + e.Detail
		}
		return s
	}
	switch e.Kind {
	case api.EventQueued:
		return say(e.Actor, "queued for", " ")
	case api.EventGranted:
		return say(e.Actor, "was granted", " ")
	case api.EventRenewed:
		return say(e.Actor, "renewed", " ")
	case api.EventRefused:
		return say(e.Actor, "was refused", ": ")
	case api.EventPolicy:
		return say(e.Actor, "set the policy", ": ")
	case api.EventRule:
		return say(e.Actor, "changed a rule", ": ")
	case api.EventModule:
		return say(e.Actor, "changed the modules", ": ")
	case api.EventProject:
		return say(e.Actor, "changed the project", ": ")
	case api.EventChecked, api.EventVoided, api.EventOpened, api.EventHeld, api.EventResumed:
		return say(e.Actor, string(e.Kind), " ")
	case api.EventToken, api.EventLander:
		return say(e.Actor, e.Detail, "")
	default:
	}
	if e.Claim == "" {
		return say(e.Actor, "reported", ": ")
	}
	switch e.Kind {
	case api.EventWidened:
		return say(e.Holder, "widened its claim "+e.Detail+", and so held", "")
	case api.EventNarrowed:
		return say(e.Holder, "was left with", ": ")
	case api.EventMoved:
		return say(e.Actor, "updated the claim on", ": ")
	case api.EventDone:
		return say(e.Holder, "finished its work on", "")
	case api.EventReleased, api.EventExpired, api.EventBroken:
		if e.Kind == api.EventReleased && strings.HasPrefix(e.Detail, "its holder") {
			return say(e.Holder, "released", "")
		}
		return say(e.Holder, "lost", ": ")
	case api.EventUnlanded:
		return say(e.Actor, "found that the base has lost the work of "+e.Holder.String()+" on", ": ")
	default:
		return say(e.Actor, string(e.Kind)+" the work of "+e.Holder.String()+" on", ": ")
	}
}
