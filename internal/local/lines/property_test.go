package lines_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/internal/local/gittest"
	"github.com/overlane/overlane/internal/local/lines"
	"github.com/overlane/overlane/internal/scope"
)

// Each file of a repository is one case, so that one real merge is the oracle for hundreds.
const cases = 250

// author makes up files and edits. With repeats, many lines are the same, which lets hunks slide.
type author struct {
	*rand.Rand
	repeats bool
	written int
}

func (a *author) write(n int) (text []string) {
	for range n {
		if a.written++; a.repeats && a.IntN(2) == 0 {
			text = append(text, []string{"\n", "}\n", "return nil\n"}[a.IntN(3)])
		} else {
			text = append(text, fmt.Sprintln("line", a.written))
		}
	}
	return text
}

// edit inserts, deletes or replaces a few lines, some number of times.
func (a *author) edit(content string, times int) string {
	text := slices.Collect(strings.Lines(content))
	for range times {
		from := a.IntN(len(text) + 1)
		to := min(from+a.IntN(3), len(text))
		text = slices.Replace(text, from, to, a.write(a.IntN(3)+1-min(to-from, 1))...)
	}
	return strings.Join(text, "")
}

func (a *author) editAll(files gittest.Files, times int) gittest.Files {
	edited := gittest.Files{}
	for _, path := range paths() {
		edited[path] = a.edit(files[path], times)
	}
	return edited
}

func paths() (all []string) {
	for i := range cases {
		all = append(all, fmt.Sprintf("f%03d", i))
	}
	return all
}

// branch is one agent's worktree, and a scope for each case.
type branch struct {
	*gittest.Repo
	lines.Checkout
	files  gittest.Files
	scopes []api.Scope
}

// claimant edits a branch's files, and gives it the scopes that a user of one feature would have.
type claimant func(t *testing.T, a *author, b *branch)

func byChanged(t *testing.T, a *author, b *branch) {
	b.files = a.editAll(b.files, 2)
	b.Write(b.files)
	b.scopes = must(b.Changed(t.Context(), paths()))(t)
}

// byEdits claims each of two edits before it is made, as a hook does.
func byEdits(t *testing.T, a *author, b *branch) {
	for range 2 {
		b.files = a.editAll(b.files, 1)
		var edits []lines.Edit
		for _, path := range paths() {
			edits = append(edits, lines.Edit{Path: path, Content: b.files[path]})
		}
		b.scopes = append(b.scopes, must(b.Edited(t.Context(), edits))(t)...)
		b.Write(b.files)
	}
}

// byNumbers names some lines, and then replaces exactly those.
func byNumbers(t *testing.T, a *author, b *branch) {
	edited := gittest.Files{}
	for _, path := range paths() {
		text := slices.Collect(strings.Lines(b.files[path]))
		from := a.IntN(len(text))
		to := min(from+1+a.IntN(4), len(text))
		ranges := []api.LineRange{{From: from + 1, To: to}}
		b.scopes = append(b.scopes, api.Scope{Kind: api.ScopeFile, Pattern: path, Lines: &api.Lines{Ranges: ranges}})
		edited[path] = strings.Join(slices.Replace(text, from, to, a.write(a.IntN(4))...), "")
	}
	var err error
	if b.scopes, _, err = b.Locate(t.Context(), b.scopes); err != nil {
		t.Fatal(err)
	}
	b.Write(edited)
}

func TestClaimsOverlapWhenGitCannotMerge(t *testing.T) {
	for name, c := range map[string]struct {
		claim   claimant
		repeats bool
	}{
		"changed": {byChanged, true},
		"edits":   {byEdits, true},
		"numbers": {byNumbers, false},
	} {
		for _, baseEdits := range []int{0, 2} {
			t.Run(fmt.Sprint(name, ", base edited ", baseEdits, " times"), func(t *testing.T) {
				t.Parallel()
				holdAgainstGit(t, &author{Rand: rand.New(rand.NewPCG(*seed, 0)), repeats: c.repeats}, c.claim,
					baseEdits)
			})
		}
	}
}

func holdAgainstGit(t *testing.T, a *author, claim claimant, baseEdits int) {
	r, files := gittest.New(t), gittest.Files{}
	for _, path := range paths() {
		files[path] = strings.Join(a.write(20+a.IntN(20)), "")
	}
	start := func(name string, files gittest.Files) *branch {
		b := &branch{Repo: r, files: files}
		b.Checkout = lines.Checkout{Repo: must(git.Open(t.Context(), r.Dir))(t), Fork: r.Commit(files)}
		r.Git("checkout", "-q", "-b", name)
		claim(t, a, b)
		r.Commit(nil)
		r.Git("checkout", "-q", "main")
		return b
	}
	older, newer := start("older", files), start("newer", a.editAll(files, baseEdits))
	// A conflict with the base is one that no claim was there to prevent.
	withBase, together := conflicted(r, "older", "main"), conflicted(r, "older", "newer")

	var conflicts, clean, waits int
	for _, order := range [][2]*branch{{older, newer}, {newer, older}} {
		for path, overlap := range overlaps(t, order[0], order[1]) {
			switch {
			case slices.Contains(withBase, path):
			case slices.Contains(together, path):
				if conflicts++; !overlap {
					t.Errorf("%s would be granted twice, but conflicts:\n%s\n%s\n%s", path,
						r.Git("diff", "-U99", "main...older", "--", path),
						r.Git("diff", "-U99", "older...main", "--", path),
						r.Git("diff", "-U99", "main...newer", "--", path))
				}
			default:
				if clean++; overlap {
					waits++
				}
			}
		}
	}
	t.Logf("%d conflicts; %d clean, of which %d wait", conflicts, clean, waits)
	// Two that delete the same lines wait, though git merges them. So does each doubt among repeated
	// lines, of which these files have far more than real ones.
	mostWaits := clean / 50
	if a.repeats {
		mostWaits = clean / 4
	}
	if conflicts < cases/10 || clean < cases/2 || waits > mostWaits {
		t.Error("too few cases of a kind, or too many of the clean ones wait")
	}
}

func conflicted(r *gittest.Repo, a, b string) []string {
	out, _ := r.Try("", "merge-tree", "--write-tree", "--name-only", "--no-messages", a, b)
	return strings.Fields(out)
}

// overlaps gives the verdict on each file when the later branch asks after the earlier one.
func overlaps(t *testing.T, earlier, later *branch) map[string]bool {
	var board scope.Index[string]
	held := must(scope.NewSet(earlier.scopes))(t)
	board.Add("earlier", held)
	wanted := board.Untranslated(must(scope.NewSet(later.scopes))(t))
	asked := must(scope.NewSet(must(lines.Translate(t.Context(), later.Checkout.Repo, later.scopes, wanted))(t)))(t)
	verdicts := map[string]bool{}
	for _, part := range asked.Parts() {
		_, overlap := part.Set.Overlap(held)
		found := len(slices.Collect(board.Candidates(part.Set))) > 0
		verdicts[part.Prefix] = overlap && found
	}
	return verdicts
}

var seed = flag.Uint64("seed", 1, "seeds the files and edits")

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}
