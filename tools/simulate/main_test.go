package main

import (
	"context"
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/overlane/overlane/internal/local/cli"
	"github.com/overlane/overlane/internal/server/daemon"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"overlane": func() {
		os.Exit(cli.Run(context.Background(), os.Args[1:],
			cli.Environment{In: os.Stdin, Out: os.Stdout, Err: os.Stderr, Serve: daemon.Run}))
	}})
}

func TestOnlyClaimsWithHandoffAvoidConflicts(t *testing.T) {
	t.Setenv("GORACE", "atexit_sleep_ms=0")
	outcomes, err := scenario{program: "overlane", agents: 10, hotFiles: 4, seed: 1}.compare()
	if err != nil || len(outcomes) != 3 {
		t.Fatal(outcomes, err)
	}
	// Branches that start from one commit land cleanly only if they share no file.
	for _, o := range outcomes[:2] {
		if o.conflicts < 6 || o.kept == o.made {
			t.Errorf("ten agents on four files: %+v", o)
		}
	}
	if o := outcomes[2]; o.conflicts != 0 || o.kept != o.made || o.handoffs < 6 {
		t.Errorf("with hand-off: %+v", o)
	}
}

func TestClaimsOnLinesAvoidConflictsWithFewerHandoffs(t *testing.T) {
	t.Setenv("GORACE", "atexit_sleep_ms=0")
	outcomes, err := scenario{program: "overlane", agents: 8, hotFiles: 1, lines: 200, seed: 1}.compare()
	if err != nil || len(outcomes) != 3 {
		t.Fatal(outcomes, err)
	}
	unclaimed, lines, files := outcomes[0], outcomes[1], outcomes[2]
	if unclaimed.conflicts == 0 || lines.conflicts+files.conflicts != 0 || lines.kept != lines.made {
		t.Errorf("the conflicts are wrong: %+v", outcomes)
	}
	if lines.handoffs == 0 || lines.handoffs >= files.handoffs {
		t.Errorf("%d hand-offs by line and %d by file", lines.handoffs, files.handoffs)
	}
}
