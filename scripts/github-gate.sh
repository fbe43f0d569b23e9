#!/usr/bin/env bash
# Usage: github-gate.sh BINARY
# Works out from a GitHub job's environment what to judge, and runs ci-gate.sh. action.yml sets the rest of it.
set -eu
if [ -n "${BRANCH:-}" ]; then
  branch=$BRANCH
elif [ "$GITHUB_EVENT_NAME" = merge_group ]; then
  branch=
elif [ -n "${PULL:-}" ] && [ "${PULL_REPOSITORY:-}" != "$GITHUB_REPOSITORY" ]; then
  # The name of a fork's branch says nothing about this repository's branch of that name.
  branch=pull/$PULL
else
  branch=${GITHUB_HEAD_REF:-$GITHUB_REF_NAME}
fi

# git asks a helper only when the checkout has left it no credentials, and this one writes nothing to disk.
slot=${GIT_CONFIG_COUNT:-0}
# shellcheck disable=SC2016
export GIT_CONFIG_COUNT=$((slot + 1)) "GIT_CONFIG_KEY_$slot=credential.$GITHUB_SERVER_URL.helper" \
  "GIT_CONFIG_VALUE_$slot="'!f() { [ "$1" != get ] || printf "username=x-access-token\npassword=%s\n" "$FETCH_TOKEN"; }; f'

exec "$(dirname "$0")/ci-gate.sh" "$1" "$branch" --format github ${PEERS:+--peers="$PEERS"}
