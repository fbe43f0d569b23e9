package policy_test

import (
	"strings"
	"testing"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/policy"
	"github.com/overlane/overlane/internal/scope"
)

func minutes(n int) api.Duration { return api.Duration(time.Duration(n) * time.Minute) }

func TestWhichRuleApplies(t *testing.T) {
	rules, err := policy.NewRules([]api.Rule{
		{Limits: api.Limits{Lease: minutes(60), PerAgent: 7}},
		{Path: "db/", Limits: api.Limits{Lease: minutes(20), HoldLimit: minutes(100)}},
		{Path: "db/seeds", Limits: api.Limits{Lease: minutes(90)}},
		{Path: "db/schema.sql", Limits: api.Limits{Lease: minutes(5)}},
		{Path: "docs", Limits: api.Limits{Lease: minutes(480), PerAgent: 2}},
	})
	if err != nil {
		t.Fatal(err)
	}
	for paths, want := range map[string]string{
		"main.go":              "lease 1h, hold limit 24h, 7 per agent, 5000 per person",
		"dbx/a.sql":            "lease 1h, hold limit 24h, 7 per agent, 5000 per person",
		"db/schema.sql":        "lease 5m, hold limit 1h40m, 7 per agent, 5000 per person",
		"db/a.sql":             "lease 20m, hold limit 1h40m, 7 per agent, 5000 per person",
		"db/seeds/a.sql":       "lease 1h30m, hold limit 1h40m, 7 per agent, 5000 per person",
		"db/":                  "lease 5m, hold limit 1h40m, 7 per agent, 5000 per person",
		"db/*.go":              "lease 20m, hold limit 1h40m, 7 per agent, 5000 per person",
		"docs/**/*.md":         "lease 8h, hold limit 24h, 2 per agent, 5000 per person",
		"{docs,db/seeds}/*.md": "lease 1h30m, hold limit 1h40m, 2 per agent, 5000 per person",
		"docs/a.md main.go":    "lease 1h, hold limit 24h, 2 per agent, 5000 per person",
		".":                    "lease 5m, hold limit 1h40m, 2 per agent, 5000 per person",
	} {
		var scopes []api.Scope
		for path := range strings.FieldsSeq(paths) {
			s, _, _ := scope.Reader{}.Path(path)
			scopes = append(scopes, s)
		}
		set, err := scope.NewSet(scopes)
		if err != nil {
			t.Fatal(err)
		}
		if got := policy.Describe(rules.LimitsFor(set)); got != want {
			t.Errorf("%s: %s, want %s", paths, got, want)
		}
	}
}

func TestPresetsAndPartialChanges(t *testing.T) {
	for preset, want := range map[api.Preset]string{
		api.PresetHackathon: "lease 30m, hold limit 2h, 3 per agent, 5 per person",
		api.PresetTeam:      "lease 8h, hold limit 24h, 3 per agent, 5 per person",
		api.PresetOrg:       "lease 48h, hold limit 7d, 3 per agent, 5 per person",
	} {
		first, _ := policy.Rules{}.Set(api.RuleChange{Preset: preset})
		second, _ := first.Set(api.RuleChange{Rule: api.Rule{Path: ".", Limits: api.Limits{PerAgent: 3}}})
		if got := policy.Describe(second.ProjectLimits()); got != want || first.ProjectLimits().PerAgent != 1 {
			t.Errorf("%s: %s, want %s; before the change: %+v", preset, got, want, first.ProjectLimits())
		}
	}
}

func TestBadRulesNameTheirField(t *testing.T) {
	for want, change := range map[string]api.RuleChange{
		"rule: sets nothing": {},
		`inherit: "ttl"`:     {Inherit: []api.LimitName{"ttl"}},
		"inherit: names":     {Rule: api.Rule{Limits: api.Limits{PerAgent: 2}}, Inherit: []api.LimitName{api.LimitPerAgent}},
		"preset:":            {Preset: "galaxy"},
		"lease:":             {Rule: api.Rule{Limits: api.Limits{Lease: api.Duration(time.Millisecond)}}},
		"per_person:":        {Rule: api.Rule{Limits: api.Limits{PerPerson: -1}}},
		"path:":              {Rule: api.Rule{Path: "../x"}, Preset: api.PresetOrg},
	} {
		if _, err := (policy.Rules{}).Set(change); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%+v gave %v, want %s", change, err, want)
		}
	}
}
