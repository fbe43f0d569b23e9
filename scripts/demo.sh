#!/usr/bin/env bash
# Usage: demo.sh BINARY
# Two worktrees of a scratch repository claim, queue, collide, resolve and become ready.
# It uses a server of its own, and removes everything at the end.
set -euo pipefail
binary=$(cd "$(dirname "$1")" && pwd)/$(basename "$1")
scratch=$(mktemp -d)
unset OVERLANE_SERVER OVERLANE_PROJECT OVERLANE_AGENT OVERLANE_CLAIM_SECRET
export OVERLANE_HOME=$scratch/home GIT_CONFIG_GLOBAL=/dev/null
export GIT_AUTHOR_NAME=demo GIT_AUTHOR_EMAIL=demo@example.com GIT_COMMITTER_NAME=demo GIT_COMMITTER_EMAIL=demo@example.com
trap '"$binary" server stop >/dev/null; rm -rf "$scratch"' EXIT

say() { printf '\n# %s\n' "$*"; }

# run WORKTREE EXPECTED_EXIT ARGUMENT... shows an overlane command and holds it to its exit code.
run() {
  local worktree=$1 expected=$2 code=0
  shift 2
  printf '%s $ overlane %s\n' "$worktree" "$*"
  (cd "$scratch/$worktree" && "$binary" "$@" 2>&1) || code=$?
  [ $code = 0 ] || echo "(exit $code)"
  [ $code = "$expected" ] || { echo "the demo expected exit $expected" >&2; exit 1; }
}

# commit WORKTREE LINE
commit() {
  printf '%s $ echo %s > src/billing/rate.txt; git commit\n' "$1" "'$2'"
  echo "$2" >"$scratch/$1/src/billing/rate.txt"
  git -C "$scratch/$1" commit -qam "$2"
}

git init -q -b main "$scratch/shop"
cd "$scratch/shop"
mkdir -p src/billing
echo 'rate = 19' >src/billing/rate.txt
git add . && git commit -qm start
git worktree add -q -b feat/tax ../tax
git worktree add -q -b feat/rounding ../rounding

say "One worktree claims a directory. This first command starts the local server."
run tax 0 claim acquire src/billing/ --label 'new tax rate'
say "Another asks for a glob that overlaps it, and is queued."
run rounding 6 claim acquire 'src/**/*.txt'
run shop 0 claim list
say "The first finishes. The second is granted, and told which commit it lacks."
commit tax 'rate = 21'
run tax 0 claim release --done
run rounding 0 claim wait
say "It ignores the hand-off and edits the same line. The merge check catches that."
commit rounding 'rate = 19.0'
run rounding 5 claim conflicts --all
run rounding 5 claim readiness
say "It rebases as told, and both branches are ready."
echo 'rounding $ git rebase feat/tax   # and resolves the conflict'
git -C ../rounding rebase -q -X theirs feat/tax
commit rounding 'rate = 21.0'
run rounding 0 claim conflicts --all
run rounding 0 claim readiness
run shop 0 claim plan
