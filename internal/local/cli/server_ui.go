package cli

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
)

func (a serverCommands) uiCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "ui",
		Short: "Open the web app, signed in",
		Long:  "Print a link that signs a browser in, once and within five minutes, and open it with\nBROWSER or the system's opener. With --json it only prints.",
		Example: `  overlane ui
  overlane ui --json`,
		Args: cobra.NoArgs,
		RunE: a.inProject(func(ctx context.Context, w *checkout.Workspace, _ []string) error {
			link, err := w.Client.SignInLink(ctx)
			link.URL = a.serverURL + link.URL
			return show(a.app, link, err, func(api.SignInLink) {
				a.out.line("%s", link.URL)
				if err := openBrowser(link.URL); err != nil {
					a.notice("open the link yourself; it works once, within five minutes")
				}
			})
		}),
	}
}

func openBrowser(url string) error {
	opener := map[string]string{"darwin": "open", "windows": "explorer"}[runtime.GOOS]
	return exec.Command(cmp.Or(os.Getenv("BROWSER"), opener, "xdg-open"), url).Start()
}
