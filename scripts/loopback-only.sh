#!/bin/sh
# Usage: scripts/loopback-only.sh PROGRAM [ARGUMENT...]
# Runs a program where only loopback is in reach, and ends all that it started, daemons too. Linux only.
set -eu
PATH=$PATH:/usr/sbin:/sbin
apart='--net --pid --fork --mount-proc --kill-child'
# The shell stays, as the first process, to collect those whose parents have gone.
inside='ip link set lo up && "$@"; exit'
if [ "$(id -u)" != 0 ]; then
	apart="$apart --map-current-user --keep-caps"
	set -- setpriv --ambient-caps=-all --inh-caps=-all "$@"
fi
# shellcheck disable=SC2086
exec unshare $apart sh -c "$inside" sh "$@"
