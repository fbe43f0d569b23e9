// Package git is the only place that runs git. Its parts, by file:
//
//   - Starting git and opening a repository: run, version, open, remember, settings, repo, names.
//   - Reading it: refs, reflog, objects, spans, changes, edits, lines, lines_history, basefile.
//   - Merging in a sandbox, so that a verdict depends on the commits alone: merger, check, mergetree, layout, attributes,
//     shallow, reasons. history and describe answer the rules' questions there, and commit makes new commits.
//   - Changing a branch or a worktree: move, rebase, worktree, and task for the worktrees of overlane work.
//   - Remotes: remote, fetch, push, bridge.
//   - The checkout in which a run happens: replica, replica_submodules, included.
package git
