#!/usr/bin/env bash
# Bundles the console's libraries into the folder $1, by default web/libraries. They are committed, so that the build needs no Node.
set -euo pipefail
cd "$(dirname "$0")/../internal/front/console/_tools"
out=${1:-../web/libraries}

if ! command -v npm >/dev/null; then
  echo "Put Node 20 or later, with npm, on PATH and run again." >&2
  exit 1
fi
if [[ ! node_modules/.package-lock.json -nt package-lock.json ]]; then
  npm ci
fi

node_modules/.bin/esbuild libraries/*.js --bundle --minify --format=esm --legal-comments=none --log-level=warning --outdir="$out"
cp node_modules/uplot/dist/uPlot.min.css "$out/uplot.css"
for entry in libraries/*.js; do
  echo "export * from \"../../_tools/$entry\";" >"$out/$(basename "$entry" .js).d.ts"
done

npm ls --omit=dev --all --parseable | tail -n +2 | LC_ALL=C sort | while read -r package; do
  printf '%s\n\n' "${package##*/node_modules/}"
  cat "$package"/LICENSE*
  echo
done >"$out/LICENSES.txt"
