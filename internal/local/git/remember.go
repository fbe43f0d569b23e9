package git

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/overlane/overlane/internal/local/atomicfile"
)

// remembered is an answer of git's, with the files that it rests on and their stamp from before git read them.
type remembered[T any] struct {
	Answer T
	Files  []string
	Stamp  string
}

// remember spares the commands that run at every edit their git processes. It returns the answer
// kept at path if the question and the answer's files are unchanged, and otherwise asks. The files are
// compared and never interpreted, so every answer is git's own. ask returns no files to have nothing kept.
func remember[T any](path, question string, ask func() (answer T, files []string, err error)) (T, error) {
	kept := readRemembered[T](path)
	before := stamp(question, kept.Files)
	if kept.Stamp == before {
		return kept.Answer, nil
	}
	answer, files, err := ask()
	if err != nil || len(files) == 0 {
		return answer, err
	}
	// A file that was not stamped may have changed since git read it. The next call stamps it.
	if !slices.Equal(files, kept.Files) {
		before = ""
	}
	// Where nothing can be written, or Overlane has no directory yet, git is asked every time.
	_ = writeRemembered(path, remembered[T]{answer, files, before})
	return answer, nil
}

// readRemembered trusts only the user's own file, as git trusts only the user's own repository.
func readRemembered[T any](path string) (kept remembered[T]) {
	if info, err := os.Stat(path); err != nil || !ownedByUser(info) {
		return kept
	}
	if data, _ := os.ReadFile(path); json.Unmarshal(data, &kept) != nil {
		return remembered[T]{}
	}
	return kept
}

func writeRemembered[T any](path string, kept remembered[T]) error {
	data, err := json.Marshal(kept)
	if err != nil {
		return err
	}
	// JSON garbles a name that is not UTF-8.
	var reread remembered[T]
	if err := json.Unmarshal(data, &reread); err != nil || !reflect.DeepEqual(reread, kept) {
		return err
	}
	return atomicfile.Replace(path, data, 0o600)
}

// stamp digests the content of each file, or its absence.
func stamp(question string, files []string) string {
	const largestRead = 64 << 10
	digest := sha256.New()
	_, _ = io.WriteString(digest, question)
	for _, name := range files {
		switch info, err := os.Stat(name); {
		case err != nil || !info.Mode().IsRegular():
			fmt.Fprintf(digest, "\x00%s is absent", name)
		case info.Size() > largestRead:
			fmt.Fprintf(digest, "\x00%s %d %d", name, info.Size(), info.ModTime().UnixNano())
		default:
			content, err := os.ReadFile(name)
			fmt.Fprintf(digest, "\x00%s %v %s", name, err, content)
		}
	}
	return hex.EncodeToString(digest.Sum(nil))
}

// refFiles lists the files that say where some refs are, however git stores them.
func refFiles(commonDir string, refs ...string) []string {
	files := []string{filepath.Join(commonDir, "packed-refs"), filepath.Join(commonDir, "reftable", "tables.list")}
	for _, ref := range refs {
		files = append(files, filepath.Join(commonDir, ref))
	}
	return files
}
