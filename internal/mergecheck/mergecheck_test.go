package mergecheck_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/branch"
	"github.com/overlane/overlane/internal/mergecheck"
)

func side(name string) api.Side { return api.Side{Ref: name, Commit: api.Commit(name + "1")} }

func viewOf(names ...string) mergecheck.View {
	view := mergecheck.View{Base: mergecheck.Branch{Side: side("main"), Rev: "origin/main"}}
	for _, name := range names {
		claims := []api.BranchClaim{{ID: api.ClaimID("clm_" + name), State: api.StateActive}}
		view.Open = append(view.Open, mergecheck.Branch{Side: side(name), Claims: claims})
	}
	return view
}

// evidenceOf reads lines of "a b result reporter [file...]", the oldest first. A file
// written -a marks a as untouched, and ! marks a check whose order matters.
func evidenceOf(lines ...string) mergecheck.Evidence {
	var checks []api.Check
	for i, line := range lines {
		words := strings.Fields(line)
		c := api.Check{
			ID:         int64(i + 1),
			A:          side(words[0]),
			B:          side(words[1]),
			Result:     api.Result(words[2]),
			ReportedBy: words[3],
		}
		for _, word := range words[4:] {
			if name, untouched := strings.CutPrefix(word, "-"); untouched {
				c.UntouchedBy = append(c.UntouchedBy, side(name).Commit)
			} else if c.OrderMatters = word == "!"; !c.OrderMatters {
				c.Files, c.FileCount = append(c.Files, word), c.FileCount+1
			}
		}
		checks = append(checks, c)
	}
	return mergecheck.NewEvidence(checks)
}

func TestWhichEvidenceStands(t *testing.T) {
	for name, c := range map[string]struct {
		lines []string
		want  api.Result
	}{
		"none":                                {[]string{"a c clean pat"}, ""},
		"a failure alone":                     {[]string{"a b failed pat"}, api.ResultFailed},
		"a failure never replaces a verdict":  {[]string{"a b clean pat", "a b failed pat"}, api.ResultClean},
		"a conflict outweighs a later clean":  {[]string{"a b conflict pat f", "a b clean ci"}, api.ResultConflict},
		"until its reporter checks again":     {[]string{"a b conflict pat f", "a b clean ci", "b a clean pat"}, api.ResultClean},
		"but not by failing":                  {[]string{"a b conflict pat f", "a b clean ci", "a b failed pat"}, api.ResultConflict},
		"the reverse merge, where it differs": {[]string{"b a clean pat !"}, ""},
	} {
		if got, _ := evidenceOf(c.lines...).On(mergecheck.Pair{A: side("a"), B: side("b")}); got.Result != c.want {
			t.Errorf("%s: %q stands, want %q", name, got.Result, c.want)
		}
	}
}

func TestPendingPairs(t *testing.T) {
	evidence := evidenceOf("main a clean ci", "main b failed ci", "a b conflict pat f", "a b clean ci")
	for principal, want := range map[string]int{"ci": 1, "pat": 2} {
		if got := evidence.Pending(viewOf("a", "b").Pairs(), principal); len(got) != want {
			t.Errorf("%s should check %v, want %d pairs", principal, got, want)
		}
	}
}

func TestReadinessOfB(t *testing.T) {
	for name, c := range map[string]struct {
		lines         []string
		reasons, next string
		warnings      int
	}{
		"ready":        {lines: []string{"main b clean p", "a b clean p"}},
		"every reason": {[]string{"main b failed p"}, "check_failed unchecked", "--fetch", 0},
		"the base":     {[]string{"main b conflict p f"}, "conflict unchecked", "overlane claim sync", 0},
		"the later one moves": {
			[]string{"main b clean p", "a b conflict p f"}, "conflict", "overlane claim sync", 0,
		},
		"inherited":                  {[]string{"main b clean p", "a b conflict p f -b", "main a conflict p f g"}, "", "", 1},
		"b changed the file":         {[]string{"main b clean p", "a b conflict p f", "main a conflict p f"}, "conflict", "", 0},
		"the base conflicts in less": {[]string{"main b clean p", "a b conflict p f g -b", "main a conflict p f"}, "conflict", "", 0},
	} {
		got := branch.Judge(mergecheck.Question{Subject: side("b")}, viewOf("a", "b"), evidenceOf(c.lines...),
			branch.Caller{Here: true, CanFetch: true})
		var codes []string
		for _, reason := range got.Reasons {
			codes = append(codes, string(reason.Code))
		}
		if strings.Join(codes, " ") != c.reasons || got.Ready != (c.reasons == "") ||
			!strings.Contains(got.Next, c.next) ||
			len(got.Warnings) != c.warnings {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

// rivalry merges by name: a branch conflicts once its rival has landed.
type rivalry []string

func (r rivalry) Merge(onto api.Commit, side api.Side) (mergecheck.Attempt, error) {
	head := side.Commit
	for landed := range strings.FieldsSeq(string(onto)) {
		if slices.Contains(r, landed+" "+string(head)) || slices.Contains(r, string(head)+" "+landed) {
			return mergecheck.Attempt{Result: api.ResultConflict, Files: []string{"f"}}, nil
		}
	}
	return mergecheck.Attempt{Result: api.ResultClean, Merged: onto + " " + head}, nil
}

func (rivalry) Changed(api.Side) ([]string, error) { return nil, nil }

func TestPlanGivesUpTheEarliestBranchToLandMore(t *testing.T) {
	evidence := evidenceOf("a b conflict p f", "a c conflict p f", "main d conflict p f")
	plan, err := mergecheck.Plan(viewOf("a", "b", "c", "d"), evidence, rivalry{"a1 b1", "a1 c1", "main1 d1"})
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(plan.Order, []api.Side{side("b"), side("c")}) || len(plan.Blocked) != 2 ||
		!slices.Equal(plan.Blocked[0].RebaseOn, []string{"b", "c"}) ||
		!slices.Equal(plan.Blocked[1].RebaseOn, []string{"main"}) {
		t.Errorf("plan = %+v", plan)
	}
}
