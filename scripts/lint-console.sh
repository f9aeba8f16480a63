#!/usr/bin/env bash
# Lints and type-checks the console's modules with pinned tools, and checks that its libraries are as bundled.
# Only this check needs Node; the build does not.
set -euo pipefail
cd "$(dirname "$0")/.."

bundled=$(mktemp -d)
trap 'rm -rf "$bundled"' EXIT
bash scripts/bundle-console.sh "$bundled"

cd internal/front/console
if ! diff -rq "$bundled" web/libraries; then
  echo "Run scripts/bundle-console.sh, and commit what it changes." >&2
  exit 1
fi
_tools/node_modules/.bin/eslint --config _tools/eslint.config.js --max-warnings 0 --ignore-pattern web/libraries web
_tools/node_modules/.bin/tsc --project _tools
