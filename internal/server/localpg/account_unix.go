//go:build unix

package localpg

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"strconv"
	"syscall"
)

func serverAccount() (account, error) {
	if os.Geteuid() != 0 {
		return account{name: "the current user"}, nil
	}
	for _, name := range []string{"postgres", "nobody"} {
		u, err := user.Lookup(name)
		if err != nil {
			continue
		}
		uid, errUID := strconv.Atoi(u.Uid)
		gid, errGID := strconv.Atoi(u.Gid)
		return account{"the user " + name, true, uid, gid}, errors.Join(errUID, errGID)
	}
	return account{}, errors.New("PostgreSQL refuses to run as root, " +
		"and there is no user postgres or nobody to run it as; add one with: useradd --system postgres")
}

// own returns the account for a cluster's directory. Root keeps to the user
// who has it, and gives a new one, or one that root restored, to a.
func (a account) own(cluster *os.Root) (account, error) {
	if !a.borrowed {
		return a, nil
	}
	info, err := cluster.Stat(".")
	if err != nil {
		return a, err
	}
	if owner, ok := info.Sys().(*syscall.Stat_t); ok && owner.Uid != 0 {
		if int(owner.Uid) != a.uid {
			a = account{fmt.Sprintf("user %d", owner.Uid), true, int(owner.Uid), int(owner.Gid)}
		}
		return a, nil
	}
	err = fs.WalkDir(cluster.FS(), ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		return cluster.Lchown(name, a.uid, a.gid)
	})
	if err != nil {
		return a, err
	}
	// Last, so that an interrupted hand-over is repeated.
	return a, cluster.Lchown(".", a.uid, a.gid)
}

// processAttributes gives the process a session of its own, so that Ctrl-C
// reaches the caller alone, which stops the database last.
func (a account) processAttributes() *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{Setsid: true}
	if a.borrowed {
		attributes.Credential = &syscall.Credential{Uid: uint32(a.uid), Gid: uint32(a.gid)}
	}
	return attributes
}

// tryLock takes a lock that lasts until every copy of the descriptor, in this
// process and its descendants, is closed.
func tryLock(f *os.File) (bool, error) {
	err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return false, nil
	}
	return err == nil, os.NewSyscallError("flock "+f.Name(), err)
}
