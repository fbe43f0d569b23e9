package mcp

import (
	"context"
	"fmt"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/checks"
	"github.com/overlane/overlane/internal/local/claims"
	"github.com/overlane/overlane/internal/local/syncer"
)

const (
	mostChecksShown = 20
	mostFilesShown  = 20
)

type conflictsArguments struct {
	Branch string `json:"branch,omitempty" jsonschema:"Another branch than yours"`
	A      string `json:"a,omitempty" jsonschema:"With b: just these two refs"`
	B      string `json:"b,omitempty"`
	All    bool   `json:"all,omitempty" jsonschema:"Every open pair"`
	Fetch  bool   `json:"fetch,omitempty" jsonschema:"Fetch from origin first"`
	Base   string `json:"base,omitempty"`
	caller
}

func checkConflicts(ctx context.Context, w *checkout.Workspace, a conflictsArguments) (api.Conflicts, error) {
	var (
		result api.Conflicts
		err    error
	)
	options := checks.CheckOptions{Fetch: a.Fetch, Base: a.Base}
	switch pair := a.A != "" || a.B != ""; {
	case pair && a.A != "" && a.B != "" && a.Branch == "" && !a.All:
		result, err = checks.CheckPair(ctx, w, a.A, a.B, options)
	case pair || a.All && a.Branch != "":
		return result, api.Fail(api.CodeInvalid, "give both a and b, or branch, or all, or nothing for your own branch")
	case a.All:
		result, err = checks.CheckAll(ctx, w, options)
	default:
		result, err = checks.CheckBranch(ctx, w, a.Branch, options)
	}
	if err != nil {
		return result, err
	}
	result.Next, result.Warnings = wordNext(&result), append(result.Warnings, news(ctx, w)...)
	return abridge(result), nil
}

// abridge keeps a thousand pairs out of an agent's context.
func abridge(result api.Conflicts) api.Conflicts {
	if total := len(result.Checks); total > mostChecksShown {
		result.Checks = slices.DeleteFunc(result.Checks, func(c api.Check) bool { return c.Result == api.ResultClean })
		result.Warnings = append(result.Warnings,
			fmt.Sprintf("%d of %d pairs are clean and left out; of the rest, at most %d are shown",
				total-len(result.Checks), total, mostChecksShown))
		result.Checks = result.Checks[:min(len(result.Checks), mostChecksShown)]
	}
	for i, c := range result.Checks {
		result.Checks[i].Files = c.Files[:min(len(c.Files), mostFilesShown)]
	}
	return result
}

type readinessArguments struct {
	Claim  api.ClaimID `json:"claim,omitempty" jsonschema:"Judge this claim's branch"`
	Branch string      `json:"branch,omitempty" jsonschema:"Default: yours"`
	Fetch  bool        `json:"fetch,omitempty" jsonschema:"Fetch from origin first"`
	Base   string      `json:"base,omitempty"`
	Wait   bool        `json:"wait,omitempty" jsonschema:"Up to 50s, while others must move"`
	caller
}

func checkReadiness(ctx context.Context, w *checkout.Workspace, a readinessArguments) (api.Readiness, error) {
	if a.Claim != "" && a.Branch != "" {
		return api.Readiness{}, api.Fail(api.CodeInvalid, "give claim or branch, not both")
	}
	request := checks.ReadinessRequest{Claim: a.Claim, Branch: a.Branch, Base: a.Base, Fetch: a.Fetch}
	if a.Wait {
		request.Wait = longestWait
	}
	verdict, err := checks.Readiness(ctx, w, request)
	if err != nil {
		return verdict, err
	}
	forAgent(&verdict)
	verdict.Warnings = append(append(verdict.Warnings, claims.Reminders(ctx, w)...), news(ctx, w)...)
	return verdict, nil
}

func forAgent(verdict *api.Readiness) {
	verdict.Next = wordNext(verdict)
	for i, reason := range verdict.Reasons {
		verdict.Reasons[i].Files = reason.Files[:min(len(reason.Files), mostFilesShown)]
		if reason.Output != "" {
			verdict.Warnings = append(verdict.Warnings, outputIsData)
		}
	}
}

type syncArguments struct {
	Merge bool   `json:"merge,omitempty" jsonschema:"Merge instead"`
	Fetch bool   `json:"fetch,omitempty"`
	Base  string `json:"base,omitempty"`
	caller
}

func syncBranch(ctx context.Context, w *checkout.Workspace, a syncArguments) (api.SyncResult, error) {
	// A call that its client gives up on must not stop git halfway.
	options := syncer.Options{Merge: a.Merge, Fetch: a.Fetch, Base: a.Base, Autostash: true}
	result, err := claims.Sync(context.WithoutCancel(ctx), w, options)
	if err != nil {
		return result, err
	}
	if result.Readiness != nil {
		forAgent(result.Readiness)
	}
	result.Next, result.Warnings = wordNext(&result), append(result.Warnings, warningsOfCaller(ctx)...)
	if result.Outcome == api.SyncConflict {
		result.Next = "resolve the conflicts in files, git add them, and then " + result.Next
	}
	return result, nil
}
