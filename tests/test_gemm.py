"""Every GEMM version against NumPy in double precision, and gpu_split on data meant to break it."""

import numpy as np
import pytest

from bounds import assert_within
from programs import (
    assert_all_correct,
    get_executable,
    get_missing_dependencies,
    list_versions,
    read_csv,
    run_program,
)
from shapes import CASES

M, N, K = 260, 300, 500
ALWAYS_SPLIT = ("--split", "always")


def draw_uniform(rng, *shape):
    return rng.uniform(-1, 1, shape)


def make_hard_inputs():
    """By name: A, B, and the path that gpu_split must take."""
    rng = np.random.default_rng(7)
    a, b = draw_uniform(rng, M, K), draw_uniform(rng, K, N)
    rows, cols = np.logspace(-30, 30, M)[:, None], np.logspace(-6, 6, N)
    along_k = np.logspace(-30, 30, K)
    widest_range = np.sign(a) * 2.0 ** rng.uniform(-28, 0, (M, K))

    def replace_element(matrix, value):
        changed = matrix.copy()
        changed[129, 3] = value
        return changed

    # Only A's smallest value meets anything but 0, so all of the result depends on it.
    single_row = b * (np.arange(K) == 3)[:, None]
    return {
        "uniform": (a, b, "tensor"),
        "normal": (rng.normal(size=(M, K)), rng.normal(size=(K, N)), "tensor"),
        "rows from 1e-30 to 1e30": (a * rows, b * cols, "tensor"),
        "huge times tiny": (a * 3e38, b * 1e-30, "tensor"),
        "result underflows": (a * 1e-22, b * 1e-20, "tensor"),
        "all positive": (np.abs(a), np.abs(b), "tensor"),
        "cancellation": (np.hstack([a, a]), np.vstack([b, -b * (1 + 1e-6)]), "tensor"),
        "zero rows and columns": (
            a * (rng.random((M, 1)) < 0.5),
            b * (rng.random(N) < 0.5),
            "tensor",
        ),
        "widest range that fits": (widest_range, single_row, "tensor"),
        "mixed magnitudes in a row": (a * along_k, b / along_k[:, None], "fp32 path for 100%"),
        "one tiny element": (replace_element(a, 1.2345e-12), single_row, "fp32 path for 33.3%"),
        "subnormal": (a * 1e-42, b * 1e30, "fp32 path for 100%"),
        "Inf": (replace_element(a, np.inf), b, "fp32 path for 33.3%"),
        "NaN": (a, replace_element(b, np.nan), "fp32 path for 33.3%"),
        "Inf with split-K": (
            replace_element(np.tile(a, 6), np.inf),
            np.tile(b, (6, 1)),
            "fp32 path for 33.3%",
        ),
        "two fallback bands that cross": (
            replace_element(np.tile(a, (3, 1)), np.inf),
            replace_element(np.tile(b, (1, 3)), 1e-12),
            "fp32 path for 25%",
        ),
        "fallback in the last band": (np.vstack([a, a[:1] * along_k]), b, "fp32 path for 33.3%"),
        "a skinny C": (a[:20], b, "tensor"),
        "tiny K": (a[:, :3], b[:3], "fp32 path: K"),
    }


HARD_INPUTS = make_hard_inputs()


def make_input_options(directory, a, b):
    np.save(directory / "a.npy", a.astype(np.float32))
    np.save(directory / "b.npy", b.astype(np.float32))
    return ["--input", directory / "a.npy", "--input", directory / "b.npy"]


def run_gemm(name, directory, a, b, *options):
    """C and the row of results."""
    outputs = ["--output", directory / "c.npy", "--csv", directory / "rows.csv"]
    run_program(name, *make_input_options(directory, a, b), *outputs, *options, "--profile")
    return np.load(directory / "c.npy"), read_csv(directory / "rows.csv")[-1]


def assert_product(c, a, b, roundoff_count):
    assert_within(c, np.matmul, a, b, roundoff_count)


@pytest.mark.parametrize("name", list_versions("gemm/"))
def test_bounds_each_element_relative_to_its_terms(name, tmp_path):
    # Few bits, so that no format rounds them, but rows and columns of very different sizes.
    rng = np.random.default_rng(8)
    a = rng.integers(-127, 128, (67, 45)) * 2.0 ** rng.integers(-10, 5, (67, 45))
    b = rng.integers(-127, 128, (45, 131)) * 2.0 ** rng.integers(-10, 5, 131)
    c, _ = run_gemm(name, tmp_path, a, b)
    assert_product(c, a, b, 45)


@pytest.mark.parametrize("kind", HARD_INPUTS)
@pytest.mark.parametrize("name", ["gemm/gpu_split", "gemm/omp"])
def test_keeps_float32_accuracy_on_hard_inputs(name, kind, tmp_path):
    a, b, path = HARD_INPUTS[kind]
    options = ALWAYS_SPLIT if name == "gemm/gpu_split" else ()
    c, row = run_gemm(name, tmp_path, a, b, *options)
    on_tensor_cores = row["code_path"].startswith("tensor")
    assert_product(c, a, b, 56 + len(b) / 64 if on_tensor_cores else len(b))
    if name == "gemm/gpu_split":
        built_for_hopper = not get_missing_dependencies()["gemm/gpu_wgmma"]
        assert row["code_path"].startswith(path if built_for_hopper else "fp32 path: not built")


def test_split_is_correct_when_forced_on_any_shape(tmp_path):
    cases = [f"{case}:split=always" for case in CASES["gemm"]]
    assert_all_correct(get_executable("gemm/gpu_split"), cases, tmp_path)


def test_the_library_plan_is_exact_for_every_transpose_and_scaling():
    get_executable("gemm/gpu_pipelined")  # skips the test if there is no GPU
    run_program("tests/gpu/gemm_plan")


def test_split_leaves_small_and_skinny_products_to_float32(tmp_path):
    get_executable("gemm/gpu_wgmma")
    for sizes in (100, 100, 100), (4, 3000, 3000):
        assert "small or skinny" in run_program("gemm/gpu_split", *sizes, "--profile").stdout


def test_split_is_no_less_accurate_than_cublas(tmp_path):
    if get_missing_dependencies()["gemm/gpu_wgmma"]:
        pytest.skip(get_missing_dependencies()["gemm/gpu_wgmma"])
    for name in "gemm/gpu_split", "gemm/lib_cublas":
        run_program(name, 2048, "--profile", "--csv", tmp_path / "rows.csv")
    split, cublas = read_csv(tmp_path / "rows.csv")
    assert split["code_path"].startswith("tensor")
    assert float(split["error"]) <= float(cublas["error"])


def test_reads_and_prints_text(tmp_path):
    (tmp_path / "a.csv").write_text("x,y,z\r\n1,2,3\r\n4,5,6\r\n")
    (tmp_path / "b.txt").write_text("1 0\n0.5 1\n-1 2\n")
    result = run_program(
        "gemm/cpu", "--input", tmp_path / "a.csv", "--input", tmp_path / "b.txt", "--print"
    )
    assert result.stdout.split() == ["-1.00000", "8.00000", "0.50000", "17.00000"]


def test_rejects_matrices_with_mismatched_shapes(tmp_path):
    options = make_input_options(tmp_path, np.ones((2, 3)), np.ones((2, 3)))
    assert "(2x3) and (2x3)" in run_program("gemm/cpu", *options, expected_code=2).stderr
    assert "2 --input" in run_program("gemm/cpu", *options[:2], expected_code=2).stderr


def test_rejects_values_that_fp16_cannot_hold(tmp_path):
    run_gemm("gemm/gpu_wmma", tmp_path, np.full((1, 1), 65504), np.ones((1, 1)))
    options = make_input_options(tmp_path, np.array([[1, 70000]]), np.ones((2, 1)))
    assert (
        "[0, 1], 70000, is too large for fp16"
        in run_program("gemm/gpu_wmma", *options, expected_code=2).stderr
    )
