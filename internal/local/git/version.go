package git

import (
	"context"
	"fmt"
	"strings"
)

// version is a release of git 2.x or later, as far as features depend on it.
type version struct {
	text         string
	major, minor int
}

const (
	minorWithWriteTree = 38 // merge-tree --write-tree
	minorWithStdin     = 39 // merge-tree --stdin
)

// Version returns the version of the git on PATH, such as "2.39.5".
func Version(ctx context.Context) (string, error) {
	v, err := installedVersion(ctx)
	return v.text, err
}

// CheckVersion says what to do when the git on PATH cannot check merges.
func CheckVersion(ctx context.Context) error {
	v, err := installedVersion(ctx)
	if err != nil {
		return err
	}
	return v.canMerge()
}

func installedVersion(ctx context.Context) (version, error) {
	out, err := runner{env: userEnv()}.text(ctx, "version")
	if err != nil {
		return version{}, err
	}
	return parseVersion(out)
}

// parseVersion reads "git version 2.39.5 (Apple Git-154)" and "git version 2.45.1.windows.1".
func parseVersion(out string) (version, error) {
	var v version
	v.text, _, _ = strings.Cut(strings.TrimPrefix(out, "git version "), " ")
	if _, err := fmt.Sscanf(v.text, "%d.%d", &v.major, &v.minor); err != nil {
		return version{}, fmt.Errorf("cannot read git's version from %q", out)
	}
	return v, nil
}

func (v version) atLeast(minor int) bool {
	return v.major > 2 || v.major == 2 && v.minor >= minor
}

func (v version) canMerge() error {
	if v.atLeast(minorWithWriteTree) {
		return nil
	}
	return fmt.Errorf("git %s is too old to check merges; install git 2.%d or later", v.text, minorWithWriteTree)
}
