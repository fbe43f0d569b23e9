package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/scope"
	"github.com/overlane/overlane/internal/text"
)

func baseFlag(cmd *cobra.Command, target *string) {
	cmd.Flags().StringVar(target, "base", "",
		"the `branch` on which the work is to land (default: the branch's own base, else the project's)")
}

func fetchFlag(cmd *cobra.Command, target *bool) {
	cmd.Flags().BoolVar(target, "fetch", false,
		"first fetch the base and the branches from the remote, and complete a shallow clone")
}

func peersFlag(cmd *cobra.Command, target *api.Peers) {
	choiceFlag(cmd, target, "peers", "which open branches can block: all, those ahead that can land, or none",
		api.PeersAll, api.PeersAhead, api.PeersNone)
}

func linesFlag(cmd *cobra.Command, target *[]string) {
	cmd.Flags().StringArrayVar(target, "lines", nil,
		"lines of a file as it is here now, as `PATH:FROM-TO` or PATH:LINE; repeatable")
}

func splitLists(lists []string) (paths []string) {
	for _, list := range lists {
		paths = append(paths, scope.SplitList(list)...)
	}
	return paths
}

// claimFlag adds --claim, and completes it with the ids of live claims.
func (a *app) claimFlag(cmd *cobra.Command, target *api.ClaimID, onlyMine bool, usage string) {
	cmd.Flags().StringVar((*string)(target), "claim", "", usage)
	a.complete(cmd, "claim", func(ctx context.Context, w *checkout.Workspace) (choices []string) {
		list, _ := w.Client.Claims(ctx, api.ClaimFilter{Mine: onlyMine, Limit: api.MaxListedClaims})
		for _, c := range list.Claims {
			choices = append(choices, cobra.CompletionWithDesc(text.Escape(string(c.ID)),
				text.Escape(c.Task+": "+text.Scopes(c.Scope, 2))))
		}
		return choices
	})
}
