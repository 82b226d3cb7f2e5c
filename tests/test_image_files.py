"""The image formats that local-entropy reads and writes, valid and corrupt."""

import os
import re
import struct
import subprocess
import time
import zlib
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

from entropy_filter import (
    TOOL,
    assert_filtered,
    compute_luma,
    filter_file,
    filter_to_file,
    requires_gdal,
    run_expecting_error,
    run_gdal_program,
)
from programs import get_executable, run_command, run_program

pytestmark = requires_gdal

RNG = np.random.default_rng(6)
GRAY = RNG.integers(0, 256, (37, 45), np.uint8)
GRAY16 = RNG.integers(60_000, 60_050, (37, 45), np.uint16)
RGB = RNG.integers(0, 12, (37, 45, 3), np.uint8)
EXTENSIONS = ["png", "jpg", "tif", "jp2", "bmp", "gif", "webp", "pgm", "dat", "img"]


def write_image(path, pixels):
    """Writes ENVI for .dat, HFA for .img, and any other extension with Pillow."""
    if path.suffix == ".dat":
        pixels.tofile(path)
        path.with_suffix(".hdr").write_text(
            f"ENVI\nsamples = {pixels.shape[1]}\nlines = {pixels.shape[0]}\nbands = 1\n"
            "header offset = 0\ndata type = 1\ninterleave = bsq\nbyte order = 0\n"
        )
    elif path.suffix == ".img":
        tifffile.imwrite(path.with_name("source.tif"), pixels)
        run_gdal_program("gdal_translate", "-of", "HFA", path.with_name("source.tif"), path)
    else:
        Image.fromarray(pixels).save(path, lossless=True)
    return path


def encode_png(width, height, rows, is_interlaced=False):
    def encode_chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, is_interlaced)
    data = b"IDAT" + zlib.compress(b"".join(b"\0" + row.tobytes() for row in rows))
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(encode_chunk, [header, data, b"IEND"]))


def format_esri_grid(body, cols=4, rows=2):
    header = f"ncols {cols}\nnrows {rows}\nxllcorner 0\nyllcorner 0\ncellsize 30\n"
    return header + "NODATA_value -9999\n" + body


def flip_bit(data, offset):
    return data[:offset] + bytes([data[offset] ^ 16]) + data[offset + 1 :]


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_the_format_is_detected_from_the_content(extension, tmp_path):
    path = write_image(tmp_path / f"in.{extension}", GRAY)
    expected = np.asarray(Image.open(path)) if extension == "jpg" else GRAY
    assert_filtered(path, expected)
    assert_filtered(path.rename(tmp_path / "in"), expected)


@pytest.mark.parametrize("extension", ["png", "tif", "jp2", "bmp", "webp", "ppm"])
def test_color_is_luma_unless_a_channel_is_selected(extension, tmp_path):
    path = write_image(tmp_path / f"in.{extension}", RGB)
    assert "luma" in assert_filtered(path, compute_luma(RGB))
    assert "channel 2 of 3" in assert_filtered(path, RGB[..., 2], "--channel", 2)


@pytest.mark.parametrize("extension", ["png", "jp2", "pgm"])
def test_16_bit_gray(extension, tmp_path):
    assert_filtered(write_image(tmp_path / f"in.{extension}", GRAY16), GRAY16)


def test_1_bit_and_interlaced_png(tmp_path):
    path = write_image(tmp_path / "in.png", GRAY > 99)
    assert_filtered(path, GRAY > 99)
    passes = ["0088", "0488", "4084", "0244", "2042", "0122", "1021"]  # y, x and their steps
    rows = [row for y, x, dy, dx in (map(int, p) for p in passes) for row in GRAY[y::dy, x::dx]]
    path.write_bytes(encode_png(45, 37, rows, is_interlaced=True))
    assert_filtered(path, GRAY)


def test_a_palette_image_has_its_indices_as_symbols(tmp_path):
    image = Image.frombytes("P", (45, 37), (GRAY % 13).tobytes())
    image.putpalette([9] * 39)
    image.save(tmp_path / "in.png")
    assert "palette" in assert_filtered(tmp_path / "in.png", GRAY % 13)


def test_progressive_jpeg(tmp_path):
    Image.fromarray(RGB * 20).save(tmp_path / "in.jpg", progressive=True)
    assert_filtered(tmp_path / "in.jpg", compute_luma(np.asarray(Image.open(tmp_path / "in.jpg"))))


@pytest.mark.parametrize(
    "array",
    [
        GRAY > 99,
        GRAY.view(np.int8),
        GRAY16,
        GRAY16.astype(np.int64) - 2**62,
        GRAY.astype(np.float16),
        RGB,
    ],
)
@pytest.mark.parametrize(
    "layout",
    [
        {},
        {"tile": (16, 32), "compression": "zlib"},
        {"bigtiff": True, "byteorder": ">", "rowsperstrip": 5},
    ],
)
def test_tiff_layouts_and_sample_types(array, layout, tmp_path):
    tifffile.imwrite(tmp_path / "in.tif", array, **layout)
    summary = assert_filtered(
        tmp_path / "in.tif", compute_luma(array) if array.ndim == 3 else array
    )
    assert f" {array.dtype.name.replace('bool', 'uint8')};" in summary


@pytest.mark.parametrize("compression", ["tiff_lzw", "packbits"])
def test_tiff_from_pillow(compression, tmp_path):
    Image.fromarray(GRAY16).save(tmp_path / "in.tif", compression=compression)
    assert_filtered(tmp_path / "in.tif", GRAY16)


def test_tiff_with_separate_planes_or_cmyk(tmp_path):
    path, planes = tmp_path / "in.tif", np.moveaxis(RGB, 2, 0)
    tifffile.imwrite(path, planes, photometric="rgb", planarconfig="separate", compression="zlib")
    assert_filtered(path, compute_luma(RGB))
    tifffile.imwrite(path, planes, photometric="minisblack", planarconfig="separate")
    assert "--channel 0 to 2" in run_expecting_error(path)
    assert_filtered(path, RGB[..., 1], "--channel", 1)
    tifffile.imwrite(path, np.dstack([RGB, GRAY]), photometric="separated")
    assert_filtered(path, GRAY, "--channel", 3)


@pytest.mark.parametrize(
    "layout", [None, {}, {"tile": (512, 512), "compression": "zlib"}, {"rowsperstrip": 7}]
)
def test_an_image_of_many_chunks_equals_its_array(layout, tmp_path):
    rgba = np.tile(np.dstack([RGB, GRAY // 32]), (70, 9, 1))
    path = tmp_path / "in"
    if layout is None:
        Image.fromarray(rgba).save(path, "png", compress_level=1)
    else:
        tifffile.imwrite(path, rgba, **layout)
    np.save(tmp_path / "in.npy", np.where(rgba[..., 3], compute_luma(rgba), -1))
    expected, _ = filter_file(tmp_path / "in.npy", "--nodata", -1)
    np.testing.assert_array_equal(filter_file(path)[0], expected)


@pytest.mark.parametrize(
    "body",
    [
        "-9999 -9999 16777217 16777216\n-9999 -9999.0 5 5\n",
        " -9999 -9999 1\r\n2 -9999\r\n\r\n-9999\t5 5",
        "-9999 -9999 1,5 1,25\n-9999 nan 5 5\n",
    ],
)
def test_esri_ascii(body, tmp_path):
    (tmp_path / "in.asc").write_text(format_esri_grid(body))
    expected = np.array([[0, 0, 1, 2], [0, 0, 5, 5]])
    assert_filtered(tmp_path / "in.asc", expected, missing=expected == 0)


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        (format_esri_grid("1 2 3 4\n5 x 7 8\n"), "line 8: 'x'"),
        (format_esri_grid("1 2 3 4\n5 6 7\n"), "fewer values"),
        (format_esri_grid("1 2 3 4\n5 6 7 8 9\n"), "more values"),
        (format_esri_grid("1 2 3 4\n", 900, 900), "fewer values"),
        ("north: 2\nsouth: 0\neast: 2\nwest: 0\nrows: 2\ncols: 2\nnull: 0\n0 1\n2 3\n", "Esri"),
        ("Title\n" + format_esri_grid("1 2 3 4\n5 6 7 8\n"), "Esri"),
    ],
)
def test_a_malformed_esri_grid_is_rejected(text, expected_message, tmp_path):
    (tmp_path / "in.asc").write_text(text)
    assert expected_message in run_expecting_error(tmp_path / "in.asc")


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_a_truncated_file_is_rejected(extension, tmp_path):
    path = write_image(tmp_path / f"in.{extension}", GRAY)
    data = path.read_bytes()
    for length in 9, 40, len(data) // 2, len(data) - 9:
        path.write_bytes(data[:length])
        assert path.name in run_expecting_error(path, output="out.tif")


@pytest.mark.parametrize("option", ["COMPRESSED=NO", "COMPRESSED=YES", "USE_SPILL=YES"])
def test_truncated_hfa_data_is_rejected(option, tmp_path):
    source, path = tmp_path / "source.tif", tmp_path / "in.img"
    tifffile.imwrite(source, np.tile(GRAY // 64, (4, 4)))
    run_gdal_program("gdal_translate", "-of", "HFA", "-co", option, source, path)
    np.testing.assert_array_equal(filter_file(path)[0], filter_file(source)[0])
    data_path = path.with_suffix(".ige") if "SPILL" in option else path
    data = data_path.read_bytes()
    for tenths in range(1, 10):
        data_path.write_bytes(data[: len(data) * tenths // 10])
        assert "in.i" in run_expecting_error(path)


@pytest.mark.parametrize("layout", [{}, {"rowsperstrip": 30}, {"tile": (32, 32)}, None])
def test_every_flipped_bit_in_deflated_data_is_detected(layout, tmp_path):
    path = tmp_path / "in"
    if layout is None:
        Image.fromarray(GRAY // 64).save(path, "png")
    else:
        tifffile.imwrite(path, GRAY // 64, compression="zlib", **layout)
    data = path.read_bytes()
    for offset in range(len(data) - 400, len(data) - 12, 23):
        path.write_bytes(flip_bit(data, offset))
        assert "in: " in run_expecting_error(path)


def test_a_single_large_deflate_strip_is_checked(tmp_path):
    path = tmp_path / "in.tif"
    tifffile.imwrite(path, np.zeros((2500, 2000), np.uint8), compression="zlib", rowsperstrip=2500)
    assert not filter_file(path)[0].any()
    path.write_bytes(flip_bit(path.read_bytes(), path.stat().st_size - 2))
    assert "in.tif" in run_expecting_error(path)


@pytest.mark.parametrize("extension", ["jpg", "tif"])
def test_corrupt_jpeg_data_is_rejected(extension, tmp_path):
    path = tmp_path / f"in.{extension}"
    Image.fromarray(np.tile(GRAY, (80, 1))).save(path, compression="jpeg")
    data = path.read_bytes()
    path.write_bytes(data[:5000] + b"\xff\xd3" + data[5002:])
    assert "JPEG" in run_expecting_error(path)


@pytest.mark.parametrize("is_progressive", [False, True])
def test_jpeg_padding_is_accepted_and_truncation_is_still_detected(is_progressive, tmp_path):
    path = tmp_path / "in.jpg"
    Image.fromarray(RGB * 20).save(path, progressive=is_progressive)
    expected, data = filter_file(path)[0], path.read_bytes()
    padded_header = data.replace(b"\xff\xdb", b"\0\0\xff\xdb", 1)
    for padded in padded_header, data[:-2] + bytes(32) + b"\xff\xd9":
        path.write_bytes(padded)
        np.testing.assert_array_equal(filter_file(path)[0], expected)
    path.write_bytes(padded_header[:-100])
    assert "Premature end" in run_expecting_error(path)


@pytest.mark.parametrize("is_progressive", [False, True])
@pytest.mark.parametrize("header_padding", [b"", b"\0\0"])
def test_extra_or_missing_jpeg_data_is_rejected(is_progressive, header_padding, tmp_path):
    path = tmp_path / "in.jpg"
    Image.fromarray(np.tile(GRAY, (40, 1))).save(path, progressive=is_progressive)
    data = path.read_bytes()[:-2].replace(b"\xff\xdb", header_padding + b"\xff\xdb", 1)
    for corrupt in data + b"\x55" * 32, data + b"\x55" * 32 + b"\0", data[:-200]:
        path.write_bytes(corrupt + b"\xff\xd9")
        assert "Corrupt JPEG data" in run_expecting_error(path)


@pytest.mark.parametrize("padding_bytes", [0, 32, 10_000])
def test_data_after_the_jpeg_end_marker_is_ignored(padding_bytes, tmp_path):
    path = tmp_path / "in.jpg"
    Image.fromarray(RGB * 20).save(path)
    expected, data = compute_luma(np.asarray(Image.open(path))), path.read_bytes()
    path.write_bytes(data[:-2] + bytes(padding_bytes) + b"\xff\xd9" + data + b"video" * 300_000)
    assert_filtered(path, expected)


def test_a_jpeg_channel_is_a_stored_rgb_or_cmyk_component(tmp_path):
    path = tmp_path / "in.jpg"
    for mode in "RGB", "CMYK":
        Image.frombytes(mode, (45, 37), RNG.bytes(45 * 37 * len(mode))).save(path)
        assert_filtered(path, np.asarray(Image.open(path))[..., -1], "--channel", len(mode) - 1)
    assert "--channel 0 to 3" in run_expecting_error(path)


def test_a_jpeg_of_many_chunks_equals_its_array(tmp_path):
    path = tmp_path / "in.jpg"
    Image.fromarray(np.tile(RGB * 20, (70, 9, 1))).save(path)
    np.save(tmp_path / "in.npy", compute_luma(np.asarray(Image.open(path))))
    np.testing.assert_array_equal(filter_file(path)[0], filter_file(tmp_path / "in.npy")[0])


def test_an_oversized_header_is_rejected_before_decoding(tmp_path):
    def assert_rejected(path):
        command = [get_executable(TOOL), path, tmp_path / "out.tif", "--device", "cpu"]
        process = run_command(*command, timeout=10)
        assert (process.returncode, list(tmp_path.iterdir())) == (2, [path]), process.stderr

    path = tmp_path / "in"
    for size in (45, 2_000_000), (900_000, 900_000):
        for is_interlaced in False, True:
            path.write_bytes(encode_png(*size, GRAY, is_interlaced))
            assert_rejected(path)
    for header in b"P5 200000000 1 255\n", b"P5 90000 90000 255\n":
        path.write_bytes(header + GRAY.tobytes())
        assert_rejected(path)
    for tags, layout in [
        ({"ImageLength": 60_000}, {"rowsperstrip": 5}),
        ({"ImageWidth": 60_000}, {"tile": (16, 16)}),
        ({"ImageWidth": 90_000, "ImageLength": 90_000, "RowsPerStrip": 90_000}, {}),
    ]:
        tifffile.imwrite(path, GRAY16, compression="zlib", **layout)
        with tifffile.TiffFile(path, mode="r+") as file:
            for name, value in tags.items():
                file.pages[0].tags[name].overwrite(value)
        assert_rejected(path)
    Image.fromarray(RGB).save(path, "jpeg", progressive=True)
    path.write_bytes(path.read_bytes().replace(struct.pack(">HH", 37, 45), b"\xff\x00" * 2, 1))
    assert_rejected(path)


@pytest.mark.parametrize("layout", ["png", "tiles", "planes"])
def test_memory_does_not_grow_with_the_height(layout, tmp_path):
    def measure_peak_kilobytes(rows):
        path, plane = tmp_path / "in", np.zeros((rows, 2000), np.uint16)
        if layout == "png":
            Image.fromarray(plane).save(path, "png", compress_level=1)
        elif layout == "tiles":
            tifffile.imwrite(path, plane, tile=(256, 256), compression="zlib")
        else:
            tifffile.imwrite(path, shape=(2, rows, 2000), dtype="u2", planarconfig="separate")
        command = [
            get_executable(TOOL),
            path,
            tmp_path / f"{rows}.tif",
            "--channel",
            "0",
            "--window",
            "1",
        ]
        with subprocess.Popen(
            [*command, "--device", "cpu"], env=os.environ | {"OMP_NUM_THREADS": "2"}
        ) as process:
            peak_kilobytes = 0
            while process.poll() is None:
                # Unlike VmHWM, ru_maxrss would include the memory of Python before the exec.
                status = Path(f"/proc/{process.pid}/status").read_text()
                peak_kilobytes = max(
                    [peak_kilobytes, *map(int, re.findall(r"VmHWM:\s*(\d+)", status))]
                )
                time.sleep(0.005)
        assert process.returncode == 0
        return peak_kilobytes

    assert measure_peak_kilobytes(24_000) < measure_peak_kilobytes(6_000) + 25_000


@pytest.mark.parametrize("shape", [(1, 1), (37, 45), (2500, 1000), (20, 90_000)])
@pytest.mark.parametrize(("options", "compression"), [((), 8), (("--compress", "none"), 1)])
def test_tiff_output_is_tiled_and_has_every_tile(shape, options, compression, tmp_path):
    pixels = np.resize(GRAY // 16 + 1, shape)
    pixels[:300, :300] = 0
    np.save(tmp_path / "in.npy", pixels)
    output = filter_to_file(tmp_path / "in.npy", "out.tif", "--nodata", 0, *options)
    with tifffile.TiffFile(output) as file:
        [page] = file.pages
        assert (page.is_tiled, page.compression, file.is_bigtiff) == (True, compression, False)
        assert page.tags["GDAL_NODATA"].value == "nan" and all(page.databytecounts)
        expected, _ = filter_file(tmp_path / "in.npy", "--nodata", 0)
        np.testing.assert_array_equal(page.asarray(), expected)


@pytest.mark.parametrize("name", ["out.tif", "out.png"])
def test_a_write_failure_leaves_no_output(name, tmp_path):
    np.save(tmp_path / "in.npy", RNG.integers(0, 16, (600, 600), np.uint8))
    script = 'trap "" XFSZ; ulimit -f 100; exec "$@"'
    process = run_command(
        "bash", "-c", script, "-", get_executable(TOOL), "in.npy", name, cwd=tmp_path
    )
    assert (process.returncode, "cannot write" in process.stderr) == (1, True)
    assert [path.name for path in tmp_path.iterdir()] == ["in.npy"]


@pytest.mark.parametrize("name", ["out.mrc", "out.ers", "out.qptiff", "out.CR3"])
def test_an_unsupported_raster_extension_is_rejected_as_output(name, tmp_path):
    np.save(tmp_path / "in.npy", GRAY)
    assert "cannot write" in run_expecting_error(tmp_path / "in.npy", output=name)


def test_png_output_spans_black_to_the_maximum_entropy(tmp_path):
    grid = tmp_path / "in.csv"
    grid.write_text("\ufeffa,b,c\r\n16777216,16777217,nan\r\n")
    assert "white is 2 bits" in run_program(TOOL, grid, tmp_path / "out.png", "--window", 2).stdout
    assert np.asarray(Image.open(tmp_path / "out.png")).tolist() == [[0, 128, 0]]
    np.save(tmp_path / "in.npy", RNG.integers(0, 16, (900, 700), np.uint8))
    actual = np.asarray(Image.open(filter_to_file(tmp_path / "in.npy", "large.png")))
    expected = filter_file(tmp_path / "in.npy")[0] * 255 / np.log2(25)
    np.testing.assert_allclose(actual, expected, atol=0.501)
