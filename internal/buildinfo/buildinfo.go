// Package buildinfo says which build of Overlane this is.
package buildinfo

import (
	"os"
	"runtime"
	"runtime/debug"
	"time"

	"golang.org/x/mod/semver"

	"github.com/overlane/overlane/migrations"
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
	// Schema is the version of the database that this build needs.
	Schema int `json:"schema"`
}

// Current describes the running binary.
func Current() Build {
	b := Build{Version: "dev", Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
	b.Schema = migrations.Latest()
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

// NewerThan orders builds by schema, then by version where both have one, and otherwise by time. A time
// proves least, since copying a binary changes it, and no build can serve a newer one's database.
func (b Build) NewerThan(other Build) bool {
	if b.Schema != other.Schema {
		return b.Schema > other.Schema
	}
	order := semver.Compare(b.Version, other.Version)
	if order != 0 && semver.IsValid(b.Version) && semver.IsValid(other.Version) {
		return order > 0
	}
	return b.Time.After(other.Time)
}
