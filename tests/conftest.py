"""On a machine with a GPU, a test that is skipped for an unexpected reason fails."""

import os
import re
import shutil
from functools import cache

import pytest

from programs import run_command

EXPECTED_SKIP_REASONS = re.compile(
    "|".join(
        [
            # An optional library or tool is not installed.
            r"GDAL|gdal-bin|(OpenBLAS|Open MPI|cuDNN) was not found|needs CMake",
            r"could not import '(skimage|torch|cupy)|needs x86-64|AARCH64_CXX|needs two CPUs",
            r"needs a checkout",
            # The GPU, or the architecture that was built for, is too old for the version.
            r"ARCH=(70|75) or later|needs a Hopper GPU",
            # The test does not apply to the version.
            r"not applicable: |not emulated",
        ]
    )
)


@cache
def is_gpu_visible():
    """Asks the driver and not our own programs, whose failure must not pass for a missing GPU."""
    if os.environ.get("CUDA_VISIBLE_DEVICES") == "" or not shutil.which("nvidia-smi"):
        return False
    return run_command("nvidia-smi", "-L").stdout.startswith("GPU ")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and is_gpu_visible() and not EXPECTED_SKIP_REASONS.search(report.longrepr[2]):
        report.outcome = "failed"
        report.longrepr = (
            f"Unexpected skip on a machine with a GPU ({report.longrepr[2]}). "
            "To test the CPU code only, set CUDA_VISIBLE_DEVICES to an empty string."
        )
    return report
