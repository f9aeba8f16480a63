#!/usr/bin/env bash
# Checks the alert rules and the dashboard's queries with promtool, and runs the rules' unit tests.
# Without promtool on PATH it unpacks Debian's into the user's cache; that needs no root and starts no service.
# conda-forge's prometheus package has no promtool.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/tools.sh

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

unpack_promtool() {
  # The machine's own package lists may be empty or old, and only root could update them.
  local apt=(apt-get -qq -o "Dir::State::Lists=$scratch/lists" -o "Dir::Cache=$scratch/cache" -o "APT::Sandbox::User=$(id -un)")
  mkdir -p "$scratch/lists/partial" "$scratch/cache/archives/partial" "$tools_dir"
  "${apt[@]}" update
  # From Debian 13 on, promtool has a package of its own.
  (cd "$scratch" && { "${apt[@]}" download promtool 2>/dev/null || "${apt[@]}" download prometheus; })
  dpkg -x "$scratch"/*.deb "$scratch/package"
  mv "$scratch/package/usr/bin/promtool" "$1"
}

promtool=$(command -v promtool || echo "$tools_dir/promtool")
if [[ ! -x $promtool ]]; then
  if ! command -v apt-get >/dev/null; then
    echo "Put promtool, which comes with Prometheus, on PATH and run again." >&2
    exit 1
  fi
  echo "Unpacking promtool from Debian into $promtool" >&2
  unpack_promtool "$promtool"
fi

cd configs/monitoring
"$promtool" check rules --lint-fatal alerts.yml
"$promtool" test rules alerts_test.yml

# Each of the dashboard's queries becomes a recording rule, so that promtool parses it.
{
  printf 'groups:\n- name: dashboard\n  rules:\n'
  grep -oE '"expr": "([^"\\]|\\.)*"' dashboard.json | sed 's/[$]__rate_interval/5m/g' | awk '{ print "  - {record: query" NR ", " $0 "}" }'
} >"$scratch/dashboard.yml"
"$promtool" check rules "$scratch/dashboard.yml"
