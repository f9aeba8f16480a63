#!/usr/bin/env bash
# Lints and type-checks the Lua that Redis runs, and lints the shell scripts, with pinned tools.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/tools.sh

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

lua=$(conda_tool lua-language-server=3.17.1 lua-language-server)
shellcheck=$(conda_tool shellcheck=0.11.0 shellcheck)
"$lua" --check internal/store/redisstore/lua --checklevel Hint --logpath "$scratch/log" --metapath "$scratch/meta"
"$shellcheck" --shell bash --external-sources .ci/run scripts/*.sh
