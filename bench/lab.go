package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/client"
	"github.com/overlane/overlane/internal/server/localpg"
)

// lab is what one row has started. No row inherits another's data or processes.
type lab struct {
	ctx         context.Context
	dir, binary string
	rounds      int
	undo        []func()
}

func (l *lab) onClose(step func()) { l.undo = append(l.undo, step) }

func (l *lab) close() {
	for _, step := range slices.Backward(l.undo) {
		step()
	}
	check(os.RemoveAll(l.dir))
}

func (l *lab) newDir() string { return must(os.MkdirTemp(l.dir, "")) }

func build(ctx context.Context, dir string) string {
	binary := filepath.Join(dir, "overlane")
	cmd := exec.CommandContext(ctx, "go", "build", "-trimpath", "-ldflags=-s -w", "-o", binary, "./cmd/overlane")
	cmd.Dir, cmd.Env, cmd.Stderr = "..", append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	check(cmd.Run())
	return binary
}

func (l *lab) background(cmd *exec.Cmd) {
	check(cmd.Start())
	l.onClose(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		_ = cmd.Wait()
	})
}

// newDatabase starts a cluster as `overlane serve` does when given none, with fsync on.
func (l *lab) newDatabase() string {
	cluster := must(localpg.Start(l.ctx, localpg.Options{Dir: l.newDir(), Log: os.Stderr}))
	l.onClose(func() { check(cluster.Stop()) })
	return cluster.URL()
}

const adminToken = "ovl_the-benchmarks-administrator"

type server struct {
	URL string `json:"url"`
	pid int
}

func (l *lab) newServer(database string) server {
	cmd := exec.Command(l.binary, "serve", "--json", "--listen", "127.0.0.1:0", "--database-url", database)
	cmd.Env = append(os.Environ(), "OVERLANE_ADMIN_TOKEN="+adminToken)
	output := must(cmd.StdoutPipe())
	l.background(cmd)
	s := server{pid: cmd.Process.Pid}
	check(json.NewDecoder(output).Decode(&s))
	expect(s.URL != "", "overlane serve did not start")
	return s
}

// peakMegabytes is the most that the server has had resident. It needs Linux.
func (s server) peakMegabytes() float64 {
	return peakMegabytesIn(fmt.Sprintf("/proc/%d/status", s.pid))
}

func peakMegabytesIn(status string) float64 {
	_, line, _ := strings.Cut(string(must(os.ReadFile(status))), "VmHWM:")
	var kibibytes float64
	must(fmt.Sscan(line, &kibibytes))
	return kibibytes * 1024 / 1e6
}

// newProject returns n agents of a new project, with an editor's token and a connection each.
func (l *lab) newProject(s server, n int) []client.Client {
	owner := client.Client{URL: s.URL, Token: adminToken, Project: rand.Text(), Agent: "owner"}
	must(owner.CreateProject(l.ctx, api.ProjectRequest{Name: owner.Project}))
	must(
		owner.SetRule(l.ctx,
			api.RuleChange{Rule: api.Rule{Limits: api.Limits{PerAgent: 1_000_000, PerPerson: 1_000_000}}}),
	)
	token := must(owner.CreateToken(l.ctx, api.TokenRequest{Principal: "fleet", Kind: api.KindAgent})).Secret
	agents := make([]client.Client, n)
	for i := range agents {
		transport := &http.Transport{}
		l.onClose(transport.CloseIdleConnections)
		agents[i] = client.Client{
			URL:       s.URL,
			Token:     token,
			Project:   owner.Project,
			Agent:     fmt.Sprint("agent-", i),
			Transport: transport,
		}
	}
	return agents
}

func through(s server, agents []client.Client) []client.Client {
	agents = slices.Clone(agents)
	for i := range agents {
		agents[i].URL = s.URL
	}
	return agents
}
