package forgetest

import (
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"

	"github.com/overlane/overlane/api"
)

// Gitea listens on a socket of its own, behind the server's port, so that a restart cannot lose the port.
const giteaSettings = `WORK_PATH = %[1]s
[server]
PROTOCOL = http+unix
HTTP_ADDR = %[1]s/socket
ROOT_URL = %[2]s/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[oauth2]
ENABLED = false
[picture]
DISABLE_GRAVATAR = true
[indexer]
ISSUE_INDEXER_TYPE = db
[webhook]
ALLOWED_HOST_LIST = loopback
[cron.update_checker]
ENABLED = false
[mirror]
ENABLED = false
[actions]
ENABLED = false
[log]
LEVEL = Warn
`

// superviseGitea kills Gitea and its children when its input ends, which it does however the test binary ends.
const superviseGitea = `./gitea --config app.ini web >>log 2>&1 &
read -r _
kill -KILL 0`

const password = "a password for tests"

type gitea struct {
	http.Handler
	dir        string
	attributes *syscall.SysProcAttr
	running    *exec.Cmd
	alive      io.Closer
}

// Gitea starts the real one, which takes a few seconds.
func Gitea(t testing.TB) *Server {
	t.Helper()
	// Another user cannot enter a test's own temporary directory.
	dir, err := os.MkdirTemp("", "gitea-")
	must(t, err)
	g := &gitea{dir: dir, attributes: handOver(t, dir)}
	g.Handler = &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "http", r.In.Host },
		Transport: &http.Transport{
			DisableKeepAlives: true,
			DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
				return (&net.Dialer{}).DialContext(ctx, "unix", filepath.Join(dir, "socket"))
			},
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	}
	s := newServer(t, api.ProviderGitea, "GITEA_TOKEN", "/api/v1", g)
	t.Cleanup(func() {
		if g.stop(t); t.Failed() {
			log, _ := os.ReadFile(filepath.Join(dir, "log"))
			t.Logf("Gitea's log:\n%s", log[max(0, len(log)-4000):])
		}
		must(t, os.RemoveAll(dir))
	})
	g.install(t)
	// Gitea writes its secrets into this file.
	must(t, os.WriteFile(filepath.Join(dir, "app.ini"), fmt.Appendf(nil, giteaSettings, dir, s.URL), 0o644))
	handOver(t, filepath.Join(dir, "app.ini"))
	g.run(t, "migrate")
	g.run(t, "admin", "user", "create", "--admin", "--username", "root", "--email", "root@example.com",
		"--password", password, "--must-change-password=false")
	g.start(t)
	for _, u := range users() {
		s.call(
			t,
			basic("root"),
			http.MethodPost,
			"/admin/users",
			object{
				"username":             u,
				"email":                u + "@example.com",
				"password":             password,
				"must_change_password": false,
			},
			nil,
		)
		s.tokens[u] = s.ScopedToken(t, u, "all")
	}
	return s
}

// ScopedToken makes one more token on Gitea.
func (s *Server) ScopedToken(t testing.TB, u User, scopes ...string) string {
	t.Helper()
	var token struct{ SHA1 string }
	s.call(
		t,
		basic(u),
		http.MethodPost,
		"/users/"+string(u)+"/tokens",
		object{"name": fmt.Sprint(scopes), "scopes": scopes},
		&token,
	)
	return token.SHA1
}

// Webhook has Gitea deliver the repository's pushes and pull requests. The content type is json or form.
func (r *Repo) Webhook(url, secret, contentType string) {
	r.t.Helper()
	r.Do(Owner, http.MethodPost, "/hooks", object{
		"type": "gitea", "active": true, "events": []string{"push", "delete", "pull_request"},
		"config": object{"url": url, "secret": secret, "content_type": contentType},
	}, nil)
}

func basic(u User) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(string(u)+":"+password))
}

// install puts the program where its user can reach it.
func (g *gitea) install(t testing.TB) {
	_, here, _, _ := runtime.Caller(0)
	program, err := filepath.EvalSymlinks(filepath.Join(here, "../../../../../.tools/gitea/bin/gitea"))
	if err != nil {
		if program, err = exec.LookPath("gitea"); err != nil {
			t.Fatal("Gitea is not installed; run scripts/ensure.sh gitea")
		}
		program, err = filepath.EvalSymlinks(program)
		must(t, err)
	}
	if target := filepath.Join(g.dir, "gitea"); os.Link(program, target) != nil {
		must(t, exec.Command("cp", program, target).Run())
	}
}

func (g *gitea) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.SysProcAttr = g.dir, g.attributes
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + g.dir, "GITEA_WORK_DIR=" + g.dir, "USER=gitea"}
	return cmd
}

func (g *gitea) run(t testing.TB, args ...string) {
	t.Helper()
	if out, err := g.command(
		"./gitea",
		append([]string{"--config", "app.ini"}, args...)...).CombinedOutput(); err != nil {
		t.Fatalf("gitea %s: %v\n%s", args[0], err, out)
	}
}

func (g *gitea) start(t testing.TB) {
	t.Helper()
	cmd := g.command("sh", "-c", superviseGitea)
	alive, err := cmd.StdinPipe()
	must(t, err)
	must(t, cmd.Start())
	g.running, g.alive = cmd, alive
	Eventually(t, "Gitea answers", func() bool {
		reply := httptest.NewRecorder()
		g.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "http://localhost/api/v1/version", nil))
		return reply.Code == http.StatusOK
	})
}

func (g *gitea) stop(t testing.TB) {
	if g.running != nil {
		must(t, g.alive.Close())
		_ = g.running.Wait() // It ends by its own signal.
		g.running = nil
	}
}

func (*gitea) protect(r *Repo, branch string, p Protection) {
	r.Do(Owner, http.MethodPost, "/branch_protections", object{
		"rule_name":                 branch,
		"required_approvals":        p.Approvals,
		"block_on_rejected_reviews": true,
		"enable_status_check": len(
			p.Checks,
		) > 0,
		"status_check_contexts":    p.Checks,
		"block_on_outdated_branch": p.UpToDate,
	}, nil)
}

func (*gitea) allow(r *Repo, merge, squash, rebase bool) {
	r.Do(Owner, http.MethodPatch, "", object{
		"has_pull_requests": true, "allow_merge_commits": merge, "allow_squash_merge": squash, "allow_rebase": rebase,
	}, nil)
}
