//go:build unix

package acceptance

import (
	"bytes"
	"encoding/json"
	"flag"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/gittest"
	"github.com/overlane/overlane/internal/server/localpg"
	"github.com/overlane/overlane/internal/server/pgtest"
)

var record = flag.String("record", "", "first write what this version stores to testdata/compat/NAME.txtar")

// The commands whose output a release records beside its data.
var storedViews = []string{"claim list --all", "activity --limit 1000", "project export", "project list", "token list"}

// failedVerifyView shows an open branch and the evidence against it, which the first release did not have.
const failedVerifyView = "claim readiness --branch failing --json"

// queueViews show a hold, an approval, a failed run and its output, which the first two releases did not have.
var queueViews = []string{"queue --json", "queue log --branch failing --json"}

// Each archive holds what one release stored: a dump of its database, a checkout's identity
// and secrets, a saved login and an export. Its comment is the time of the dump.
func TestWhatAReleaseStoredOpensWhole(t *testing.T) {
	if *record != "" {
		t.Run("record", recordRelease)
		return
	}
	archives, err := filepath.Glob("testdata/compat/*.txtar")
	if err != nil || len(archives) == 0 {
		t.Fatalf("found no release: %v", err)
	}
	for _, path := range archives {
		t.Run(filepath.Base(path), func(t *testing.T) { openRelease(t, path) })
	}
}

func openRelease(t *testing.T, path string) {
	archive, err := txtar.ParseFile(path)
	check(t, err)
	files := map[string][]byte{}
	for _, f := range archive.Files {
		files[f.Name] = f.Data
	}
	database := pgtest.Database(t)
	db, err := pgx.Connect(t.Context(), database)
	check(t, err)
	defer db.Close(t.Context())
	_, err = db.Exec(t.Context(), string(files["database.sql"]))
	check(t, err)
	dumped, err := time.Parse(time.RFC3339, strings.TrimSpace(string(archive.Comment)))
	check(t, err)
	pgtest.Advance(t, database, time.Until(dumped))

	u, repo := newUser(t)
	url, stop, err := serveTeam(database)
	check(t, err)
	t.Cleanup(stop)
	for name, data := range files {
		if strings.HasPrefix(name, ".git/") {
			repo.Write(gittest.Files{name: strings.TrimSuffix(string(data), "\n")})
		}
	}
	check(t, os.MkdirAll(u.local.Path(".."), 0o700))
	check(t, os.WriteFile(u.local.Path("..", "logins.json"),
		bytes.ReplaceAll(files["logins.json"], []byte("SERVER"), []byte(url)), 0o600))
	u = u.with("OVERLANE_SERVER="+url, "OVERLANE_PROJECT=shop")

	for _, view := range storedViews {
		expectWithin(t, view, files[view], []byte(u.run(0, strings.Fields(view+" --json")...).stdout))
	}
	if earlier, recorded := files[failedVerifyView]; recorded {
		now := u.in(t.TempDir()).run(5, strings.Fields(failedVerifyView)...)
		now.says(t, "verify_failed")
		expectWithin(t, failedVerifyView, earlier, []byte(now.stdout))
	}
	for _, view := range queueViews {
		if earlier, recorded := files[view]; recorded {
			expectWithin(t, view, earlier, []byte(u.in(t.TempDir()).run(0, strings.Fields(view)...).stdout))
		}
	}
	// The queue, the secrets, the evidence and the counters go on from where they were.
	last := decode[api.ClaimList](t, output{stdout: string(files["claim list --all"])}).Claims
	u.run(0, "claim", "release", "--task", "holding")
	next := decode[api.ClaimResult](t, u.run(0, "claim", "wait", "--agent", "waiter", "--timeout", "0", "--json")).Claim
	if fresh := u.acquire(0, "fresh.go"); fresh.Seq != int64(len(last)+1) || fresh.Fence != next.Fence+1 ||
		next.Fence != int64(len(last)) {
		t.Errorf("after %d claims came %+v and %+v", len(last), next, fresh)
	}
	u.in(t.TempDir()).run(5, "claim", "readiness", "--branch", "finished")
	repo.Write(gittest.Files{"export.json": string(files["project export"])})
	u.run(0, "project", "import", "export.json")
}

// expectWithin holds a JSON value to an earlier one, which may have had fewer keys.
func expectWithin(t *testing.T, where string, earlier, now json.RawMessage) {
	var (
		earlierObject, object map[string]json.RawMessage
		earlierList, list     []json.RawMessage
	)
	switch {
	case json.Unmarshal(earlier, &earlierObject) == nil && json.Unmarshal(now, &object) == nil && earlierObject != nil:
		for key, value := range earlierObject {
			expectWithin(t, where+"."+key, value, object[key])
		}
	case json.Unmarshal(earlier, &earlierList) == nil && json.Unmarshal(now, &list) == nil &&
		len(list) == len(earlierList):
		for i := range list {
			expectWithin(t, where+"."+strconv.Itoa(i), earlierList[i], list[i])
		}
	case !bytes.Equal(earlier, now):
		t.Errorf("%s was %s, and is %s", where, earlier, now)
	}
}

func recordRelease(t *testing.T) {
	u, repo := newUser(t)
	database := pgtest.Database(t)
	admin := u.onTeam(database).with("OVERLANE_PROJECT=shop")
	admin.run(0, "project", "create", "--provider", "github")
	u = admin.with("OVERLANE_TOKEN=")
	url := decode[struct{ Server string }](t, admin.run(0, "whoami", "--json")).Server
	login := u.command("login")
	login.Stdin = strings.NewReader(admin.run(0, "token", "create", "--for", "pat", "--role", "owner").stdout)
	check(t, login.Run())
	storeLinesAndLandings(u, repo)
	storeEveryState(u, repo)
	u.run(0, "queue", "hold", "--branch", "finished", "--reason", "for review")
	u.atTerminal(0, "y\n", "queue", "approve", "--branch", "finished")

	archive := &txtar.Archive{Comment: []byte(time.Now().UTC().Add(time.Second).Format(time.RFC3339) + "\n")}
	add := func(name string, data []byte, err error) {
		check(t, err)
		archive.Files = append(archive.Files, txtar.File{Name: name, Data: data})
	}
	for _, view := range storedViews {
		add(view, []byte(u.run(0, strings.Fields(view+" --json")...).stdout), nil)
	}
	add(failedVerifyView, []byte(u.in(t.TempDir()).run(5, strings.Fields(failedVerifyView)...).stdout), nil)
	for _, view := range queueViews {
		shown := u.in(t.TempDir()).run(0, strings.Fields(view)...).stdout
		add(view, regexp.MustCompile(`(?m)^ *"as_of".*\n`).ReplaceAll([]byte(shown), nil), nil)
	}
	logins, err := os.ReadFile(u.local.Path("..", "logins.json"))
	add("logins.json", bytes.ReplaceAll(logins, []byte(url), []byte("SERVER")), err)
	check(t, fs.WalkDir(os.DirFS(repo.Dir), ".git/overlane", func(name string, entry fs.DirEntry, err error) error {
		// What is remembered of git's answers names this machine's paths, and is asked again when it is missing.
		if err == nil && !entry.IsDir() && entry.Name() != "opened.json" && entry.Name() != "base-file.json" {
			data, err := os.ReadFile(repo.Path(name))
			add(name, data, err)
		}
		return err
	}))
	binaries, err := localpg.FindBinaries(t.Context())
	check(t, err)
	dump, err := exec.Command(filepath.Join(binaries, "pg_dump"), "--inserts", "--no-owner", database).Output()
	// Only psql reads its own commands; comments and blank lines are just bulk.
	add("database.sql", regexp.MustCompile(`(?m)^(\\.*|--.*|)\n`).ReplaceAll(dump, nil), err)
	check(t, os.WriteFile("testdata/compat/"+*record+".txtar", txtar.Format(archive), 0o644))
}

// storeLinesAndLandings stores what came after the first release.
func storeLinesAndLandings(u user, repo *gittest.Repo) {
	repo.Commit(gittest.Files{"lines.txt": "1\n2\n3\n4\n5\n"})
	repo.Branch("failing", "main", gittest.Files{"failing.txt": "\n"})
	repo.Branch("landing", "main", gittest.Files{"landing.txt": "\n"})
	u.acquire(0, "landing.txt", "--task", "landing")
	u.run(0, "claim", "release", "--done")
	repo.Git("switch", "-q", "main")
	u.run(0, "rule", "set", "--path", "CHANGES.md", "--overlap", "allow")
	u.run(0, "claim", "open", "--branch", "failing")
	u.run(0, "claim", "land", "--branch", "landing", "--verify", "true")
	u.run(5, "claim", "land", "--branch", "failing", "--verify", "echo checking; test ! -e failing.txt")
	u.acquire(0, "--lines", "lines.txt:2-3", "--agent", "liner")
	u.run(5, "claim", "acquire", "lines.txt", "--agent", "refused", "--no-queue")
}

// storeEveryState stores what the first release could, with commands that it has.
func storeEveryState(u user, repo *gittest.Repo) {
	for _, line := range []string{
		"policy set --queue-timeout 6h", "rule set --lease 2h", "rule set --path db --preset org", "module set " +
			"billing --paths src/billing/,docs/*.md",
		"token create --for ci --kind ci --expires 30d", "token create --for gone", "token revoke --for gone",
		"claim acquire released.go --task released", "claim release",
		"claim acquire expired.go --agent gone --ttl 1s", "claim acquire expired.go --task after --wait", "claim " +
			"release",
	} {
		u.run(0, strings.Fields(line)...)
	}
	broken := u.acquire(0, "broken.go", "--agent", "stuck")
	u.atTerminal(0, "y\n", "claim", "break", "--claim", string(broken.ID), "--reason", "stuck")
	repo.Branch("finished", "main", gittest.Files{"a.go": "finished\n"})
	repo.Git("switch", "-q", "main")
	repo.Commit(gittest.Files{"a.go": "moved\n"})
	u.acquire(0, "a.go", "--task", "finished", "--branch", "finished")
	u.run(0, "claim", "release", "--done")
	u.run(5, "claim", "conflicts", "--all")
	u.acquire(0, "--module", "billing", "--task", "holding", "--label", "naïve 日本語", "--mode", "shared")
	u.acquire(6, "--glob", "src/**/[a-c]*.go", "--agent", "waiter")
}
