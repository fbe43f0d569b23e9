package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/overlane/overlane/internal/local/forge"
	"github.com/overlane/overlane/internal/local/forge/hosts"
	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/internal/text"
)

// diagnoseForge looks at the project's base, or else at the forge's default branch.
func diagnoseForge(ctx context.Context, repo *git.Repo, base string, d *diagnosis) {
	if repo == nil {
		return
	}
	settings := hosts.Configured(repo, cmp.Or(base, "main"))
	if settings.Kind == "" {
		return
	}
	f, _, err := hosts.Open(ctx, settings)
	if err == nil {
		err = describeForge(ctx, f, base, d)
	}
	if refusal, ok := errors.AsType[*forge.Refusal](err); ok {
		d.add("forge", failing, refusal.Reason, cmp.Or(refusal.Remedy, "check git config overlane.forge and the token"))
	} else if err != nil {
		d.add("forge", failing, err.Error(), "check git config overlane.forgeUrl, or try again later")
	}
}

func describeForge(ctx context.Context, f *forge.Forge, base string, d *diagnosis) error {
	access, err := f.Access(ctx)
	if err != nil {
		return err
	}
	base = cmp.Or(base, access.DefaultBranch)
	rules, err := f.Rules(ctx, base)
	if err != nil {
		return err
	}
	user, err := f.User(ctx)
	if err != nil {
		return err
	}
	who := f.Name + " takes the token"
	if user != "" {
		who += " as " + user
	}
	switch methods := forge.Methods(access, rules); {
	case len(access.Missing) > 0:
		lacks := strings.Join(access.Missing, " and ")
		d.add("forge", failing, who+", but it lacks "+lacks, "use a token that has that")
	case rules.Barred != "":
		d.add("forge", failing, who+", but it cannot merge into "+base+": "+rules.Barred, "change that on the forge")
	case len(methods) == 0:
		d.add("forge", failing, who+", but allows no method on "+base, "allow merge, squash or rebase there")
	default:
		d.add("forge", healthy, fmt.Sprintf("%s, who may merge into %s by %s", who, base,
			strings.Join(asStrings(methods), ", ")), "")
	}
	describeProtection(base, rules, d)
	return nil
}

func describeProtection(base string, rules forge.Rules, d *diagnosis) {
	if !rules.Protected {
		d.add("protection", warning, base+" has none, so what was never verified can reach it",
			"protect it on the forge, and require the check "+forge.QueueCheck)
		return
	}
	required := base + " requires " + text.Count(rules.Approvals, "approval")
	if rules.FreshApprovals > 0 {
		required += fmt.Sprintf(" (%d since the last push)", rules.FreshApprovals)
	}
	if required += " and " + text.Count(len(rules.Checks), "check"); len(rules.Checks) > 0 {
		required += ": " + strings.Join(rules.Checks, ", ")
	}
	if len(rules.Unjudged) > 0 {
		required += "; other rules show only when a merge is refused: " + strings.Join(rules.Unjudged, ", ")
	}
	if d.add("protection", healthy, required, ""); rules.UpToDate {
		d.add("protection", warning, "a branch must be up to date, so its checks run again after each landing",
			"turn that rule off and require the check "+forge.QueueCheck+", which is set on the merged result")
	}
}
