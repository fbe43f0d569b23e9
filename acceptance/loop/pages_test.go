package loop

import (
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/overlane/overlane/api"
)

// reader is a person who is signed in to the web app, with no JavaScript.
type reader struct {
	*world
	client  *http.Client
	project *url.URL
}

func newReader(w *world) reader {
	jar, _ := cookiejar.New(nil) // It has no options to be wrong.
	r := reader{world: w, client: &http.Client{Jar: jar}}
	_, r.project = r.open(ask[api.SignInLink](w.main, "overlane ui", 0).URL, nil)
	return r
}

// open posts a form, if there is one, and returns the page that it ends on.
func (r reader) open(address string, form url.Values) (page string, at *url.URL) {
	r.Helper()
	method := map[bool]string{true: http.MethodGet, false: http.MethodPost}[form == nil]
	request, err := http.NewRequestWithContext(r.Context(), method, address, strings.NewReader(form.Encode()))
	if err != nil {
		r.Fatal(err)
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := r.client.Do(request)
	if err != nil {
		r.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		r.Fatalf("%s %v: %s (%v)\n%s", address, form, response.Status, err, body)
	}
	return string(body), response.Request.URL
}

// visit follows a link, as if it were on the page Claims.
func (r reader) visit(link string, form url.Values) string {
	r.Helper()
	to, err := r.project.Parse(link)
	if err != nil {
		r.Fatal(err)
	}
	page, _ := r.open(to.String(), form)
	return page
}

// matches gives the groups of each match.
func matches(pattern, page string) (found [][]string) {
	for _, match := range regexp.MustCompile("(?s)"+pattern).FindAllStringSubmatch(page, -1) {
		for i := range match {
			match[i] = html.UnescapeString(match[i])
		}
		found = append(found, match[1:])
	}
	return found
}

// press sends one of the forms that the queue's page offers.
func (r reader) press() {
	forms := matches(`<form [^>]*id="([^"]*)" method="post" action="([^"]*/landing/[^"]*)">(.*?)</form>`,
		r.visit("landing", nil))
	// Holds are on offer everywhere, and would soon stop everything.
	if lifts := slices.DeleteFunc(slices.Clone(forms), func(f []string) bool {
		return strings.HasPrefix(f[0], "hold:") || f[0] == "pause"
	}); len(lifts) > 0 && r.IntN(3) > 0 {
		forms = lifts
	}
	form, fields := pick(r.world, forms...), url.Values{}
	for _, field := range matches(`type="hidden" name="([^"]*)" value="([^"]*)"`, form[2]) {
		fields.Set(field[0], field[1])
	}
	r.transcript = append(r.transcript, "the page's form "+form[0])
	r.visit(form[1], fields)
}

// logged counts by branch the rows of Activity of some kinds, which all have to be the lander's.
func (r reader) logged(kinds ...string) map[string]int {
	counts := map[string]int{}
	for _, kind := range kinds {
		for next := [][]string{{"activity?kind=" + kind}}; len(next) > 0; {
			page := r.visit(next[0][0], nil)
			for _, row := range matches(`<li id="event-.*?<b>(.*?)</b>(.*?)</li>`, page) {
				if row[0] != "lander" {
					r.Fatalf("Activity has this %s under the name %s: %s", kind, row[0], row[1])
				}
				if named := matches(`/branch\?name=[^>]*>(.*?)</a>`, row[1]); len(named) > 0 {
					counts[named[0][0]]++
				} else if !strings.Contains(row[1], "verify passed") {
					r.Fatalf("this %s in Activity names no branch: %s", kind, row[1])
				}
			}
			next = matches(`rel="next" href="([^"]*)"`, page)
		}
	}
	return counts
}

// task is a branch, and what the test knows about its work.
type task struct {
	place
	parent *task
	// kind is good, bad (it fails verify), clash (it writes a file that others write too) or empty.
	kind            string
	commits, claims int
	open, closed    bool
}

// sound reports whether nothing in the branch or under it can keep it from landing.
func (k *task) sound(landed map[string]bool) bool {
	return k == nil || landed[k.name] || k.kind == "good" && !k.closed && k.parent.sound(landed)
}

func (k *task) work() {
	k.claims, k.open = k.claims+1, true
	k.must(fmt.Sprintf("overlane claim acquire %s.%d --task %[1]s-%[2]d", k.name, k.claims))
	if k.kind != "empty" {
		k.commits++
		k.write(k.name+"."+k.kind, fmt.Sprintln(k.commits))
		if k.kind == "clash" {
			k.write("shared", k.name)
		}
		k.commit(k.name)
	}
	k.must("git push -q -u origin HEAD")
}

// history is a project in which people, agents and a lander take turns.
type history struct {
	reader
	tasks  []*task
	landed map[string]bool
	// refused has the head and the reason with which a lander last refused each branch.
	refused map[string]string
	land    string
}

func (h *history) some(which func(*task) bool) *task {
	return pick(h.world, append(slices.DeleteFunc(slices.Clone(h.tasks),
		func(k *task) bool { return k.closed || h.landed[k.name] || !which(k) }), nil)...)
}

func (h *history) start() {
	k := &task{
		place: h.at(fmt.Sprint("b", len(h.tasks))),
		kind:  pick(h.world, "good", "good", "bad", "clash", "clash", "empty"),
	}
	from := "origin/main"
	if h.IntN(2) == 0 && k.kind != "empty" {
		if k.parent = h.some(func(k *task) bool { return k.kind != "empty" }); k.parent != nil {
			from = k.parent.name
		}
	}
	h.main.must(fmt.Sprintf("git worktree add -q --no-track -b %s ../%[1]s %s", k.name, from))
	h.tasks = append(h.tasks, k)
	k.work()
	if h.IntN(4) > 0 {
		k.finish()
	}
}

func (k *task) finish() {
	k.open = false
	k.must("overlane claim release --done")
}

func (h *history) move() {
	switch n := h.IntN(12); {
	case n < 4:
		h.start()
	case n < 7:
		h.press()
	case n < 9:
		if k := h.some(func(*task) bool { return true }); k != nil && k.open {
			k.finish()
		} else if k != nil && h.IntN(3) > 0 {
			k.work()
		} else if k != nil {
			k.closed = true
			h.main.must("overlane claim close --branch " + k.name)
		}
	default:
		h.turn()
	}
}

// agree holds the page to the command, row by row, and returns the queue.
func (h *history) agree() api.Queue {
	q := ask[api.Queue](h.main, "overlane queue", 0)
	var want []string
	for _, e := range q.Entries {
		if e.State != api.EntryLanded || h.landed[e.Branch] {
			want = append(want, fmt.Sprint(e.Branch, " ", e.State, " ", e.Reason, "."))
		}
	}
	var got []string
	page := h.visit("landing", nil)
	for _, row := range matches(`id="entry:([^"]*)".*?class="state"[^>]*>(.*?)<.*?<p>It (.*?) ?<`, page) {
		got = append(got, strings.Join(row, " "))
	}
	if !slices.Equal(got, want) || strings.Contains(page, "and paused") != q.Base.Paused {
		h.Fatalf("the page has\n%s\nand the command\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
	return q
}

// turn holds a lander to what the page said before, and Activity to what the lander did.
func (h *history) turn() {
	before, refusals := h.agree(), h.logged("rejected", "verified")
	result := ask[api.LandResult](h.main, h.land, 0, 5)
	files := strings.Fields(h.main.must("git -C ../origin.git ls-tree --name-only main"))
	for _, k := range h.tasks {
		e, _ := before.Find(k.name)
		promised := e.State.OnItsWay() && !before.Base.Paused
		arrived := slices.Contains(files, k.name+"."+k.kind) && !h.landed[k.name]
		if arrived && !promised || promised && k.sound(h.landed) && !arrived {
			h.Fatalf("%s was %s (%s), and whether it then landed is %v", k.name, e.State, e.Reason, arrived)
		}
		if h.landed[k.name] = h.landed[k.name] || arrived; arrived {
			k.run("overlane status")
			if !strings.Contains(h.visit("branch?name="+k.name, nil), "<code>"+k.name+"."+k.kind+"</code>") {
				h.Fatalf("the page of %s lacks its file", k.name)
			}
		}
	}
	after, landings, now := h.agree(), h.logged("landed"), h.logged("rejected", "verified")
	for _, k := range h.tasks {
		e, _ := after.Find(k.name)
		if e.State.OnItsWay() && !after.Base.Paused || h.landed[k.name] && e.State != api.EntryLanded {
			h.Fatalf("after the turn %s is %s: %s", k.name, e.State, e.Reason)
		}
		if want := map[bool]int{true: 1}[h.landed[k.name]]; landings[k.name] != want {
			h.Fatalf("Activity has %d landings of %s, want %d", landings[k.name], k.name, want)
		}
		// A refusal that only repeats the last may be logged again if somebody has steered the branch since.
		least, most := 0, 0
		if i := slices.IndexFunc(result.Refused, func(r api.Refused) bool { return r.Branch == k.name }); i >= 0 {
			if most = 1; h.refused[k.name] != fmt.Sprint(e.Head, result.Refused[i].Reason) {
				least, h.refused[k.name] = 1, fmt.Sprint(e.Head, result.Refused[i].Reason)
			}
		}
		if n := now[k.name] - refusals[k.name]; n < least || n > most {
			h.Fatalf("Activity has %d new refusals of %s, want %d to %d", n, k.name, least, most)
		}
	}
	if len(result.Refused) > 0 {
		ask[api.LandResult](h.main, h.land, 0, 5)
		if again := h.logged("rejected", "verified"); fmt.Sprint(again) != fmt.Sprint(now) {
			h.Fatalf("a turn in which nothing had changed took the refusals from %v to %v", now, again)
		}
	}
}

// startTeam gives the world a first commit and an origin, and returns the command with which its lander lands.
func startTeam(w *world) (land string) {
	w.main.write("README", "start\n")
	w.main.commit("start")
	w.publish()
	token := ask[api.NewToken](w.main, "overlane token create --for lander --kind ci --role editor", 0)
	return "OVERLANE_TOKEN=" + token.Secret + " overlane claim land --push --verify '! ls *.bad'"
}

func TestThePageTheCommandAndTheLanderAgree(t *testing.T) {
	eachSeed(t, func(w *world) {
		land := startTeam(
			w,
		) + fmt.Sprint(
			" --all --jobs ",
			1+w.IntN(3),
			" --method ",
			pick(w, "merge", "squash", "rebase"),
		)
		h := &history{reader: newReader(w), landed: map[string]bool{}, refused: map[string]string{}, land: land}
		if w.seed%2 == 0 {
			w.main.must("overlane policy set --approval person")
		}
		h.start()
		for range 16 {
			h.agree()
			h.move()
		}
		h.turn()
	})
}
