package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/text"
)

func (a settingsCommands) projectCommand() *cobra.Command {
	list := &cobra.Command{
		Use:     "list",
		Short:   "List the projects that you belong to",
		Example: `  overlane project list`,
		Args:    cobra.NoArgs,
		RunE: a.anywhere(func(ctx context.Context, w *checkout.Workspace, _ []string) error {
			projects, err := w.Client.Projects(ctx)
			return show(a.app, projects, err, a.printProjects)
		}),
	}
	export := &cobra.Command{
		Use:     "export",
		Short:   "Print the policy, rules and modules as JSON",
		Example: `  overlane project export > overlane.json`,
		Args:    cobra.NoArgs,
		RunE: a.inProject(func(ctx context.Context, w *checkout.Workspace, _ []string) error {
			export, err := w.Client.Export(ctx)
			if err != nil {
				return err
			}
			return writeJSON(a.Out, export)
		}),
	}
	return group("project", "Create, copy and delete projects", "  overlane project create github.com/acme/shop",
		a.projectCreateCommand(), list, a.projectConnectCommand(), export,
		a.projectImportCommand(), a.projectEraseCommand(), a.projectDeleteCommand())
}

func (a settingsCommands) printProjects(l api.ProjectList) {
	var rows [][]styled
	for _, p := range l.Projects {
		rows = append(rows, []styled{plain(p.Name), plain(string(p.Provider)),
			plain(text.Relative(p.CreatedAt, time.Now()))})
	}
	if a.out.table([]string{"PROJECT", "PROVIDER", "CREATED"}, rows); len(rows) == 0 {
		a.out.line("no projects")
	}
}

func providerFlag(cmd *cobra.Command, c *api.Connection) {
	choiceFlag(cmd, &c.Provider, "provider",
		"a forge also takes webhooks, signed with OVERLANE_WEBHOOK_SECRET or a new secret",
		api.Providers()...)
	c.WebhookSecret = checkout.Env("OVERLANE_WEBHOOK_SECRET")
}

// nameProject lets an argument stand in for --project.
func nameProject(w *checkout.Workspace, args []string) error {
	if len(args) == 1 {
		w.Client.Project = checkout.ProjectName(args[0])
	}
	if w.Client.Project == "" {
		return api.Fail(api.CodeInvalid, "name the project, or run this in its checkout").Run("overlane project list")
	}
	return text.Name("project", w.Client.Project)
}

func (a settingsCommands) projectCreateCommand() *cobra.Command {
	var connection api.Connection
	cmd := &cobra.Command{
		Use:   "create [NAME]",
		Short: "Create a project",
		Long: "Create a project. Named after its origin URL, which is the default in a checkout, it is\n" +
			"found by every clone with no configuration.",
		Example: `  overlane project create
  overlane project create github.com/acme/shop --provider github`,
		Args: cobra.MaximumNArgs(1),
		RunE: a.anywhere(func(ctx context.Context, w *checkout.Workspace, args []string) error {
			if err := nameProject(w, args); err != nil {
				return err
			}
			project, err := w.Client.CreateProject(ctx,
				api.ProjectRequest{Name: w.Client.Project, Connection: connection})
			return show(a.app, project, err, func(p api.Project) {
				a.printProject(w, "created", p)
				a.next("overlane token create --for NAME --project " + api.ShellWord(p.Name))
			})
		}),
	}
	providerFlag(cmd, &connection)
	return cmd
}

func (a settingsCommands) projectConnectCommand() *cobra.Command {
	var connection api.Connection
	cmd := &cobra.Command{
		Use:     "connect",
		Short:   "Change the provider, or replace the webhook secret",
		Example: `  overlane project connect --provider github`,
		Args:    cobra.NoArgs,
		RunE: a.inProject(func(ctx context.Context, w *checkout.Workspace, _ []string) error {
			project, err := w.Client.Connect(ctx, connection)
			return show(a.app, project, err, func(p api.Project) { a.printProject(w, "connected", p) })
		}),
	}
	providerFlag(cmd, &connection)
	require(cmd, "provider")
	return cmd
}

func (a settingsCommands) printProject(w *checkout.Workspace, verb string, p api.Project) {
	a.out.line("%s %s", green(verb), bold(p.Name))
	if p.WebhookPath != "" {
		events := "push, pull_request"
		if p.Provider == api.ProviderGitea {
			events += ", delete"
		}
		a.out.fields("webhook URL", w.Client.URL+p.WebhookPath, "events", events,
			"secret", p.WebhookSecret+" (shown only now)")
	}
}

func (a settingsCommands) projectImportCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "import [FILE]",
		Short: "Replace the policy, rules and modules with an export",
		Long: "Replace the policy, rules and modules with those of an export, read from standard input\n" +
			"if FILE is - or absent. One bad entry refuses the whole import.",
		Example: `  overlane project import overlane.json
  overlane project export --project old | overlane project import --project new`,
		Args: cobra.MaximumNArgs(1),
		RunE: a.inProject(func(ctx context.Context, w *checkout.Workspace, args []string) error {
			export, err := a.readExport(cmp.Or(append(args, "-")...))
			if err != nil {
				return err
			}
			export, err = w.Client.Import(ctx, export)
			return show(a.app, export, err, func(e api.Export) {
				a.out.line("%s the policy, %s and %s", green("imported"), text.Count(len(e.Rules), "rule"),
					text.Count(len(e.Modules), "module"))
			})
		}),
	}
}

func (a settingsCommands) readExport(name string) (export api.Export, err error) {
	source := a.In
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return export, api.Fail(api.CodeInvalid, "%v", err)
		}
		defer file.Close()
		source = file
	} else if _, typing := a.terminal(); typing {
		return export, api.Fail(api.CodeInvalid, "name the file to import, or pipe it in").
			Run("overlane project import", "FILE")
	}
	// A file may be indented, and in UTF-16, and still fit in a request.
	const largestFile = 8 * api.MaxBodyBytes
	data, err := io.ReadAll(io.LimitReader(source, largestFile))
	if len(data) == largestFile {
		return export, api.Fail(api.CodeTooLarge, "%s is too large; the limit on a request is %d MiB",
			name, api.MaxBodyBytes>>20)
	}
	if err == nil {
		err = text.DecodeJSON(text.FromFile(data), &export)
	}
	if err != nil {
		return export, api.Fail(api.CodeInvalid, "%s: %v", name, err)
	}
	return export, nil
}

func (a settingsCommands) projectEraseCommand() *cobra.Command {
	var (
		path string
		yes  bool
	)
	cmd := &cobra.Command{
		Use:   "erase",
		Short: "Take a file whose content was purged out of every claim",
		Long: `Take this path out of the claims that name exactly it. They keep their other paths, and a
claim with no other is released. Claims on a directory or a glob around it stay, and no file
is touched.`,
		Example: `  overlane project erase --path config/leaked.env`,
		Args:    cobra.NoArgs,
		RunE: a.inProject(func(ctx context.Context, w *checkout.Workspace, _ []string) error {
			path, err := w.ReadLiteralPath(ctx, path)
			if err == nil {
				err = a.confirmUnless(ctx, yes, fmt.Sprintf("Take %s out of every claim?", path))
			}
			if err != nil {
				return err
			}
			released, err := w.Client.Erase(ctx, path)
			return show(a.app, released, err, func(l api.ClaimList) {
				a.printClaims(l.Claims, "no live claim names "+path)
			})
		}),
	}
	cmd.Flags().StringVar(&path, "path", "", "the purged file")
	require(cmd, "path")
	cmd.Flags().BoolVar(&yes, "yes", false, "do not ask for confirmation")
	return cmd
}

func (a settingsCommands) projectDeleteCommand() *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use:     "delete [NAME]",
		Short:   "Delete a project with its claims, tokens and history",
		Example: `  overlane project delete github.com/acme/old-shop`,
		Args:    cobra.MaximumNArgs(1),
		RunE: a.anywhere(func(ctx context.Context, w *checkout.Workspace, args []string) error {
			if err := nameProject(w, args); err != nil {
				return err
			}
			if err := a.confirmUnless(ctx, yes,
				fmt.Sprintf("Delete %s with all its claims, tokens and history?", w.Client.Project)); err != nil {
				return err
			}
			project, err := w.Client.DeleteProject(ctx)
			return show(a.app, project, err, func(p api.Project) { a.out.line("%s %s", green("deleted"), p.Name) })
		}),
	}
	cmd.Flags().BoolVar(&yes, "yes", false, "do not ask for confirmation")
	return cmd
}
