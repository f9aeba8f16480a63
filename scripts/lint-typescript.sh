#!/usr/bin/env bash
# Type-checks and lints the TypeScript client, its tests and the demo's page with pinned tools.
set -euo pipefail
cd "$(dirname "$0")/../client/typescript"

if ! command -v npm >/dev/null; then
  echo "Put Node 20 or later, with npm, on PATH and run again." >&2
  exit 1
fi
if [[ ! node_modules/.package-lock.json -nt package-lock.json ]]; then
  npm ci --ignore-scripts
fi
npm run --silent lint
