package runner

import (
	"context"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/forge/hosts"
	"github.com/overlane/overlane/internal/local/git"
)

// shell runs a command line so that nothing it starts outlasts it. The context's end counts as a timeout.
func shell(ctx context.Context, line, dir string, job Job, out io.Writer) Result {
	cmd := exec.CommandContext(ctx, "sh", "-c", line)
	endAll, err := Tether(cmd, 0)
	if err != nil {
		return ended(api.RunBroken, "starting the command: %v", err)
	}
	// With a pipe of our own, Run does not wait for a child that was left running with the output open.
	output, input, err := os.Pipe()
	if err != nil {
		endAll()
		return ended(api.RunBroken, "starting the command: %v", err)
	}
	defer output.Close()
	copied := make(chan struct{})
	go func() {
		defer close(copied)
		_, _ = io.Copy(out, output)
	}()
	cmd.Env, _ = splitEnvironment()
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, input, input
	cmd.Env = append(cmd.Env, "PWD="+dir, "OVERLANE_BASE="+job.Base.Ref,
		"OVERLANE_BASE_COMMIT="+string(job.Base.Commit), "OVERLANE_BRANCHES="+strings.Join(job.Branches, " "),
		"OVERLANE_RUN="+job.ID)
	err = cmd.Run()
	endAll()
	input.Close()
	// Only a process that has left the group, such as a build daemon, can still have the pipe open.
	giveUp := time.AfterFunc(2*time.Second, func() { output.Close() })
	<-copied
	giveUp.Stop()

	switch {
	case cmd.ProcessState != nil && cmd.ProcessState.Success():
		return Result{Outcome: api.RunPassed}
	case ctx.Err() != nil:
		return ended(api.RunTimedOut, "%v", context.Cause(ctx))
	case cmd.ProcessState == nil:
		return ended(api.RunBroken, "starting the command: %v", err)
	}
	return ended(api.RunFailed, "%s", cmd.ProcessState)
}

// splitEnvironment takes out Overlane's and the forges' credentials, since a command runs whatever the branches hold.
func splitEnvironment() (env, secrets []string) {
	forgeTokens := hosts.TokenVariables()
	for _, entry := range git.OutsideEnv() {
		name, value, _ := strings.Cut(entry, "=")
		name = strings.ToUpper(name)
		own := strings.HasPrefix(name, "OVERLANE_") && slices.ContainsFunc([]string{"TOKEN", "SECRET", "DATABASE_URL"},
			func(end string) bool { return strings.HasSuffix(name, end) })
		if own || slices.Contains(forgeTokens, name) {
			secrets = append(secrets, value)
		} else {
			env = append(env, entry)
		}
	}
	return env, secrets
}
