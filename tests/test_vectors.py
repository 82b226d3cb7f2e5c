"""Reduction, dot product and sort: input and output files, rounding, and the GPU sort plan."""

import numpy as np
import pytest

from programs import BUILD, get_executable, list_versions, run_command, run_program


def run_on_arrays(name, work_directory, *arrays, expected_code=0):
    """Returns the output array, or stderr if expected_code is not 0."""
    options = ["--output", work_directory / "out.npy", "--profile"]
    for index, array in enumerate(arrays):
        np.save(work_directory / f"{index}.npy", array)
        options += ["--input", work_directory / f"{index}.npy"]
    completed = run_program(name, *options, expected_code=expected_code)
    return completed.stderr if expected_code else np.load(work_directory / "out.npy")


def generate_normal_values(seed, shape):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


@pytest.mark.parametrize("name", list_versions("reduce/") + list_versions("dot/"))
def test_sum_matches_numpy(name, tmp_path):
    arrays = [generate_normal_values(seed, (33, 71)) for seed in range(1 + name.startswith("dot/"))]
    expected = np.prod(arrays, 0, np.float64).sum()
    assert run_on_arrays(name, tmp_path, *arrays) == pytest.approx([expected], abs=1e-3)


@pytest.mark.parametrize("name", list_versions("sort/"))
def test_sort_matches_numpy_on_extreme_keys(name, tmp_path):
    keys = np.random.default_rng(3).choice([0, 1, 2**31, 2**32 - 2, 2**32 - 1], 9001)
    actual = run_on_arrays(name, tmp_path, keys)
    assert actual.dtype == np.uint32
    np.testing.assert_array_equal(actual, np.sort(keys))


def test_gpu_sort_plan_handles_every_key_type_alignment_and_aliasing():
    get_executable("sort/gpu_radix")  # skips the test if there is no GPU
    completed = run_command(BUILD / "tests/gpu/sort_plan")
    assert completed.returncode == 0, completed.stdout + completed.stderr


def test_keys_round_trip_through_text_exactly(tmp_path):
    input_path, output_path = tmp_path / "keys.txt", tmp_path / "out.txt"
    input_path.write_text("4294967295\n16777217\n0\n")
    completed = run_program("sort/cpu", "--input", input_path, "--output", output_path, "--print")
    expected = ["0", "16777217", "4294967295"]
    assert completed.stdout.split() == output_path.read_text().split() == expected


@pytest.mark.parametrize("key", [-1, 2**32, 0.5])
def test_key_that_is_not_a_uint32_is_rejected(key, tmp_path):
    stderr = run_on_arrays("sort/cpu", tmp_path, np.array([1, key]), expected_code=2)
    assert "from 0 to 4294967295" in stderr


def test_vectors_of_different_lengths_are_rejected(tmp_path):
    stderr = run_on_arrays("dot/cpu", tmp_path, np.ones(3), np.ones(4), expected_code=2)
    assert "(3) and (4)" in stderr
    assert run_on_arrays("dot/cpu", tmp_path, np.ones((3, 1)), np.ones(3)) == [3]


@pytest.mark.parametrize("name", ["reduce/cpu", "sort/cpu"])
def test_decimal_commas_are_not_parsed_as_delimiters(name, tmp_path):
    (tmp_path / "in.csv").write_text("1,5\n2,25\n")
    completed = run_program(name, "--input", tmp_path / "in.csv", expected_code=2)
    assert "decimal or thousands commas" in completed.stderr


def test_nan_and_infinity_propagate_to_the_sum(tmp_path):
    assert run_on_arrays("reduce/cpu", tmp_path, np.array([1, np.inf])) == [np.inf]
    assert np.isnan(run_on_arrays("reduce/cpu", tmp_path, np.array([-np.inf, np.inf])))


def test_running_sum_fails_verification_above_2_to_the_24(tmp_path):
    assert ": ok" in run_program("reduce/cpu", 2**24, "--pattern", "ones", "--profile").stdout
    completed = run_program("reduce/cpu", 2**24 + 100, "--pattern", "ones", expected_code=1)
    assert "16777216 but should be 16777316; a running float32 sum loses" in completed.stderr
    stderr = run_on_arrays("reduce/cpu", tmp_path, np.ones(20_000_000, bool), expected_code=1)
    assert "should be 20000000" in stderr


def test_biased_rounding_error_is_within_the_tolerance(tmp_path):
    assert run_on_arrays("reduce/cpu", tmp_path, np.full(1024, 0.1)) == pytest.approx([102.4], 1e-4)


def test_reduction_tree_is_exact_above_2_to_the_24():
    options = ("--pattern", "ones", "--print", "--profile")
    assert run_program("reduce/gpu_vector", 50_000_000, *options).stdout == "50000000.00000\n"


def test_tuned_reduction_is_deterministic(tmp_path):
    values = generate_normal_values(5, 3_000_001)
    sums = {run_on_arrays("reduce/gpu_vector", tmp_path, values).tobytes() for _ in range(4)}
    assert len(sums) == 1


def test_length_that_exceeds_memory_is_rejected():
    assert "4000000000004 bytes" in run_program("reduce/cpu", 10**12, expected_code=2).stderr
