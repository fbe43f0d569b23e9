package text

import (
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// FromFile returns a file's text without a byte order mark, as UTF-8 if the mark said UTF-16.
func FromFile(data []byte) []byte {
	// Neither transformer fails: what cannot be decoded becomes U+FFFD.
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return decoded
}
