package localpg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

const (
	binVariable   = "OVERLANE_POSTGRES_BIN"
	oldestVersion = 15
	anyVersion    = 0
)

// A finder knows where PostgreSQL's programs may be had.
type finder struct {
	chosen   string   // the only directory to try, if set
	chosenBy string   // the setting that names it
	dirs     []string // in order of preference
	mirror   string   // replaces the download's address, if set
	cacheDir string   // replaces the download's usual place, if set
}

func systemFinder() finder {
	f := finder{
		chosen:   os.Getenv(binVariable),
		chosenBy: binVariable,
		dirs:     filepath.SplitList(os.Getenv("PATH")),
		mirror:   os.Getenv("OVERLANE_POSTGRES_MIRROR"),
	}
	for _, pattern := range []string{
		"/usr/lib/postgresql/*/bin", // Debian, Ubuntu
		"/usr/pgsql-*/bin",          // Red Hat
		"/usr/libexec/postgresql*",  // Alpine
		"/usr/lib/postgresql*/bin",  // SUSE
		"/opt/homebrew/opt/postgresql*/bin",
		"/usr/local/opt/postgresql*/bin",
		"/home/linuxbrew/.linuxbrew/opt/postgresql*/bin",
		"/Applications/Postgres.app/Contents/Versions/*/bin",
		"/usr/local/pgsql/bin",
		"/usr/bin",
	} {
		dirs, _ := filepath.Glob(pattern) // fails only on a bad pattern
		slices.Reverse(dirs)              // newest first
		f.dirs = append(f.dirs, dirs...)
	}
	return f
}

// FindBinaries returns the directory of the installed postgres and initdb that
// a new cluster would use: OVERLANE_POSTGRES_BIN, else the first fit one on
// PATH or in a packager's usual place. It downloads nothing; its error has the
// command that installs them.
func FindBinaries(ctx context.Context) (string, error) {
	a, err := serverAccount()
	if err != nil {
		return "", err
	}
	f := systemFinder()
	bin, err := f.find(ctx, a, anyVersion)
	if err != nil && f.chosen == "" {
		return "", fmt.Errorf("%w\n%s", err, f.installAdvice(anyVersion))
	}
	return bin, err
}

func (f finder) find(ctx context.Context, a account, major int) (string, error) {
	if f.chosen != "" {
		bin, err := filepath.Abs(f.chosen)
		if err == nil {
			err = checkBinaries(ctx, a, bin, major)
		}
		if err != nil {
			return "", fmt.Errorf("%s: %w", f.chosenBy, err)
		}
		return bin, nil
	}
	reasons := []error{fmt.Errorf("found no PostgreSQL %d or later", oldestVersion)}
	if major != anyVersion {
		reasons[0] = fmt.Errorf("found no PostgreSQL %d, which wrote the data", major)
	}
	for _, bin := range f.installed() {
		err := checkBinaries(ctx, a, bin, major)
		if err == nil {
			return bin, nil
		}
		reasons = append(reasons, err)
	}
	return "", errors.Join(reasons...)
}

// installed lists the directories that have a postgres, each once.
func (f finder) installed() (bins []string) {
	for _, dir := range f.dirs {
		// A link in a private directory may lead to an installation in an open one.
		program, err := filepath.EvalSymlinks(filepath.Join(dir, "postgres"))
		if bin := filepath.Dir(program); err == nil && filepath.IsAbs(dir) && !slices.Contains(bins, bin) {
			bins = append(bins, bin)
		}
	}
	return bins
}

// newest returns the installed PostgreSQL of the highest major version, or anyVersion if none runs.
func (f finder) newest(ctx context.Context, a account) (bin string, major int) {
	candidates := f.installed()
	if f.chosen != "" {
		chosen, _ := filepath.Abs(f.chosen)
		candidates = []string{chosen}
	}
	for _, candidate := range candidates {
		if found, err := versionIn(ctx, a, candidate); err == nil && found > major {
			bin, major = candidate, found
		}
	}
	return bin, major
}

func checkBinaries(ctx context.Context, a account, bin string, major int) error {
	switch found, err := versionIn(ctx, a, bin); {
	case err != nil:
		return err
	case major != anyVersion && found != major:
		return fmt.Errorf("%s is PostgreSQL %d, but the data needs %d", bin, found, major)
	case found < oldestVersion:
		return fmt.Errorf("%s is PostgreSQL %d, but the oldest that will do is %d", bin, found, oldestVersion)
	}
	return nil
}

// versionIn runs the server as the account will, to learn its major version.
func versionIn(ctx context.Context, a account, bin string) (major int, err error) {
	for _, program := range []string{"postgres", "initdb"} {
		if _, err := exec.LookPath(filepath.Join(bin, program)); err != nil {
			return 0, fmt.Errorf("%s has no program %s", bin, program)
		}
	}
	output, err := a.command(ctx, bin, "postgres", "--version").CombinedOutput()
	if a.borrowed && errors.Is(err, fs.ErrPermission) {
		return 0, fmt.Errorf("PostgreSQL refuses to run as root, and %s cannot reach %s; "+
			"install it outside root's private directories, or run Overlane as an ordinary user", a.name, bin)
	}
	if err != nil {
		return 0, fmt.Errorf("%s/postgres does not run: %w %s", bin, err, lastLines(output))
	}
	_, version, _ := strings.Cut(string(output), "(PostgreSQL) ")
	if _, err := fmt.Sscanf(version, "%d", &major); err != nil {
		return 0, fmt.Errorf("%s/postgres gives its version as %q", bin, output)
	}
	return major, nil
}

// installAdvice gives the command for this machine's package manager.
func (f finder) installAdvice(major int) string {
	version, suffix := "", ""
	if major != anyVersion {
		version = strconv.Itoa(major)
		suffix = "-" + version
	}
	sudo := "sudo "
	if os.Geteuid() == 0 {
		sudo = ""
	}
	command := "brew install postgresql@" + cmp.Or(version, "17")
	for _, manager := range []struct{ program, arguments string }{
		{"apt-get", "install postgresql" + suffix},
		{"dnf", "install postgresql" + version + "-server"},
		{"zypper", "install postgresql" + version + "-server"},
		{"apk", "add postgresql" + version},
		{"pacman", "-S postgresql"},
	} {
		if _, err := exec.LookPath(manager.program); err == nil && runtime.GOOS == "linux" {
			command = sudo + manager.program + " " + manager.arguments
			break
		}
	}
	return fmt.Sprintf("Install it with `%s`, or name its bin directory in %s.", command, f.chosenBy)
}
