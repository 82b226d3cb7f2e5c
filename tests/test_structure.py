"""The direction of includes, and the test suite's own policy on skips."""

import os
import re
import shutil
import sys

import pytest

from programs import ROOT, run_command

SOURCE_ROOT = ROOT / "src"
FAMILIES = {path.parent.name for path in SOURCE_ROOT.glob("*/common")}
# The other top-level directories that each may include. `ladder` is include/ladder.
ALLOWED_INCLUDES = {
    "emulator": set(),
    "io": set(),
    "kernels": {"ladder"},
    "harness": {"io", "kernels"},
    **{family: {"harness", "io", "kernels"} for family in FAMILIES},
    "tools": {"harness", "io", "kernels", "ladder", *FAMILIES},
}


def find_included_directories(path):
    """Follows quoted includes as the compiler does: beside the file first, and then from src/."""
    for name in re.findall(r'^\s*#\s*include\s*["<]([^">]+)', path.read_text(), re.MULTILINE):
        for directory in path.parent, SOURCE_ROOT, ROOT / "include":
            if (directory / name).is_file():
                yield (directory / name).resolve().relative_to(ROOT).parts[1]
                break


@pytest.mark.parametrize("directory", sorted(path.name for path in SOURCE_ROOT.iterdir()))
def test_includes_point_one_way(directory):
    sources = [
        path
        for path in (SOURCE_ROOT / directory).rglob("*")
        if path.suffix in (".h", ".cpp", ".cuh", ".cu")
    ]
    assert sources
    assert not [
        f"{path.relative_to(ROOT)} includes {included}"
        for path in sources
        for included in find_included_directories(path)
        if included not in ALLOWED_INCLUDES[directory] | {directory}
    ]


@pytest.mark.parametrize(
    ("reason", "gpu_list", "expected_code"),
    [("no GPU", "GPU 0: mock", 1), ("built without GDAL", "GPU 0: mock", 0), ("no GPU", "", 0)],
)
def test_an_unexpected_skip_fails_only_with_a_gpu(reason, gpu_list, expected_code, tmp_path):
    for name in "conftest.py", "programs.py":
        shutil.copy(ROOT / "tests" / name, tmp_path)
    (tmp_path / "test_mock.py").write_text(f"import pytest\ndef test_a(): pytest.skip({reason!r})")
    (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\necho {gpu_list}\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    variables = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "CUDA_VISIBLE_DEVICES": "0"}
    result = run_command(
        sys.executable, "-m", "pytest", cwd=tmp_path, PYTEST_ADDOPTS="", **variables
    )
    assert result.returncode == expected_code, result.stdout
