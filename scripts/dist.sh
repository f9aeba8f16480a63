#!/usr/bin/env bash
# Builds an archive for each OS/ARCH given, and their checksums, into dist/.
set -euo pipefail
cd "$(dirname "$0")/.."

rm -rf dist
for platform in "$@"; do
  os=${platform%/*} arch=${platform#*/}
  name=questd-$os-$arch
  mkdir -p "dist/$name"
  CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -buildvcs=auto -trimpath -ldflags=-s -o "dist/$name/" ./cmd/questd
  git ls-files README.md docs configs ':!*_test.go' | tar -cf - -T - | tar -xf - -C "dist/$name"
  tar -czf "dist/$name.tar.gz" -C dist "$name"
  rm -r "dist/$name"
done
cd dist
shasum -a 256 -- *.tar.gz >SHA256SUMS
