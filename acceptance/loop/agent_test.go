package loop

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/overlane/overlane/api"
)

// agent makes its edits, runs whatever next says, and resolves conflicts. It knows nothing else.
type agent struct {
	place
	branch string
	// flags is what it adds to the commands that it thinks of itself.
	flags string
	// claim is what it asks for, and edits maps each file that it changes to the line that it adds there.
	claim string
	edits map[string]string

	next            string
	granted, edited bool
	conflicts       int
	// failure is the output of a verify run that it was told of.
	failure           string
	landed, abandoned bool
}

// reply has the keys, of any command, that an agent reads.
type reply struct {
	api.Advice
	Error     *api.Cause
	Claim     *api.Claim
	Outcome   api.SyncOutcome
	Files     []string
	Readiness *api.Readiness
	Reasons   []api.Reason
	LandedIn  api.Commit `json:"landed_in"`
}

func (a *agent) start(where place) {
	a.place, a.next = where, "overlane claim acquire "+a.claim+a.flags
}

func (a *agent) waits() bool {
	return strings.Contains(a.next, " wait") || strings.Contains(a.next, " --wait")
}

// step does one thing. timeout is added to a command that waits.
func (a *agent) step(timeout string) {
	switch command := a.next; {
	case a.granted && !a.edited && !strings.Contains(command, " sync"):
		a.edit()
	case strings.HasPrefix(command, "git "):
		a.must(command)
		a.next = ""
	case a.waits():
		a.follow(command + " --timeout " + timeout)
	default:
		a.follow(cmp.Or(command, "overlane status"+a.flags))
	}
}

func (a *agent) edit() {
	for _, name := range slices.Sorted(maps.Keys(a.edits)) {
		a.write(name, a.read(name)+a.edits[name]+"\n")
		a.commit(a.edits[name])
	}
	a.edited, a.next = true, ""
}

func (a *agent) follow(command string) {
	r := ask[reply](a.place, command, 0, 1, 5, 6)
	if r.Readiness != nil {
		r.Reasons, r.LandedIn = r.Readiness.Reasons, r.Readiness.LandedIn
	}
	switch {
	case r.Outcome == api.SyncConflict:
		a.resolve(r.Files)
	// A check cannot run when others have pushed since it was advised.
	case r.Error != nil || strings.HasSuffix(r.Next, "doctor"):
		a.Fatalf("%s: %s failed", a.name, command)
	case r.Next == command:
		a.Fatalf("%s: next only repeats %s", a.name, command)
	case strings.Contains(r.Next, "release") && !strings.Contains(r.Next, "--done"):
		a.Fatalf("%s: next gives work up: %s", a.name, r.Next)
	}
	for _, reason := range r.Reasons {
		a.failure = cmp.Or(reason.Output, a.failure)
	}
	a.granted = a.granted || r.Claim != nil && r.Claim.State == api.StateActive
	a.next, a.landed = r.Next, r.LandedIn != "" && a.edited
}

// resolve keeps every line that neither side removed. A conflict in a file that the agent never changed is not its own.
func (a *agent) resolve(files []string) {
	for _, name := range files {
		if a.edits[name] == "" || !a.edited {
			a.Fatalf("%s has a conflict in %s, which it never changed", a.name, name)
		}
		stage := func(n int) []string {
			content, _ := a.run(fmt.Sprintf("git show :%d:%s", n, quote(name)))
			return strings.Split(content, "\n")
		}
		base, ours, theirs := stage(1), stage(2), stage(3)
		var kept []string
		for _, line := range slices.Concat(ours, theirs) {
			removed := slices.Contains(base, line) && (!slices.Contains(ours, line) || !slices.Contains(theirs, line))
			if line != "" && !removed && !slices.Contains(kept, line) {
				kept = append(kept, line)
			}
		}
		a.write(name, strings.Join(kept, "\n")+"\n")
		a.must("git add " + quote(name))
		a.conflicts++
	}
}

// expectEdits holds the base to each edit of the agents that landed exactly once, and to no other line.
func expectEdits(base place, agents []*agent, files []string) {
	for _, name := range files {
		want := []string{"start"}
		for _, a := range agents {
			if a.edits[name] != "" && a.landed {
				want = append(want, a.edits[name])
			}
		}
		got := strings.Split(base.must("git show main:"+quote(name)), "\n")
		slices.Sort(want)
		if slices.Sort(got); !slices.Equal(got, want) {
			base.Errorf("%s has %q, want %q", name, got, want)
		}
	}
}
