#!/bin/sh
# Runs Go tests with the oldest supported PostgreSQL and the newest.
# Usage: scripts/test-postgres-versions.sh [go test arguments]   (default: the private cluster, the API and the faults)
# Both are installed once under .tools/; delete .tools/postgres-newest to update it.
set -eu
cd "$(dirname "$0")/.."
[ $# -gt 0 ] || set -- ./internal/server/localpg/... ./internal/server/httpapi/... ./acceptance/faults/...

scripts/provide.sh postgres-15 postgres postgresql=15
scripts/provide.sh postgres-newest postgres postgresql

status=0
for bin in "$PWD/.tools/postgres-15/bin" "$PWD/.tools/postgres-newest/bin"; do
	"$bin/postgres" --version
	env OVERLANE_POSTGRES_BIN="$bin" go test -count=1 "$@" || status=1
done
exit $status
