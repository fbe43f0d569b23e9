//go:build !unix

package forgetest

import (
	"syscall"
	"testing"
)

func handOver(testing.TB, string) *syscall.SysProcAttr { return nil }
