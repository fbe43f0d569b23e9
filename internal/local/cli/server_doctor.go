package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/git"
)

type health string

const (
	healthy health = "ok"
	warning health = "warning"
	failing health = "failed"
)

type finding struct {
	Name    string `json:"name"`
	Status  health `json:"status"`
	Message string `json:"message"`
	Remedy  string `json:"remedy"`
}

type diagnosis struct {
	OK     bool      `json:"ok"`
	Checks []finding `json:"checks"`
}

func (d *diagnosis) add(name string, status health, message, remedy string) {
	d.OK = d.OK && status != failing
	d.Checks = append(d.Checks, finding{name, status, message, remedy})
}

func (a serverCommands) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "doctor",
		Short:   "Check git, the server, the disk, the token, the project, the clone, the forge and the hooks",
		Long:    "Check the set-up and give a remedy for each problem. Exits 1 if a check failed.",
		Example: `  overlane doctor`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			d := a.diagnose(cmd.Context())
			code := exitOK
			if !d.OK {
				code = exitFailed
			}
			return exitWith(code, show(a.app, d, cmd.Context().Err(), a.printDiagnosis))
		},
	}
}

func (a serverCommands) diagnose(ctx context.Context) *diagnosis {
	d := &diagnosis{OK: true}
	version, err := git.Version(ctx)
	if err == nil {
		err = git.CheckVersion(ctx)
	}
	if err != nil {
		d.add("git", failing, err.Error(), "install git 2.38 or later")
	} else {
		d.add("git", healthy, version, "")
	}
	w, err := checkout.OpenAnywhere(ctx, a.options)
	if err != nil {
		d.add("settings", failing, err.Error(), cmp.Or(a.remedy(ctx, err), "mend that setting"))
		return d
	}
	if !w.Local {
		a.serverURL = w.Client.URL
	}
	a.diagnoseServer(ctx, w, d)
	diagnoseDisk(ctx, w, d)
	diagnoseClone(w, d)
	diagnoseForge(ctx, w.Repo, "", d)
	diagnoseHooks(ctx, w.Repo, d)
	return d
}

func (a serverCommands) remedy(ctx context.Context, err error) string {
	if next := a.asFailure(ctx, err).Next; !strings.HasPrefix(next, string(api.DoDoctor)) {
		return next
	}
	return ""
}

func (a serverCommands) diagnoseServer(ctx context.Context, w *checkout.Workspace, d *diagnosis) {
	where, whereToLook := w.Client.URL, "check the address, and that overlane serve is running there"
	if w.Local {
		where, whereToLook = "local, in "+string(w.Home), "read "+w.Home.Local().LogPath()
	}
	identity, err := w.Client.WhoAmI(ctx)
	if err != nil && a.asFailure(ctx, err).Cause.Code != api.CodeUnauthenticated {
		d.add("server", failing, err.Error(), whereToLook)
		return
	}
	d.add("server", healthy, where, "")
	if err != nil {
		d.add("token", failing, err.Error(), a.remedy(ctx, err))
		return
	}
	d.add("token", healthy, fmt.Sprintf("%s, %s, acting as %s; %s", identity.Principal, identity.Role, identity.Kind,
		tokenStatus(identity.Token).text), "")
	if w.Client.Project == "" {
		d.add("project", warning, "none: this is not a checkout", "run overlane in a checkout, or give --project")
	} else if _, err := w.Client.ShowProject(ctx); err != nil {
		d.add("project", failing, err.Error(), a.remedy(ctx, err))
	} else {
		d.add("project", healthy, w.Client.Project+", as agent "+w.Client.Agent, "")
	}
}

// diagnoseDisk measures the local server's disk. A team server knows only whether its last write failed.
func diagnoseDisk(ctx context.Context, w *checkout.Workspace, d *diagnosis) {
	if w.Local {
		if err := w.Home.Local().CheckRoom(); err != nil {
			d.add("disk", failing, err.Error(), "free some space there")
			return
		}
	}
	if !d.OK {
		return
	}
	if server, _ := w.Client.Server(ctx); server.DiskFull {
		d.add("disk", failing, "the server's last write found its database's disk full", "free some space there")
	}
}

func diagnoseClone(w *checkout.Workspace, d *diagnosis) {
	switch {
	case w.Repo == nil:
	case w.Repo.IsShallow():
		d.add("clone", warning, "it is shallow, so merge checks may fail",
			"git fetch --unshallow origin, or add --fetch to the check")
	default:
		d.add("clone", healthy, "it has the whole history", "")
	}
}

func (a serverCommands) printDiagnosis(d *diagnosis) {
	var rows [][]styled
	for _, f := range d.Checks {
		style := map[health]func(string) styled{healthy: green, warning: yellow, failing: red}[f.Status]
		rows = append(rows, []styled{style(string(f.Status)), plain(f.Name), plain(f.Message)})
		if f.Remedy != "" {
			rows = append(rows, []styled{{}, {}, plain("remedy: " + f.Remedy)})
		}
	}
	a.out.table(nil, rows)
}
