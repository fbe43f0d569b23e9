#!/usr/bin/env bash
# Usage: demo.sh BINARY
# Three worktrees of a scratch repository go from claim to landed. One waits for the lines of another and builds on
# its work, and one breaks the build in a way that no merge shows. Then overlane work does all of that for scripts.
# It uses a server of its own, and removes everything at the end.
set -euo pipefail
binary=$(cd "$(dirname "$1")" && pwd)/$(basename "$1")
scratch=$(mktemp -d)
unset OVERLANE_SERVER OVERLANE_PROJECT OVERLANE_AGENT OVERLANE_CLAIM_SECRET
export OVERLANE_HOME=$scratch/home GIT_CONFIG_GLOBAL=/dev/null
export GIT_AUTHOR_NAME=demo GIT_AUTHOR_EMAIL=demo@example.com GIT_COMMITTER_NAME=demo GIT_COMMITTER_EMAIL=demo@example.com
trap '"$binary" server stop >/dev/null; rm -rf "$scratch"' EXIT

say() { printf '\n# %s\n' "$*"; }

# run WORKTREE EXPECTED_EXIT LINES ARGUMENT... holds an overlane command to its exit code, and shows the lines of its
# output that match a pattern.
run() {
  local worktree=$1 expected=$2 lines=$3 code=0 output
  shift 3
  printf '%s $ overlane %s\n' "$worktree" "$*"
  output=$(cd "$scratch/$worktree" && "$binary" "$@" 2>&1) || code=$?
  [ $code = "$expected" ] || { printf '%s\nthe demo expected exit %s, not %s\n' "$output" "$expected" $code >&2; exit 1; }
  grep -E "$lines" <<<"$output"
}

# edit WORKTREE SED_SCRIPT commits a change and finishes the claim.
edit() {
  local file=$scratch/$1/shop.sh
  sed "$2" "$file" >"$file.new" && mv "$file.new" "$file"
  git -C "$scratch/$1" commit -qam "$2"
  printf "%s $ sed '%s' shop.sh; git commit; overlane claim release --done\n" "$1" "$2"
  (cd "$scratch/$1" && "$binary" claim release --done >/dev/null)
}

git init -q -b main "$scratch/shop"
cd "$scratch/shop"
printf '%s\n' 'set -e' 'tax() { echo 19; }' 'tax' '' '# the receipt' 'echo total' >shop.sh
git add . && git commit -qm start
git config overlane.verify 'sh shop.sh'
for name in rename rounding receipt; do git worktree add -q -b "feat/$name" "../$name"; done

say "Three agents want one file. Only the one who wants the same lines waits."
run rename 0 '^granted' claim acquire --lines shop.sh:2-3
run receipt 0 '^granted' claim acquire --lines shop.sh:6
run rounding 6 '^queued|behind' claim acquire --lines shop.sh:2
say "The first finishes. The waiter is granted, and builds on that work."
edit rename 's/tax/vat/'
run rounding 0 '^granted|hand-off|^next' claim wait
run rounding 0 '^rebased|^ready' claim sync
edit rounding 's/19/19.0/'
say "The third calls the old name. That merges cleanly, but the base moves only to what passes."
edit receipt 's/echo total/tax/'
run shop 5 '^landed|^refused|^  [f|]' claim land --all
say "Its agent is told why, mends it, and lands."
run receipt 0 '^not ready|not found|^next' status
run receipt 0 '^rebased' claim sync
sed 's/^tax$/vat/' ../receipt/shop.sh >../mended && mv ../mended ../receipt/shop.sh
git -C ../receipt commit -qam 'Call the new name'
echo "receipt \$ sed 's/^tax\$/vat/' shop.sh; git commit"
run receipt 0 '^landed' claim land

say "overlane work does all that by itself. These agents are scripts, and one needs a second attempt."
mkdir ../tasks
echo 'echo thanks' >../tasks/thanks.md
echo 'tax' >../tasks/levy.md
cat >../agent.sh <<'AGENT'
#!/bin/sh
# It puts its prompt into a script of its own. Told that tax is not found, it calls vat.
prompt=$(cat)
case $prompt in *'not found'*) prompt=vat ;; esac
printf '%s\n' '. ./shop.sh' "$prompt" >"$OVERLANE_TASK.sh"
AGENT
chmod +x ../agent.sh
# shellcheck disable=SC2016
git config overlane.verify 'for script in *.sh; do sh "$script" || exit; done'
run shop 0 'attempt' work --command ../agent.sh ../tasks/thanks.md ../tasks/levy.md
run shop 0 'thanks|levy' queue
