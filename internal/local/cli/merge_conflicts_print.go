package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/text"
)

// Beyond this many rows a section is cut short; --json has them all.
const mostRowsShown = 40

// findings sorts a run's checks into what a reader needs, in the order of need.
type findings struct {
	withBase, pairs, failed []api.Check
	// knockOn counts, for each branch that conflicts with the base, the pairs that repeat that conflict.
	knockOn map[string]int
	summary string
}

func sortFindings(r api.Conflicts) findings {
	f := findings{knockOn: map[string]int{}}
	baseFiles := map[string][]string{}
	counts := map[api.Result]int{}
	for _, c := range r.Checks {
		counts[c.Result]++
		repeats := func(ref string) bool {
			files, conflicts := baseFiles[ref]
			return conflicts &&
				!slices.ContainsFunc(c.Files, func(file string) bool { return !slices.Contains(files, file) })
		}
		switch {
		case c.Result == api.ResultClean:
		case c.Result == api.ResultFailed:
			f.failed = append(f.failed, c)
		case c.A.Ref == r.Base:
			f.withBase, baseFiles[c.B.Ref] = append(f.withBase, c), c.Files
		case repeats(c.A.Ref) && slices.Contains(c.UntouchedBy, c.B.Commit):
			f.knockOn[c.A.Ref]++
		case repeats(c.B.Ref) && slices.Contains(c.UntouchedBy, c.A.Commit):
			f.knockOn[c.B.Ref]++
		default:
			f.pairs = append(f.pairs, c)
		}
	}
	f.summary = fmt.Sprintf("%s: %d clean, %d in conflict, %d failed", text.Count(len(r.Checks), "pair"),
		counts[api.ResultClean], counts[api.ResultConflict], counts[api.ResultFailed])
	if r.Ran < len(r.Checks) {
		f.summary += fmt.Sprintf(" (%d checked now, the rest on record)", r.Ran)
	}
	return f
}

func conflictFiles(c api.Check, most int) string {
	shown := c.Files[:min(len(c.Files), most)]
	if more := c.FileCount - len(shown); more > 0 {
		return fmt.Sprintf("%s and %d more", text.List(shown, most), more)
	}
	return text.List(shown, most)
}

func (a mergeCommands) printConflicts(r api.Conflicts) {
	switch len(r.Checks) {
	case 0:
		a.out.line("nothing to check: there is no pair")
	case 1:
		a.printOneCheck(r.Checks[0])
	default:
		a.printFindings(r.Base, sortFindings(r))
	}
	for _, c := range r.Checks {
		if c.Diff != "" {
			a.out.line("%s", bold(c.A.Ref+" with "+c.B.Ref))
			for line := range strings.SplitSeq(c.Diff, "\n") {
				a.out.line("  %s", outputLine(line))
			}
		}
	}
	a.warn(r.Warnings)
	a.next(r.Next)
}

func (a mergeCommands) printOneCheck(c api.Check) {
	style := map[api.Result]func(string) styled{api.ResultClean: green, api.ResultConflict: red, api.ResultFailed: yellow}[c.Result]
	a.out.line("%s %s with %s", style(string(c.Result)), text.Side(c.A), text.Side(c.B))
	for _, file := range c.Files {
		a.out.line("  %s", file)
	}
	if more := c.FileCount - len(c.Files); more > 0 {
		a.out.line("  and %d more", more)
	}
	if c.Reason != "" {
		a.out.line("  %s", c.Reason)
	}
}

func (a mergeCommands) printFindings(base string, f findings) {
	section := func(title styled, rows [][]styled) {
		if len(rows) == 0 {
			return
		}
		a.out.line("%s", title)
		a.out.table(nil, rows[:min(len(rows), mostRowsShown)])
		if len(rows) > mostRowsShown {
			a.out.line("  and %d more; --json lists them all", len(rows)-mostRowsShown)
		}
		a.out.line("")
	}
	var withBase, pairs, failed [][]styled
	for _, c := range f.withBase {
		var knockOn string
		if n := f.knockOn[c.B.Ref]; n > 0 {
			knockOn = "also the cause of " + text.Count(n, "conflicting pair")
		}
		withBase = append(withBase,
			[]styled{plain("  " + c.B.Ref), plain(conflictFiles(c, 3)), dim(knockOn), dim(c.Reason)})
	}
	for _, c := range f.pairs {
		pairs = append(pairs,
			[]styled{plain("  " + c.A.Ref), plain(c.B.Ref), plain(conflictFiles(c, 3)), dim(c.Reason)})
	}
	for _, same := range byReason(f.failed) {
		label := "  " + same[0].A.Ref + " with " + same[0].B.Ref
		if len(same) > 1 {
			label += fmt.Sprintf(" and %d more", len(same)-1)
		}
		failed = append(failed, []styled{plain(label), plain(same[0].Reason)})
	}
	section(red("Conflicts with "+base), withBase)
	section(red("Conflicts between branches"), pairs)
	section(yellow("Checks that failed to run"), failed)
	a.out.line("%s", f.summary)
}

// byReason groups failures, since one shallow clone fails every pair alike.
func byReason(failed []api.Check) (groups [][]api.Check) {
	slots := map[string]int{}
	for _, c := range failed {
		if _, seen := slots[c.Reason]; !seen {
			slots[c.Reason], groups = len(groups), append(groups, nil)
		}
		groups[slots[c.Reason]] = append(groups[slots[c.Reason]], c)
	}
	return groups
}
