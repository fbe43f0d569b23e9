package forge

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/overlane/overlane/api"
)

// commentMark begins Overlane's one comment on a pull request, and is not shown.
const commentMark = "<!-- " + QueueCheck + " -->\n"

// Forge is a Host with what a lander needs on top. It is safe for concurrent use, and is meant to be kept, since
// what it remembers is what keeps it within the rate limits.
type Forge struct {
	Host
	// Name says which repository on which forge this is, for messages.
	Name string
	// Patience is how long Merge answers NotYet for one head before it gives up.
	Patience time.Duration

	clock    Clock
	rules    *Memo[string, Rules]
	statuses *Memo[api.Commit, Check]
	said     *Memo[int, *string]
	putOff   *Memo[Merge, time.Time]

	surveying sync.Mutex
	surveyed  map[int]sighting
}

// New wraps a host.
func New(host Host, name string, clock Clock) *Forge {
	// Another lander may have written since, so what was written is looked at again in time.
	const trusted = 10 * time.Minute
	return &Forge{
		Host: host, Name: name, Patience: 2 * time.Minute, clock: clock,
		rules:    NewMemo[string, Rules](clock, time.Minute),
		statuses: NewMemo[api.Commit, Check](clock, trusted),
		said:     NewMemo[int, *string](clock, trusted),
		putOff:   NewMemo[Merge, time.Time](clock, time.Minute),
	}
}

// Rules returns a branch's rules as they were at most a minute ago.
func (f *Forge) Rules(ctx context.Context, branch string) (Rules, error) {
	return f.rules.Load(branch, func() (Rules, error) { return f.Host.Rules(ctx, branch) })
}

// Preflight returns a *Refusal if the token cannot land on the base by that method.
func (f *Forge) Preflight(ctx context.Context, base string, method api.LandMethod) error {
	access, err := f.Access(ctx)
	if err != nil {
		return err
	}
	rules, err := f.Rules(ctx, base)
	if err != nil {
		return err
	}
	switch allowed := Methods(access, rules); {
	case len(access.Missing) > 0:
		return &Refusal{Reason: "the token lacks " + strings.Join(access.Missing, " and ") + " in " + f.Name}
	case rules.Barred != "":
		return &Refusal{Reason: fmt.Sprintf("the token cannot merge into %s of %s: %s", base, f.Name, rules.Barred)}
	case !slices.Contains(allowed, method):
		refusal := &Refusal{Reason: fmt.Sprintf("%s forbids the method %s on %s", f.Name, method, base)}
		if refusal.Remedy = "allow it there"; len(allowed) > 0 {
			refusal.Remedy += ", or give --method " + string(allowed[0])
		}
		return refusal
	}
	return nil
}

// Methods returns those that both the repository and a branch's rules allow.
func Methods(a Access, r Rules) []api.LandMethod {
	return slices.DeleteFunc(slices.Clone(a.Methods), func(m api.LandMethod) bool {
		return slices.Contains(r.Forbidden, m)
	})
}

// OpenPull returns the branch's open pull request, whatever its target, and opens one if there is none.
func (f *Forge) OpenPull(ctx context.Context, n NewPull) (Pull, error) {
	find := func() (Pull, error) {
		pulls, err := f.Pulls(ctx)
		if i := slices.IndexFunc(pulls, func(p Pull) bool { return !p.Fork && p.Branch == n.Branch }); i >= 0 {
			return pulls[i], err
		}
		return Pull{}, err
	}
	if p, err := find(); err != nil || p.Number != 0 {
		return p, err
	}
	p, err := f.CreatePull(ctx, n)
	if err != nil {
		// The reply may have been lost, or somebody else was quicker.
		if found, _ := find(); found.Number != 0 {
			return found, nil
		}
	}
	return p, err
}

// SetStatus sets QueueCheck on a commit to Pending, Passed or Failed. Repeating it costs next to nothing.
func (f *Forge) SetStatus(ctx context.Context, commit api.Commit, state CheckState, description, link string) error {
	const longest = 140 // GitHub refuses more, and any character of four bytes.
	description = strings.Join(strings.Fields(description), " ")
	runes := slices.DeleteFunc([]rune(description), func(r rune) bool { return r > 0xffff })
	if len(runes) > longest {
		runes = append(runes[:longest-1], '…')
	}
	want := Check{Name: QueueCheck, State: state, Description: string(runes), URL: link}
	// A merge rests on a pass, so that is never taken from memory.
	if last, _ := f.statuses.Get(commit); last == want && state != Passed {
		return nil
	}
	f.statuses.Put(commit, Check{})
	checks, err := f.Checks(ctx, commit)
	if err == nil && !slices.Contains(checks, want) {
		err = f.PostCheck(ctx, commit, want)
	}
	if err == nil {
		f.statuses.Put(commit, want)
	}
	return err
}

// Say makes Markdown the text of Overlane's one comment on a pull request. Repeating it costs next to nothing. Pass
// other people's text through Quote or QuoteBlock.
func (f *Forge) Say(ctx context.Context, number int, markdown string) error {
	return f.say(ctx, number, markdown, true)
}

// Amend is Say for a pull request that has the comment already, and leaves any other without one.
func (f *Forge) Amend(ctx context.Context, number int, markdown string) error {
	return f.say(ctx, number, markdown, false)
}

func (f *Forge) say(ctx context.Context, number int, markdown string, add bool) error {
	body, none := strings.TrimSpace(commentMark+markdown), ""
	if last, _ := f.said.Get(number); last != nil && (*last == body || *last == none && !add) {
		return nil
	}
	f.said.Put(number, nil)
	me, err := f.User(ctx)
	if err != nil {
		return err
	}
	comments, err := f.Comments(ctx, number)
	if err != nil {
		return err
	}
	var mine Comment
	for _, c := range slices.Backward(comments) {
		if c.By == me && strings.HasPrefix(c.Body, strings.TrimSpace(commentMark)) {
			mine = c
		}
	}
	if mine.Body != body && (add || mine.ID != 0) {
		mine.Body = body
		if err := f.PutComment(ctx, number, mine); err != nil {
			return err
		}
	}
	f.said.Put(number, &mine.Body)
	return nil
}
