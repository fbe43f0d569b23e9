package claims

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/agenttool"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/local/checks"
	"github.com/overlane/overlane/internal/local/handoff"
	"github.com/overlane/overlane/internal/local/secrets"
	"github.com/overlane/overlane/internal/text"
)

// News tells the agent, once, of its claims that were granted or lost since its last
// call. It is a courtesy beside another request, so a failure is no news.
func News(ctx context.Context, w *checkout.Workspace) []string {
	if !HoldsClaims(w) {
		return nil
	}
	result, _ := Check(ctx, w, nil)
	return result.Warnings
}

// Reminders repeats the breaks that the agent has been told of, until it claims again. Its branch may
// otherwise look ready while no merge check has it. Call it before News, which tells of a break the first time.
func Reminders(ctx context.Context, w *checkout.Workspace) (warnings []string) {
	for _, id := range w.Keys.Broken() {
		// The server may have pruned it, or be another than the one that had it.
		if result, err := w.Client.Show(ctx, id, 0); err == nil {
			warnings = append(warnings, describeLoss(result))
		}
	}
	return warnings
}

func describeLoss(result api.ClaimResult) string {
	return fmt.Sprintf("you no longer hold %s: %s", text.Scopes(result.Claim.Scope, 3), describeEnd(result))
}

func tell(ctx context.Context, w *checkout.Workspace, changed []api.Claim) []string {
	var news []string
	for _, c := range changed {
		if !w.Keys.Note(c) || c.State == api.StateDone {
			continue
		}
		result, err := Show(ctx, w, c.ID)
		if err != nil {
			result = api.ClaimResult{Claim: c}
		}
		if !result.Claim.State.Live() {
			news = append(news, describeLoss(result))
			continue
		}
		news = append(news, fmt.Sprintf("%s has been granted: you now hold %s", c.ID, text.Scopes(c.Scope, 3)))
		for _, h := range result.Handoff {
			news = append(news, adviseHandoff(w, h))
		}
	}
	return news
}

// adviseHandoff names the MCP tool to an agent, whose commands a sandbox may stop.
func adviseHandoff(w *checkout.Workspace, h api.Handoff) string {
	if w.Client.AsAgent && handoff.Syncs(h) {
		return handoff.Describe(h) + "; to bring it in, " + agenttool.Call(api.Run(api.DoSync)) +
			", or outside a sandbox run: " + string(api.DoSync)
	}
	return handoff.Advise(h)
}

// BranchNews is checks.News for an agent that has claimed here. Any other is spared the request.
func BranchNews(ctx context.Context, w *checkout.Workspace, ofOthers bool) []string {
	if _, err := os.Stat(w.Keys.Dir()); err != nil {
		return nil
	}
	return checks.News(ctx, w, ofOthers)
}

func describeEnd(result api.ClaimResult) string {
	return text.Ended(result.Claim, result.Overlaps, time.Now())
}

// SharedName warns, or returns "", if OVERLANE_AGENT makes this worktree and another one agent.
func SharedName(w *checkout.Workspace) string {
	atWork := func(keys secrets.Keyring) bool { return len(keys.Known()) > 0 }
	if checkout.Env("OVERLANE_AGENT") != w.Client.Agent || !slices.ContainsFunc(w.KeysElsewhere(), atWork) {
		return ""
	}
	return "OVERLANE_AGENT names " + w.Client.Agent + ", who also has claims in another worktree, so the two are not " +
		"kept apart; a tool's daemon keeps the environment of the terminal that started it; tell the user to " +
		"unset the variable and restart the tool with its daemon"
}
