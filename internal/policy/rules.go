package policy

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/scope"
	"github.com/overlane/overlane/internal/text"
)

const mostRules = 1000

// Rules is an immutable set of rules, by path. The project's own rule has the path "".
type Rules struct {
	byPath map[string]rule
	// overlaps has the few of those paths that set an overlap policy, and approvals those that set an approval.
	overlaps  map[string]api.OverlapPolicy
	approvals map[string]api.ApprovalPolicy
}

type rule struct {
	limits api.Limits
	covers scope.Set
}

// NewRules checks a list of rules, such as a stored or an imported one.
func NewRules(list []api.Rule) (Rules, error) {
	rules := Rules{}.clone()
	for _, r := range list {
		if err := rules.put(api.RuleChange{Rule: r}); err != nil {
			return Rules{}, err
		}
	}
	return rules, nil
}

// Set returns the rules with one made or changed. Limits that the change leaves out stay.
func (r Rules) Set(change api.RuleChange) (Rules, error) {
	changed := r.clone()
	return changed, changed.put(change)
}

// Move returns the rules with one taken to the path of a change, and then changed. It never replaces another.
func (r Rules) Move(from string, change api.RuleChange) (Rules, error) {
	moved, err := r.Remove(from)
	if err != nil {
		return r, err
	}
	from, _, _ = readRulePath(from) // Remove has read it.
	to, covers, err := readRulePath(change.Path)
	if err != nil {
		return r, err
	}
	if _, taken := moved.byPath[to]; taken {
		return r, api.Invalid("path", "%s has a rule already; change that one, or remove it first", DescribePath(to))
	}
	moved.byPath[to] = rule{limits: r.byPath[from].limits, covers: covers}
	if !slices.Contains(change.Inherit, api.LimitOverlap) {
		change.Overlap = cmp.Or(change.Overlap, r.overlaps[from])
	}
	if !slices.Contains(change.Inherit, api.LimitApproval) {
		change.Approval = cmp.Or(change.Approval, r.approvals[from])
	}
	if setsNothing(change) {
		return moved, nil
	}
	return moved, moved.put(change)
}

func setsNothing(change api.RuleChange) bool {
	return change.Limits == (api.Limits{}) && change.Preset == "" && change.Overlap == "" && change.Approval == "" &&
		len(change.Inherit) == 0
}

func (r Rules) clone() Rules {
	clone := Rules{
		byPath: map[string]rule{}, overlaps: map[string]api.OverlapPolicy{}, approvals: map[string]api.ApprovalPolicy{},
	}
	maps.Copy(clone.approvals, r.approvals)
	maps.Copy(clone.byPath, r.byPath)
	maps.Copy(clone.overlaps, r.overlaps)
	return clone
}

func (r Rules) put(change api.RuleChange) error {
	path, covers, err := readRulePath(change.Path)
	if err != nil {
		return err
	}
	limits, err := changeLimits(r.byPath[path].limits, change)
	if err != nil {
		return err
	}
	if err := r.putOverlap(path, change); err != nil {
		return err
	}
	if err := r.putApproval(path, change); err != nil {
		return err
	}
	if limits == (api.Limits{}) && r.overlaps[path] == "" && r.approvals[path] == "" {
		if _, exists := r.byPath[path]; !exists {
			return api.Invalid("path", "there is no rule for %s, so it inherits every limit already",
				DescribePath(path))
		}
		delete(r.byPath, path)
		return nil
	}
	r.byPath[path] = rule{limits: limits, covers: covers}
	if len(r.byPath) > mostRules {
		return api.Invalid("rule", "a project may have at most %d rules", mostRules)
	}
	return nil
}

func (r Rules) putOverlap(path string, change api.RuleChange) error {
	overlap, err := readOverlap(change.Overlap)
	switch inherit := slices.Contains(change.Inherit, api.LimitOverlap); {
	case err != nil:
		return err
	case overlap != "" && inherit:
		return errGivenAndInherited()
	case overlap != "" && path == "":
		return api.Invalid("overlap", "a rule sets it for a path; for the whole project it is the policy").
			Run("overlane policy set", "--overlap", string(overlap))
	case overlap != "":
		r.overlaps[path] = overlap
	case inherit:
		delete(r.overlaps, path)
	}
	return nil
}

func errGivenAndInherited() error {
	return api.Invalid("inherit", "names a limit that is also given a value")
}

func changeLimits(old api.Limits, change api.RuleChange) (api.Limits, error) {
	if setsNothing(change) {
		return old, api.Invalid("rule",
			"sets nothing: give a preset, a lease, a hold limit, a cap, an overlap policy or an approval")
	}
	given, err := without(change.Limits, change.Inherit)
	if err = text.FirstInvalid(err, checkLimits(change.Limits)); err != nil {
		return old, err
	}
	if given != change.Limits {
		return old, errGivenAndInherited()
	}
	if change.Preset != "" {
		preset, err := PresetLimits(change.Preset)
		if err != nil {
			return old, err
		}
		given = overlay(given, preset)
	}
	return without(overlay(given, old), change.Inherit)
}

// Remove returns the rules without the one for a path.
func (r Rules) Remove(input string) (Rules, error) {
	path, _, err := readRulePath(input)
	if err != nil {
		return r, err
	}
	if _, ok := r.byPath[path]; !ok {
		return r, api.Fail(api.CodeNotFound, "there is no rule for %s", DescribePath(path)).Run("overlane rule list")
	}
	rest := r.clone()
	delete(rest.overlaps, path)
	delete(rest.approvals, path)
	delete(rest.byPath, path)
	return rest, nil
}

// DescribePath words a rule's path.
func DescribePath(path string) string {
	if path == "" {
		return "the whole project"
	}
	return path
}

func readRulePath(input string) (string, scope.Set, error) {
	if input == "" {
		input = "."
	}
	covers, err := scope.NewSet([]api.Scope{{Kind: api.ScopeDirectory, Pattern: input}})
	if err != nil {
		return "", covers, api.Invalid("path", "%v", err)
	}
	return covers.Parts()[0].Prefix, covers, nil
}

// List returns the rules, each before those below it.
func (r Rules) List() []api.Rule {
	return r.at(slices.Collect(maps.Keys(r.byPath)))
}

func (r Rules) at(paths []string) []api.Rule {
	slices.Sort(paths)
	list := []api.Rule{}
	for _, path := range slices.Compact(paths) {
		if found, ok := r.byPath[path]; ok {
			list = append(list, api.Rule{
				Path: path, Limits: found.limits, Overlap: r.overlaps[path], Approval: r.approvals[path],
			})
		}
	}
	return list
}

// ProjectLimits returns what applies where no rule for a path does.
func (r Rules) ProjectLimits() api.Limits { return r.limitsAt("") }

// LimitsFor returns the strictest of the limits on the paths that a scope covers.
func (r Rules) LimitsFor(s scope.Set) api.Limits {
	paths := r.governing(s)
	limits := r.limitsAt(paths[0])
	for _, path := range paths[1:] {
		limits = strictest(limits, r.limitsAt(path))
	}
	return limits
}

// Governing returns the rules that win for some path of a scope.
func (r Rules) Governing(s scope.Set) []api.Rule { return r.at(r.governing(s)) }

// governing finds, for each part of the scope, the narrowest rule around it and
// every rule inside it.
func (r Rules) governing(s scope.Set) []string {
	if _, wide := r.byPath[""]; len(r.byPath) == 0 || wide && len(r.byPath) == 1 {
		return []string{""}
	}
	var paths []string
	for _, part := range s.Parts() {
		paths = append(paths, r.narrowest(part.Prefix))
		for path, inner := range r.byPath {
			if below(path, part.Prefix) {
				if _, reached := inner.covers.Overlap(part.Set); reached {
					paths = append(paths, path)
				}
			}
		}
	}
	return paths
}

func (r Rules) narrowest(path string) string {
	for ; path != ""; path = scope.Parent(path) {
		if _, ok := r.byPath[path]; ok {
			break
		}
	}
	return path
}

func (r Rules) limitsAt(path string) api.Limits {
	limits := r.byPath[path].limits
	for path != "" {
		path = scope.Parent(path)
		limits = overlay(limits, r.byPath[path].limits)
	}
	return overlay(limits, DefaultLimits())
}

func below(path, dir string) bool {
	return len(path) > len(dir) && (dir == "" || strings.HasPrefix(path, dir) && path[len(dir)] == '/')
}
