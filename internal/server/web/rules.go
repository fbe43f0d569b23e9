package web

import (
	"cmp"
	"errors"
	"net/url"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/policy"
)

type rulesPage struct {
	frame
	Policy api.Policy
	// Rules also answers the question about a path, if one was asked.
	Rules api.RuleList
	// Overlap is the policy on that path.
	Overlap  api.OverlapPolicy
	Defaults api.Limits
	Presets  []preset
	// ProjectRule is the whole project's rule as a form sends back what it has shown.
	ProjectRule string
}

type preset struct {
	Name api.Preset
	api.Limits
}

// overlapChoice explains an overlap policy.
type overlapChoice struct {
	Value         api.OverlapPolicy
	Name, Meaning string
}

// OverlapChoices lists the overlap policies.
func (rulesPage) OverlapChoices() []overlapChoice {
	return []overlapChoice{
		{api.OverlapSerialise, "Serialise",
			"The later claim waits its turn, and is granted when those before it have ended."},
		{api.OverlapRefuse, "Refuse", "The later claim is turned down, and told who holds the path and until when."},
		{api.OverlapAllow, "Allow",
			"The later claim is granted too, with the overlap listed. Anything queued is granted."},
	}
}

// PresetNames lists the choices of the rule form.
func (rulesPage) PresetNames() []string { return names(policy.Presets()) }

func showRules(v *visit) error {
	lookup := v.queried("lookup")
	var about api.PathFilter
	if err := v.blame(lookup, lookup.path(&about)); err != nil {
		return err
	}
	page := rulesPage{frame: frame{visit: v, Title: "Rules", Section: "/rules"}, Defaults: policy.DefaultLimits()}
	var err error
	if page.Policy, err = v.Service.Settings.Policy(v.r.Context(), v.Access); err != nil {
		return err
	}
	if page.Rules, err = v.Service.Settings.Rules(v.r.Context(), v.Access, about); err != nil {
		return err
	}
	rules, err := policy.NewRules(page.Rules.Rules)
	if err != nil {
		return err
	}
	page.Overlap = cmp.Or(rules.OverlapAt(about.Path), page.Policy.Overlap)
	for _, name := range policy.Presets() {
		limits, err := policy.PresetLimits(name)
		if err != nil {
			return err
		}
		page.Presets = append(page.Presets, preset{name, limits})
	}
	page.ProjectRule = ruleFields(page.Rules, ".").Encode()
	if lookup.Any("edit") {
		fields := ruleFields(page.Rules, lookup.values.Get("edit"))
		fields.Set("editing", lookup.values.Get("edit"))
		v.edit("rule", fields)
	}
	v.edit("rule", url.Values{})
	v.edit("policy", policyFields(page.Policy))
	return v.render("rules", page)
}

func policyFields(p api.Policy) url.Values {
	return url.Values{
		"overlap": {string(p.Overlap)}, "queue_timeout": {p.QueueTimeout.String()}, "base": {p.Base},
		"peers": {string(cmp.Or(p.Peers, api.PeersAll))}, "approval": {string(cmp.Or(p.Approval, api.ApprovalNone))},
	}
}

// ruleFields gives the rule for a path, which sets nothing if there is none. The whole project is ".".
func ruleFields(list api.RuleList, path string) url.Values {
	rule := api.Rule{Path: rulePath(path)}
	if slot := slices.IndexFunc(list.Rules, func(r api.Rule) bool { return r.Path == rule.Path }); slot >= 0 {
		rule = list.Rules[slot]
	}
	return url.Values{
		"path": {rule.Path}, "lease": unlessZero(rule.Lease), "hold_limit": unlessZero(rule.HoldLimit),
		"per_agent": unlessZero(rule.PerAgent), "per_person": unlessZero(rule.PerPerson),
		"overlap": {string(rule.Overlap)}, "approval": {string(rule.Approval)},
	}
}

func rulePath(path string) string {
	if path == "." {
		return ""
	}
	return path
}

func setPolicy(v *visit) error {
	f := v.posted("policy")
	stored, err := v.Service.Settings.Policy(v.r.Context(), v.Access)
	if err != nil {
		return err
	}
	change := api.PolicyChange{Overlap: api.OverlapPolicy(f.ifChanged("overlap")),
		Peers: api.Peers(f.ifChanged("peers")), Approval: api.ApprovalPolicy(f.ifChanged("approval"))}
	if f.changed("base") {
		change.Base = new(f.Value("base"))
	}
	if f.changed("queue_timeout") {
		err = f.duration("queue_timeout", &change.QueueTimeout)
	}
	if err == nil {
		err = f.checkAgainst(policyFields(stored))
	}
	if err == nil {
		_, err = v.Service.Settings.SetPolicy(v.r.Context(), v.Access, change)
	}
	if err != nil {
		return v.reject(f, err, showRules)
	}
	return v.finish("/rules", policySaved)
}

func setRule(v *visit) error {
	f := v.posted("rule")
	stored, err := v.Service.Settings.Rules(v.r.Context(), v.Access, api.PathFilter{})
	if err != nil {
		return err
	}
	change, err := readRuleChange(f)
	// The form is about the rule that it started from, if any, whatever its path now says.
	subject := rulePath(cmp.Or(f.values.Get("editing"), change.Path))
	if err == nil {
		fields := ruleFields(stored, subject)
		f.values.Set("path", change.Path)
		var replacedByPreset []string
		if change.Preset != "" {
			replacedByPreset = []string{"lease", "hold_limit", "per_agent", "per_person"}
		}
		err = f.checkAgainst(fields, replacedByPreset...)
	}
	switch {
	case err != nil:
	case subject != change.Path:
		_, err = v.Service.Settings.MoveRule(v.r.Context(), v.Access, subject, change)
	// A stored rule that is saved as it was shown stays as it is.
	case change.Preset != "" || !f.untouched():
		_, err = v.Service.Settings.SetRule(v.r.Context(), v.Access, change)
	}
	if err != nil {
		return v.reject(f, err, showRules)
	}
	return v.finish("/rules", ruleSaved)
}

func readRuleChange(f *form) (change api.RuleChange, err error) {
	change.Preset = api.Preset(f.Value("preset"))
	// Only a checkout can tell that a stored path such as a:1 or a* is a file's name, so it is not read again.
	if change.Path = f.values.Get("editing"); change.Path != f.values.Get("path") {
		change.Path = ""
		err = f.literalPath(&change.Path)
	}
	change.Path = rulePath(change.Path)
	if !f.Any("editing") {
		f.about("path", change.Path)
	}
	// Every field is read, so that one answer marks every fault.
	err = errors.Join(err,
		readLimit(f, &change, api.LimitLease, f.duration, &change.Lease),
		readLimit(f, &change, api.LimitHoldLimit, f.duration, &change.HoldLimit),
		readLimit(f, &change, api.LimitPerAgent, f.count, &change.PerAgent),
		readLimit(f, &change, api.LimitPerPerson, f.count, &change.PerPerson),
		readLimit(f, &change, api.LimitOverlap, choice[api.OverlapPolicy](f), &change.Overlap),
		readLimit(f, &change, api.LimitApproval, choice[api.ApprovalPolicy](f), &change.Approval),
	)
	return change, err
}

// choice reads a field that the service checks.
func choice[T ~string](f *form) func(string, *T) error {
	return func(name string, into *T) error {
		*into = T(f.Value(name))
		return nil
	}
}

// readLimit takes a field that was emptied to follow the next wider rule again.
func readLimit[T api.Duration | int | ~string](
	f *form, change *api.RuleChange, name api.LimitName, read func(string, *T) error, into *T,
) error {
	switch typed := f.Value(string(name)); {
	case !f.changed(string(name)):
	case typed == "" || policy.MeansInherit(typed):
		change.Inherit = append(change.Inherit, name)
	default:
		return read(string(name), into)
	}
	return nil
}

func removeRule(v *visit) error {
	if _, err := v.Service.Settings.RemoveRule(v.r.Context(), v.Access, v.r.PostForm.Get("path")); err != nil {
		return err
	}
	return v.finish("/rules", ruleRemoved)
}
