#!/usr/bin/env bash
# make lint: formatters and linters on all code, and mypy on the Python source.
set -euo pipefail
scripts/setup.sh compiler report test lint optional

get_make_variable() { make --no-print-directory -s "print-$1"; }

find examples include src tests -regex '.*\.\(h\|cpp\|cuh\|cu\)' -print0 | xargs -0 clang-format-22 --dry-run --Werror
shellcheck -x run.sh scripts/*.sh src/*/common/*.sh .ci/run
scripts/python.sh -m ruff format --check examples scripts tests
scripts/python.sh -m ruff check examples scripts tests
scripts/python.sh -m mypy

# Usage: run_clang_tidy EXTENSION COMPILER CHECKS FLAG...     (with the standard library of COMPILER)
run_clang_tidy() {
  local gcc_directory
  gcc_directory=$(dirname "$($2 -print-libgcc-file-name)")
  find src tests -name "*.$1" -print0 | xargs -0 -P "$(nproc)" -I{} \
    clang-tidy-22 --quiet --checks="$3" {} -- -Isrc -Iinclude -fopenmp --gcc-install-dir="$gcc_directory" "${@:4}" 2>&1 |
    sed '/warnings\? generated/d'
}

read -r -a library_flags < <(for name in openblas gdal mpi; do get_make_variable $name.cflags; done | xargs)
run_clang_tidy cpp "$(get_make_variable CXX)" '' -std=c++23 -march=native "${library_flags[@]}"
if [[ -z $(get_make_variable cuda.missing) ]]; then
  cuda_root=$(get_make_variable cuda_root)
  # Kernels assign threadIdx to int and align addresses as integers. clang-tidy does not see into
  # inline PTX, or into the macros that list its operands.
  checks=-bugprone-narrowing-conversions,-performance-no-int-to-ptr,-bugprone-branch-clone
  checks+=,-bugprone-macro-parentheses
  run_clang_tidy cu "$(get_make_variable cuda_host_cxx)" "$checks" -std=c++20 --cuda-host-only \
    --cuda-path="$cuda_root" -isystem "$cuda_root/include/cccl" -Wno-unknown-cuda-version \
    -include scripts/clang_tidy_cuda.h -DLADDER_ARCH=90
fi
