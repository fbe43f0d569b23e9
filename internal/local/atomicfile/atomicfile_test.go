package atomicfile_test

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/overlane/overlane/internal/local/atomicfile"
)

func TestAReaderSeesOneWholeContentAndNoDraftStays(t *testing.T) {
	const size = 1 << 16
	path := filepath.Join(t.TempDir(), "note")
	var writing sync.WaitGroup
	for _, letter := range "abcd" {
		writing.Go(func() {
			for range 10 {
				if err := atomicfile.Replace(path, []byte(strings.Repeat(string(letter), size)), 0o640); err != nil {
					t.Error(err)
				}
				if read, _ := os.ReadFile(
					path,
				); len(read) != size ||
					strings.Trim(string(read), string(read[:1])) != "" {
					t.Errorf("read %d bytes that are no one content", len(read))
				}
			}
		})
	}
	writing.Wait()
	left, _ := os.ReadDir(filepath.Dir(path))
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o640 || len(left) != 1 {
		t.Errorf("the directory has %v, and the file is %v (%v)", left, info, err)
	}
}
