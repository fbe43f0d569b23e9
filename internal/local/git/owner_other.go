//go:build !unix

package git

import "os"

func ownedByUser(os.FileInfo) bool { return false }
