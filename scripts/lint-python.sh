#!/usr/bin/env bash
# Lints and type-checks the Python example, with pinned tools.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/tools.sh

ruff=$(conda_tool ruff=0.16.9 ruff)
mypy=$(conda_tool mypy=2.3.0 mypy)
"$ruff" check --no-cache --line-length 130 --select E,F,B,I,UP,ANN docs/examples
"$ruff" format --no-cache --line-length 130 --diff docs/examples
"$mypy" --strict --cache-dir /dev/null docs/examples/gameserver.py
