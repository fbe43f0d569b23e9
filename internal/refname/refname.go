// Package refname holds the one check of a branch's name, which the checkout and the server share.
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
