package git

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestOnlyTheTemporaryDirectoriesOfDeadProcessesAreSwept(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	live, discard, err := tempDir("merge")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(discard)
	dead, foreign := filepath.Join(os.TempDir(), "overlane-merge-1"), filepath.Join(os.TempDir(), "overlane-notes")
	if err := writeFiles(os.TempDir(), map[string]string{"overlane-merge-1/" + inUse: "", "overlane-notes/a": ""}); err != nil {
		t.Fatal(err)
	}
	if sweepTempDirs(time.Now().Add(-time.Hour)); !exists(dead) {
		t.Error("a directory was swept before its maker could lock it")
	}
	if sweepTempDirs(time.Now().Add(time.Hour)); exists(dead) || !exists(live) || !exists(foreign) {
		t.Errorf("dead: %v, live: %v, foreign: %v", exists(dead), exists(live), exists(foreign))
	}
}
