#!/bin/sh
# Usage: scripts/provide.sh DIRECTORY PROGRAM PACKAGE
# Installs a conda-forge package under .tools/DIRECTORY, unless its program is there.
set -eu
cd "$(dirname "$0")/.."
[ ! -x ".tools/$1/bin/$2" ] || exit 0
if ! command -v micromamba >/dev/null; then
	echo "micromamba is needed to install $3 from conda-forge. Install it (on macOS: brew install micromamba)," >&2
	echo "or put such a build at .tools/$1/bin/$2." >&2
	exit 1
fi
micromamba create --quiet --yes --prefix "$PWD/.tools/$1" --override-channels --channel conda-forge "$3"
