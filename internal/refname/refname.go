// Package refname holds the checks of a branch's name and of an object's id, which the checkout and the server share.
package refname

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// CheckBranch refuses a name that git would not give a branch, by the rules of git check-ref-format.
// Of the names that git takes, it refuses only those that JSON cannot carry.
func CheckBranch(name string) error {
	if !utf8.ValidString(name) {
		return fmt.Errorf("the branch name %q is not valid UTF-8; rename the branch", name)
	}
	bad := name == "HEAD" || strings.HasPrefix(name, "-") || strings.HasSuffix(name, ".") ||
		strings.Contains(name, "..") || strings.Contains(name, "@{") ||
		strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || strings.ContainsRune("\x7f~^:?*[\\", r) })
	for part := range strings.SplitSeq(name, "/") {
		bad = bad || part == "" || part[0] == '.' || strings.HasSuffix(part, ".lock")
	}
	if bad {
		return fmt.Errorf("%q is not a valid branch name", name)
	}
	return nil
}

// IsID reports whether a text is the full id of a commit or another object, in SHA-1 or SHA-256.
func IsID[S ~string](id S) bool {
	return (len(id) == 40 || len(id) == 64) && strings.Trim(string(id), "0123456789abcdef") == ""
}
