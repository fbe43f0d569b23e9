package cli

import (
	"cmp"
	"net"
	"time"

	"github.com/spf13/cobra"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/home"
)

type serving struct {
	URL        string `json:"url"`
	AdminToken string `json:"admin_token,omitempty"`
}

func (a serverCommands) serveCommand() *cobra.Command {
	var options home.ServeOptions
	retention := api.Duration(home.DefaultRetention)
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run a team server",
		Long: `Run a team server: the API, the web app, MCP over HTTP, /healthz, /readyz and /metrics.
Any number of them may share one database.

The first start makes an administrator, whose token is OVERLANE_ADMIN_TOKEN or else is
generated and printed once.`,
		Example: `  overlane serve --database-url postgres://overlane@db/overlane
  overlane serve --listen :443 --tls-cert cert.pem --tls-key key.pem`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if _, _, err := net.SplitHostPort(options.Listen); err != nil {
				return api.Invalid("--listen", "%q is not like 127.0.0.1:7420 or :443", options.Listen)
			}
			// Less would prune evidence that open branches still rest on.
			if options.Retention = time.Duration(retention); options.Retention < 8*24*time.Hour {
				return api.Invalid("--retention", "must be at least 8d")
			}
			options.DatabaseURL = cmp.Or(options.DatabaseURL, checkout.Env("OVERLANE_DATABASE_URL"))
			options.AdminToken, options.JSONLog = checkout.Env("OVERLANE_ADMIN_TOKEN"), a.json
			options.Ready = a.printServing
			return a.Serve(cmd.Context(), options)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Listen, "listen", "127.0.0.1:7420", "the `address` to listen on")
	flags.StringVar(&options.DatabaseURL, "database-url", "",
		"Postgres `URL` (or OVERLANE_DATABASE_URL; default: a private Postgres)")
	flags.StringVar(&options.TLSCert, "tls-cert", "", "serve HTTPS with the certificate chain in this PEM `file`")
	flags.StringVar(&options.TLSKey, "tls-key", "", "the certificate's key `file`")
	flags.BoolVar(&options.ResetAdmin, "reset-admin", false, "replace the administrator's token, as at the first start")
	durationFlag(cmd, &retention, "retention", "how long to keep activity, ended claims and evidence")
	flags.BoolVar(&options.Local, "local", false, "be the user's local server")
	must(flags.MarkHidden("local"))
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	return cmd
}

func (a serverCommands) printServing(url, adminToken string) {
	// With nobody reading standard output, the server still serves.
	_ = show(a.app, serving{url, adminToken}, nil, func(serving) {
		if a.out.line("listening on %s", url); adminToken != "" {
			a.out.line("administrator token, shown only now: %s", adminToken)
		}
	})
}
