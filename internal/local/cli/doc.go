// Package cli is the overlane command: its flags, its output and its exit codes.
//
// A file's name starts with its group, and each group of commands is a type around app:
//
//	claim_     acquiring, holding and listing claims; status and activity
//	merge_     the claim commands that work on branches: sync, conflicts, readiness, plan, land, open and prune
//	queue      showing and steering the merge queue
//	agent_     coding tools: work, setup, mcp and hook
//	settings_  policy, rule, module and project
//	server_    serve, server, token, login, ui, doctor and version
//
// A command declares its options, calls a package below this one, and gives the result to show, which prints
// it as JSON or for a person. The files that start with app hold what the groups share:
//
//	app.go               Run, and opening the workspace
//	app_root.go          the tree of commands
//	app_flags.go         kinds of flags, their checks and their completion
//	app_flags_shared.go  flags that several commands take
//	app_output.go        results, notes, warnings and the next command
//	app_printer.go       colours, tables and escaping
//	app_prompt.go        questions, and lines that redraw themselves
//	app_exit.go          errors and exit codes
package cli
