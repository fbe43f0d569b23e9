#!/bin/sh
# Runs Go tests with the oldest supported git, the newest, and the one on PATH.
# Usage: scripts/test-git-versions.sh [go test arguments]   (default: ./internal/git/...)
# The first two are installed once under .tools/; delete .tools/git-newest to update it.
set -eu
cd "$(dirname "$0")/.."
[ $# -gt 0 ] || set -- ./internal/git/...

provide() { # directory, conda package
	[ ! -x ".tools/$1/bin/git" ] || return 0
	if ! command -v micromamba >/dev/null; then
		echo "micromamba is needed to install $2 from conda-forge. Install it (on macOS: brew install micromamba)," >&2
		echo "or put a build of that git at .tools/$1/bin/git." >&2
		exit 1
	fi
	micromamba create --quiet --yes --prefix "$PWD/.tools/$1" --override-channels --channel conda-forge "$2"
}

provide git-2.38 git=2.38
provide git-newest git

status=0
for path in "$PWD/.tools/git-2.38/bin:$PATH" "$PWD/.tools/git-newest/bin:$PATH" "$PATH"; do
	env PATH="$path" git version
	# The test cache does not know which git ran.
	env PATH="$path" go test -count=1 "$@" || status=1
done
exit $status
