package cli

import (
	"cmp"
	"context"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/checks"
	"github.com/overlane/overlane/internal/local/claims"
	"github.com/overlane/overlane/internal/text"
	"github.com/spf13/cobra"
)

// usualWait is short, so that whoever follows the advice to wait gets to do something else in between.
const usualWait = 20 * time.Second

func (a mergeCommands) readinessCommand() *cobra.Command {
	var (
		request checks.ReadinessRequest
		format  outputFormat
		wait    bool
		timeout api.Duration
	)
	cmd := &cobra.Command{
		Use:   "readiness",
		Short: "Say whether a branch is ready to merge",
		Long: `Say whether a branch is ready to merge, from the recorded checks at the current heads.
With no flag it judges what is checked out, also on a detached HEAD.

Exits 0 when ready, 5 on a conflict or a failed verify, 3 when the claim has ended, and 6 otherwise.`,
		Example: `  overlane claim readiness
  overlane claim readiness --branch feat/billing --fetch --peers ahead
  overlane claim readiness --wait --timeout 10m`,
		Args: cobra.NoArgs,
		RunE: a.inProject(func(ctx context.Context, w *checkout.Workspace, _ []string) error {
			if wait || timeout != 0 {
				request.Wait = cmp.Or(time.Duration(timeout), usualWait)
			}
			verdict, err := checks.Readiness(ctx, w, request)
			if verdict.Warnings = withNews(ctx, w, verdict.Warnings, err); err == nil && format == formatGitHub {
				a.reword(&verdict)
				err = a.annotateReadiness(verdict)
			}
			return exitWith(exitForVerdict(verdict), show(a.app, verdict, err, func(r api.Readiness) {
				a.printVerdict(r)
				a.warn(r.Warnings)
				a.next(r.Next)
			}))
		}),
	}
	a.claimFlag(cmd, &request.Claim, false, "judge the branch of the claim with this `id`")
	cmd.Flags().StringVar(&request.Branch, "branch", "", "judge this branch, claimed or not")
	cmd.Flags().BoolVar(&wait, "wait", false,
		"check what has moved, and go on looking while it is for somebody else to act")
	durationFlag(cmd, &timeout, "timeout", "stop waiting after this long (default 20s)")
	cmd.MarkFlagsMutuallyExclusive("claim", "branch")
	baseFlag(cmd, &request.Base)
	peersFlag(cmd, &request.Peers)
	fetchFlag(cmd, &request.Fetch)
	formatFlag(cmd, &format)
	return cmd
}

// withNews adds that the agent has lost a claim, or been granted one, since its last call.
func withNews(ctx context.Context, w *checkout.Workspace, warnings []string, err error) []string {
	if err != nil {
		return warnings
	}
	return append(append(warnings, claims.Reminders(ctx, w)...), claims.News(ctx, w)...)
}

func exitForVerdict(verdict api.Readiness) exitCode {
	exits := map[api.ReasonCode]exitCode{
		api.ReasonConflict: exitRefused, api.ReasonVerifyFailed: exitRefused, api.ReasonEnded: exitEnded,
	}
	var codes []exitCode
	for _, reason := range verdict.Reasons {
		codes = append(codes, exitNotYet, exits[reason.Code])
	}
	return worst(codes...)
}

func (a *app) printVerdict(r api.Readiness) {
	const mostReasons = 8
	verdict := green("ready")
	if r.LandedIn != "" && r.Ready {
		verdict = green("landed")
	} else if !r.Ready {
		verdict = red("not ready")
	}
	a.out.line("%s %s", verdict, text.Side(r.Branch))
	var pairs, unchecked []string
	var output string
	for _, reason := range r.Reasons {
		if output = cmp.Or(reason.Output, output); reason.Code == api.ReasonUnchecked && len(r.Reasons) > mostReasons {
			unchecked = append(unchecked, reason.With)
		} else {
			pairs = append(pairs, string(reason.Code), reason.Message)
		}
	}
	if e := r.Entry; e != nil && r.LandedIn == "" && (e.State != api.EntryWorking || e.Action != nil) {
		pairs = append(pairs, "queue", string(e.State)+": "+e.Branch+" "+e.Reason)
	}
	a.out.fields(append(pairs, string(api.ReasonUnchecked), text.List(unchecked, 6), "against", listSides(r.Covers))...)
	a.printOutput(output)
}

func listSides(sides []api.Side) string {
	names := make([]string, len(sides))
	for i, side := range sides {
		names[i] = text.Side(side)
	}
	return text.List(names, 6)
}
