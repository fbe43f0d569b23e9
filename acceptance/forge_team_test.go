package acceptance

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/forge"
	"github.com/overlane/overlane/internal/local/forge/forgetest"
	"github.com/overlane/overlane/internal/local/gittest"
)

// forgeTeam is a repository whose main nobody may push to, with a lander's clone and a stand-in for the team's CI.
type forgeTeam struct {
	*forgetest.Repo
	t      *testing.T
	lander user
	clone  *gittest.Repo
	// dir holds "passed", the trees that have passed, and the files by which a test holds a run up.
	dir   string
	start api.Commit
	pulls map[string]int
	// checked has the commits that the CI has answered for, and red the branches whose own check fails.
	checked map[api.Commit]bool
	red     []string
	log     lockedBuffer
}

type lockedBuffer struct {
	sync.Mutex
	bytes bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.Lock()
	defer b.Unlock()
	return b.bytes.Write(p)
}

func (b *lockedBuffer) String() string {
	b.Lock()
	defer b.Unlock()
	return b.bytes.String()
}

// teamVerify fails a tree with a file "broken" and none "mended", and waits while the test has made a file "gate".
const teamVerify = `touch "$TEAM/started"; while test -e "$TEAM/gate"; do sleep 0.05; done
test -z "$GITEA_TOKEN$GH_TOKEN" || exit 9
if test -e broken && ! test -e mended; then echo '@team the tests are broken'; exit 1; fi
git rev-parse 'HEAD^{tree}' >>"$TEAM/passed"`

func newForgeTeam(t *testing.T, u user, server *forgetest.Server, p forgetest.Protection) *forgeTeam {
	m := &forgeTeam{
		Repo: server.NewRepo(t), t: t, clone: gittest.New(t), dir: t.TempDir(),
		pulls: map[string]int{}, checked: map[api.Commit]bool{},
	}
	m.start = m.Push("main", gittest.Files{"shared": "0\n"})
	p.Approvals = 1
	m.Protect("main", p)
	m.clone.Git("remote", "add", "origin", m.Remote(forgetest.Lander))
	m.clone.Git("pull", "-q", "origin", "main")
	m.clone.Git("config", "overlane.forge", string(m.Kind))
	m.lander = u.in(m.clone.Dir).with(m.TokenVariable+"="+m.Token(forgetest.Lander), "TEAM="+m.dir)
	return m
}

// offer opens an approved pull request with the label, and a commit for each set of files.
func (m *forgeTeam) offer(branch, target string, commits ...gittest.Files) int {
	m.pulls[branch] = m.Propose(branch, target, commits[0]).Number
	for _, files := range commits[1:] {
		m.Push(branch, files)
	}
	m.Review(m.pulls[branch], forgetest.Reviewer, forge.Approved)
	m.Label(m.pulls[branch], forge.LandLabel)
	return m.pulls[branch]
}

// claim offers a branch as an agent does, from a worktree of the lander's clone, with no label.
func (m *forgeTeam) claim(branch string) {
	tree := m.clone.Worktree(branch)
	agent := m.lander.in(tree.Dir)
	agent.acquire(0, "--path", branch, "--task", branch)
	tree.Commit(gittest.Files{branch: "1\n"})
	agent.run(0, "claim", "release", "--done")
	tree.Git("push", "-q", "origin", branch)
	m.pulls[branch] = m.Open(forgetest.Author, branch, "main", false).Number
	m.Review(m.pulls[branch], forgetest.Reviewer, forge.Approved)
}

// watch starts a lander, and returns a function that kills it.
func (m *forgeTeam) watch(flags ...string) (kill func()) {
	cmd := m.lander.command(append([]string{"claim", "land", "--all", "--watch"}, flags...)...)
	cmd.Stdout, cmd.Stderr = &m.log, &m.log
	check(m.t, cmd.Start())
	kill = sync.OnceFunc(func() { stopProcess(cmd) })
	m.t.Cleanup(func() {
		if kill(); m.t.Failed() {
			m.t.Logf("the lander said:\n%s", &m.log)
			m.log.bytes.Reset()
		}
	})
	return kill
}

func stopProcess(cmd *exec.Cmd) {
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
}

// playCI answers for each new branch: "ci" on a pull request's, and "verify" on a run's.
func (m *forgeTeam) playCI() {
	listed, _ := m.Work.Try("", "ls-remote", "origin", "refs/pull/*/head", "refs/heads/overlane/run/*")
	for line := range strings.Lines(listed) {
		id, ref, _ := strings.Cut(strings.TrimSpace(line), "\t")
		if m.checked[api.Commit(id)] {
			continue
		} else if _, err := m.Work.Try("", "fetch", "-q", "origin", id); err != nil {
			// The run was stopped meanwhile.
			continue
		}
		name, state, files := "ci", forge.Passed, strings.Fields(m.Work.Git("ls-tree", "--name-only", id))
		if slices.ContainsFunc(
			m.red,
			func(b string) bool { return ref == fmt.Sprintf("refs/pull/%d/head", m.pulls[b]) },
		) {
			state = forge.Failed
		} else if !strings.HasPrefix(
			ref,
			"refs/pull/",
		) {
			if name = "verify"; slices.Contains(files, "broken") {
				state = forge.Failed
			} else {
				check(m.t, os.WriteFile(filepath.Join(m.dir, "passed"),
					[]byte(m.read("passed")+m.Work.Git("rev-parse", id+"^{tree}")+"\n"), 0o600))
			}
		}
		m.Status(api.Commit(id), name, state)
		m.checked[api.Commit(id)] = true
	}
}

func (m *forgeTeam) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(m.dir, name))
	return string(content)
}

func (m *forgeTeam) queue() api.Queue {
	return decode[api.Queue](m.t, m.lander.run(0, "queue", "--json"))
}

// until plays the CI while it waits.
func (m *forgeTeam) until(what string, done func() bool) {
	m.t.Helper()
	for deadline := time.Now().Add(4 * time.Minute); !done(); time.Sleep(500 * time.Millisecond) {
		if m.playCI(); time.Now().After(deadline) {
			m.t.Fatalf("gave up waiting until %s:\n%s", what, m.lander.run(0, "queue").stdout)
		}
	}
}

func (m *forgeTeam) untilMerged(branches ...string) {
	m.t.Helper()
	for _, branch := range branches {
		m.until(branch+" is merged", func() bool { return m.Pull(m.pulls[branch]).State == forge.PullMerged })
	}
}

// untilRefused waits for a reason to show in the queue, in the status, and in the one comment of an open pull request.
func (m *forgeTeam) untilRefused(branch string, state api.EntryState, reason string) {
	m.t.Helper()
	m.until(fmt.Sprintf("%s shows %q", branch, reason), func() bool {
		e, _ := m.queue().Find(branch)
		p, comments := m.Pull(m.pulls[branch]), m.Comments(m.pulls[branch])
		status := forge.Deciding(m.Checks(p.Head), forge.QueueCheck)
		return e.State == state && strings.Contains(e.Reason, reason) && p.State == forge.PullOpen &&
			len(
				comments,
			) == 1 && strings.Contains(comments[0].Body, reason) && strings.Contains(status.Description, reason) &&
			status.State == map[bool]forge.CheckState{false: forge.Pending, true: forge.Failed}[state.NeedsAuthor()]
	})
}

// judge holds main against the forge's own record: it has moved only by these merges, each to a tree that had passed
// unless it is excused, and it ends with these files.
func (m *forgeTeam) judge(files string, excused ...string) {
	m.t.Helper()
	tip, merges := m.Tip("main"), map[string]bool{}
	for branch, number := range m.pulls {
		if p := m.Pull(number); p.State == forge.PullMerged {
			merges[string(p.MergedAs)] = true
			if tree := m.Work.Git(
				"rev-parse",
				string(p.MergedAs)+"^{tree}",
			); !strings.Contains(
				m.read("passed"),
				tree,
			) &&
				!slices.Contains(excused, branch) {
				m.t.Errorf("%s moved main to the tree %s, which never passed", branch, tree)
			}
		}
	}
	if !merges[string(tip)] {
		m.t.Errorf("main is at %s, which is no pull request's merge", tip)
	}
	got := strings.Fields(m.Work.Git("diff", "--name-only", string(m.start)+"^", string(tip)))
	if strings.Join(got, " ") != files {
		m.t.Errorf("main has %q, want %q", got, files)
	}
	changes := strings.Fields(m.Work.Git("log", "--no-merges", "--format=", "--raw", "--no-abbrev",
		string(m.start)+".."+string(tip)))
	seen := map[string]bool{}
	for change := range slices.Chunk(changes, 6) {
		if key := change[5] + " " + change[3]; seen[key] {
			m.t.Errorf("main got %s twice", key)
		} else {
			seen[key] = true
		}
	}
	if strings.Contains(m.log.String(), m.Token(forgetest.Lander)) {
		m.t.Error("the lander printed its token")
	}
}

// landTwelve has seven pull requests that are to land, and five that are not.
func landTwelve(m *forgeTeam, flags ...string) {
	m.offer("one", "main", gittest.Files{"shared": "half\n"}, gittest.Files{"shared": "1\n"})
	m.offer("two", "one", gittest.Files{"shared": "1.5\n"}, gittest.Files{"shared": "2\n"})
	m.offer("three", "two", gittest.Files{"shared": "3\n", "three": "1\n"})
	m.offer("breaks", "main", gittest.Files{"broken": "1\n"})
	m.offer("unclaimed", "main", gittest.Files{"unclaimed": "1\n"})
	m.claim("first")
	m.claim("second")
	m.pulls["fork"] = m.ProposeFromFork("first", "main", gittest.Files{"fork": "1\n"}).Number
	m.Review(m.pulls["fork"], forgetest.Reviewer, forge.Approved)
	m.Label(m.pulls["fork"], forge.LandLabel)
	m.pulls["unapproved"] = m.Propose("unapproved", "main", gittest.Files{"unapproved": "1\n"}).Number
	m.Label(m.pulls["unapproved"], forge.LandLabel)
	m.Review(m.offer("opposed", "main", gittest.Files{"opposed": "1\n"}), forgetest.Owner, forge.ChangesRequested)
	m.offer("red", "main", gittest.Files{"red": "1\n"})
	m.red = []string{"red"}
	m.Work.Branch("draft", string(m.start), gittest.Files{"draft": "1\n"})
	m.Work.Git("push", "-q", "origin", "draft")
	m.pulls["draft"] = m.Open(forgetest.Author, "draft", "main", true).Number
	m.Review(m.pulls["draft"], forgetest.Reviewer, forge.Approved)
	m.Label(m.pulls["draft"], forge.LandLabel)

	m.watch(append(flags, "--forks")...)
	m.untilMerged("one", "two", "three", "unclaimed", "first", "second", "fork")
	m.untilRefused("unapproved", api.EntryReview, "0 of 1 required approval")
	m.untilRefused("opposed", api.EntryReview, "owner has requested changes")
	m.untilRefused("red", api.EntryReview, "ci has failed")
	m.untilRefused("draft", api.EntryReview, "is a draft")
	m.untilRefused("breaks", api.EntryFailed, "failed")
	m.judge("first fork second shared three unclaimed")
	if got := m.Work.Git("show", string(m.Tip("main"))+":shared"); got != "3" {
		m.t.Errorf("the stack left %q", got)
	}
	m.until("the runs' branches are gone", func() bool { return m.Work.Git("ls-remote", "origin", "overlane/*") == "" })
	for _, branch := range []string{"one", "two", "three", "unclaimed", "first", "second", "pull/8"} {
		m.until(branch+" shows as landed", func() bool {
			e, _ := m.queue().Find(branch)
			return e.State == api.EntryLanded
		})
	}
}
