package forge

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/overlane/overlane/internal/text"
)

// Standing is a pull request with what has been said of it.
type Standing struct {
	Pull
	Reviews []Review
	Checks  []Check
}

// LackKind is one reason why a pull request may not be queued.
type LackKind string

// The reasons, in the order in which Lacks gives them.
const (
	LackDraft        LackKind = "draft"
	LackChanges      LackKind = "changes_requested"
	LackApproval     LackKind = "approval"
	LackForkApproval LackKind = "fork_approval"
	LackCheckFailed  LackKind = "check_failed"
	LackCheckPending LackKind = "check_pending"
)

// Lack is something that keeps a pull request in review. Its message holds other people's text.
type Lack struct {
	Kind    LackKind
	Message string
}

// Lacks judges a pull request by the rules of the base on which it is to land. It takes QueueCheck as passed.
func Lacks(s Standing, rules Rules) []Lack {
	var lacks []Lack
	add := func(kind LackKind, format string, args ...any) {
		lacks = append(lacks, Lack{kind, fmt.Sprintf(format, args...)})
	}
	if s.Draft {
		add(LackDraft, "it is a draft")
	}
	approvals, fresh, vouched := 0, 0, false
	for _, r := range standingReviews(s) {
		switch r.Verdict {
		case ChangesRequested:
			add(LackChanges, "%s has requested changes", r.By)
		case Approved:
			if approvals++; !r.Stale {
				fresh++
			}
			vouched = vouched || r.Writer && r.Head == s.Head
		case Dismissed:
		}
	}
	if approvals < rules.Approvals {
		add(LackApproval, "it has %d of %s", approvals, text.Count(rules.Approvals, "required approval"))
	} else if fresh < rules.FreshApprovals {
		add(LackApproval, "it needs %s since its last push", text.Count(rules.FreshApprovals-fresh, "more approval"))
	}
	if s.Fork && !vouched {
		add(LackForkApproval, "it is from a fork, and nobody with write access has approved %s", s.Head.Short())
	}
	checks := slices.DeleteFunc(slices.Clone(s.Checks),
		func(c Check) bool { return strings.EqualFold(c.Name, QueueCheck) })
	checks = append(checks, Check{Name: QueueCheck, State: Passed})
	for _, name := range rules.Checks {
		switch c := worst(checks, name, rules.Globs); c.State {
		case Failed, Stopped:
			add(LackCheckFailed, "the required check %s has %s", c.Name, c.State)
		case Pending:
			add(LackCheckPending, "the required check %s has not finished", c.Name)
		case Passed, Skipped:
		}
	}
	return slices.Compact(lacks)
}

// standingReviews returns the last review of each reviewer who counts.
func standingReviews(s Standing) []Review {
	last := map[string]Review{}
	for _, r := range s.Reviews {
		last[r.By] = r
	}
	maps.DeleteFunc(last, func(by string, r Review) bool { return !r.Counts || by == s.Author })
	return slices.SortedFunc(maps.Values(last), func(a, b Review) int { return strings.Compare(a.By, b.By) })
}

// Deciding returns the check that speaks for all the named ones, which has passed only if each of them has. One
// that has not been reported is pending.
func Deciding(checks []Check, name string, more ...string) Check {
	deciding := worst(checks, name, false)
	for _, name := range more {
		if c := worst(checks, name, false); severity(c) > severity(deciding) {
			deciding = c
		}
	}
	return deciding
}

func severity(c Check) int {
	return slices.Index([]CheckState{Passed, Skipped, Pending, Stopped, Failed}, c.State)
}

// worst is needed because a status and a check run can share a name, and a pattern can match many.
func worst(checks []Check, name string, glob bool) Check {
	flat := func(s string) string { return strings.ReplaceAll(s, "/", "\x00") }
	named := slices.DeleteFunc(slices.Clone(checks), func(c Check) bool {
		if glob {
			return !doublestar.MatchUnvalidated(flat(name), flat(c.Name))
		}
		return !strings.EqualFold(name, c.Name)
	})
	if len(named) == 0 {
		return Check{Name: name, State: Pending}
	}
	return slices.MaxFunc(named, func(a, b Check) int { return severity(a) - severity(b) })
}
