"""Runs local-entropy on arrays and files, and computes the expected result with NumPy."""

import json
import shutil
from functools import cache

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from programs import run_command, run_program

TOOL = "tools/local-entropy"


@cache
def has_gdal():
    return not run_command(
        "make", "--no-print-directory", "-s", "print-gdal.missing"
    ).stdout.strip()


requires_gdal = pytest.mark.skipif(not has_gdal(), reason="built without GDAL")


def run_gdal_program(name, *arguments):
    """Returns the standard output of a program of gdal-bin; skips the test if that is missing."""
    if not shutil.which(name):
        pytest.skip(f"needs {name} (gdal-bin)")
    process = run_command(name, *arguments)
    assert process.returncode == 0, process.stderr
    return process.stdout


def read_gdal_info(path):
    return json.loads(run_gdal_program("gdalinfo", "-json", "-mdd", "RPC", path))


def compute_luma(rgb):
    return (rgb[..., :3].astype(int) @ [299, 587, 114] + 500) // 1000


def filter_to_file(path, output_name, *options):
    """Returns the path of the output, which is in the input's directory."""
    run_program(TOOL, path, path.with_name(output_name), *options)
    return path.with_name(output_name)


def filter_file(path, *options):
    """Returns the output array and the summary line."""
    process = run_program(TOOL, path, path.parent / "result.npy", "--overwrite", *options)
    return np.load(path.parent / "result.npy"), process.stdout


def filter_array(work_directory, array, *options):
    np.save(work_directory / "in.npy", array)
    return filter_file(work_directory / "in.npy", *options)[0]


def run_expecting_error(path, *options, output="rejected.npy"):
    """Returns the error message. Asserts that it is one line and that no file is left behind."""
    initial_paths = set(path.parent.iterdir())
    message = run_program(TOOL, path, path.parent / output, *options, expected_code=2).stderr
    assert message.count("\n") == 1 and set(path.parent.iterdir()) == initial_paths
    return message


def compute_reference(array, window=5, shape="square", border="clip", missing=False):
    symbols = np.where(missing, -1, np.unique(array, return_inverse=True)[1].reshape(array.shape))
    margins = (window // 2, window - 1 - window // 2)
    if border == "symmetric":
        padded = np.pad(symbols, margins, "symmetric")
    else:
        padded = np.pad(symbols, margins, constant_values=-1)
    y, x = np.ogrid[:window, :window]
    is_in_disk = (y - window // 2) ** 2 + (x - window // 2) ** 2 <= (window // 2) ** 2
    windows = sliding_window_view(padded, (window, window))[..., is_in_disk | (shape == "square")]
    result = np.full(array.shape, np.nan)
    for index in zip(*np.nonzero(symbols >= 0), strict=True):
        counts = np.unique(windows[index][windows[index] >= 0], return_counts=True)[1]
        result[index] = (counts * np.log2(counts.sum() / counts)).sum() / counts.sum()
    return result


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-5)
    np.testing.assert_array_equal(actual == 0, np.asarray(expected) == 0)
    assert not np.signbit(actual[actual == 0]).any()


def assert_filtered(path, pixels, *options, missing=False):
    """Asserts that the tool reads `pixels` from the file. Returns the summary."""
    actual, summary = filter_file(path, *options)
    assert_close(actual, compute_reference(pixels, missing=missing))
    return summary
