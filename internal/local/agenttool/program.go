package agenttool

import (
	"context"
	"os/exec"
	"path/filepath"
)

// Program returns the runner of any other program, named by a path from the current directory or found on PATH.
// It has no conversation to resume and no hooks, and succeeds by exiting 0.
func Program(name string) Runner {
	path, err := exec.LookPath(name)
	if err == nil {
		// It is run from a worktree.
		path, err = filepath.Abs(path)
	}
	return program{path: path, missing: err}
}

// tryLater is EX_TEMPFAIL, by which a program says that its provider is down.
const tryLater = 75

type program struct {
	path    string
	missing error
}

func (p program) Check(context.Context, Job) error {
	if p.missing != nil {
		return notReady(
			"the command cannot be run: %v; name one executable file, and put its arguments after --",
			p.missing,
		)
	}
	return nil
}

func (program) Files() []File { return nil }

func (p program) Command(ctx context.Context, job Job) *exec.Cmd {
	return job.conversation(ctx, p.path, job.Arguments)
}

func (program) Judge(exit Exit) (o Outcome) {
	switch exit.Code {
	case 0:
		return o.as(Succeeded, "")
	case tryLater:
		return o.as(Unavailable, "it asked to be run again later")
	}
	return o.cutShort(exit)
}

func (program) ReportsCost() bool { return false }
