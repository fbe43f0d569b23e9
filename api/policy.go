package api

// OverlapPolicy decides what happens to the later of two conflicting claims.
type OverlapPolicy string

// The overlap policies.
const (
	OverlapSerialise OverlapPolicy = "serialise"
	OverlapRefuse    OverlapPolicy = "refuse"
	OverlapAllow     OverlapPolicy = "allow"
)

// Peers says which open branches can make a branch not ready. A conflict with any other only warns.
type Peers string

// PeersAhead is those opened earlier that can land, so of two in conflict exactly one is ready.
const (
	PeersAll   Peers = "all"
	PeersAhead Peers = "ahead"
	PeersNone  Peers = "none"
)

// ApprovalPolicy says whose consent work needs before it lands.
type ApprovalPolicy string

// The approval policies.
const (
	ApprovalNone   ApprovalPolicy = "none"
	ApprovalPerson ApprovalPolicy = "person"
)

// Policy is a project's settings.
type Policy struct {
	Overlap      OverlapPolicy  `json:"overlap" enum:"serialise,refuse,allow"`
	QueueTimeout Duration       `json:"queue_timeout"`
	Base         string         `json:"base" doc:"Empty: origin/HEAD's branch, else main, else master."`
	Peers        Peers          `json:"peers,omitempty" enum:"all,ahead,none" doc:"Which open branches can make a branch not ready; all by default."`
	Approval     ApprovalPolicy `json:"approval,omitempty" enum:"none,person" doc:"Whose consent a branch needs to land; none by default."`
}

// PolicyChange sets the parts of a policy that it names.
type PolicyChange struct {
	Overlap      OverlapPolicy  `json:"overlap,omitempty" enum:"serialise,serialize,refuse,allow"`
	QueueTimeout Duration       `json:"queue_timeout,omitempty"`
	Base         *string        `json:"base,omitempty"`
	Peers        Peers          `json:"peers,omitempty" enum:"all,ahead,none"`
	Approval     ApprovalPolicy `json:"approval,omitempty" enum:"none,person"`
}

// Preset names a ready-made set of limits.
type Preset string

// The presets.
const (
	PresetHackathon Preset = "hackathon"
	PresetTeam      Preset = "team"
	PresetOrg       Preset = "org"
)

// Limits bound claims. In a rule, a limit left out comes from the next wider rule.
type Limits struct {
	Lease     Duration `json:"lease,omitempty"`
	HoldLimit Duration `json:"hold_limit,omitempty"`
	PerAgent  int      `json:"per_agent,omitempty"`
	PerPerson int      `json:"per_person,omitempty"`
}

// LimitName is the JSON key of something that a Rule sets.
type LimitName string

// The names of the limits.
const (
	LimitLease     LimitName = "lease"
	LimitHoldLimit LimitName = "hold_limit"
	LimitPerAgent  LimitName = "per_agent"
	LimitPerPerson LimitName = "per_person"
	LimitOverlap   LimitName = "overlap"
	LimitApproval  LimitName = "approval"
)

// Rule sets limits and policies for a path and all below it.
type Rule struct {
	Path string `json:"path" required:"false" doc:"Empty for the whole project."`
	Limits
	Overlap  OverlapPolicy  `json:"overlap,omitempty" enum:"serialise,serialize,refuse,allow" doc:"Settles the overlaps that lie on this path, in place of the project's policy."`
	Approval ApprovalPolicy `json:"approval,omitempty" enum:"none,person" doc:"Whose consent work that touches this path needs, in place of the project's policy."`
}

// RuleChange sets a rule: the preset first, then the limits that it names.
type RuleChange struct {
	Rule
	Preset  Preset      `json:"preset,omitempty" enum:"hackathon,team,org"`
	Inherit []LimitName `json:"inherit,omitempty" enum:"lease,hold_limit,per_agent,per_person,overlap,approval" doc:"Limits to take from the next wider rule again. A rule left with none is removed."`
}

// RuleList is a project's rules, the widest first.
type RuleList struct {
	Rules     []Rule `json:"rules"`
	Effective Limits `json:"effective" doc:"What applies to the path asked about, or where no rule for a path does."`
	Governing []Rule `json:"governing" doc:"The rules that effective comes from."`
}
