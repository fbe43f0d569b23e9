package cli

import (
	"context"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checkout"
	"github.com/overlane/overlane/internal/policy"
)

func (a settingsCommands) ruleCommand() *cobra.Command {
	return group("rule", "Leases, hold limits, caps, overlaps and approvals, for the project or a path",
		"  overlane rule set --preset team",
		a.ruleListCommand(), a.ruleSetCommand(), a.ruleRemoveCommand())
}

func (a settingsCommands) ruleListCommand() *cobra.Command {
	var path string
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the rules",
		Example: `  overlane rule list
  overlane rule list --path db/migrations/0042.sql`,
		Args: cobra.NoArgs,
		RunE: a.inProject(func(ctx context.Context, w *checkout.Workspace, _ []string) error {
			filter, err := w.ReadPathFilter(ctx, path)
			if err != nil {
				return err
			}
			list, err := w.Client.Rules(ctx, filter)
			return show(a.app, list, err, func(l api.RuleList) { a.printRules(l, filter.Path) })
		}),
	}
	cmd.Flags().StringVar(&path, "path", "", "also say what applies to this path")
	return cmd
}

func (a settingsCommands) ruleSetCommand() *cobra.Command {
	var change api.RuleChange
	cmd := &cobra.Command{
		Use:   "set",
		Short: "Make or change a rule",
		Long: `Make or change a rule. What a rule leaves unset comes from the next wider one; "inherit"
in place of a value unsets it again. Granted claims keep their hold limit, and get the new
lease at their next renewal. With --overlap, the overlaps that lie on the path are settled
by the rule and not by the project's policy; --approval does the same for work that touches it.

  preset     lease  hold limit  per agent  per person
  hackathon  30m    2h          1          5
  team       8h     24h         1          5
  org        48h    7d          1          5`,
		Example: `  overlane rule set --preset org
  overlane rule set --path db/migrations/ --lease 10m --hold-limit 1h
  overlane rule set --path db/migrations/ --lease inherit
  overlane rule set --path CHANGES.md --overlap allow
  overlane rule set --path .ci/ --approval person`,
		Args: cobra.NoArgs,
		RunE: a.inProject(func(ctx context.Context, w *checkout.Workspace, _ []string) (err error) {
			if change.Path, err = w.ReadLiteralPath(ctx, change.Path); err != nil {
				return err
			}
			list, err := w.Client.SetRule(ctx, change)
			return show(a.app, list, err, func(l api.RuleList) { a.printRules(l, "") })
		}),
	}
	cmd.Flags().StringVar(&change.Path, "path", "", "a file or directory (default: the whole project)")
	choiceFlag(cmd, &change.Preset, "preset", "start from a preset", policy.Presets()...)
	durationFlag(cmd, &change.Lease, "lease", "how long a grant or a renewal lasts")
	durationFlag(cmd, &change.HoldLimit, "hold-limit", "how long a claim may be held in all")
	countFlag(cmd, &change.PerAgent, "per-agent", "most live claims of one agent")
	countFlag(cmd, &change.PerPerson, "per-person", "most live claims of one principal")
	overlapFlag(cmd, &change.Overlap)
	approvalFlag(cmd, &change.Approval)
	for _, name := range policy.LimitNames() {
		flag := cmd.Flags().Lookup(strings.ReplaceAll(string(name), "_", "-"))
		flag.Value = inheritableValue{flag.Value, name, &change}
	}
	cmd.MarkFlagsOneRequired("preset", "lease", "hold-limit", "per-agent", "per-person", "overlap", "approval")
	return cmd
}

// inheritableValue lets a limit's flag take the word "inherit" too.
type inheritableValue struct {
	pflag.Value
	name   api.LimitName
	change *api.RuleChange
}

func (v inheritableValue) Set(input string) error {
	if !policy.MeansInherit(input) {
		return v.Value.Set(input)
	}
	v.change.Inherit = append(v.change.Inherit, v.name)
	return nil
}

func (a settingsCommands) ruleRemoveCommand() *cobra.Command {
	var path string
	cmd := &cobra.Command{
		Use:     "remove",
		Short:   "Remove a rule",
		Example: `  overlane rule remove --path db/migrations/`,
		Args:    cobra.NoArgs,
		RunE: a.inProject(func(ctx context.Context, w *checkout.Workspace, _ []string) error {
			path, err := w.ReadLiteralPath(ctx, path)
			if err != nil {
				return err
			}
			list, err := w.Client.RemoveRule(ctx, path)
			return show(a.app, list, err, func(l api.RuleList) { a.printRules(l, "") })
		}),
	}
	cmd.Flags().StringVar(&path, "path", "", "the rule's path (default: the whole project's rule)")
	return cmd
}

func (a settingsCommands) printRules(list api.RuleList, askedAbout string) {
	cell := func(value string, set bool) styled {
		if !set {
			return dim("-")
		}
		return plain(value)
	}
	var rows [][]styled
	for _, r := range list.Rules {
		rows = append(rows, []styled{
			plain(policy.DescribePath(r.Path)), cell(r.Lease.String(), r.Lease != 0),
			cell(r.HoldLimit.String(), r.HoldLimit != 0),
			cell(strconv.Itoa(r.PerAgent), r.PerAgent != 0), cell(strconv.Itoa(r.PerPerson), r.PerPerson != 0),
			cell(string(r.Overlap), r.Overlap != ""), cell(string(r.Approval), r.Approval != ""),
		})
	}
	a.out.table([]string{"PATH", "LEASE", "HOLD LIMIT", "PER AGENT", "PER PERSON", "OVERLAP", "APPROVAL"}, rows)
	where := "where no rule for a path applies"
	if askedAbout != "" {
		where = "for " + askedAbout
	}
	effective := policy.Describe(list.Effective)
	if rules, err := policy.NewRules(list.Rules); err == nil && rules.OverlapAt(askedAbout) != "" {
		effective += ", overlap " + string(rules.OverlapAt(askedAbout))
	}
	a.out.line("%s %s", dim(where+":"), effective)
}
