#!/usr/bin/env bash
# make test: set-up, the unit tests, then the end-to-end tests. PYTEST_ADDOPTS selects among those.
set -euo pipefail
scripts/setup.sh compiler report test families
make --no-print-directory test-programs
"$LADDER_BUILD/tests/unit" --gtest_brief=1
scripts/python.sh -m pytest
