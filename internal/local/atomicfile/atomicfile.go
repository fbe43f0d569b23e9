// Package atomicfile replaces a file in one step.
package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Replace gives a file a new content. A reader never sees half of it, and a kill, a full disk or a power cut leaves the
// old one whole. A kill may also leave a draft beside it, whose name begins with a dot.
func Replace(path string, content []byte, mode fs.FileMode) error {
	draft, err := os.CreateTemp(filepath.Dir(path), ".overlane-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(content)
	if err := errors.Join(err, draft.Sync(), draft.Close(), os.Chmod(draft.Name(), mode)); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
