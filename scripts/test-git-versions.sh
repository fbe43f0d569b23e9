#!/bin/sh
# Runs Go tests with the oldest supported git, the newest, and the one on PATH.
# Usage: scripts/test-git-versions.sh [go test arguments]   (default: ./internal/local/git/...)
# The first two are installed once under .tools/; delete .tools/git-newest to update it.
set -eu
cd "$(dirname "$0")/.."
[ $# -gt 0 ] || set -- ./internal/local/git/...

scripts/provide.sh git-2.38 git git=2.38
scripts/provide.sh git-newest git git

status=0
for path in "$PWD/.tools/git-2.38/bin:$PATH" "$PWD/.tools/git-newest/bin:$PATH" "$PATH"; do
	env PATH="$path" git version
	# The test cache does not know which git ran.
	env PATH="$path" go test -count=1 "$@" || status=1
done
exit $status
