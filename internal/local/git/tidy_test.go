package git

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/overlane/overlane/internal/local/gittest"
)

func TestOnlyTheTemporaryDirectoriesOfDeadProcessesAreSwept(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	live, discard, err := tempDir("merge")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(discard)
	dead, foreign := filepath.Join(os.TempDir(), "overlane-merge-1"), filepath.Join(os.TempDir(), "overlane-notes")
	left := map[string]string{"overlane-merge-1/" + inUse: "", "overlane-notes/a": ""}
	if err := writeFiles(os.TempDir(), left); err != nil {
		t.Fatal(err)
	}
	if sweepTempDirs(time.Now().Add(-time.Hour)); !exists(dead) {
		t.Error("a directory was swept before its maker could lock it")
	}
	if sweepTempDirs(time.Now().Add(time.Hour)); exists(dead) || !exists(live) || !exists(foreign) {
		t.Errorf("dead: %v, live: %v, foreign: %v", exists(dead), exists(live), exists(foreign))
	}
}

func TestObjectsThatNoRefReachesArePackedAndKept(t *testing.T) {
	r := gittest.New(t)
	var blobs strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&blobs, "blob\ndata 4\n%04d\n", i)
	}
	must(r.Try(blobs.String(), "-c", "fastimport.unpackLimit=2000", "fast-import"))
	t.Setenv("GIT_CONFIG_PARAMETERS", "'gc.auto=0'")
	open(t, r).packObjects(t.Context())
	equal(t, "packed against the user's wish", strings.Contains(r.Git("count-objects", "-v"), "in-pack: 0"), true)

	t.Setenv("GIT_CONFIG_PARAMETERS", "'gc.auto=6700'")
	// A git commit that is killed can leave this.
	r.Write(files{".git/objects/maintenance.lock": ""})
	open(t, r).packObjects(t.Context())
	counted := r.Git("count-objects", "-v")
	equal(t, counted, strings.HasPrefix(counted, "count: 0") && strings.Contains(counted, "in-pack: 1000"), true)
}
