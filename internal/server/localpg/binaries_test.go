//go:build unix

package localpg

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// openDir is a directory that the account of a root's cluster can enter.
func openDir(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("/tmp", "localpg-test-")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	must(t, os.Chmod(dir, 0o755))
	dir, err = filepath.EvalSymlinks(dir)
	must(t, err)
	return dir
}

// pretend fills dir with programs that only know their version.
func pretend(t *testing.T, dir, version string) string {
	t.Helper()
	for _, program := range []string{"postgres", "initdb"} {
		must(t, os.WriteFile(filepath.Join(dir, program),
			[]byte("#!/bin/sh\necho 'postgres (PostgreSQL) "+version+"'\n"), 0o755))
	}
	return dir
}

func TestFindChoosesByVersion(t *testing.T) {
	a, err := serverAccount()
	must(t, err)
	v14, v18, v16 := pretend(t, openDir(t), "14.9"), pretend(t, openDir(t), "18beta1"), pretend(t, openDir(t),
		"16.2 (Debian)")
	f := finder{dirs: []string{openDir(t), v14, v18, v16}}
	for major, want := range map[int]string{anyVersion: v18, 16: v16} {
		if got, err := f.find(t.Context(), a, major); got != want {
			t.Errorf("version %d: got %s, %v; want %s", major, got, err, want)
		}
	}
	_, err = f.find(t.Context(), a, 17)
	wantError(t, err, "no PostgreSQL 17", v16+" is PostgreSQL 16")

	t.Setenv(binVariable, v14)
	_, err = FindBinaries(t.Context())
	wantError(t, err, binVariable, "the oldest that will do is 15")
}

func TestRootIsToldOfBinariesOutOfReach(t *testing.T) {
	private := pretend(t, openDir(t), "16.2")
	must(t, os.Chmod(private, 0o700))
	t.Setenv(binVariable, private)
	_, err := FindBinaries(t.Context())
	if os.Geteuid() == 0 {
		wantError(t, err, "cannot reach "+private)
	} else {
		must(t, err)
	}
}

func TestDownload(t *testing.T) {
	requested := make(chan string, 10)
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requested <- filepath.Base(r.URL.Path)
		_, _ = io.WriteString(w, "not the pinned build")
	}))
	defer mirror.Close()
	f := finder{mirror: mirror.URL, cacheDir: openDir(t)}

	var log strings.Builder
	_, err := start(t.Context(), Options{Dir: t.TempDir(), Log: &log}, f)
	wantError(t, err, "found no PostgreSQL", "SHA-256 mismatch", "Install it with `")
	if !strings.Contains(log.String(), "downloading") || len(requested) != 1 {
		t.Fatalf("%d requests, and the log says %q", len(requested), log.String())
	}

	// No mirror of ours can pass the checksum, so lay out what a download leaves.
	asset := <-requested
	name, sum := strings.TrimSuffix(asset, ".tar.gz"), pinnedSum(t, asset)
	entry := filepath.Join(f.cacheDir, name+"-"+sum[:16])
	want := filepath.Join(entry, name, "bin")
	must(t, os.MkdirAll(want, 0o700))
	pretend(t, want, "17.11")
	must(t, os.WriteFile(filepath.Join(entry, ".complete"), []byte(sum), 0o600))
	a, err := serverAccount()
	must(t, err)
	if got, err := f.findOrDownload(t.Context(), a, 17, io.Discard); got != want || len(requested) > 0 {
		t.Errorf("got %s, %v after %d requests; want %s from the cache", got, err, len(requested), want)
	}
}

func pinnedSum(t *testing.T, asset string) string {
	t.Helper()
	dir, err := exec.Command(
		"go",
		"list",
		"-m",
		"-f",
		"{{.Dir}}",
		"github.com/fergusstrange/embedded-postgres/v2",
	).Output()
	must(t, err)
	text, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(dir)), "internal", "binaries", "manifest.json"))
	must(t, err)
	var pins map[string]struct{ SHA256 string }
	must(t, json.Unmarshal(text, &pins))
	return pins[asset].SHA256
}
