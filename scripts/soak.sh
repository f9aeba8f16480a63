#!/usr/bin/env bash
# The long tests. They take about an hour on two cores, and so most go without the race detector.
set -euo pipefail
cd "$(dirname "$0")/.."

soak() { RACE=0 bash scripts/test.sh -tags soak -timeout 2h "$@"; }

soak -p 1 ./...
bash scripts/other-servers.sh
soak ./internal/test/faultsim -run FaultsChange -v -seeds "${SEEDS:-200}" | grep -v '^ *\(=== \|--- PASS\)'
# The race detector shuffles goroutines, and so shows where a replay depends on their order.
bash scripts/test.sh ./internal/test/faultsim -run ASeedReplays -replays 20
soak ./internal/test/chaos -v -kinds . -passes 5 -events 10000
soak ./hfsm -rapid.checks 3000
soak ./internal/catalog/registry -run WhatTheReportSays -rapid.checks 200

git grep -o '^func Fuzz[A-Za-z]*' -- '*_test.go' | while IFS=': ' read -r file _ target; do
  go test "./$(dirname "$file")" -run '^$' -fuzz "^$target\$" -fuzztime "${FUZZTIME:-1m}"
done
