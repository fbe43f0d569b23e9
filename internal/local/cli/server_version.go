package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/overlane/overlane/internal/buildinfo"
)

func (a serverCommands) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Show the build",
		Example: `  overlane version`,
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return show(a.app, buildinfo.Current(), nil, func(b buildinfo.Build) {
				a.out.line("overlane %s", b.Version)
				a.out.fields("commit", b.Commit, "built", b.Time.Format(time.RFC3339), "with", b.Go+" for "+b.Platform)
			})
		},
	}
}
