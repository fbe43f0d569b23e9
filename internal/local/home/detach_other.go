//go:build !unix

package home

import (
	"errors"
	"os/exec"
)

func startDetached(*exec.Cmd) error {
	return errors.New("it runs on Linux and macOS only; use WSL, or name a team server with OVERLANE_SERVER")
}
