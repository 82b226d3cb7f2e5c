#!/usr/bin/env bash
# make sanitize-host: the unit tests, and the tests of the CPU versions and of the file readers, under
# AddressSanitizer and UndefinedBehaviorSanitizer. It needs no GPU.
set -euo pipefail
scripts/setup.sh compiler report test families
make --no-print-directory build-directory

unset MAKEFLAGS
export LADDER_BUILD=$LADDER_BUILD/sanitized NVCC=none CUDA_VISIBLE_DEVICES=
# Leak checking is off because Open MPI and GDAL do not free their global state.
export ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1:exitcode=99 UBSAN_OPTIONS=exitcode=99
make --no-print-directory -j"$(nproc)" CXXFLAGS='-O1 -g1 -w -fsanitize=address,undefined -fno-sanitize-recover=all' \
  test-programs >/dev/null
"$LADDER_BUILD/tests/unit" --gtest_brief=1
# AddressSanitizer retains freed memory, so the tests of peak memory do not apply.
scripts/python.sh -m pytest -rfE -k 'not gpu and not lib_ and not mpi and not memory_does_not_grow' \
  tests/test_{versions,entropy,gemm,conv,vectors,text_input,image_files,image_metadata,image_stacks}.py
