#!/usr/bin/env bash
# Installs packages of conda-forge in a folder of their own under the tools, unless that was done.
#
#   scripts/conda.sh FOLDER [OPTION...] PACKAGE...
set -euo pipefail

prefix=${RECFN_TOOLS:-$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)/build/tools}/$1
compgen -G "$prefix/conda-meta/*.json" >/dev/null && exit
if ! command -v micromamba >/dev/null; then
  echo "Install micromamba, which gets these from conda-forge: ${*:2}" >&2
  exit 1
fi
micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
  "${@:2}" >/dev/null
