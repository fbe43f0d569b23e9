package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/claims"
	"github.com/overlane/overlane/internal/local/handoff"
	"github.com/overlane/overlane/internal/text"
	"github.com/spf13/cobra"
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
	const mostShown = 5
	now := time.Now()
	var pairs []string
	section := func(name string, count int, line func(i int) string) {
		for i := range min(count, mostShown) {
			pairs, name = append(pairs, name, line(i)), ""
		}
		if count > mostShown {
			pairs = append(pairs, "", fmt.Sprintf("and %d more", count-mostShown))
		}
	}
	a.out.line("%s has %s", bold(s.Agent), text.Count(len(s.Claims), "live claim"))
	section("claims", len(s.Claims), func(i int) string {
		c := s.Claims[i]
		return fmt.Sprintf("%s %s on %s, ends %s", c.ID, c.State, text.Scopes(c.Scope, 3),
			text.Relative(c.ExpiresAt, now))
	})
	section("waiting on you", len(s.Waiting), func(i int) string {
		c := s.Waiting[i]
		return fmt.Sprintf("%s for %s, asked %s", text.Holder(c.Holder, c.Task), text.Scopes(c.Scope, 3),
			text.Relative(c.RequestedAt, now))
	})
	section("you wait for", len(s.WaitsFor), func(i int) string { return describeOverlap(s.WaitsFor[i], now) })
	section("hand-off", len(s.Handoff), func(i int) string { return handoff.Describe(s.Handoff[i]) })
	if a.out.fields(pairs...); s.Readiness != nil {
		a.printVerdict(*s.Readiness)
	}
	a.warn(s.Warnings)
	a.next(s.Next)
}
