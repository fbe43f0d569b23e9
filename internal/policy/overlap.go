package policy

import (
	"cmp"
	"maps"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/scope"
	"github.com/overlane/overlane/internal/text"
)

// readOverlap gives a policy its one spelling. It may be empty.
func readOverlap(overlap api.OverlapPolicy) (api.OverlapPolicy, error) {
	switch overlap {
	case "":
		return "", nil
	case "serialize":
		return api.OverlapSerialise, nil
	default:
		return overlap, text.OneOf("overlap", overlap, api.OverlapSerialise, api.OverlapRefuse, api.OverlapAllow)
	}
}

// OverlapOf decides an overlap of two scopes. Each place where they overlap has the policy of the
// narrowest rule around it that sets one, or else the given one, and the strictest of these wins.
func (r Rules) OverlapOf(a, b scope.Set, otherwise api.OverlapPolicy) api.OverlapPolicy {
	if len(r.overlaps) == 0 {
		return otherwise
	}
	decided := api.OverlapAllow
	for _, part := range a.InnerParts(b) {
		decided = stricter(decided, cmp.Or(r.OverlapAt(part.Prefix), otherwise))
		for path, overlap := range r.overlaps {
			reaches := func(s scope.Set) bool { _, ok := r.byPath[path].covers.Overlap(s); return ok }
			if below(path, part.Prefix) && reaches(part.Set) && reaches(a) && reaches(b) {
				decided = stricter(decided, overlap)
			}
		}
	}
	return decided
}

// OverlapAt returns the policy that a rule sets for a clean path, or "" if none does.
func (r Rules) OverlapAt(path string) api.OverlapPolicy {
	for ; path != ""; path = scope.Parent(path) {
		if overlap := r.overlaps[path]; overlap != "" {
			return overlap
		}
	}
	return ""
}

func stricter(a, b api.OverlapPolicy) api.OverlapPolicy {
	order := []api.OverlapPolicy{api.OverlapAllow, api.OverlapSerialise, api.OverlapRefuse}
	return order[max(slices.Index(order, a), slices.Index(order, b))]
}

// AllowsAll reports whether no overlap anywhere makes a claim wait or be refused.
func (s Settings) AllowsAll() bool {
	return s.Policy.Overlap == api.OverlapAllow && len(s.Rules.overlaps) == 0
}

// AllowsNone reports whether every overlap does.
func (s Settings) AllowsNone() bool {
	return s.Policy.Overlap != api.OverlapAllow && len(s.Rules.overlaps) == 0
}

// SameOverlapPolicy reports whether both decide every overlap in the same way.
func (s Settings) SameOverlapPolicy(o Settings) bool {
	return s.Policy.Overlap == o.Policy.Overlap && maps.Equal(s.Rules.overlaps, o.Rules.overlaps)
}
