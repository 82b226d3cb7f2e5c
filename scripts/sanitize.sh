#!/usr/bin/env bash
# make sanitize: compute-sanitizer's memcheck and racecheck on every GPU version.
set -euo pipefail
scripts/setup.sh compiler test families
make --no-print-directory test-programs
if ! command -v compute-sanitizer >/dev/null || ! "$LADDER_BUILD/tools/device-info" >/dev/null; then
  echo "make sanitize needs a GPU, and the CUDA Toolkit's compute-sanitizer on the PATH" >&2
  exit 77
fi
scripts/python.sh -m pytest -m sanitize
