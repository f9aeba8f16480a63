#!/usr/bin/env bash
# Runs the benchmark suite. $1 is the yardstick's folder, which need not exist; the rest are the suite's flags.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/tools.sh

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

if ! command -v redis-server >/dev/null; then
  PATH="$PATH:$(dirname "$(conda_tool redis-server redis-server)")"
fi

yardstick="" gameday=""
if [[ -d $1 ]]; then
  yardstick="$scratch/yardstick"
  go build -C "$1" -o "$yardstick" .
  if [[ -d $1/gameday ]]; then
    gameday="$scratch/gameday"
    go build -C "$1" -o "$gameday" ./gameday
  fi
else
  echo "No yardstick in $1: giving only questd's own ratios." >&2
fi
go build -o "$scratch/questd" ./cmd/questd
ulimit -n "$(ulimit -Hn)" || true
go run ./internal/tools/bench/suite -questd "$scratch/questd" -yardstick "$yardstick" -gameday "$gameday" "${@:2}"
