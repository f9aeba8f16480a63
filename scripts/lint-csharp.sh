#!/usr/bin/env bash
# Builds the C# client and its tests with analyzers and the format check. `dotnet format` mends the layout.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/tools.sh

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# The library is built against .NET Standard 2.1 itself, so a call of anything newer does not compile.
if ! dotnet=$(dotnet_tool || command -v dotnet); then
  echo "Put dotnet 8 or later on PATH, or install micromamba, mamba or conda and run again." >&2
  exit 1
fi
set -a
# shellcheck source=/dev/null
source client/csharp/dotnet.env
DOTNET_CLI_HOME=$scratch TMPDIR=$scratch "$dotnet" msbuild client/csharp/tests -restore -verbosity:quiet \
  -p:Lint=true -p:ArtifactsPath="$scratch"
