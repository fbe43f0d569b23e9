// Package hook answers the hooks of coding tools and of git: it warns of an edit inside
// another agent's claim or refuses it, claims files at their first edit, renews claims
// while their agent works and releases automatic ones when a conversation ends.
//
// A hook never breaks its caller. Whatever goes wrong, the edit goes through, in time, with the reason.
package hook

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/agenttool"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/claims"
	"github.com/overlane/overlane/internal/local/home"
	"github.com/overlane/overlane/internal/text"
)

const (
	// budget leaves room for a cold start of the local server.
	budget = 3 * time.Second
	// endBudget fits the second that tools give the hook at a conversation's end.
	endBudget = 900 * time.Millisecond
	// retryFor rides out a dropped connection, but not a server that is down.
	retryFor = 200 * time.Millisecond
	// largestInput is far above any file that a model writes in one call.
	largestInput = 64 << 20
)

// Options say how strict a hook is.
type Options struct {
	// Workspace gives the server, the project and the agent, where flags name them.
	Workspace checkout.Options
	// Block refuses an edit inside another agent's claim, where the default is to warn.
	Block bool
	// AutoClaim claims a file at its first edit.
	AutoClaim bool
}

// Verdict is what a hook has to say.
type Verdict struct {
	Blocked bool     `json:"blocked"`
	Notes   []string `json:"warnings"`
}

// say adds notes. They quote names that other people chose, so none may span lines.
func (v *Verdict) say(notes ...string) {
	for _, note := range notes {
		if note = text.Escape(note); !slices.Contains(v.Notes, note) {
			v.Notes = append(v.Notes, note)
		}
	}
}

func (v *Verdict) unchecked(what string, err error) {
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("no answer from the server within %s", budget)
	}
	v.say(fmt.Sprintf("%s goes through unchecked: %v", what, err))
}

func (v *Verdict) reply(tool agenttool.Adapter, e agenttool.Event) []byte {
	message := ""
	if len(v.Notes) > 0 {
		message = "Overlane: " + strings.Join(v.Notes, "\nOverlane: ")
	}
	return tool.Reply(e, message, v.Blocked)
}

// Answer reads one event of a coding tool. It returns the reply for standard output, in the
// tool's own form, and lines for standard error. The exit code is always 0.
func Answer(ctx context.Context, tool agenttool.Adapter, input io.Reader, options Options) (reply []byte, log []string) {
	ctx, cancel := context.WithTimeout(ctx, budget)
	defer cancel()
	var v Verdict
	e, err := readEvent(ctx, tool, input)
	state, homeErr := home.Find()
	if err = errors.Join(err, homeErr); err != nil {
		v.unchecked("the call", err)
		return v.reply(tool, e), v.Notes
	}
	r := run{Options: options, event: e, conversation: checkout.ConversationIn(state, e.Session)}
	switch e.Kind {
	case agenttool.Editing:
		r.edit(ctx, &v)
	case agenttool.CallingOverlane:
		r.conversation.Announce(e.Call, checkout.Place{Dir: e.Dir, Tool: e.Tool})
	case agenttool.Working:
		err = r.inEachPlace(ctx, func(w *checkout.Workspace) error { return keepUp(ctx, w, &v) })
	case agenttool.Resuming:
		err = r.inEachPlace(ctx, func(w *checkout.Workspace) error { return remind(ctx, w, &v) })
	case agenttool.Ending:
		err = r.end(ctx)
	case agenttool.Unknown:
	}
	if e.ReachesModel {
		v.say(r.conversation.Postponed()...)
	} else if !v.Blocked {
		r.conversation.Postpone(v.Notes)
	}
	reply = v.reply(tool, e)
	if err != nil {
		// Not for the model, which would pay for it after every tool call.
		v.say("this agent's claims were not looked after: " + err.Error())
	}
	return reply, v.Notes
}

// Misconfigured returns the reply that tells the user of a hook that cannot run.
func Misconfigured(tool agenttool.Adapter, err error) []byte {
	var v Verdict
	v.unchecked("the call", err)
	return v.reply(tool, agenttool.Event{})
}

func readEvent(ctx context.Context, tool agenttool.Adapter, input io.Reader) (agenttool.Event, error) {
	read := make(chan []byte, 1)
	go func() {
		// Input that is cut short does not parse, which is reported.
		data, _ := io.ReadAll(io.LimitReader(input, largestInput))
		read <- data
	}()
	select {
	case data := <-read:
		return tool.Read(data)
	case <-ctx.Done():
		return agenttool.Event{}, errors.New("the hook's input did not end")
	}
}

// run is one event being answered.
type run struct {
	Options
	event        agenttool.Event
	conversation checkout.Conversation
}

func (o Options) open(ctx context.Context, p checkout.Place) (*checkout.Workspace, error) {
	options := o.Workspace
	options.Dir, options.Tool, options.RetryFor = p.Dir, p.Tool, retryFor
	w, err := checkout.Open(ctx, options)
	if err != nil {
		return nil, err
	}
	return w, w.NeedRepo()
}

// edit judges each file in the worktree that holds it. Files in none are nobody's.
func (r run) edit(ctx context.Context, v *Verdict) {
	var roots []string
	names := map[string][]string{}
	for _, path := range r.event.Files {
		if !filepath.IsAbs(path) {
			path = filepath.Join(r.event.Dir, path)
		}
		if root, name, ok := checkout.Locate(path); ok && name != "." {
			if names[root] == nil {
				roots = append(roots, root)
			}
			names[root] = append(names[root], name)
		}
	}
	for _, root := range roots {
		w, err := r.open(ctx, checkout.Place{Dir: root, Tool: r.event.Tool})
		if err == nil {
			err = r.guard(ctx, w, checkout.FileScopes(names[root]), v)
			r.conversation.Visit(w, r.event.Tool)
		}
		if err != nil {
			v.unchecked("the edit", err)
		}
	}
}

// inEachPlace visits the current worktree and those that the conversation has edited in.
func (r run) inEachPlace(ctx context.Context, act func(*checkout.Workspace) error) error {
	places := r.conversation.Places()
	if root, _, ok := checkout.Locate(r.event.Dir); ok {
		if here := (checkout.Place{Dir: root, Tool: r.event.Tool}); !slices.Contains(places, here) {
			places = append(places, here)
		}
	}
	failures := make([]error, len(places))
	for i, p := range places {
		// A worktree may have been removed, and a subagent is at work only when it says so.
		if root, _, _ := checkout.Locate(p.Dir); root != p.Dir || p.Tool != r.event.Tool && r.event.Kind != agenttool.Ending {
			continue
		}
		var w *checkout.Workspace
		if w, failures[i] = r.open(ctx, p); failures[i] == nil && claims.HoldsClaims(w) {
			failures[i] = act(w)
		}
	}
	return errors.Join(failures...)
}

// keepUp tells of lost leases and new grants, and renews.
func keepUp(ctx context.Context, w *checkout.Workspace, v *Verdict) error {
	checked, err := claims.Check(ctx, w, nil)
	if err != nil {
		return err
	}
	notes, err := claims.KeepAlive(ctx, w)
	v.say(append(checked.Warnings, notes...)...)
	return err
}

// remind lists the claims of an agent that may have lost its context.
func remind(ctx context.Context, w *checkout.Workspace, v *Verdict) error {
	const mostListed = 10
	if err := keepUp(ctx, w, v); err != nil {
		return err
	}
	live, err := w.Client.Claims(ctx, api.ClaimFilter{Mine: true})
	for _, c := range live.Claims[:min(len(live.Claims), mostListed)] {
		verb := "hold"
		if c.State == api.StateQueued {
			verb = "are queued for"
		}
		v.say(fmt.Sprintf("you %s %s in %s (task %s, worktree %s)", verb, text.Scopes(c.Scope, 5), c.ID, c.Task, w.Repo.Root))
	}
	if len(live.Claims) > 0 {
		v.say(fmt.Sprintf("you have %s; once the work is committed, release with release_claim and done, or: overlane claim release --all --done",
			text.Count(len(live.Claims), "live claim")))
	}
	return err
}

func (r run) end(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, endBudget)
	defer cancel()
	defer r.conversation.Forget()
	return r.inEachPlace(ctx, func(w *checkout.Workspace) error {
		return claims.ReleaseAutomatic(ctx, w, func(c api.Claim) bool {
			// File times are coarser than the server's clock.
			return r.conversation.Shares(w, c.RequestedAt.Add(-time.Second))
		})
	})
}
