"""The results and options of local-entropy, on the CPU and the GPU."""

import signal
import subprocess
import time

import numpy as np
import pytest

from entropy_filter import (
    TOOL,
    assert_close,
    assert_filtered,
    compute_reference,
    filter_array,
    filter_file,
    has_gdal,
    run_expecting_error,
)
from programs import get_executable, has_gpu, run_command, run_program

RAMP = np.arange(9).reshape(3, 3)
LOG2_3, LOG2_6, LOG2_9 = np.log2([3, 6, 9])


@pytest.fixture(params=["cpu", "gpu"])
def compute_entropy(request, tmp_path):
    if request.param == "gpu" and not has_gpu():
        pytest.skip("no GPU")
    return lambda array, *options: filter_array(
        tmp_path, array, "--device", request.param, *options
    )


def make_symmetric_3x3(corner, edge, centre):
    return [[corner, edge, corner], [edge, centre, edge], [corner, edge, corner]]


@pytest.mark.parametrize(
    ("array", "options", "expected"),
    [
        (RAMP, "", make_symmetric_3x3(2, LOG2_6, LOG2_9)),
        (RAMP, "--window 2", [[0, 1, 1], [1, 2, 2], [1, 2, 2]]),
        (RAMP, "--border symmetric", make_symmetric_3x3(1.83659, 2.50326, LOG2_9)),
        (RAMP, "--shape disk", make_symmetric_3x3(LOG2_3, 2, 2.32193)),
        (np.uint16([1000, 1001, 1002]), "", [[1, LOG2_3, 1]]),
        (np.array([0.5, np.nan, 1]), "", [[0, np.nan, 0]]),
        (np.int64([2**62, 2**62 + 1, -(2**63)]), "", [[1, LOG2_3, 1]]),
        (np.array([0.0, -0.0, 1e30]), "", [[0, 0.918296, 1]]),
        (np.array([np.inf, np.nan]), "", [[np.nan, np.nan]]),
        (
            np.array([28, 29, -5, 0, 100, 700]),
            "--window 2 --bins 100 --range 0:100",
            [[0, 1, 1, 0, 1, 0]],
        ),
        (np.uint8([7, 255, 7]), "--nodata 255", [[0, np.nan, 0]]),
        (np.uint8([7, 255, 7]), "--nodata -1", [[1, 0.918296, 1]]),
        (np.float32([1.5, 0.1, 1.5]), "--nodata 0.1", [[0, np.nan, 0]]),
        (np.uint64([2**64 - 1, 2**64 - 2]), f"--nodata {2**64 - 1}", [[np.nan, 0]]),
    ],
)
def test_small_arrays_match_known_results(compute_entropy, array, options, expected):
    assert_close(compute_entropy(array, "--window", 3, *options.split()), expected)


def test_counts_do_not_overflow(compute_entropy):
    checkerboard = np.indices((60, 60)).sum(0) % 2
    assert compute_entropy(checkerboard, "--window", 41)[30, 30] == pytest.approx(
        0.9999997, abs=1e-7
    )
    assert not compute_entropy(np.ones((260, 300), np.uint8), "--window", 255).any()


@pytest.mark.parametrize("seed", range(14))
def test_matches_the_reference(compute_entropy, seed):
    rng = np.random.default_rng(seed)
    dtype = ["u1", "i1", ">u2", "i2", "u4", ">i8", "f2", "f4", ">f8", "?"][seed % 10]
    size = rng.integers(1, 50, 2) if seed % 4 else rng.permutation([rng.integers(1, 4), 200])
    array = rng.integers(0, rng.choice([3, 16, 120, 30_000]), size)
    array = (array * 70_001 if dtype[-1] in "48" else array).astype(dtype)
    shape, border = rng.choice(["square", "disk"]), rng.choice(["clip", "symmetric"])
    window = rng.integers(1, 24) | (shape == "disk")
    options = ["--window", window, "--shape", shape, "--border", border]
    missing = array == array[0, 0] if seed % 3 == 0 else False
    options += ["--nodata", int(array[0, 0])] if seed % 3 == 0 else []
    actual = compute_entropy(np.asfortranarray(array) if seed % 2 else array, *options)
    assert_close(actual, compute_reference(array, window, shape, border, missing))


@pytest.mark.parametrize("border", ["clip", "symmetric"])
@pytest.mark.parametrize(
    ("size", "levels"), [((2300, 2100), 16), ((2300, 2100), 999), ((23, 500_000), 99)]
)
def test_results_are_correct_at_band_and_tile_boundaries(compute_entropy, size, levels, border):
    # A periodic image has a periodic result, so the reference needs only three periods.
    tile = np.random.default_rng(1).integers(0, levels, (23, 25), np.uint16) * 3
    actual = compute_entropy(np.tile(tile, (size[0] // 23, size[1] // 25)), "--border", border)
    expected = compute_reference(np.tile(tile, (min(size[0] // 23, 3), 3)), border=border)

    def make_periodic_indices(count, period):
        indices = np.arange(count) % period + period * (count > period)
        indices[:period], indices[-period:] = np.arange(period), np.arange(-period, 0)
        return indices

    assert_close(
        actual,
        expected[np.ix_(make_periodic_indices(size[0], 23), make_periodic_indices(size[1], 25))],
    )


def test_millions_of_distinct_values_are_each_a_symbol(compute_entropy):
    values = np.random.default_rng(2).permutation(1500 * 1500).reshape(1500, 1500) * 1001
    assert_close(compute_entropy(values, "--window", 3)[1:-1, 1:-1], np.full((1498, 1498), LOG2_9))


def test_binning_of_fractions_matches_numpy(tmp_path):
    values = np.random.default_rng(3).normal(size=(30, 40))
    np.save(tmp_path / "in.npy", values)
    for bins, options in (256, ()), (7, ("--bins", 7)):
        actual, summary = filter_file(tmp_path / "in.npy", *options)
        edges = np.histogram_bin_edges(values, bins)
        assert_close(actual, compute_reference(np.digitize(values, edges[1:-1])))
        assert f"{bins} equal bins from {values.min():.9g}" in summary


@pytest.mark.parametrize(("dtype", "level_count"), [(np.uint8, 256), (np.uint16, 1000)])
def test_matches_scikit_image(tmp_path, dtype, level_count):
    rank, morphology = (
        pytest.importorskip(f"skimage.{name}") for name in ("filters.rank", "morphology")
    )
    array = np.random.default_rng(4).integers(0, level_count, (40, 50), dtype)
    for options, footprint in [
        ((), np.ones((5, 5))),
        (("--window", 8), np.ones((8, 8))),
        (("--window", 11, "--shape", "disk"), morphology.disk(5)),
    ]:
        assert_close(filter_array(tmp_path, array, *options), rank.entropy(array, footprint))


@pytest.mark.parametrize(
    "options",
    [
        "--window 0",
        "--window 256",
        "--window 4 --shape disk",
        "--border wrap",
        "--range 3:3",
        "--range 1",
        "--bins 0",
        "--nodata none",
        "--channel 1",
        "--page 1",
        "--compress lzw",
        "--device tpu",
    ],
)
def test_an_invalid_option_is_named_in_the_error(options, tmp_path):
    np.save(tmp_path / "in.npy", RAMP)
    assert options.split()[0] in run_expecting_error(tmp_path / "in.npy", *options.split())


def test_never_overwrites_its_input(tmp_path):
    np.save(tmp_path / "in.npy", RAMP)
    (tmp_path / "link.npy").symlink_to("in.npy")
    assert "would overwrite" in run_expecting_error(tmp_path / "in.npy", output="link.npy")
    np.save(tmp_path / "mask.npy", RAMP)
    options = ("--mask", tmp_path / "mask.npy", "--overwrite")
    assert "would overwrite" in run_expecting_error(
        tmp_path / "in.npy", *options, output="mask.npy"
    )


def test_an_existing_output_is_replaced_only_with_overwrite(tmp_path):
    source, output = tmp_path / "in.npy", tmp_path / "out.npy"
    np.save(source, RAMP)
    output.write_text("original")
    assert "--overwrite" in run_expecting_error(source, output=output.name)
    assert output.read_text() == "original"
    run_program(TOOL, source, output, "--overwrite")
    assert_close(np.load(output), compute_reference(RAMP))
    assert run_program(TOOL, source, "/dev/stdout", "--window", 1).stdout.split()[-1] == "0"


@pytest.mark.parametrize("extension", ["jpg", "JP2", "webp", "pnm", "asc", "img", "vrt", "avif"])
def test_an_unsupported_image_extension_is_rejected_as_output(extension, tmp_path):
    np.save(tmp_path / "in.npy", RAMP)
    assert "use .npy, .tif, .png" in run_expecting_error(
        tmp_path / "in.npy", output=f"out.{extension}"
    )


@pytest.mark.parametrize("title", ["BMI by region", "P5 P6 P7", "dx dy dz", "# ncols 3\n# nrows 3"])
def test_text_with_a_prefix_of_an_image_signature_is_read_as_text(title, tmp_path):
    np.savetxt(tmp_path / "in.asc", RAMP + 0.5, header=title, comments="")
    assert_filtered(tmp_path / "in.asc", RAMP)


def test_an_image_extension_accepts_an_array_and_rejects_an_unsupported_format(tmp_path):
    np.savetxt(tmp_path / "in.grd", RAMP + 0.5)
    assert_filtered(tmp_path / "in.grd", RAMP)
    for name, content in ("in.pbm", b"P1\n2 2\n0 1\n1 0\n"), ("in.heic", b"\0\0\0 ftypheic"):
        (tmp_path / name).write_bytes(content)
        assert "is not TIFF, PNG" in run_expecting_error(tmp_path / name)


@pytest.mark.skipif(has_gdal(), reason="built with GDAL")
def test_without_gdal_an_image_is_rejected_with_the_install_command(tmp_path):
    (tmp_path / "grid.txt").write_text(
        "ncols 2\nnrows 1\nxllcorner 0\nyllcorner 0\ncellsize 1\n1 2"
    )
    (tmp_path / "photo").write_bytes(b"\x89PNG\r\n\x1a\n")
    (tmp_path / "scene.dat").write_text("1 2\n")
    (tmp_path / "scene.hdr").write_text("ENVI\n")
    np.save(tmp_path / "in.npy", RAMP)
    for name in "grid.txt", "photo", "scene.dat":
        assert "./run.sh --setup" in run_expecting_error(tmp_path / name)
    for name in "out.tif", "out.png":
        assert "./run.sh --setup" in run_expecting_error(tmp_path / "in.npy", output=name)


def test_a_program_that_reads_only_arrays_does_not_link_gdal():
    assert ("libgdal" in run_command("ldd", get_executable(TOOL)).stdout) == has_gdal()
    assert "libgdal" not in run_command("ldd", get_executable("entropy/mpi")).stdout


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("dtype", ["u1", ">i4"])
def test_page_and_channel_index_an_array(order, dtype, tmp_path):
    path = tmp_path / "in.npy"
    stack = np.random.default_rng(7).integers(0, 9, (5, 18, 21, 3)).astype(dtype)
    for array, options, plane in [
        (stack[0], "--channel 2", stack[0, ..., 2]),
        (stack[..., 0], "--page 3", stack[3, ..., 0]),
        (stack, "--page 4 --channel 1", stack[4, ..., 1]),
        (stack[0, ..., 0], "--page 0 --channel 0", stack[0, ..., 0]),
    ]:
        np.save(path, np.array(array, order=order))
        assert_filtered(path, plane, *options.split())


@pytest.mark.parametrize(
    ("shape", "options", "expected_message"),
    [
        ((20, 30, 3), "", "3D array"),
        ((20, 30, 3), "--page 0", "--channel N to index the last"),
        ((3, 20, 30), "--channel 0", "--page N to index the first"),
        ((20, 30, 3), "--channel 3", "--channel 0 to 2"),
        ((3, 20, 30), "--page 3", "--page 0 to 2"),
        ((2, 20, 30, 3), "--page 1", "4D array"),
    ],
)
def test_an_array_is_not_indexed_along_the_wrong_axis(shape, options, expected_message, tmp_path):
    np.save(tmp_path / "in.npy", np.zeros(shape, np.uint8))
    assert expected_message in run_expecting_error(tmp_path / "in.npy", *options.split())


def test_a_mask_excludes_pixels_from_the_windows_and_the_range(tmp_path):
    rng = np.random.default_rng(8)
    levels, is_valid = rng.integers(0, 5, (20, 30)), rng.random((20, 30)) < 0.7
    np.save(tmp_path / "in.npy", np.where(is_valid, levels + 0.5, 1e9))
    np.save(tmp_path / "mask.npy", is_valid)
    np.savetxt(tmp_path / "mask.csv", np.where(is_valid, -0.25, np.nan), delimiter=",")
    for name in "mask.npy", "mask.csv":
        options = ("--mask", tmp_path / name)
        summary = assert_filtered(tmp_path / "in.npy", levels, *options, missing=~is_valid)
        assert "from 0.5 to 4.5" in summary
    for mask, expected_message in (is_valid.T, "20x30"), (np.ones((20, 30, 2)), "single gray"):
        np.save(tmp_path / "mask.npy", mask)
        assert expected_message in run_expecting_error(
            tmp_path / "in.npy", "--mask", tmp_path / "mask.npy"
        )


@pytest.mark.parametrize(
    ("outlier", "text", "fraction"),
    [(-32767, "-32767", 0), (np.finfo("f4").min, "-3.4028235e+38", 0.9), (1e20, "1e+20", 0.3)],
)
@pytest.mark.parametrize("shape", [(5, 5), (600, 512)])
def test_an_outlier_that_collapses_the_bins_is_rejected(outlier, text, fraction, shape, tmp_path):
    path, rng = tmp_path / "in.npy", np.random.default_rng(9)
    values = rng.uniform(3, 72, shape).astype("f4")
    values.flat[: 1 + int(fraction * values.size)] = outlier
    np.save(path, values)
    message = run_expecting_error(path)
    assert f"--nodata {text}," in message and "--range" in message
    actual, _ = filter_file(path, "--nodata", text)
    np.testing.assert_array_equal(np.isnan(actual), values == np.float32(outlier))
    assert "from 3 to 72" in filter_file(path, "--range", "3:72")[1]


def test_the_collapse_is_detected_with_two_outliers(tmp_path):
    values = np.random.default_rng(10).random((30, 30))
    values[0, :2] = -32767, -9999
    np.save(tmp_path / "in.npy", values)
    assert "--nodata -32767" in run_expecting_error(tmp_path / "in.npy")


def test_skewed_values_that_the_bins_resolve_are_accepted(tmp_path):
    uniform = np.random.default_rng(11).random((60, 60))
    sparse = np.where(uniform < 0.03, uniform * 10, 0)
    sparse[0, 0] = 1
    for values in sparse, (uniform > 0.01) * 0.5, uniform**40, np.append(uniform, 20):
        assert filter_array(tmp_path, values).max() > 0


def test_saturation_by_noise_suggests_bins(tmp_path):
    path, noise = tmp_path / "in.npy", np.random.default_rng(12).normal(size=(80, 90))
    for pixels, options, is_suggested in [
        (np.uint16(30_000 + 300 * noise), (), True),
        (np.uint16(30_000 + 300 * noise), ("--window", 21), True),
        (np.uint16(30_000 + 300 * noise), ("--bins", 4096), False),
        (np.uint16(30_000 + 2 * noise), (), False),
        (np.uint16(np.arange(7200).reshape(80, 90) // 9), (), False),
        (np.uint8(128 + 30 * noise.clip(-4, 4)), (), False),
    ]:
        np.save(path, pixels)
        assert ("--bins" in filter_file(path, *options)[1]) == is_suggested


def test_text_input_and_output_keep_full_precision(tmp_path):
    (tmp_path / "in.csv").write_text("\ufeffa,b,c\r\n16777216,16777217,nan\r\n")
    run_program(TOOL, tmp_path / "in.csv", tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == "1,1,nan\n"


def test_device_gpu_without_a_gpu_exits_with_77(tmp_path):
    np.save(tmp_path / "in.npy", RAMP)
    files = (tmp_path / "in.npy", tmp_path / "out.npy")
    assert (
        "no GPU"
        in run_program(
            TOOL, *files, "--device", "gpu", expected_code=77, CUDA_VISIBLE_DEVICES=""
        ).stderr
    )


def test_sigterm_leaves_no_output_or_temporary_file(tmp_path):
    np.save(tmp_path / "in.npy", np.random.default_rng(5).integers(0, 256, (6000, 6000), np.uint8))
    command = [get_executable(TOOL), "in.npy", "out.npy", "--window", "101", "--device", "cpu"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        while (
            process.poll() is None
            and sum(path.stat().st_size for path in tmp_path.glob(".partial*") if path.exists())
            < 1000
        ):
            time.sleep(0.01)
        process.send_signal(signal.SIGTERM)
        assert "interrupted" in process.stderr.read()
    assert [path.name for path in tmp_path.iterdir()] == ["in.npy"]
