# Sourced by the other scripts: installs programs from conda-forge and Debian into the user's cache.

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

# debian_tool PACKAGE PROGRAM prints a folder that holds PROGRAM, unpacked with what it needs from Debian's packages.
# Nothing is installed on the system, and no service starts.
debian_tool() {
  local package=$1 program=$2
  local prefix="$tools_dir/debian-$package"
  if [[ ! -e $prefix/.complete ]]; then
    echo "Unpacking Debian's $package into $prefix" >&2
    rm -rf "$prefix"
    mkdir -p "$prefix/bin"
    (
      cd "$prefix" || exit 1
      apt-get --simulate --no-install-recommends --reinstall install "$package" |
        awk '/^Inst/ { print $2 }' | xargs apt-get -qq download || exit 1
      for archive in *.deb; do dpkg --extract "$archive" . && rm "$archive" || exit 1; done
    ) >&2 || return 1
    local libraries path
    libraries=$(printf '%s:' "$prefix"/usr/lib/*-linux-gnu* "$prefix"/lib/*-linux-gnu*)
    for path in "$prefix"/usr/bin/* "$prefix"/usr/sbin/*; do
      [[ -x $path ]] || continue
      printf '#!/bin/sh\nLD_LIBRARY_PATH="%s" exec "%s" "$@"\n' \
        "${libraries%:}" "$path" >"$prefix/bin/${path##*/}"
      chmod +x "$prefix/bin/${path##*/}"
    done
    [[ -x $prefix/bin/$program ]] || return 1
    touch "$prefix/.complete"
  fi
  echo "$prefix/bin"
}

# dotnet_tool prints the path of dotnet. This SDK ships the reference assemblies of .NET Standard 2.1; SDK 10 does not.
dotnet_tool() {
  local path
  path=$(conda_tool dotnet-sdk=8.0.408 dotnet) || return 1
  echo "${path%/bin/dotnet}/lib/dotnet/dotnet"
}
