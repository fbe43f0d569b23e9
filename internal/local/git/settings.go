package git

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// settingKeys matches the keys that Open reads, so that no later question about them starts git.
const settingKeys = `^(core\.bare|gc\.auto|overlane\..*|remote\..*\.url|` +
	`branch\..*\.(remote|merge|gh-merge-base)|url\..*\.insteadof)$`

// configEntry is one entry of git's configuration.
type configEntry struct{ Key, Value string }

// settings are in the order in which git read them.
type settings []configEntry

// readSettings also returns the files that hold the configuration, or would if they existed.
func readSettings(ctx context.Context, git runner) (read settings, files []string, err error) {
	out, err := git.lookup(ctx, "config", "-z", "--list", "--show-origin")
	userHome := os.Getenv("HOME")
	files = []string{
		cmp.Or(os.Getenv("GIT_CONFIG_SYSTEM"), "/etc/gitconfig"),
		cmp.Or(os.Getenv("GIT_CONFIG_GLOBAL"), filepath.Join(userHome, ".gitconfig")),
		filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(userHome, ".config")), "git", "config"),
	}
	wanted := regexp.MustCompile(settingKeys)
	// Each entry is "file:PATH" NUL KEY LF VALUE NUL.
	for entry := range slices.Chunk(records(out, '\x00'), 2) {
		key, value, _ := strings.Cut(entry[len(entry)-1], "\n")
		if wanted.MatchString(key) {
			read = append(read, configEntry{key, value})
		}
		file, inFile := strings.CutPrefix(entry[0], "file:")
		if file = absoluteFrom(git.dir, file); inFile {
			files = append(files, file)
		}
		if strings.HasPrefix(key, "include") && strings.HasSuffix(key, ".path") {
			if below, inHome := strings.CutPrefix(value, "~/"); inHome {
				value = filepath.Join(userHome, below)
			}
			files = append(files, absoluteFrom(filepath.Dir(file), value))
		}
	}
	return read, files, err
}

// holdCredentials reports whether a URL may have a password or a token in it, which must not be copied to a file.
func (all settings) holdCredentials() bool {
	return slices.ContainsFunc(all, func(s configEntry) bool {
		both := s.Key + s.Value
		return strings.Contains(both, "http") && strings.ContainsAny(both, "@?")
	})
}

// Setting returns what git's configuration held at Open for core.bare, overlane.*, remote.*.url or
// branch.*.(remote|merge|gh-merge-base), or "". The key is spelled as git prints it, in lower case
// but for a branch's or a remote's name. Of several values the last counts, but of a remote's URLs
// the first, which git fetches from.
func (r *Repo) Setting(key string) (value string) {
	for _, s := range r.settings {
		if s.Key == key && (value == "" || !strings.HasPrefix(key, "remote.")) {
			value = s.Value
		}
	}
	return value
}

// Remotes returns the sorted names of the remotes that had a URL at Open.
func (r *Repo) Remotes() []string {
	var names []string
	for _, s := range r.settings {
		if name, ok := s.subsection("remote"); ok {
			names = append(names, name)
		}
	}
	return sortedSet(names)
}

// subsection returns NAME of a key section.NAME.variable.
func (s configEntry) subsection(section string) (string, bool) {
	rest, ok := strings.CutPrefix(s.Key, section+".")
	if !ok {
		return "", false
	}
	return rest[:strings.LastIndexByte(rest, '.')], true
}

// rewrite applies url.BASE.insteadOf as git does: the longest match wins, and only once.
func (all settings) rewrite(url string) string {
	rewritten, longest := url, -1
	for _, s := range all {
		if base, ok := s.subsection("url"); ok && len(s.Value) > longest && strings.HasPrefix(url, s.Value) {
			rewritten, longest = base+url[len(s.Value):], len(s.Value)
		}
	}
	return rewritten
}

// ProjectNames returns the names that origin gives the project, the better one first. There are two
// when url.BASE.insteadOf sends git to another place than origin's URL says, and none with no origin.
func (r *Repo) ProjectNames() []string {
	if r.Origin == "" {
		return nil
	}
	written := ProjectName(r.Origin)
	names := []string{ProjectName(r.absoluteURL(r.settings.rewrite(r.Setting(originURL)))), written}
	if host, _, _ := strings.Cut(written, "/"); isPublicForge(host) {
		// That is no shorthand. It is being sent to a mirror or an ssh alias, which other clones do not know.
		slices.Reverse(names)
	}
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}
