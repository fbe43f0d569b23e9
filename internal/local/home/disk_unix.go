//go:build linux || darwin

package home

import "syscall"

// freeBytes is the room that an unprivileged user has, as Postgres always is.
func freeBytes(dir string) (free uint64, known bool) {
	var disk syscall.Statfs_t
	if syscall.Statfs(dir, &disk) != nil || disk.Blocks == 0 {
		return 0, false
	}
	if outOfInodes := disk.Files > 0 && disk.Ffree == 0; outOfInodes {
		return 0, true
	}
	return disk.Bavail * uint64(disk.Bsize), true
}
