package cli

import (
	"context"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/codemap"
	"github.com/overlane/overlane/internal/text"
)

func (a settingsCommands) moduleCommand() *cobra.Command {
	list := &cobra.Command{
		Use:     "list",
		Short:   "List the code map",
		Example: `  overlane module list`,
		Args:    cobra.NoArgs,
		RunE: a.inProject(func(ctx context.Context, w *checkout.Workspace, _ []string) error {
			modules, err := w.Client.Modules(ctx)
			return show(a.app, modules, err, a.printModules)
		}),
	}
	remove := &cobra.Command{
		Use:     "remove NAME",
		Short:   "Remove a module",
		Example: `  overlane module remove billing`,
		Args:    cobra.ExactArgs(1),
		RunE: a.inProject(func(ctx context.Context, w *checkout.Workspace, args []string) error {
			modules, err := w.Client.RemoveModule(ctx, args[0])
			return show(a.app, modules, err, func(api.ModuleList) { a.out.line("%s %s", green("removed"), args[0]) })
		}),
	}
	return group("module", "The code map: names for parts of the repository",
		"  overlane module index\n  overlane claim acquire --module billing",
		a.moduleIndexCommand(), list, a.moduleSetCommand(), remove)
}

func (a settingsCommands) moduleIndexCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "index",
		Short: "Build the code map from the checkout",
		Long: `Find Go modules and packages, npm and pnpm workspaces, Cargo members, Python packages, Maven and
Gradle modules, and source directories, skipping what git ignores. Entries made with module set
are kept.`,
		Example: `  overlane module index`,
		Args:    cobra.NoArgs,
		RunE: a.inProject(func(ctx context.Context, w *checkout.Workspace, _ []string) error {
			if err := w.NeedRepo(); err != nil {
				return err
			}
			if w.Repo.Root == "" {
				return api.Fail(api.CodeInvalid, "a bare repository has no files to index; run this in a checkout")
			}
			files, err := w.Repo.Files(ctx)
			if err != nil {
				return err
			}
			found, warnings := codemap.Index(os.DirFS(w.Repo.Root), files)
			a.warn(warnings)
			modules, err := w.Client.IndexModules(ctx, api.ModuleList{Modules: found})
			return show(a.app, modules, err, func(api.ModuleList) {
				a.out.line("%s %s in %s", green("indexed"), text.Count(len(found), "module"),
					text.Count(len(files), "file"))
				a.next("overlane module list")
			})
		}),
	}
}

func (a settingsCommands) moduleSetCommand() *cobra.Command {
	var lists []string
	cmd := &cobra.Command{
		Use:     "set NAME",
		Short:   "Name some paths; the entry wins over the index",
		Example: `  overlane module set billing --paths apps/api/src/billing,docs/billing.md`,
		Args:    cobra.ExactArgs(1),
		RunE: a.inProject(func(ctx context.Context, w *checkout.Workspace, args []string) error {
			scopes, warnings, err := w.ReadScopes(ctx, splitLists(lists), nil)
			if err != nil {
				return err
			}
			a.warn(warnings)
			modules, err := w.Client.SetModule(ctx, api.Module{Name: args[0], Scope: scopes})
			return show(a.app, modules, err, func(api.ModuleList) {
				a.out.line("%s %s to %s", green("set"), args[0], text.Scopes(scopes, 10))
			})
		}),
	}
	cmd.Flags().StringArrayVar(&lists, "paths", nil, "the module's paths, as `a,b`")
	require(cmd, "paths")
	return cmd
}

func (a settingsCommands) printModules(list api.ModuleList) {
	if len(list.Modules) == 0 {
		a.out.line("the code map is empty")
		a.next("overlane module index")
	}
	var rows [][]styled
	for _, m := range list.Modules {
		name, kind := m.Name, string(m.Kind)
		for paths := range slices.Chunk(m.Scope, 3) {
			rows = append(rows, []styled{plain(name), dim(kind), plain(text.Scopes(paths, 3))})
			name, kind = "", ""
		}
	}
	a.out.table([]string{"MODULE", "KIND", "PATHS"}, rows)
}
