#!/usr/bin/env bash
# Runs `go test ARGS` against real database servers: those on PATH, or else conda-forge's.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/servers.sh

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export TMPDIR=$scratch # a killed browser or a test that panics leaves files

warn_of_skips() {
  [[ -n $missing ]] || return 0
  cat >&2 <<END

********************************************************************************
SKIPPED: every test that needs one of:$missing
Put these on PATH and run again. With micromamba, mamba or conda, the servers are installed for you.
********************************************************************************

END
}

warn_of_skips
if [[ -n $missing && ${CI:-} == true ]]; then
  echo "CI may skip no test." >&2
  exit 1
fi

source scripts/goflags.sh
export GOGC=${GOGC:-300} # for the compiler, the linker and the tests; the harness keeps it from questd
QUESTD_TEST_BINARY="$scratch/questd$(go env GOEXE)"
export QUESTD_TEST_BINARY
go build -ldflags=-s -o "$QUESTD_TEST_BINARY" ./cmd/questd

# -count=1: Go's test cache knows neither the servers nor the binary. -p 4: many tests mostly wait.
status=0
go test -p 4 -vet=off -count=1 -timeout=20m "${@:-./...}" || status=$?
warn_of_skips
exit "$status"
