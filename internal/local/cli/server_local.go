package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/home"
	"github.com/overlane/overlane/internal/text"
)

// localStatus is the JSON of the server commands.
type localStatus struct {
	Running bool `json:"running"`
	*api.ServerInfo
	Home string `json:"home"`
	Log  string `json:"log"`
}

func (a serverCommands) serverCommand() *cobra.Command {
	onLocal := func(run func(context.Context, home.Local, localStatus) error) func(*cobra.Command, []string) error {
		return func(cmd *cobra.Command, _ []string) error {
			dir, err := home.Find()
			if err != nil {
				return err
			}
			return run(cmd.Context(), dir.Local(), localStatus{Home: string(dir), Log: dir.Local().LogPath()})
		}
	}
	status := &cobra.Command{
		Use:     "status",
		Short:   "Say whether the local server is running, without starting it",
		Example: `  overlane server status`,
		Args:    cobra.NoArgs,
		RunE: onLocal(func(ctx context.Context, local home.Local, status localStatus) (err error) {
			if address, running := local.Running(); running {
				status.Running, status.ServerInfo = true, &api.ServerInfo{}
				*status.ServerInfo, err = address.Client().Server(ctx)
			}
			return show(a.app, status, err, a.printLocalStatus)
		}),
	}
	stop := &cobra.Command{
		Use:     "stop",
		Short:   "Stop the local server; its claims are kept",
		Example: `  overlane server stop`,
		Args:    cobra.NoArgs,
		RunE: onLocal(func(ctx context.Context, local home.Local, status localStatus) error {
			was, err := local.Stop(ctx)
			return show(a.app, status, err, func(localStatus) {
				if was {
					a.out.line("stopped the local server")
				} else {
					a.out.line("the local server was not running")
				}
			})
		}),
	}
	return group("server", "The local server", "  overlane server status", status, stop, a.upgradeCommand())
}

func (a serverCommands) printLocalStatus(s localStatus) {
	if s.Running {
		a.out.line("the local server is %s: version %s, pid %d, started %s", green("running"), s.Version,
			s.PID, text.Relative(s.Started, time.Now()))
	} else {
		a.out.line("the local server is stopped; the next command that needs it starts it")
	}
	a.out.fields("home", s.Home, "log", s.Log)
}

// upgrades is the JSON of server upgrade.
type upgrades struct {
	Upgraded []home.Upgraded `json:"databases"`
}

func (a serverCommands) upgradeCommand() *cobra.Command {
	result := upgrades{[]home.Upgraded{}}
	options := home.UpgradeOptions{Done: func(u home.Upgraded) { result.Upgraded = append(result.Upgraded, u) }}
	cmd := &cobra.Command{
		Use:   "upgrade",
		Short: "Carry the private Postgres's data over to a newer major version",
		Long: `Stop the local server, and copy its data into the newest Postgres that is installed, or the one
that OVERLANE_POSTGRES_BIN names. The old copy is kept. A team server's private Postgres is
upgraded too, once that server has been stopped.

Only the old major version can read the data. It is looked for, and else downloaded.`,
		Example: `  overlane server upgrade
  overlane server upgrade --from /opt/postgresql-15/bin`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, err := home.Find()
			if err != nil {
				return err
			}
			err = dir.Local().WhileStopped(cmd.Context(), func() error {
				return a.Serve(cmd.Context(), home.ServeOptions{Upgrade: &options})
			})
			return show(a.app, result, err, a.printUpgrades)
		},
	}
	cmd.Flags().StringVar(&options.From, "from", "", "the bin `directory` of the Postgres that wrote the data")
	return cmd
}

func (a serverCommands) printUpgrades(result upgrades) {
	if len(result.Upgraded) == 0 {
		a.out.line("there is no data to upgrade")
	}
	for _, u := range result.Upgraded {
		if u.From == u.To {
			a.out.line("%s is on PostgreSQL %d, and no newer one was found", u.Dir, u.From)
			continue
		}
		a.out.line("%s %s from PostgreSQL %d to %d", green("upgraded"), u.Dir, u.From, u.To)
		a.out.line("the old copy, which you may delete, is %s", u.OldCopy)
	}
}
