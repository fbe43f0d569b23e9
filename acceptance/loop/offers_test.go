package loop

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/server/pgtest"
)

// inClones says that each author has a clone and pushes, in place of a worktree.
func (w *world) inClones() bool { return w.seed%2 == 0 }

// renames says that branches are renamed. In clones a new name is a new branch beside the old one.
func (w *world) renames() bool { return w.seed%4 == 1 }

// author is an agent who adds a new file with each commit. What it has said of them is the judge.
type author struct {
	place
	branch string
	// claims are all that it has had, and working says that it has not ended the last.
	claims  []api.ClaimID
	working bool
	// offered has each of its files, and whether it has offered the branch with that file in it.
	offered map[string]bool
	// heldBack has, by the name under which it held the branch, the files that it had then.
	heldBack map[string][]string
}

func (a *author) files() []string { return strings.Fields(a.execute("git", "ls-files").stdout) }

func (a *author) say(offered bool) {
	for _, file := range a.files() {
		if _, own := a.offered[file]; own {
			a.offered[file] = offered
		}
	}
}

func (a *author) mayLand(file string) bool {
	for _, files := range a.heldBack {
		if slices.Contains(files, file) {
			return false
		}
	}
	return a.offered[file]
}

func (a *author) work() {
	dir := pick(a.world, "east/", "west/", a.name+"/")
	granted := ask[api.ClaimResult](a.place, "overlane claim acquire --no-queue "+dir, 0, 5)
	if granted.Claim.State != api.StateActive {
		return
	}
	a.claims, a.working = append(a.claims, granted.Claim.ID), true
	if a.must("overlane claim sync"); a.IntN(5) > 0 {
		file := fmt.Sprint(dir, a.name, "-", len(a.offered))
		a.write(file, file)
		a.commit(file)
		a.offered[file] = false
	}
}

func (a *author) push() {
	if a.inClones() {
		a.must("git push -q --force origin " + a.branch)
	}
}

func (a *author) end(how string) {
	if a.working = false; !a.succeeds("overlane claim release --claim " + string(a.claims[len(a.claims)-1]) + how) {
		return
	}
	if strings.Contains(how, "--done") {
		a.say(true)
	}
	if strings.Contains(how, "--hold") {
		a.heldBack[a.branch] = a.files()
	}
}

func (a *author) resume(branch string) {
	if a.succeeds("overlane queue resume --branch " + branch) {
		a.say(true)
		delete(a.heldBack, branch)
	}
}

// startAfresh deletes the branch, lets Overlane see that, and gives its name to a new one.
func (a *author) startAfresh() {
	a.say(false)
	if a.inClones() {
		a.run("git push -q --delete origin " + a.branch)
		a.must("git switch -q --detach origin/main")
	} else {
		a.must("git switch -q --detach main")
	}
	a.must("git branch -q -D " + a.branch + " && overlane claim plan --fetch && git switch -q -c " + a.branch)
}

func (a *author) move() {
	defer a.push()
	switch n := a.IntN(20); {
	case a.working && n < 14:
		a.end(pick(a.world, " --done", " --done", " --done", " --done --hold", " --unfinished", ""))
	case a.working:
	case n < 8:
		a.work()
	case n < 10:
		a.run("overlane claim open")
	case n < 13:
		a.resume(a.branch)
	case n < 14 && a.succeeds("overlane queue hold"):
		a.heldBack[a.branch] = a.files()
	case n == 14 && len(a.claims) > 0:
		a.run("overlane claim release --claim " + string(pick(a.world, a.claims...)))
	case n == 15 && a.main.succeeds("overlane claim close --branch "+a.branch):
		a.say(false)
		delete(a.heldBack, a.branch)
	case n == 16 && a.renames():
		a.branch += "-renamed"
		a.must("git branch -m " + a.branch)
	case n == 17:
		a.startAfresh()
	case n == 18:
		a.must("overlane claim sync")
	}
}

func landOnlyOffered(w *world, authors []*author, landed map[string]bool) {
	land := "overlane claim land --all --method " + pick(w, "merge", "squash", "rebase")
	if w.inClones() {
		land += " --push"
	}
	w.main.run(land)
	for file := range strings.FieldsSeq(w.main.must("git ls-files")) {
		if !landed[file] && !slices.ContainsFunc(authors, func(a *author) bool { return a.mayLand(file) }) {
			w.Fatalf("%s has landed, though it was not on offer", file)
		}
		landed[file] = true
	}
}

var advisedOpening = regexp.MustCompile(`overlane claim open --branch [\w-]+`)

func playOffers(w *world, database string) {
	if w.main.commit("start"); w.inClones() {
		w.publish()
	}
	var authors []*author
	for _, name := range []string{"ann", "bob", "cat"} {
		if w.inClones() {
			w.clone(name).must("git switch -q -c " + name)
		} else {
			w.main.must("git worktree add -q -b " + name + " ../" + name)
		}
		authors = append(authors,
			&author{place: w.at(name), branch: name, offered: map[string]bool{}, heldBack: map[string][]string{}})
	}
	landed := map[string]bool{}
	for range 50 {
		switch n := w.IntN(25); {
		case n < 3:
			landOnlyOffered(w, authors, landed)
		case n == 3:
			lapse := pick(w, time.Hour, 4*24*time.Hour)
			w.transcript = append(w.transcript, fmt.Sprint(lapse, " pass"))
			pgtest.Advance(w, database, lapse)
		default:
			pick(w, authors...).move()
		}
	}

	// In the end everybody offers what they have, and nothing may stay behind.
	var open []api.Entry
	for range 3 {
		for _, a := range authors {
			if a.working {
				a.end(" --done")
			}
			a.run("overlane claim sync")
			a.push()
			a.run("overlane claim open")
			a.resume(a.branch)
		}
		for _, e := range open {
			// A name that was changed and then left for seven days comes back only by the queue's advice.
			if advised := advisedOpening.FindString(e.Reason); advised != "" {
				w.main.must(advised)
			}
		}
		for _, e := range ask[api.Queue](w.main, "overlane queue", 0).Entries {
			for _, a := range authors {
				if strings.HasPrefix(e.Branch, a.name) && e.State != api.EntryLanded {
					a.resume(e.Branch)
				}
			}
		}
		for _, a := range authors {
			clear(a.heldBack)
		}
		landOnlyOffered(w, authors, landed)
		open = slices.DeleteFunc(ask[api.Queue](w.main, "overlane queue", 0).Entries,
			func(e api.Entry) bool { return e.State == api.EntryLanded })
		if len(open) == 0 {
			break
		}
	}
	for _, e := range open {
		w.Errorf("%s stays %s: it %s", e.Branch, e.State, e.Reason)
	}
	for _, a := range authors {
		for _, file := range a.files() {
			if _, own := a.offered[file]; own && !landed[file] {
				w.Errorf("%s has not landed, though %s has it", file, a.branch)
			}
		}
	}
}

// Each seed has a database of its own, since it moves the clock.
func TestNothingLandsThatIsNotOnOffer(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+uint64(*seeds); seed++ {
		t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) {
			t.Parallel()
			database := pgtest.Database(t)
			url, _ := serve(t, database, "127.0.0.1:0")
			playOffers(newWorld(t, url, seed), database)
		})
	}
}
