#!/bin/sh
# Runs Go tests with the oldest supported PostgreSQL and the newest.
# Usage: scripts/test-postgres-versions.sh [go test arguments]   (default: the private cluster, the API and the faults)
# Both are installed once under .tools/; delete .tools/postgres-newest to update it.
set -eu
cd "$(dirname "$0")/.."
[ $# -gt 0 ] || set -- ./internal/localpg/... ./internal/server/... ./acceptance/faults/...

provide() { # directory, conda package
	[ ! -x ".tools/$1/bin/postgres" ] || return 0
	if ! command -v micromamba >/dev/null; then
		echo "micromamba is needed to install $2 from conda-forge. Install it (on macOS: brew install micromamba)," >&2
		echo "or put a build of that PostgreSQL at .tools/$1/bin/postgres." >&2
		exit 1
	fi
	micromamba create --quiet --yes --prefix "$PWD/.tools/$1" --override-channels --channel conda-forge "$2"
}

provide postgres-15 postgresql=15
provide postgres-newest postgresql

status=0
for bin in "$PWD/.tools/postgres-15/bin" "$PWD/.tools/postgres-newest/bin"; do
	"$bin/postgres" --version
	env OVERLANE_POSTGRES_BIN="$bin" go test -count=1 "$@" || status=1
done
exit $status
