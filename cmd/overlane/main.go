// Overlane lets people, CI jobs and coding agents who share a git repository claim the
// paths that they will change, and learn before merging whether their branches collide.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/overlane/overlane/internal/local/cli"
	"github.com/overlane/overlane/internal/server/daemon"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal asks for a tidy end; the second gets the usual, abrupt one.
	context.AfterFunc(ctx, stop)
	os.Exit(cli.Run(ctx, os.Args[1:], cli.Environment{In: os.Stdin, Out: os.Stdout, Err: os.Stderr, Serve: daemon.Run}))
}
