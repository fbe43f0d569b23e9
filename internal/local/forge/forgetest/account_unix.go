//go:build unix

package forgetest

import (
	"os"
	"os/user"
	"strconv"
	"syscall"
	"testing"
)

// handOver gives a directory to the user who is to run Gitea, which refuses to run as root.
func handOver(t testing.TB, dir string) *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{Setsid: true}
	if os.Geteuid() == 0 {
		nobody, err := user.Lookup("nobody")
		must(t, err)
		uid, err := strconv.Atoi(nobody.Uid)
		must(t, err)
		gid, err := strconv.Atoi(nobody.Gid)
		must(t, err)
		must(t, os.Chown(dir, uid, gid))
		attributes.Credential = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	}
	return attributes
}
