package pulls

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/forge"
)

func pull(number int, branch, target string, labels ...string) forge.Standing {
	return forge.Standing{Pull: forge.Pull{
		Number: number, Branch: branch, Target: target, Head: api.Commit(fmt.Sprint("head", number)), Labels: labels,
		State: forge.PullOpen,
	}}
}

func fork(p forge.Standing) forge.Standing {
	p.Fork = true
	return p
}

func TestWhichPullRequestsAreBoundForABase(t *testing.T) {
	all := entries{
		"gone":    {State: api.EntryLanded, Base: "main", LandedIn: "in"},
		"claimed": {State: api.EntryQueued, Base: "main", Head: "head9"},
		"ours":    {State: api.EntryQueued, Base: "main", Head: "other"},
		"again":   {State: api.EntryLanded, Base: "main", Head: "earlier", LandedIn: "in"},
		"known":   {State: api.EntryQueued, Base: "bottom"},
	}
	bound := match("main", []forge.Standing{
		pull(1, "top", "middle", "Overlane:Land"), pull(2, "middle", "bottom"), pull(3, "bottom", "main"),
		pull(4, "orphan", "gone"), pull(5, "develop", "main"), pull(6, "feature", "develop", forge.LandLabel),
		pull(7, "fix", "release", forge.LandLabel), pull(8, "main", "top"),
		fork(pull(9, "claimed", "main")), fork(pull(10, "ours", "main")), fork(pull(11, "main", "main")),
		pull(12, "ring1", "ring2"), pull(13, "ring2", "ring1"), pull(14, "again", "main", forge.LandLabel),
		pull(15, "known", "main"),
	}, all, func(branch string) bool { return branch == "develop" })
	if got, want := strings.Join(slices.Sorted(maps.Keys(bound)), " "),
		"again bottom claimed develop known middle orphan pull/10 pull/11 top"; got != want {
		t.Errorf("bound: %s\nwant:  %s", got, want)
	}
	var opened []string
	for _, r := range toOpen("main", bound, all) {
		opened = append(opened, r.Branch)
	}
	if got, want := strings.Join(opened, " "), "top middle bottom again known"; got != want {
		t.Errorf("to open: %s, want %s", got, want)
	}
}

func TestWhatTheForgeSaysOfAnEntry(t *testing.T) {
	ready := func(p forge.Standing) forge.Standing {
		p.Reviews = []forge.Review{{By: "ann", Head: p.Head, Verdict: forge.Approved, Counts: true, Writer: true}}
		p.Checks = []forge.Check{{Name: "ci", State: forge.Passed}}
		return p
	}
	unchecked := ready(pull(4, "unchecked", "main"))
	unchecked.Checks = nil
	v := view{
		base: "main", rules: forge.Rules{Approvals: 1, Checks: []string{"ci", forge.QueueCheck}},
		bound: map[string]forge.Standing{
			"ready": ready(pull(1, "ready", "main", forge.LandLabel)),
			"bare":  pull(2, "bare", "main"),
			"pull/3": ready(
				fork(pull(3, "x", "main")),
			),
			"unchecked": unchecked,
			"unread":    ready(pull(5, "unread", "main")),
		},
		read:  map[string]bool{"ready": true, "bare": true, "pull/3": true, "unchecked": true},
		ended: map[string]forge.Pull{"closed": {Number: 6, State: forge.PullClosed}},
	}
	for _, c := range []struct {
		branch string
		head   api.Commit
		want   api.Finding
	}{
		{"ready", "head1", api.Finding{State: api.EntryQueued, Offered: true}},
		{"ready", "newer", api.Finding{State: api.EntryWaiting, Offered: true, Reason: "its pull request is at head1"}},
		{"bare", "head2", api.Finding{State: api.EntryReview, Reason: "#2: it has 0 of 1 required approval; the req"}},
		{"pull/3", "head3", api.Finding{State: api.EntryReview, Reason: "--forks"}},
		{"unchecked", "head4", api.Finding{State: api.EntryReview, Reason: "ci has not finished", Pending: true}},
		{"unread", "head5", api.Finding{State: api.EntryWaiting, Reason: "to read", Pending: true}},
		{"closed", "head6", api.Finding{State: api.EntryWaiting, Reason: "#6 was closed", Closed: true}},
		{"none", "head7", api.Finding{State: api.EntryWaiting, Reason: "no open pull request for main"}},
	} {
		got := v.find(api.Side{Ref: c.branch, Commit: c.head})
		if got.State != c.want.State || got.Offered != c.want.Offered || got.Closed != c.want.Closed ||
			got.Pending != c.want.Pending || !strings.Contains(got.Reason, c.want.Reason) {
			t.Errorf("%s at %s: %+v, want %+v", c.branch, c.head, got, c.want)
		}
	}
}

func TestACommentKeepsOthersTextInert(t *testing.T) {
	const hostile = "@team `x` [a](https://example.com) closes #1"
	n := noticeOf(api.Entry{
		Branch:  "@team",
		Head:    "h",
		State:   api.EntryFailed,
		Offered: &api.Act{},
		Reason:  hostile,
		Files:   []string{hostile},
		Failure: &api.Verification{Output: "```\n/deploy\n" + hostile},
	}, forge.Pull{Head: "h"})
	if n.state != forge.Failed || !n.refusal || strings.Contains(n.comment, "@team") ||
		strings.Contains(n.comment, "\n/deploy") {
		t.Errorf("%+v", n)
	}
	for line := range strings.Lines(n.comment) {
		if strings.Contains(line, "example.com") && !strings.HasPrefix(line, "| ") &&
			!strings.HasSuffix(line, " ``\n") {
			t.Errorf("a link is outside code in %q", line)
		}
	}
}
