#!/bin/sh
# Usage: scripts/loopback-only.sh PROGRAM [ARGUMENT...]
# Runs a program in a network namespace of its own, where only loopback is in reach. Linux only.
set -eu
PATH=$PATH:/usr/sbin:/sbin
inside='ip link set lo up && exec "$@"'
if [ "$(id -u)" = 0 ]; then
	exec unshare --net sh -c "$inside" sh "$@"
fi
exec unshare --net --map-current-user --keep-caps sh -c "$inside" sh setpriv --ambient-caps=-all --inh-caps=-all "$@"
