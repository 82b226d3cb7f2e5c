#!/usr/bin/env bash
# Usage: setup.sh [--upgrade] GROUP...   compiler, report, test, lint, optional, families, or one family
#
# Installs what is missing from each dependency group only: Python packages into .venv, the rest
# through apt when root or after confirmation at a terminal. Otherwise it prints the command. It fails only
# if there is no compiler or no Python afterwards. It never installs a driver or the CUDA Toolkit.
# --upgrade also updates the Python packages of those groups to their latest releases.
set -uo pipefail
cd "$(dirname "$(readlink -f "$0")")/.." || exit 1

has_command() { command -v "$1" >/dev/null; }
has_header() { "${CXX:-g++}" -E -x c++ -include "$1" /dev/null >/dev/null 2>&1; }
has_module() {
  scripts/python.sh -c 'import importlib.util as u, sys; sys.exit(not u.find_spec(sys.argv[1]))' "$1"
}

# Every network step has a short timeout, so an offline machine prints the command and continues.
apt_install() {
  (($#)) || return 0
  local sudo_prefix=() answer=n
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o Acquire::Retries=0
    -o Acquire::http::Timeout=10 -o Acquire::https::Timeout=10 -o DPkg::Lock::Timeout=30)
  if has_command apt-get && ((EUID == 0)); then
    answer=y
  elif has_command apt-get && has_command sudo && [[ -t 0 && -t 2 ]]; then
    read -r -p "Install $* with sudo apt-get? [y/N] " answer
    sudo_prefix=(sudo)
  fi
  if [[ $answer == [yY]* ]]; then
    echo "Installing $*"
    "${sudo_prefix[@]}" timeout 60 "${apt[@]}" update
    "${sudo_prefix[@]}" "${apt[@]}" install -y --no-install-recommends "$@" >/dev/null && return 0
  fi
  echo "Missing: $*. On Debian or Ubuntu: sudo apt-get install $*" >&2
  return 1
}

make_venv() {
  python3 -c 'import ensurepip' 2>/dev/null || apt_install python3-venv || return 1
  python3 -m venv .venv || { rm -rf .venv && return 1; }
  # outer.pth exposes the base interpreter's packages, even if that is itself a virtual environment.
  python3 -c 'import sys; print(*filter(None, sys.path), sep="\n")' \
    >"$(.venv/bin/python -c 'import site; print(site.getsitepackages()[0])')/outer.pth"
}

pip_install() {
  (($#)) || return 0
  echo "Installing $* into .venv"
  if [[ -x .venv/bin/python ]] || make_venv; then
    .venv/bin/python -m pip install -q --disable-pip-version-check --retries 1 --timeout 10 --upgrade "$@" &&
      return 0
  fi
  echo "Missing: $*. To install: python3 -m venv .venv && .venv/bin/pip install $*" >&2
  return 1
}

get_make_variable() { make --no-print-directory -s "print-$1" 2>/dev/null; }

packages=() modules=() families=() upgrade=false
has_command python3 || packages+=(python3)
for group in "$@"; do
  case $group in
    --upgrade) upgrade=true ;;
    compiler)
      has_command "${CXX:-g++}" || packages+=(g++)
      has_command make || packages+=(make)
      ;;
    report) modules+=(matplotlib markdown) ;;
    test)
      has_header gtest/gtest.h || packages+=(libgtest-dev)
      has_command pkg-config || packages+=(pkg-config)
      pkg-config --exists gdal 2>/dev/null || packages+=(libgdal-dev)
      has_command gdal_translate || packages+=(gdal-bin)
      modules+=(numpy pytest PIL tifffile)
      ;;
    lint)
      for tool in clang-format-22 clang-tidy-22 shellcheck; do has_command "$tool" || packages+=("$tool"); done
      echo '#include <omp.h>' | clang++-22 -fopenmp -E -x c++ - >/dev/null 2>&1 || packages+=(clang-22 libomp-22-dev)
      modules+=(ruff mypy)
      ;;
    optional)
      has_command pkg-config || packages+=(pkg-config)
      for pair in openblas:libopenblas-dev gdal:libgdal-dev mpi:libopenmpi-dev; do
        [[ $(get_make_variable "${pair%:*}.libs") ]] || packages+=("${pair#*:}")
      done
      ;&
    families) families=(src/*/common) ;;
    *)
      [[ -d src/$group/common ]] || { echo "setup.sh: unknown dependency group '$group'" >&2 && exit 2; }
      families+=("src/$group/common")
      ;;
  esac
done
apt_install "${packages[@]}"
# The CPU versions do not need a host compiler for nvcc, so a failure to install one is not fatal.
if [[ " $* " == *" compiler "* && -z ${CUDA_HOST_CXX:-} ]]; then
  host_package=$(get_make_variable cuda_host_package)
  [[ -z $host_package ]] || apt_install "$host_package"
fi
for family in "${families[@]}"; do
  # shellcheck source=/dev/null
  [[ ! -f $family/setup.sh ]] || source "$family/setup.sh"
done
has_command python3 || exit 1

missing_modules=()
for module in "${modules[@]}"; do
  { ! $upgrade && has_module "$module"; } || missing_modules+=("${module/PIL/pillow}")
done
pip_install "${missing_modules[@]}"

[[ " $* " != *" compiler "* ]] || { has_command "${CXX:-g++}" && has_command make; }
