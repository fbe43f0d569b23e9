package policy

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/text"
)

const (
	minute = api.Duration(time.Minute)
	hour   = api.Duration(time.Hour)

	highestCap = 1_000_000
)

// DefaultLimits apply where no rule sets a limit.
func DefaultLimits() api.Limits {
	return api.Limits{Lease: 30 * minute, HoldLimit: day, PerAgent: 500, PerPerson: 5000}
}

// LimitNames lists the limits that a rule can set.
func LimitNames() []api.LimitName {
	return []api.LimitName{
		api.LimitLease, api.LimitHoldLimit, api.LimitPerAgent, api.LimitPerPerson, api.LimitOverlap,
		api.LimitApproval,
	}
}

// MeansInherit reports whether what was typed for a limit asks for the next wider rule's.
func MeansInherit(typed string) bool {
	word := strings.ToLower(strings.TrimSpace(typed))
	return word == "inherit" || word == "inherited"
}

// Presets lists the presets, the shortest lease first.
func Presets() []api.Preset {
	return []api.Preset{api.PresetHackathon, api.PresetTeam, api.PresetOrg}
}

// PresetLimits returns what a preset sets.
func PresetLimits(preset api.Preset) (api.Limits, error) {
	switch preset {
	case api.PresetHackathon:
		return api.Limits{Lease: 30 * minute, HoldLimit: 2 * hour, PerAgent: 1, PerPerson: 5}, nil
	case api.PresetTeam:
		return api.Limits{Lease: 8 * hour, HoldLimit: day, PerAgent: 1, PerPerson: 5}, nil
	case api.PresetOrg:
		return api.Limits{Lease: 2 * day, HoldLimit: 7 * day, PerAgent: 1, PerPerson: 5}, nil
	}
	return api.Limits{}, text.OneOf("preset", preset, Presets()...)
}

// Describe words the limits that are set.
func Describe(l api.Limits) string {
	var parts []string
	if l.Lease != 0 {
		parts = append(parts, "lease "+l.Lease.String())
	}
	if l.HoldLimit != 0 {
		parts = append(parts, "hold limit "+l.HoldLimit.String())
	}
	if l.PerAgent != 0 {
		parts = append(parts, fmt.Sprintf("%d per agent", l.PerAgent))
	}
	if l.PerPerson != 0 {
		parts = append(parts, fmt.Sprintf("%d per person", l.PerPerson))
	}
	return strings.Join(parts, ", ")
}

// DescribeChange words what a change does to a rule.
func DescribeChange(change api.RuleChange) string {
	var parts []string
	if change.Preset != "" {
		parts = append(parts, "preset "+string(change.Preset))
	}
	if change.Limits != (api.Limits{}) {
		parts = append(parts, Describe(change.Limits))
	}
	if change.Overlap != "" {
		parts = append(parts, "overlap "+string(change.Overlap))
	}
	if change.Approval != "" {
		parts = append(parts, "approval "+string(change.Approval))
	}
	for _, name := range change.Inherit {
		parts = append(parts, strings.ReplaceAll(string(name), "_", " ")+" inherited")
	}
	return strings.Join(parts, ", ")
}

// overlay takes each limit from top where that sets it.
func overlay(top, under api.Limits) api.Limits {
	return api.Limits{
		Lease:     cmp.Or(top.Lease, under.Lease),
		HoldLimit: cmp.Or(top.HoldLimit, under.HoldLimit),
		PerAgent:  cmp.Or(top.PerAgent, under.PerAgent),
		PerPerson: cmp.Or(top.PerPerson, under.PerPerson),
	}
}

// without unsets the named limits.
func without(l api.Limits, names []api.LimitName) (api.Limits, error) {
	for _, name := range names {
		switch name {
		case api.LimitLease:
			l.Lease = 0
		case api.LimitHoldLimit:
			l.HoldLimit = 0
		case api.LimitPerAgent:
			l.PerAgent = 0
		case api.LimitPerPerson:
			l.PerPerson = 0
		case api.LimitOverlap, api.LimitApproval: // A rule keeps them beside its limits.
		default:
			return l, text.OneOf("inherit", name, LimitNames()...)
		}
	}
	return l, nil
}

func strictest(a, b api.Limits) api.Limits {
	return api.Limits{
		Lease:     min(a.Lease, b.Lease),
		HoldLimit: min(a.HoldLimit, b.HoldLimit),
		PerAgent:  min(a.PerAgent, b.PerAgent),
		PerPerson: min(a.PerPerson, b.PerPerson),
	}
}

func checkLimits(l api.Limits) error {
	checkCap := func(field string, n int) error {
		if n < 0 || n > highestCap {
			return api.Invalid(field, "%d is out of range: the limits are 1 and %d", n, highestCap)
		}
		return nil
	}
	return text.FirstInvalid(
		CheckDuration("lease", l.Lease),
		CheckDuration("hold_limit", l.HoldLimit),
		checkCap("per_agent", l.PerAgent),
		checkCap("per_person", l.PerPerson),
	)
}
