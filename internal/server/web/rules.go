package web

import (
	"cmp"
	"net/url"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/policy"
)

type rulesPage struct {
	frame
	Policy api.Policy
	// Rules also answers the question about a path, if one was asked.
	Rules    api.RuleList
	Defaults api.Limits
	Presets  []preset
	// Editing is the rule that the form changes; it sets nothing when the rule is new.
	Editing api.Rule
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
		{api.OverlapSerialise, "Serialise", "The later claim waits its turn, and is granted when those before it have ended."},
		{api.OverlapRefuse, "Refuse", "The later claim is turned down, and told who holds the path and until when."},
		{api.OverlapAllow, "Allow", "The later claim is granted too, with the overlap listed. Anything queued is granted."},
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
	for _, name := range policy.Presets() {
		limits, err := policy.PresetLimits(name)
		if err != nil {
			return err
		}
		page.Presets = append(page.Presets, preset{name, limits})
	}
	for _, rule := range page.Rules.Rules {
		if cmp.Or(rule.Path, ".") == lookup.values.Get("edit") {
			page.Editing = rule
		}
	}
	v.prefill("rule", url.Values{"path": {page.Editing.Path}})
	v.prefill("policy", url.Values{
		"overlap": {string(page.Policy.Overlap)}, "queue_timeout": {page.Policy.QueueTimeout.String()}, "base": {page.Policy.Base},
	})
	return v.render("rules", page)
}

func setPolicy(v *visit) error {
	f := v.posted("policy")
	change := api.PolicyChange{Overlap: api.OverlapPolicy(f.Value("overlap"))}
	if f.values.Has("base") {
		change.Base = new(f.Value("base"))
	}
	err := f.duration("queue_timeout", &change.QueueTimeout)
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
	change := api.RuleChange{Preset: api.Preset(f.Value("preset"))}
	err := cmp.Or(
		f.literalPath(&change.Path),
		readLimit(f, &change, api.LimitLease, f.duration, &change.Lease),
		readLimit(f, &change, api.LimitHoldLimit, f.duration, &change.HoldLimit),
		readLimit(f, &change, api.LimitPerAgent, f.count, &change.PerAgent),
		readLimit(f, &change, api.LimitPerPerson, f.count, &change.PerPerson),
	)
	if err == nil {
		_, err = v.Service.Settings.SetRule(v.r.Context(), v.Access, change)
	}
	if err != nil {
		return v.reject(f, err, showRules)
	}
	return v.finish("/rules", ruleSaved)
}

func readLimit[T api.Duration | int](f *form, change *api.RuleChange, name api.LimitName, read func(string, *T) error, into *T) error {
	if !policy.MeansInherit(f.Value(string(name))) {
		return read(string(name), into)
	}
	change.Inherit = append(change.Inherit, name)
	return nil
}

func removeRule(v *visit) error {
	if _, err := v.Service.Settings.RemoveRule(v.r.Context(), v.Access, v.r.PostForm.Get("path")); err != nil {
		return err
	}
	return v.finish("/rules", ruleRemoved)
}
