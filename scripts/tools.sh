# Sourced by the other scripts: installs programs from conda-forge into the user's cache.

tools_dir="${XDG_CACHE_HOME:-$HOME/.cache}/questd/tools"

# conda_tool SPEC PROGRAM prints the path of PROGRAM, and installs the package SPEC first if need be.
# Each package has its own environment, so that one that a platform lacks does not keep out the others.
conda_tool() {
  local spec=$1 program=$2 installer
  local prefix="$tools_dir/${spec//=/-}"
  if [[ ! -e $prefix/.complete ]]; then
    installer=$(command -v micromamba || command -v mamba || command -v conda) || return 1
    echo "Installing $spec from conda-forge into $prefix" >&2
    rm -rf "$prefix"
    mkdir -p "$tools_dir"
    "$installer" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$spec" >&2 || return 1
    touch "$prefix/.complete"
  fi
  echo "$prefix/bin/$program"
}
