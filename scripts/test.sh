#!/usr/bin/env bash
# Runs `go test ARGS` against real database servers: those on PATH, or else conda-forge's.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/tools.sh

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export TMPDIR=$scratch # a killed browser or a test that panics leaves files

missing=""
for server in redis-server:redis-server mongodb:mongod mysql-server:mysqld; do
  package=${server%:*} program=${server#*:}
  if command -v "$program" >/dev/null; then
    continue
  elif path=$(conda_tool "$package" "$program"); then
    PATH="$PATH:$(dirname "$path")"
  else
    missing="$missing $program"
  fi
done
if path=$(dotnet_tool); then PATH="$(dirname "$path"):$PATH"; fi
command -v dotnet >/dev/null || missing="$missing dotnet"

# conda-forge has no Chromium, and only CI may install a system package unasked.
has_browser() { [[ -n ${QUESTD_TEST_CHROMIUM:-} ]] || command -v chromium chromium-browser google-chrome >/dev/null; }
if ! has_browser && [[ ${CI:-} == true && $(id -u) == 0 ]] && command -v apt-get >/dev/null; then
  apt-get -qq update
  DEBIAN_FRONTEND=noninteractive apt-get -qq install --yes --no-install-recommends chromium fonts-liberation >/dev/null
fi
has_browser || missing="$missing chromium"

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
QUESTD_TEST_BINARY="$scratch/questd$(go env GOEXE)"
export QUESTD_TEST_BINARY
go build -o "$QUESTD_TEST_BINARY" ./cmd/questd

# -count=1: Go's test cache knows neither the servers nor the binary. -p 4: many tests mostly wait.
status=0
go test -p 4 -vet=off -count=1 -timeout=20m "${@:-./...}" || status=$?
warn_of_skips
exit "$status"
