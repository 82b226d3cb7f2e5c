"""compute-sanitizer on every GPU version."""

import numpy as np
import pytest

from programs import get_executable, is_cuda, list_versions, make_case_options, run_command
from shapes import SANITIZER_CASES
from snn_files import write_data_set
from test_gemm import ALWAYS_SPLIT, HARD_INPUTS, make_input_options

pytestmark = [pytest.mark.sanitize, pytest.mark.parametrize("tool", ["memcheck", "racecheck"])]


def assert_clean(tool, name, *arguments):
    assert_sanitized(tool, name, "--profile", *arguments)


def assert_sanitized(tool, name, *arguments):
    sanitizer = ["compute-sanitizer", "--tool", tool, "--error-exitcode", 99]
    result = run_command(*sanitizer, get_executable(name), *arguments)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "ERROR SUMMARY: 0 errors" in result.stdout or "0 hazards displayed" in result.stdout, (
        result.stdout
    )


@pytest.mark.parametrize("name", [name for name in list_versions() if is_cuda(name)])
def test_is_clean(tool, name):
    if tool == "racecheck" and "/lib_" in name:
        pytest.skip("not applicable: checking the vendor library's shared memory takes minutes")
    assert_clean(tool, name, *make_case_options(SANITIZER_CASES[name.split("/")[0]]))


@pytest.mark.parametrize("table", ["constant", "shared"])
def test_other_tables_are_clean(tool, table):
    assert_clean(tool, "entropy/gpu_shared_log", 37, 131, "--table", table)


@pytest.mark.parametrize("name", ["gemm/gpu_pipelined", "gemm/gpu_wgmma", "gemm/gpu_split"])
def test_large_tiles_and_many_tiles_are_clean(tool, name):
    cases = ["17153x65x32", "1407x1405x32"]
    if tool == "memcheck":  # racecheck takes minutes over these
        cases += ["2047x2045x40", "2304x4096x32"]
    assert_clean(tool, name, *make_case_options(cases), *(ALWAYS_SPLIT if "split" in name else ()))


def test_radix_is_clean_with_large_tiles(tool):
    assert_clean(tool, "sort/gpu_radix", 600_001)


@pytest.mark.parametrize(("levels", "window"), [(16, 5), (200, 7), (5000, 4)])
def test_local_entropy_is_clean(tool, levels, window, tmp_path):
    np.save(tmp_path / "in.npy", np.random.default_rng(1).integers(0, levels, (45, 71)))
    options = ("--device", "gpu", "--window", window, "--border", "symmetric")
    assert_sanitized(
        tool, "tools/local-entropy", tmp_path / "in.npy", tmp_path / "out.npy", *options
    )


def test_training_is_clean(tool, tmp_path):
    write_data_set(tmp_path, "train", 1024)
    assert_sanitized(
        tool, "tools/snn-train", tmp_path / "weights", "--data", tmp_path, "--epochs", 1
    )


def test_split_is_clean_when_tiles_take_the_float32_path(tool, tmp_path):
    a, b, _ = HARD_INPUTS["two fallback bands that cross"]
    assert_clean(tool, "gemm/gpu_split", *make_input_options(tmp_path, a, b), *ALWAYS_SPLIT)


def test_transposes_and_scaling_are_clean(tool):
    if tool == "racecheck":
        pytest.skip("not applicable: racecheck takes minutes for this many products")
    assert_sanitized(tool, "tests/gpu/gemm_plan")


def test_split_is_clean_on_small_shapes(tool):
    assert_clean(tool, "gemm/gpu_split", *make_case_options(SANITIZER_CASES["gemm"]), *ALWAYS_SPLIT)


def test_convolution_on_tensor_cores_is_clean_with_many_tiles(tool):
    cases = ["165x165:channels=2:filters=9", "131x131:channels=33:filters=100:kernel=1"]
    assert_clean(tool, "conv/gpu_split", *make_case_options(cases))
