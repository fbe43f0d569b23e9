// Package git is the only place that runs git. It has three types to start from: a [Repo] is the user's repository, a
// [Merger] is a temporary one that borrows its objects, and a [History] answers the rules' questions from a Merger.
//
// Starting git and opening a repository:
//
//	run, version         one git process, its environment and its output
//	repo, open, settings where the repository is, and its configuration
//	remember, basefile   answers that are kept on disk, so that a hook starts no git for them
//	state                Overlane's own files and locks in the git directory
//	tidy                 temporary directories, and housekeeping for a process that runs all night
//	names                the names of branches and projects
//
// Reading it:
//
//	refs, reflog         where branches are, and where they were
//	ids, ancestry        which commits are here, and where they fork
//	objects              many objects through one process
//	spans, log           the paths that differ between commits, and what each commit changed
//	files, status, index what the working tree has, and what is uncommitted
//	worktree             the repository's other checkouts
//	lines, diff          files' contents and their hunks
//
// Merging in the temporary repository, so that a verdict depends on the commits alone:
//
//	merger, layout       that repository, and the attribute files that a merge reads from disk
//	check, mergetree     merging many pairs, and reading git's answers
//	bothways             finding an edit that git drops in silence
//	attributes, shallow  where a verdict may differ from another merge's, or cannot be had
//	reasons              the words for a failure, and the lines of a conflict
//	history, join        reading commits, and applying their work elsewhere
//	digest               what stays the same of a patch across a rebase
//	commit, snapshot     new commits, and one of a worktree as it is on disk
//
// Changing a branch or a worktree:
//
//	move                 moving a branch with its files, in a way that survives a kill
//	rebase               git's own rebase and merge, for conflicts
//	task                 the worktrees of overlane work
//
// Remotes:
//
//	remote, fetch, push  which remote is which, and reaching it
//	partial              the files that a partial clone lacks
//	bridge               the merge commits that a lander pushes onto pull requests
//
// The checkout in which a run happens is made by replica, replica_submodules and included.
package git
