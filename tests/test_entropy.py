"""Every entropy version against results that are independent of the harness's reference."""

import numpy as np
import pytest

from programs import list_versions, run_program

every_version = pytest.mark.parametrize("name", list_versions("entropy/"))


def print_entropy(name, work_directory, levels):
    np.savetxt(work_directory / "in.txt", levels, fmt="%d")
    lines = run_program(
        name, "--input", work_directory / "in.txt", "--print", "--profile"
    ).stdout.splitlines()
    return [line.split() for line in lines]


def compute_numpy_entropy(levels):
    windows = np.lib.stride_tricks.sliding_window_view(
        np.pad(levels, 2, constant_values=99), (5, 5)
    )
    counts = np.stack([(windows == level).sum(axis=(2, 3)) for level in range(16)])
    probabilities = counts / counts.sum(axis=0)
    return -(probabilities * np.log2(np.where(probabilities > 0, probabilities, 1))).sum(axis=0)


@every_version
def test_prints_the_known_values(name, tmp_path):
    small = print_entropy(name, tmp_path, [[12, 15, 2, 4], [4, 5, 2, 4], [14, 4, 5, 12]])
    assert small[0][:2] == ["2.50326", "2.41830"]
    rows, cols = np.indices((6, 7))
    formula = print_entropy(name, tmp_path, (cols**2 + 3 * rows) % 16)
    assert (formula[0][0], formula[2][3]) == ("2.72548", "3.62347")
    # log2(9) is 3.169925001, and the floats adjacent to it print differently.
    assert formula[5][6] in ("3.16993", "3.16992")


@every_version
def test_matches_numpy_from_flat_windows_to_noisy_windows(name, tmp_path):
    # Each level fills one band of rows, with noise that increases along the row, so every count
    # from 0 to 25 occurs in every bin.
    rng = np.random.default_rng(3)
    rows, cols = np.indices((16 * 12, 301))
    levels = np.where(
        rng.random(rows.shape) < (cols - 20) / 280, rng.integers(0, 16, rows.shape), rows // 12
    )
    np.save(tmp_path / "in.npy", levels)
    run_program(name, "--input", tmp_path / "in.npy", "--output", tmp_path / "out.npy", "--profile")
    actual, expected = np.load(tmp_path / "out.npy"), compute_numpy_entropy(levels)
    assert actual.dtype == np.float32
    assert np.abs(actual - expected).max() <= 5e-6
    assert (expected == 0).any()
    assert not actual[expected == 0].view(np.uint32).any()  # the bit pattern of +0


def test_plans_accept_unaligned_arrays_and_a_poisoned_workspace():
    assert "entropy_plans: ok" in run_program("tests/gpu/entropy_plans").stdout
