// Package buildinfo says which build of Overlane this is.
package buildinfo

import (
	"os"
	"runtime"
	"runtime/debug"
	"time"

	"golang.org/x/mod/semver"
)

// version is set by the linker in a release build.
var version string

// Build identifies one binary.
type Build struct {
	Version string `json:"version"`
	Commit  string `json:"commit"`
	// Time is the commit's, or the binary's own when it was not built from a clean commit.
	Time     time.Time `json:"built_at"`
	Go       string    `json:"go"`
	Platform string    `json:"platform"`
}

// Current describes the running binary.
func Current() Build {
	b := Build{Version: "dev", Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
	settings := map[string]string{}
	if info, ok := debug.ReadBuildInfo(); ok {
		if semver.IsValid(info.Main.Version) {
			b.Version = info.Main.Version
		}
		for _, s := range info.Settings {
			settings[s.Key] = s.Value
		}
	}
	if version != "" {
		b.Version = version
	}
	b.Commit = settings["vcs.revision"]
	if settings["vcs.modified"] == "false" {
		b.Time, _ = time.Parse(time.RFC3339, settings["vcs.time"])
	} else if path, err := os.Executable(); err == nil {
		if file, err := os.Stat(path); err == nil {
			b.Time = file.ModTime().UTC().Truncate(time.Second)
		}
	}
	return b
}

// NewerThan orders builds by version where both have one, and otherwise by time.
func (b Build) NewerThan(other Build) bool {
	if order := semver.Compare(b.Version, other.Version); order != 0 && semver.IsValid(b.Version) && semver.IsValid(other.Version) {
		return order > 0
	}
	return b.Time.After(other.Time)
}
