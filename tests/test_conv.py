"""Compares every convolution with NumPy and PyTorch, and tests the rejection of invalid input."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from bounds import assert_within
from programs import list_versions, read_csv, run_program


def compute_reference(images, weights, stride=1, pad=1):
    padded = np.pad(images.astype(np.float64), [(0, 0), (0, 0), (pad, pad), (pad, pad)])
    windows = sliding_window_view(padded, weights.shape[2:], axis=(2, 3))
    return np.einsum("ncyxij,fcij->nfyx", windows[:, :, ::stride, ::stride], weights)


def save_input_files(directory, **arrays):
    """Saves each array as NAME.npy, and returns the options `--NAME PATH`."""
    options = []
    for name, array in arrays.items():
        np.save(directory / f"{name}.npy", array)
        options += [f"--{name}", directory / f"{name}.npy"]
    return options


def run_convolution(name, directory, *options, **arrays):
    file_options = save_input_files(directory, **arrays)
    run_program(name, *file_options, *options, "--output", directory / "out.npy", "--profile")
    return np.load(directory / "out.npy")


def make_normal_array(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype(np.float32)


@pytest.mark.parametrize("name", list_versions("conv/"))
def test_agrees_with_numpy_and_confines_nan_to_the_windows_that_contain_it(name, tmp_path):
    images, weights = make_normal_array(2, 3, 21, 36), make_normal_array(5, 3, 3, 3)
    images[0, 1, 0, 35], images[1, 2, 9, 9] = np.nan, np.inf
    actual = run_convolution(name, tmp_path, input=images, weights=weights)
    np.testing.assert_allclose(actual, compute_reference(images, weights), atol=2e-5)


def make_extreme_inputs():
    """Maps a name to images, weights, and whether gpu_split avoids its float32 fallback."""
    images, weights = make_normal_array(2, 40, 13, 15), make_normal_array(70, 40, 3, 3)
    channel_scales = np.logspace(-20, 20, 40)[:, None, None]

    def replace_element(value):
        modified_images = images.copy()
        modified_images[1, 37, 5, 0] = value
        return modified_images

    return {
        "normal": (images, weights, True),
        "all positive": (np.abs(images), np.abs(weights), True),
        "cancellation": (
            np.hstack([images, images]),
            np.hstack([weights, -weights * 1.000001]),
            True,
        ),
        "channels from 1e-20 to 1e20": (images * channel_scales, weights / channel_scales, True),
        "subnormal inputs": (images * 1e-42, weights * 1e20, True),
        "subnormal weights": (images * 1e20, weights * 1e-42, True),
        "result underflows": (images * 1e-22, weights * 1e-20, True),
        "large inputs": (images * 5e37, weights * 1e-30, False),
        "large weights": (images * 1e-30, weights * 5e37, False),
        "large sums": (images * 1e18, weights * 1e18, False),
        "sums that barely overflow when scaled": (
            np.abs(images) * 1e11,
            np.abs(weights) * 3e11,
            False,
        ),
        "large sums of few terms": (images[:, :3] * 1e18, weights[:, :3] * 1e18, False),
        "Inf": (replace_element(-np.inf), weights, False),
        "NaN": (replace_element(np.nan), weights, False),
    }


EXTREME_INPUTS = make_extreme_inputs()


@pytest.mark.parametrize("kind", EXTREME_INPUTS)
@pytest.mark.parametrize("name", ["conv/gpu_split", "conv/omp"])
def test_keeps_float32_accuracy_on_extreme_inputs(name, kind, tmp_path):
    images, weights, avoids_fallback = EXTREME_INPUTS[kind]
    images, weights = images.astype(np.float32), weights.astype(np.float32)
    actual = run_convolution(name, tmp_path, input=images, weights=weights)
    reduction_size = weights[0].size
    uses_tf32 = avoids_fallback and name == "conv/gpu_split"
    roundoffs = 40 + reduction_size / 32 if uses_tf32 else reduction_size
    assert_within(actual, compute_reference, images, weights, roundoffs)


def test_gpu_plans_accept_misaligned_arrays_a_stream_and_infinite_weights():
    run_program("tests/gpu/conv_plans")


def test_agrees_with_pytorch(tmp_path):
    torch = pytest.importorskip("torch")
    for kernel, stride, pad in (3, 1, 1), (4, 3, 0), (7, 2, 3), (2, 1, 4):
        images, weights = make_normal_array(2, 3, 23, 30), make_normal_array(5, 3, kernel, kernel)
        expected = torch.conv2d(torch.tensor(images), torch.tensor(weights), None, stride, pad)
        options = ("--stride", stride, "--pad", pad)
        actual = run_convolution("conv/cpu", tmp_path, *options, input=images, weights=weights)
        np.testing.assert_allclose(actual, expected.numpy(), atol=5e-5)


def test_does_not_flip_the_kernel_and_reads_text_grids(tmp_path):
    (tmp_path / "in.txt").write_text("1 2 3\n4 5 6\n")
    (tmp_path / "w.csv").write_text("1,10\n100,1000\n")
    file_options = ("--input", tmp_path / "in.txt", "--weights", tmp_path / "w.csv", "--pad", 0)
    process = run_program("conv/cpu", *file_options, "--print")
    assert process.stdout.split() == ["5421.00000", "6532.00000"]
    assert "n1c1h2w3k1r2s1p0" in process.stderr


def test_accepts_either_file_without_the_other(tmp_path):
    assert run_convolution("conv/omp", tmp_path, input=make_normal_array(4, 9, 11)).shape == (
        1,
        3,
        9,
        11,
    )
    zeros = run_convolution(
        "conv/omp", tmp_path, 8, 6, "--stride", 2, weights=np.zeros((2, 5, 3, 3))
    )
    np.testing.assert_array_equal(zeros, np.zeros((1, 2, 4, 3)))


def test_tiled_reports_a_reduced_block_size():
    process = run_program(
        "conv/gpu_tiled", 300, 300, "--stride", 4, "--block", "32x32", "--profile"
    )
    assert "block shrunk to 32x16" in process.stdout


def test_im2col_divides_the_pixels_into_chunks_that_fit_its_workspace(tmp_path):
    csv_path = tmp_path / "rows.csv"
    for limit_mib in 4096, 1:
        run_program("conv/gpu_im2col", 256, 256, "--workspace", limit_mib, "--csv", csv_path)
    unlimited, limited = read_csv(csv_path)
    assert (int(unlimited["workspace_bytes"]), unlimited["code_path"]) == (
        6.75 * 2**20,
        "1 chunk(s)",
    )
    assert int(limited["workspace_bytes"]) <= 2**20
    assert int(limited["code_path"].split()[0]) > 1


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ("4 9 --kernel 7 --pad 1", "larger than the padded input, 6x11"),
        ("8 8 --stride 0", "--stride must be an integer from 1"),
        ("8 8 --pad -1", "--pad must be an integer from 0"),
        ("8 8 --channels 2000000000", "at most 2000000000, got 2000000000 x 3 x 3"),
        ("100000 100000 --batch 1000000", "bytes of host memory"),
        ("2000000000 2000000000", "batch x channels x height x width must be at most"),
        ("8", "H and W, got 1"),
    ],
)
def test_rejects_invalid_shapes(arguments, expected_message):
    assert expected_message in run_program("conv/cpu", *arguments.split(), expected_code=2).stderr


@pytest.mark.parametrize(
    ("arrays", "options", "expected_message"),
    [
        ({"input": (3, 8, 8), "weights": (2, 4, 3, 3)}, (), "channels: 4 in the weights (2x4x3x3)"),
        ({"input": (3, 8, 8)}, ("--channels", 2), "channels: 2 in --channels, but 3 in the input"),
        ({"input": (3, 8, 8), "weights": (2, 3, 3, 5)}, (), "square kernel"),
        ({"input": (48, 64, 3)}, (), "channels last"),
        ({"input": (1, 1, 3, 8, 8)}, (), "batch x channels x height x width"),
    ],
)
def test_rejects_files_with_inconsistent_shapes(arrays, options, expected_message, tmp_path):
    file_options = save_input_files(
        tmp_path, **{name: np.ones(shape) for name, shape in arrays.items()}
    )
    assert (
        expected_message in run_program("conv/cpu", *file_options, *options, expected_code=2).stderr
    )


def test_rejects_non_finite_weights(tmp_path):
    file_options = save_input_files(tmp_path, weights=np.full((3, 3), np.inf))
    assert (
        "weights.npy: the weights must be finite"
        in run_program("conv/cpu", 8, 8, *file_options, expected_code=2).stderr
    )
