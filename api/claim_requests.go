package api

// Position is where the holder's checkout stands.
type Position struct {
	Branch      string `json:"branch,omitempty"`
	Head        Commit `json:"head,omitempty"`
	Pushed      Commit `json:"pushed,omitempty" doc:"The branch's tip on the remote."`
	Remote      string `json:"remote,omitempty" doc:"The repository that pushed is on, spelled as a project's name."`
	Base        string `json:"base,omitempty" doc:"The branch on which it is to land, if not the project's base."`
	Uncommitted string `json:"uncommitted,omitempty" doc:"Where uncommitted edits to the claim's paths lie, if there are any."`
}

// KnownClaim is the state in which a client last saw one of its claims.
type KnownClaim struct {
	ID    ClaimID `json:"id"`
	State State   `json:"state" enum:"queued,active"`
}

// AcquireRequest asks for a claim.
type AcquireRequest struct {
	Position
	Task        string       `json:"task,omitempty" doc:"Default: the task of this agent's newest live claim, else the branch, else the agent."`
	Label       string       `json:"label,omitempty"`
	Mode        Mode         `json:"mode,omitempty" enum:"exclusive,shared"`
	Scope       []Scope      `json:"scope,omitempty"`
	Modules     []string     `json:"modules,omitempty"`
	ModulePaths []Scope      `json:"module_paths,omitempty" doc:"Added to the modules; with these, a module need not be in the code map."`
	TTL         Duration     `json:"ttl,omitempty"`
	NoQueue     bool         `json:"no_queue,omitempty"`
	Automatic   bool         `json:"automatic,omitempty"`
	Separate    bool         `json:"separate,omitempty" doc:"Make a claim of its own, which no other request for the same scope returns."`
	Secret      string       `json:"secret,omitempty" doc:"At least 16 random characters, saved before sending, make a retry safe."`
	Known       []KnownClaim `json:"known,omitempty"`
}

// Proof shows that the caller holds a claim.
type Proof struct {
	Secret string `json:"secret"`
	Fence  int64  `json:"fence,omitempty" doc:"If given, it must be the claim's."`
}

// RenewRequest restarts a lease.
type RenewRequest struct {
	Proof
	Position
	TTL Duration `json:"ttl,omitempty" doc:"Default: what the claim last asked for, else the rule's lease."`
}

// ReleaseRequest ends a claim.
type ReleaseRequest struct {
	Proof
	Position
	Done bool `json:"done,omitempty" doc:"Keep the branch open for merge checks and hand-off."`
	// Resumed is for work that was taken up again, which needs no new claim to be finished.
	Resumed bool `json:"resumed,omitempty" doc:"With done: a claim that has expired is done too, unless its work was given up."`
	// Unfinished also takes back the finish of a done claim that has not landed.
	Unfinished bool   `json:"unfinished,omitempty" doc:"End the claim as expired: its work is kept, and lands only by name."`
	Reason     string `json:"reason,omitempty" doc:"With unfinished or hold: why."`
	Hold       bool   `json:"hold,omitempty" doc:"With done or unfinished: hold the branch in the same step, so that no lander takes it."`
}

// WidenRequest adds to an active claim's scope. It is refused rather than queued.
type WidenRequest struct {
	Proof
	Scope []Scope `json:"scope"`
}

// BreakRequest ends somebody else's claim.
type BreakRequest struct {
	Reason string `json:"reason,omitempty" doc:"Shown to the former holder."`
}

// BreakPreview says what breaking a claim would do.
type BreakPreview struct {
	Claim   Claim   `json:"claim"`
	Granted []Claim `json:"granted" doc:"The queued claims that nothing else blocks."`
}

// CheckRequest asks who holds some paths.
type CheckRequest struct {
	Scope []Scope      `json:"scope,omitempty"`
	Known []KnownClaim `json:"known,omitempty"`
}

// ClaimFilter selects claims. Fields left empty select everything.
type ClaimFilter struct {
	Mine      bool   `query:"mine" doc:"Only the calling agent's."`
	All       bool   `query:"all" doc:"Ended claims too."`
	Lingering bool   `query:"lingering" doc:"Also the done and expired claims that are kept for merge checks and hand-off."`
	Task      string `query:"task"`
	Principal string `query:"principal"`
	Branch    string `query:"branch"`
	PathFilter
	After int64 `query:"after" doc:"Only claims with a higher seq."`
	Limit int   `query:"limit" doc:"At most 1000, which is the default."`
}

// PathFilter selects what overlaps one scope.
type PathFilter struct {
	Path     string    `query:"path"`
	PathKind ScopeKind `query:"path_kind" enum:"file,directory,glob" doc:"How to read path; directory by default."`
}
