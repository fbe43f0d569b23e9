package api

// TaskOutcome is how a task of overlane work has ended, for now.
type TaskOutcome string

// TaskWaiting can be moved on only by a person. TaskUnfinished and TaskRefused are taken up again by the same command.
const (
	TaskLanded     TaskOutcome = "landed"
	TaskHeld       TaskOutcome = "held"
	TaskUnchanged  TaskOutcome = "unchanged"
	TaskWaiting    TaskOutcome = "waiting"
	TaskUnfinished TaskOutcome = "unfinished"
	TaskRefused    TaskOutcome = "refused"
)

// TaskResult is what became of one task.
type TaskResult struct {
	Name    string      `json:"name"`
	Branch  string      `json:"branch"`
	Outcome TaskOutcome `json:"outcome"`
	// Attempts and CostUSD count earlier runs of the same task too. CostUSD is nil if the tool does not say.
	Attempts int      `json:"attempts"`
	CostUSD  *float64 `json:"cost_usd"`
	// Commit is the base's commit that holds the work or, until it has landed, the head that was offered.
	Commit Commit `json:"commit"`
	Reason string `json:"reason"`
	// NewFiles were left untracked by the agent, and committed for it.
	NewFiles []string `json:"new_files"`
	// Worktree is set while there is one, and Log is the directory with the tool's output.
	Worktree string `json:"worktree,omitempty"`
	Log      string `json:"log,omitempty"`
	// Next is what a person has to run, other than the same command again.
	Next string `json:"next"`
}

// Worked is the reply of overlane work.
type Worked struct {
	Tasks []TaskResult `json:"tasks"`
}
