package agenttool

// hookSeconds is above the time that a hook allows itself, so that it gets to say why it gave up.
const hookSeconds = 5

func oneAgentNote(tool string) string {
	return tool + " gives MCP calls no conversation id, so its conversations in one checkout are one agent; " +
		"give each a worktree to keep them apart"
}

// passedOn are the variables that hooks and the MCP server need, for tools that give them only those they are told to.
var passedOn = []string{
	"OVERLANE_SERVER", "OVERLANE_TOKEN", "OVERLANE_PROJECT", "OVERLANE_AGENT", "OVERLANE_TASK", "OVERLANE_HOME",
	"XDG_STATE_HOME",
}

// Setup is what overlane setup adds for a tool.
type Setup struct {
	// Files begins with the one that has the hooks.
	Files []File
	// FlagsFile, if set, has the hook's flags in place of its command line, since the tool's user
	// approves that line and any change to it voids the approval.
	FlagsFile string
	// Notes are what the user has to know or do.
	Notes []string
	// Unheard is the remedy when the hooks are installed and do not run.
	Unheard string
	// Unattended says what a run that nobody watches needs, if anything.
	Unattended string
	// CannotCommit is the remedy, for a tool whose sandbox keeps git from committing.
	CannotCommit string
}

// File is Overlane's part of one of a tool's files.
type File struct {
	// Path starts at the root of the checkout.
	Path string
	// Personal marks a file that lies in the main checkout and is not committed.
	Personal bool
	// InGitDir marks a file for a supervised run. Its path starts at the worktree's own git directory.
	InGitDir bool
	// Tool is whose hooks a file for a supervised run has.
	Tool Name
	// Comments says that the tool allows them in this JSON file.
	Comments bool
	// Hooks go under the key "hooks" of a JSON file, each in a group of its own unless the file is Flat.
	Hooks    []Hook
	Flat     bool
	Settings []Setting
	// Script is the whole file, for a tool that has plugins in place of hooks. HOOK stands for the command.
	Script string
}

// Hook asks for an event.
type Hook struct {
	Event, Matcher string
	// Timeout is in the tool's own unit.
	Timeout int
	// FormerMatcher is the one that earlier releases wrote, and so not the user's own choice.
	FormerMatcher string
	// Env is what the tool is told to give the hook, beside what it passes on by itself.
	Env map[string]string
}

// Setting is a value in a JSON or TOML file. One that is there is the user's to adjust, and stays.
type Setting struct {
	Keys []string
	// Value is in the file's own syntax. That of a TOML table is its lines.
	Value string
	// InList makes the value one member of the list at Keys.
	InList bool
	// Preamble marks what the tool wants in any such file. It is removed only when nothing else is left.
	Preamble bool
	// Unattended marks a permission, which is written only on request.
	Unattended bool
}
