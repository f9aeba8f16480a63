#!/usr/bin/env bash
# Runs the pinned golangci-lint, so that everyone sees the same findings.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/tools.sh

version=2.12.2
if [[ $(golangci-lint version --short 2>/dev/null) == "$version" ]]; then
  linter=golangci-lint
elif ! linter=$(conda_tool "golangci-lint=$version" golangci-lint); then
  echo "Put golangci-lint $version on PATH, or install micromamba, mamba or conda and run again." >&2
  exit 1
fi

# A cached finding keeps its file's full path, and once that checkout is gone its nolint comment cannot be read.
checkout=$(pwd -P | cksum | cut -d' ' -f1)
export GOLANGCI_LINT_CACHE="${GOLANGCI_LINT_CACHE:-$tools_dir/../lint/$checkout}"
exec "$linter" run --allow-parallel-runners "${@:-./...}"
