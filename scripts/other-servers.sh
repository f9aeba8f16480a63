#!/usr/bin/env bash
# Runs the store tests on servers other than those of `make test`: Valkey, and Debian's Redis 7 and MariaDB.
# It needs apt's package lists (`apt-get update`), but not root.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/tools.sh

# on FOLDER PROGRAM ARGS runs the tests with the folder's servers first on PATH.
on() {
  "$1/$2" --version
  PATH="$1:$PATH" RACE=0 bash scripts/test.sh "${@:3}"
}

valkey=$(conda_tool valkey-server redis-server)
redis7=$(debian_tool redis-server redis-server)
mariadb=$(debian_tool mariadb-server mysqld)

for folder in "$(dirname "$valkey")" "$redis7"; do
  on "$folder" redis-server ./internal/store/redisstore ./internal/test/storetest ./internal/test/formats
done
# That test swaps the certificate of a running server, which only MySQL can do.
on "$mariadb" mysqld -skip TestOnMySQL/a_private_CA ./internal/connect/mysqldb ./internal/facts/profiles ./internal/deliver/history
