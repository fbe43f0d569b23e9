//go:build realtools

package agents_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/forge"
	"github.com/overlane/overlane/internal/local/forge/forgetest"
	"github.com/overlane/overlane/internal/local/gittest"
)

// realWorkshop has overlane work run a real tool, and hands the test each task's requests to the model.
type realWorkshop struct {
	workshop
	user  user
	tasks map[string]chan question
	// resting has, for a task whose model has nothing more to do, the words that wake it.
	resting *sync.Map
}

func (c checkout) realWorkshop(tool codingTool, tasks ...string) realWorkshop {
	c.t.Helper()
	s := c.supervisorOf(tool)
	w := realWorkshop{workshop: s.workshop(), user: s.user, tasks: map[string]chan question{}, resting: &sync.Map{}}
	w.tool = []string{"--tool", tool.name}
	if tool.approve != nil {
		mentions(c.t, w.exits(2, "work", "--tool", tool.name, "--task", "t", "--prompt", "Do.").stderr, "approved")
		s.approve()
	}
	for _, name := range tasks {
		w.tasks[name] = make(chan question, 10)
		w.tool = append(w.tool, w.save(name+".md", "Do the task <"+name+">."))
	}
	w.tool = append(append(w.tool, "--"), tool.model...)
	go w.route()
	return w
}

func (w realWorkshop) route() {
	for {
		select {
		case <-w.t.Context().Done():
			return
		case q := <-w.user.model.questions:
			conversation := strings.Join(texts(q.body), "\n")
			for name, questions := range w.tasks {
				if !strings.Contains(conversation, "Do the task <"+name+">.") {
					continue
				}
				if words, rests := w.resting.Load(name); rests && !strings.Contains(conversation, words.(string)) {
					q.answer <- move{}
				} else {
					questions <- q
				}
			}
		}
	}
}

// agentOf waits for a task's tool to ask its model.
func (w realWorkshop) agentOf(s *supervisor, task string) *agent {
	w.t.Helper()
	a := &agent{user: w.user, ended: s.ended}
	a.model = &model{questions: w.tasks[task]}
	if a.opening = a.listen(); a.asked.answer == nil {
		w.t.Fatal("overlane work has ended before", task, "was at work")
	}
	a.Repo = w.At(w.Git("for-each-ref", "--format=%(worktreepath)", "refs/heads/"+task))
	return a
}

// rest has the model stop, and go on stopping until it is told some words.
func (w realWorkshop) rest(a *agent, task, until string) {
	w.resting.Store(task, until)
	a.answer(move{})
}

const forGood = "words that nobody says"

// toolOf finds the process group of the one tool that a supervisor has started.
func toolOf(s *supervisor) int {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", s.cmd.Process.Pid))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			if env, _ := os.ReadFile("/proc/" + child + "/environ"); strings.Contains(string(env), "OVERLANE_TASK=") {
				pid, _ := strconv.Atoi(child)
				return pid
			}
		}
	}
	s.t.Fatal("no tool is running")
	return 0
}

func TestRealWorkTakesThreeTasksToLanded(t *testing.T) {
	for _, tool := range realTools {
		t.Run(tool.name, func(t *testing.T) {
			main := project(t)
			w := main.realWorkshop(tool, "waits", "clashes", "fails")
			holder := main.with("OVERLANE_AGENT=holder")
			holder.acquire("--lines", "long.txt:2")
			s := w.start()

			waits := w.agentOf(s, "waits")
			mentions(t, waits.replace("long.txt", "line 2.", "second"), "refused")
			w.rest(waits, "waits", "now yours, and this branch")
			clashes := w.agentOf(s, "clashes")
			clashes.replace("long.txt", "line 10.", "mine")
			fails := w.agentOf(s, "fails")
			fails.replace("long.txt", "line 18.", "broken")
			fails.shell("git commit -qam Try")
			w.awaitQueuedClaim("waits")
			main.Write(gittest.Files{
				"long.txt": strings.NewReplacer("line 2.", "first", "line 10.", "theirs").Replace(numbered()),
			})
			main.Git("commit", "-qam", "Theirs")
			holder.ok("claim", "release")
			w.rest(clashes, "clashes", "has stopped at a conflict")
			w.rest(fails, "fails", "the end of its output")

			waits.listen()
			waits.omits(waits.replace("long.txt", "first", "first and second"), "refused")
			w.rest(waits, "waits", forGood)
			mentions(t, fails.listen(), "| broken")
			mentions(t, strings.Join(texts(fails.asked.body), ""), "git commit -qam Try")
			fails.replace("long.txt", "broken", "mended")
			mentions(t, clashes.listen(), "| long.txt")
			conflicted := clashes.read("long.txt")
			conflict := conflicted[strings.Index(conflicted, "<<<<<<<"):strings.Index(conflicted, "\nline 11.")]
			clashes.omits(clashes.replace("long.txt", conflict, "both"), "refused")
			w.rest(clashes, "clashes", forGood)
			w.rest(fails, "fails", forGood)

			results := s.ends(0, "waits landed 1, clashes landed 2, fails landed 2")
			equal(t, "it has a cost", results[0].CostUSD != nil, tool.name == "claude" || tool.name == "opencode")
			equal(t, "the base", w.inBase(2, 10, 18), "first and second, both, mended")
			equal(t, "its files", w.Git("ls-tree", "-r", "--name-only", "main"), "a.go\nb.go\nlong.txt\nsrc/c.go")
			w.nothingIsLeft()
		})
	}
}

func TestRealWorkCarriesOneConversationThroughEveryMishap(t *testing.T) {
	for _, tool := range realTools {
		t.Run(tool.name, func(t *testing.T) {
			w := project(t).realWorkshop(tool, "tax")
			before, attempts := w.Rev("main"), 1
			resume := func(arguments ...string) (*supervisor, *agent) {
				s := w.start(arguments...)
				a := w.agentOf(s, "tax")
				if a.group = toolOf(s); attempts == 1 {
					a.commitAnEdit()
				} else {
					mentions(t, a.opening, "git commit -qam First", "cut short")
				}
				return s, a
			}
			for _, m := range mishaps {
				if m.name == "limit" && tool.limit == nil {
					continue
				}
				s, a := resume(w.user.argumentsFor(m)...)
				m.strike(a)
				t.Log(m.name+":", s.ends(5, fmt.Sprint("tax unfinished ", attempts))[0].Reason)
				equal(t, "its state after "+m.name, w.entry("tax").State, api.EntryUnfinished)
				equal(t, "it lands after "+m.name, w.lands() || w.Rev("main") != before, false)
				if w.user.model.status.Store(0); m.name == "limit" {
					tool.limit(w.user, 1000)
				}
				attempts++
			}

			s, _ := resume()
			s.signal(syscall.SIGKILL)
			w.noProcessIsLeft()
			s, a := resume()
			for _, status := range []int{http.StatusTooManyRequests, 529} {
				a.group = toolOf(s)
				a.answer(refusal(status))
				w.await("the tool gives up", func() bool { return syscall.Kill(a.group, 0) != nil })
				w.user.model.status.Store(0)
				a.listen()
			}
			w.rest(a, "tax", forGood)
			s.ends(0, fmt.Sprint("tax landed ", attempts))
			equal(t, "the base", w.Git("show", "main:a.go"), "first")
			w.nothingIsLeft()
		})
	}
}

func TestRealWorkLandsAnApprovedPullRequest(t *testing.T) {
	gitea := forgetest.Gitea(t)
	for _, tool := range realTools {
		t.Run(tool.name, func(t *testing.T) {
			w, hosted := project(t).realWorkshop(tool, "tax"), gitea.NewRepo(t)
			w.Git("remote", "add", "origin", hosted.Remote(forgetest.Owner))
			w.Git("push", "--quiet", "--force", "origin", "main")
			hosted.Protect("main", forgetest.Protection{Approvals: 1})
			w.Git("remote", "set-url", "origin", hosted.Remote(forgetest.Lander))
			w.Git("config", "overlane.forge", "gitea")
			w.checkout = w.with("GITEA_TOKEN=" + gitea.Token(forgetest.Lander))

			s := w.start()
			a := w.agentOf(s, "tax")
			env, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", toolOf(s)))
			w.omits(string(env), gitea.Token(forgetest.Lander))
			a.replace("a.go", "a", "reviewed")
			w.rest(a, "tax", forGood)
			mentions(t, s.ends(6, "tax waiting 1")[0].Reason, "approval")
			equal(t, "the title", hosted.Pull(1).Title, "Do the task <tax>.")

			hosted.Review(1, forgetest.Reviewer, forge.Approved)
			landed := w.start().ends(0, "tax landed 1")[0].Commit
			equal(t, "the forge's base", hosted.Tip("main"), landed)
			equal(t, "it shows as merged", hosted.Pull(1).MergedAs, landed)
			equal(t, "the file", w.Git("show", string(landed)+":a.go"), "reviewed")
			w.nothingIsLeft()
		})
	}
}
