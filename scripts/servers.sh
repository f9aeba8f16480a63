# Sourced by test.sh and .ci/run: puts the database servers on PATH, and installs them if need be.
# Afterwards $missing names the programs that could not be had.

source scripts/tools.sh

missing=""
for server in redis-server:redis-server mongodb:mongod mysql-server:mysqld nodejs:npm; do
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
