#!/bin/sh
# conda-tool.sh PREFIX PACKAGE...: installs conda-forge packages in PREFIX if missing, and prints PREFIX/bin.
set -eu

prefix=$1
shift
if [ "$(cat "$prefix/.packages" 2>/dev/null)" != "$*" ]; then
    conda=$(command -v micromamba || command -v mamba || command -v conda) || {
        echo "Install micromamba, which is required to install $*." >&2
        exit 1
    }
    rm -rf "$prefix"
    "$conda" create -q -y -p "$prefix" -c conda-forge "$@" >&2
    echo "$*" >"$prefix/.packages"
fi
echo "$prefix/bin"
