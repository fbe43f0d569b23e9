package home

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"

	"github.com/overlane/overlane/internal/local/atomicfile"
)

// WritePrivate replaces a file that only its user can read, making its directory if need be.
func WritePrivate(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomicfile.Replace(path, []byte(content), 0o600)
}

// Digest stands for any text in a file's name.
func Digest(s string, length int) string {
	sum := sha256.Sum256([]byte(s))
	return hex.EncodeToString(sum[:])[:length]
}
