#!/usr/bin/env bash
# Lints and type-checks the console's modules with pinned tools. Only this check needs Node; the build does not.
set -euo pipefail
cd "$(dirname "$0")/../internal/front/console"

if ! command -v npm >/dev/null; then
  echo "Put Node 20 or later, with npm, on PATH and run again." >&2
  exit 1
fi
if [[ ! _lint/node_modules/.package-lock.json -nt _lint/package-lock.json ]]; then
  (cd _lint && npm ci)
fi
_lint/node_modules/.bin/eslint --config _lint/eslint.config.js --max-warnings 0 web
_lint/node_modules/.bin/tsc --project _lint
