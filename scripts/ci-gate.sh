#!/usr/bin/env bash
# Usage: ci-gate.sh BINARY BRANCH [READINESS_FLAG...]
# Checks a branch and exits as its readiness does.
overlane=$1 branch=$2
shift 2
"$overlane" claim conflicts --branch="$branch" --fetch
code=$?
# A conflict is for readiness to judge, since it may be inherited from another branch.
if [ $code = 0 ] || [ $code = 5 ]; then
  "$overlane" claim readiness --branch="$branch" "$@"
  code=$?
fi
[ -z "${GITHUB_OUTPUT:-}" ] || echo "exit-code=$code" >>"$GITHUB_OUTPUT"
exit $code
