// Package hook answers the hooks of coding tools and of git: it warns of an edit inside
// another agent's claim or refuses it, claims files at their first edit, renews claims
// while their agent works, reminds it of them when it stops and ends them with the conversation.
//
// A hook never breaks its caller. Whatever goes wrong, the edit goes through, in time, with the reason.
package hook

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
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
	// ByLine judges and claims the lines of an edit, where they can be worked out, in place of its file.
	ByLine bool
}

// underSupervisor makes a hook as strict as a supervisor needs, whatever flags a repository's own hooks have.
func (o Options) underSupervisor() Options {
	if checkout.SupervisedTask() != "" {
		o.Block, o.AutoClaim, o.ByLine = true, true, true
	}
	return o
}

// Answer reads one event of a coding tool. It returns the reply for standard output, in the
// tool's own form, and lines for standard error. The exit code is always 0.
func Answer(ctx context.Context, tool agenttool.Adapter, input io.Reader, options Options) ([]byte, []string) {
	ctx, cancel := context.WithTimeout(ctx, budget)
	defer cancel()
	var v Verdict
	e, err := readEvent(ctx, tool, input)
	state, homeErr := home.Find()
	if err = errors.Join(err, homeErr); err != nil {
		v.unchecked("the call", err)
		return v.reply(tool, e), v.Notes
	}
	r := run{
		Options:      options.underSupervisor(),
		tool:         tool,
		event:        e,
		conversation: checkout.ConversationIn(state, cmp.Or(e.Session, checkout.SupervisedTask())),
	}
	err = r.act(ctx, &v)
	switch {
	case e.Kind == agenttool.Stopping:
		// The model hears only by being kept from stopping.
		v.say(r.conversation.Postponed()...)
		v.Blocked = len(v.Notes) > 0
	case e.ReachesModel:
		v.say(r.conversation.Postponed()...)
	case !v.Blocked && e.Kind != agenttool.Ending:
		r.conversation.Postpone(v.Notes)
	}
	reply := v.reply(tool, e)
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
	tool         agenttool.Adapter
	event        agenttool.Event
	conversation checkout.Conversation
}

func (r run) act(ctx context.Context, v *Verdict) error {
	switch r.event.Kind {
	case agenttool.Stopping, agenttool.Stopped:
		r.conversation.Stop()
	case agenttool.Editing, agenttool.Running, agenttool.CallingOverlane, agenttool.Working, agenttool.Failed:
		r.conversation.GoOn()
	default:
	}
	switch e := r.event; e.Kind {
	case agenttool.Editing, agenttool.Running:
		r.edit(ctx, v)
		if e.Shell && !v.Blocked {
			r.conversation.BeginCommand(e.Call)
		}
	case agenttool.CallingOverlane:
		r.conversation.Announce(e.Call, checkout.Place{Dir: e.Dir, Tool: e.Tool})
	case agenttool.Working, agenttool.Resuming, agenttool.Stopping:
		return r.lookAfter(ctx, v)
	case agenttool.Ending:
		return r.end(ctx, v)
	case agenttool.Unknown, agenttool.Stopped, agenttool.Failed:
	}
	return nil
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

// open also gives the guard for that worktree, with the flags that setup has kept in a file.
func (r run) open(ctx context.Context, p checkout.Place) (*checkout.Workspace, guard, error) {
	g := guard{Options: r.Options, event: r.event, told: r.conversation.Told, worktreeOf: r.conversation.WorktreeOf}
	w, err := r.Options.open(ctx, p)
	if err != nil {
		return nil, g, err
	}
	checkout.NoteHeard(w.Repo, r.event.Tool.Name)
	if name := r.tool.Setup().FlagsFile; name != "" {
		saved, err := os.ReadFile(filepath.Join(w.Repo.MainRoot(), name))
		if err != nil {
			// With no file, the command line's flags are all there is.
			saved, _ = os.ReadFile(filepath.Join(w.Repo.Root, name))
		}
		g.addFlags(string(text.FromFile(saved)))
	}
	return w, g, nil
}

func (o *Options) addFlags(saved string) {
	for line := range strings.Lines(saved) {
		line, _, _ = strings.Cut(line, "#")
		flags := strings.Fields(line)
		o.Block = o.Block || slices.Contains(flags, "--block")
		o.AutoClaim = o.AutoClaim || slices.Contains(flags, "--auto-claim")
		o.ByLine = o.ByLine || slices.Contains(flags, "--by-line")
	}
}

// inEachPlace visits the current worktree and those that the conversation has edited in.
func (r run) inEachPlace(ctx context.Context, act func(*checkout.Workspace, guard) error) error {
	places := r.conversation.Places()
	if root, _, ok := checkout.Locate(r.event.Dir); ok {
		if here := (checkout.Place{Dir: root, Tool: r.event.Tool}); !slices.Contains(places, here) {
			places = append(places, here)
		}
	}
	failures := make([]error, len(places))
	for i, p := range places {
		// A worktree may have been removed.
		if root, _, _ := checkout.Locate(p.Dir); root != p.Dir {
			continue
		}
		w, g, err := r.open(ctx, p)
		failures[i] = err
		if err == nil {
			failures[i] = act(w, g)
		}
	}
	return errors.Join(failures...)
}

// lookAfter answers any sign of life with what the agent should know by now.
func (r run) lookAfter(ctx context.Context, v *Verdict) error {
	began, ranCommand := time.Time{}, false
	if r.event.Shell {
		began, ranCommand = r.conversation.EndCommand(r.event.Call)
	}
	return r.inEachPlace(ctx, func(w *checkout.Workspace, g guard) (err error) {
		if ranCommand {
			err = r.afterShell(ctx, w, g, began, v)
		}
		if r.event.Kind != agenttool.Resuming && claims.JustAsked(w) {
			r.conversation.Visit(w, r.event.Tool)
		}
		if warning := claims.SharedName(w); warning != "" && !r.conversation.Told(warning) {
			r.conversation.Postpone([]string{warning})
		}
		// A conversation's start also starts the local server, which could take longer than an edit may wait.
		if claims.HoldsClaims(w) || w.Local && r.event.Kind == agenttool.Resuming {
			notes, failure := r.aboutClaims(ctx, w)
			v.say(notes...)
			err = errors.Join(err, failure, claims.ClearRefused(ctx, w))
		}
		// Not after every edit, which it would slow.
		if r.event.Shell || r.event.Kind != agenttool.Working {
			// News at a stop makes the agent go on, which is no use against what it cannot mend.
			if news := claims.BranchNews(ctx, w, r.event.Kind != agenttool.Stopping); len(news) > 0 {
				v.say(append(news, "for what to do, "+r.event.Advise(api.Run(api.DoReadiness)))...)
			}
		}
		return err
	})
}
