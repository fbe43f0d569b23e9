//go:build forges

package acceptance

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/forge"
	"github.com/overlane/overlane/internal/local/forge/forgetest"
	"github.com/overlane/overlane/internal/local/gittest"
)

func TestTwelvePullRequestsOnGiteaAndGitHub(t *testing.T) {
	servers := map[string]*forgetest.Server{"gitea": forgetest.Gitea(t)}
	for _, method := range []string{"merge", "squash", "rebase"} {
		for name, flags := range map[string][]string{
			"gitea/here":  {"--verify", teamVerify, "--jobs", "2"},
			"gitea/ci":    {"--verify-status", "verify", "--jobs", "4"},
			"github/here": {"--verify", teamVerify, "--jobs", "2"},
		} {
			t.Run(name+"/"+method, func(t *testing.T) {
				u, _ := newUser(t)
				server := servers[strings.Split(name, "/")[0]]
				if server == nil {
					// Each has a stand-in of its own, or they would share a limit on writes.
					server = forgetest.GitHub(t, nil)
				}
				m := newForgeTeam(t, u, server, forgetest.Protection{Checks: []string{"ci", forge.QueueCheck}})
				if name == "gitea/ci" {
					m.lander = m.lander.onNewTeam()
				}
				landTwelve(m, append(flags, "--method", method)...)
			})
		}
	}
}

// A token that is no administrator's cannot read this rule on Gitea, and learns of it from a refused merge.
func TestABranchThatMustBeUpToDateOnGiteaAndGitHub(t *testing.T) {
	for name, start := range map[string]func(testing.TB) *forgetest.Server{
		"gitea": forgetest.Gitea, "github": func(t testing.TB) *forgetest.Server { return forgetest.GitHub(t, nil) },
	} {
		t.Run(name, func(t *testing.T) {
			u, _ := newUser(t)
			m := newForgeTeam(t, u, start(t), forgetest.Protection{Checks: []string{"ci"}, UpToDate: true})
			m.offer("first", "main", gittest.Files{"first": "1\n"})
			m.offer("second", "main", gittest.Files{"second": "1\n"})
			number := m.ProposeFromFork("fork", "main", gittest.Files{"fork": "1\n"}).Number
			if name == "gitea" {
				// On a busy machine it still says this for a moment after the lander has pushed its merge commit.
				m.Before(
					"/git-receive-pack",
					func() { m.Refuse("/merge", "The head branch is behind the base branch") },
				)
			}
			m.watch("--verify", teamVerify, "--forks")
			m.untilMerged("first", "second")
			m.pulls["pull/3"] = number
			m.Review(number, forgetest.Reviewer, forge.Approved)
			m.Label(number, forge.LandLabel)
			m.untilRefused("pull/3", api.EntryConflict, "has to be synced")
			m.judge("first second shared")
			if said := m.log.String(); strings.Contains(said, "was merged by") {
				t.Errorf("the lander took another method:\n%s", said)
			}
		})
	}
}

func TestFaultsOnGiteaLandNothingWrongOrTwice(t *testing.T) {
	for _, method := range []api.LandMethod{api.LandByMerge, api.LandBySquash, api.LandByRebase} {
		t.Run(string(method), func(t *testing.T) {
			u, _ := newUser(t)
			m := newForgeTeam(t, u, forgetest.Gitea(t), forgetest.Protection{})
			flags := []string{"--verify", teamVerify, "--method", string(method)}
			kill := m.watch(flags...)
			gate, started := filepath.Join(m.dir, "gate"), filepath.Join(m.dir, "started")
			duringItsRun := func(branch string, do func()) {
				check(t, os.WriteFile(gate, nil, 0o600))
				check(t, os.RemoveAll(started))
				m.offer(branch, "main", gittest.Files{branch: "1\n"})
				m.until(branch+" is in a run", func() bool {
					e, _ := m.queue().Find(branch)
					_, err := os.Stat(started)
					return err == nil && e.State == api.EntryVerifying
				})
				do()
				check(t, os.Remove(gate))
			}
			byHand := func(branch string) int {
				m.pulls[branch] = m.Propose(branch, "main", gittest.Files{branch: "1\n"}).Number
				m.Review(m.pulls[branch], forgetest.Reviewer, forge.Approved)
				return m.pulls[branch]
			}

			// With no check to wait for, a child is merged as soon as it has the lander's merge commit.
			m.offer("lower", "main", gittest.Files{"shared": "1\n"})
			m.offer("upper", "lower", gittest.Files{"shared": "2\n"})
			m.untilMerged("lower", "upper")

			duringItsRun("pushed", func() { m.Push("pushed", gittest.Files{"broken": "1\n"}) })
			m.untilRefused("pushed", api.EntryFailed, "failed")

			duringItsRun("withdrawn", func() { m.Label(m.pulls["withdrawn"]) })
			duringItsRun("overtaken", func() { m.Merge(byHand("hand1"), method) })
			m.untilMerged("overtaken")

			// This merge comes after the lander's last look at main, which no forge lets it guard against.
			second := byHand("hand2")
			m.Overtake(func() { m.Merge(second, method) })
			m.offer("raced", "main", gittest.Files{"raced": "1\n"})
			m.untilMerged("raced")
			m.until("main is verified again", func() bool {
				return strings.Contains(m.log.String(), "verified again") && m.queue().Base.State == api.BasePassing &&
					strings.Contains(m.read("passed"), m.Work.Git("rev-parse", string(m.Tip("main"))+"^{tree}"))
			})

			for branch, lose := range map[string]func(string) func() bool{"reply": m.LoseReply, "request": m.LoseRequest} {
				lost := lose("/merge")
				m.offer(branch, "main", gittest.Files{branch: "1\n"})
				m.until("a "+branch+" is lost", lost)
				m.untilMerged(branch)
			}

			duringItsRun("restart", func() { m.Stop(t) })
			m.until("the queue says that Gitea is down", func() bool {
				return strings.Contains(m.queue().Lander.Blocked, "502")
			})
			m.Start(t)
			m.untilMerged("restart")

			m.Before("/merge", kill)
			m.offer("killed", "main", gittest.Files{"killed": "1\n"})
			m.until("the lander dies with its status green", func() bool {
				return forge.Deciding(m.Checks(m.Pull(m.pulls["killed"]).Head), forge.QueueCheck).State == forge.Passed
			})
			kill()
			m.watch(flags...)
			m.untilMerged("killed")
			m.until("the next lander has seen that", func() bool {
				e, _ := m.queue().Find("killed")
				return e.State == api.EntryLanded
			})
			for _, branch := range []string{"lower", "upper"} {
				if e, _ := m.queue().Find(branch); e.State != api.EntryLanded {
					t.Errorf("%s %s", branch, e.Reason)
				}
			}
			m.judge("hand1 hand2 killed overtaken raced reply request restart shared", "hand1", "hand2")
		})
	}
}
