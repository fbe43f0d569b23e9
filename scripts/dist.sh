#!/usr/bin/env bash
# Usage: dist.sh [VERSION]
# Builds a static archive for each platform into dist/, with manual pages, completions and checksums.
set -euo pipefail
cd "$(dirname "$0")/.."
version=${1:-}
platforms=${PLATFORMS:-linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64}
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
rm -rf dist
mkdir dist

go run ./tools/reference extras "$stage/extras"
cp LICENSE README.md "$stage/extras/"
cp -R docs "$stage/extras/"

for platform in $platforms; do
  os=${platform%/*} arch=${platform#*/}
  name=overlane_${version:-dev}_${os}_$arch
  cp -R "$stage/extras" "$stage/$name"
  CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -trimpath -buildvcs=auto \
    -ldflags "-s -w -X github.com/overlane/overlane/internal/buildinfo.version=$version" -o "$stage/$name/" ./cmd/overlane
  # Windows has had tar since 2018.
  tar -C "$stage" -czf "dist/$name.tar.gz" "$name"
  echo "dist/$name.tar.gz"
done
cd dist
if command -v sha256sum >/dev/null; then sha256sum ./*.tar.gz; else shasum -a 256 ./*.tar.gz; fi >checksums.txt
