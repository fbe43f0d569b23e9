package localpg

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
)

const (
	dataName    = "data"
	stagingName = "data.new"
)

// A site is a cluster's directory, open for the time of a Start.
type site struct {
	dir     string
	account account
	// cluster belongs to the account. Going through a Root keeps its symbolic
	// links from leading a privileged caller astray.
	cluster *os.Root
	handle  *os.File // the same directory, for children to inherit
	lock    *os.File
}

func openSite(dir string) (*site, error) {
	if dir == "" {
		return nil, errors.New("no directory is given")
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if err := finishUpgrade(dir); err != nil {
		return nil, err
	}
	s := &site{dir: dir}
	if s.account, err = serverAccount(); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(s.clusterPath(), 0o700); err != nil {
		return nil, err
	}
	if s.cluster, err = os.OpenRoot(s.clusterPath()); err != nil {
		return nil, err
	}
	if s.handle, err = s.cluster.Open("."); err == nil {
		s.account, err = s.account.own(s.cluster)
	}
	if err == nil {
		s.lock, err = os.OpenFile(filepath.Join(dir, "postgres.lock"), os.O_RDWR|os.O_CREATE, 0o600)
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *site) close() {
	s.cluster.Close()
	s.handle.Close()
	s.lock.Close()
}

func (s *site) clusterPath() string { return filepath.Join(s.dir, "cluster") }
func (s *site) logPath() string     { return filepath.Join(s.dir, "postgres.log") }

// command prepares a PostgreSQL program. It and all its descendants inherit
// the lock as descriptor 3, and the cluster's directory as descriptor 4.
func (s *site) command(ctx context.Context, bin, program string, args ...string) *exec.Cmd {
	cmd := s.account.command(ctx, bin, program, args...)
	cmd.ExtraFiles = []*os.File{s.lock, s.handle}
	return cmd
}

// childPath is how a command reaches a name in the cluster's directory. By the
// descriptor it needs no right to the directories above, and neither their
// length nor their spelling matters.
func (s *site) childPath(name string) string {
	if runtime.GOOS == "linux" {
		return "/proc/self/fd/4/" + name
	}
	return filepath.Join(s.clusterPath(), name)
}

// dataVersion returns the major version that wrote the data, or anyVersion if
// there is no data yet.
func (s *site) dataVersion() (int, error) {
	if _, err := s.cluster.Lstat(dataName); errors.Is(err, fs.ErrNotExist) {
		return anyVersion, nil
	}
	text, err := s.cluster.ReadFile(dataName + "/PG_VERSION")
	major := 0
	if err == nil {
		major, err = strconv.Atoi(strings.TrimSpace(string(text)))
	}
	if err != nil {
		return 0, fmt.Errorf("%s is damaged (%w); restore it, or move it away to start with no claims",
			filepath.Join(s.clusterPath(), dataName), err)
	}
	return major, nil
}

// initialise runs initdb under another name, so that the data directory is
// either whole or absent.
func (s *site) initialise(ctx context.Context, bin string, durable bool) error {
	if err := s.cluster.RemoveAll(stagingName); err != nil {
		return err
	}
	args := []string{"-D", s.childPath(stagingName), "-U", superuser, "-E", "UTF8", "--locale=C", "--data-checksums",
		"--auth=reject"}
	if !durable {
		args = append(args, "--no-sync")
	}
	if output, err := s.command(ctx, bin, "initdb", args...).CombinedOutput(); err != nil {
		err = fmt.Errorf("initdb, run as %s in %s: %w\n%s", s.account.name, s.clusterPath(), err, lastLines(output))
		return errors.Join(err, context.Cause(ctx))
	}
	if err := s.cluster.Rename(stagingName, dataName); err != nil {
		return err
	}
	return s.handle.Sync()
}

// writeAccessRules lets in the user who starts the cluster and nobody else.
// The socket's directory sees to that, but for the account that root borrows,
// which other programs may run as too.
func (s *site) writeAccessRules() error {
	method := "trust"
	if s.account.borrowed {
		method = "peer map=owner"
	}
	return errors.Join(s.cluster.WriteFile(dataName+"/pg_hba.conf", []byte("local all all "+method+"\n"), 0o600),
		s.cluster.WriteFile(dataName+"/pg_ident.conf", []byte("owner root "+superuser+"\n"), 0o600))
}
