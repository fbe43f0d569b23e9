package cli

import (
	"github.com/spf13/cobra"

	"github.com/overlane/overlane/internal/local/mcp"
)

func (a agentCommands) mcpCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve MCP on standard input and output",
		Long: `Serve MCP on standard input and output, for a coding tool to start. The tools are
claim_path, wait_claim, renew_claim, release_claim, list_claims, check_conflicts,
check_readiness and sync_branch. overlane setup adds this command to a tool's configuration.`,
		Example: `  overlane mcp
  overlane mcp --dir ~/src/shop`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options := a.options
			// Calls run side by side, and a printer is not for sharing.
			options.Notify = func(notice string) { newApp(a.Environment).notice(notice) }
			// Standard output belongs to the protocol.
			a.json = false
			if err := mcp.ServeStdio(cmd.Context(), a.In, a.Out, options); cmd.Context().Err() == nil {
				return err
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&a.options.Dir, "dir", "", "the checkout's `directory` (default: the current one)")
	return cmd
}
