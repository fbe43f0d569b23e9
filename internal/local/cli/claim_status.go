package cli

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/claims"
	"github.com/overlane/overlane/internal/local/handoff"
	"github.com/overlane/overlane/internal/text"
)

func (a claimCommands) statusCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "status",
		Short: "Show where this agent stands, and what to do next",
		Long: `Show this agent's claims, who waits on them, what it waits for, whether its branch is ready,
and the next command. It exits 0 whatever it finds.`,
		Example: `  overlane status`,
		Args:    cobra.NoArgs,
		RunE: a.inProject(func(ctx context.Context, w *checkout.Workspace, _ []string) error {
			status, err := claims.Status(ctx, w)
			return show(a.app, status, err, a.printStatus)
		}),
	}
}

func (a claimCommands) printStatus(s api.Status) {
	now := time.Now()
	held := firstFew(s.Claims, func(c api.Claim) string {
		return fmt.Sprintf("%s %s on %s, ends %s", c.ID, c.State, text.Scopes(c.Scope, 3),
			text.Relative(c.ExpiresAt, now))
	})
	waiting := firstFew(s.Waiting, func(c api.Claim) string {
		return fmt.Sprintf("%s for %s, asked %s", text.Holder(c.Holder, c.Task), text.Scopes(c.Scope, 3),
			text.Relative(c.RequestedAt, now))
	})
	awaited := firstFew(s.WaitsFor, func(o api.Overlap) string { return describeOverlap(o, now) })
	a.out.line("%s has %s", bold(s.Agent), text.Count(len(s.Claims), "live claim"))
	a.out.fields(slices.Concat(
		listField("claims", held),
		listField("waiting on you", waiting),
		listField("you wait for", awaited),
		listField("hand-off", firstFew(s.Handoff, handoff.Describe)),
	)...)
	if s.Readiness != nil {
		a.printVerdict(*s.Readiness)
	}
	a.warn(s.Warnings)
	a.next(s.Next)
}
