package home

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"syscall"
)

// WritePrivate writes a file that only its user can read, making its directory if need be.
func WritePrivate(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	err := os.WriteFile(path, []byte(content), 0o600)
	if errors.Is(err, syscall.ENOSPC) {
		// Every reader knows what a missing file means, and none what half of one does.
		os.Remove(path)
	}
	return err
}

// Digest stands for any text in a file's name.
func Digest(s string, length int) string {
	sum := sha256.Sum256([]byte(s))
	return hex.EncodeToString(sum[:])[:length]
}
