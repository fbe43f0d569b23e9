#!/usr/bin/env bash
# Usage: ci-gate.sh BINARY BRANCH [READINESS_FLAG...]
# Checks a branch, or the commit that is checked out if BRANCH is empty, and exits as its readiness does.
# OVERLANE_TARGET names the branch on which it is to land. With that a branch is also opened, so others see it.
overlane=$1 branch=$2 target=${OVERLANE_TARGET:-}
shift 2

gate() {
  local subject=()
  if [ -n "$branch" ]; then
    subject=(--branch="$branch")
    [ -z "$target" ] || "$overlane" claim open "${subject[@]}" --target="$target" --fetch || return
  elif [ -n "$target" ]; then
    subject=(--base="$target")
  fi
  # A conflict is for readiness to judge, since it may be inherited, or with a branch that cannot block this one.
  "$overlane" claim conflicts "${subject[@]}" --fetch
  local code=$?
  [ $code = 0 ] || [ $code = 5 ] || return $code
  "$overlane" claim readiness "${subject[@]}" "$@"
}

gate "$@"
code=$?
[ -z "${GITHUB_OUTPUT:-}" ] || echo "exit-code=$code" >>"$GITHUB_OUTPUT"
exit $code
