"""Masks, orientation, resolution, georeferencing and sidecars in local-entropy."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from entropy_filter import (
    TOOL,
    assert_filtered,
    compute_luma,
    filter_file,
    filter_to_file,
    read_gdal_info,
    requires_gdal,
    run_expecting_error,
    run_gdal_program,
)
from programs import run_program

pytestmark = requires_gdal

RNG = np.random.default_rng(2)
GRAY = RNG.integers(0, 6, (70, 21), np.uint8)
RGB = RNG.integers(0, 3, (70, 21, 3), np.uint8) * np.uint8(40)
ALPHA = RNG.choice(np.uint8([0, 1, 255]), GRAY.shape)
TRANSFORM = [440720, 30, 0, 3751320, 0, -30]
WORLD_FILE = "30\n0\n0\n-30\n440735\n3751305\n"
GEO_TAGS = [
    (33550, "d", 3, (30.0, 30.0, 0.0)),
    (33922, "d", 6, (0, 0, 0, 440720.0, 3751320.0, 0)),
    (34735, "H", 12, (1, 1, 0, 2, 1024, 0, 1, 1, 3072, 0, 1, 32611)),
]


@pytest.fixture
def tiff_path(tmp_path):
    return tmp_path / "in.tif"


def make_nodata_tags(text):
    return [(42113, "s", 0, text)]


def list_names(directory):
    return {path.name for path in directory.iterdir()}


@pytest.mark.parametrize("extension", ["png", "tif", "webp", "jp2"])
def test_transparent_pixels_are_not_counted(extension, tmp_path):
    path = tmp_path / f"in.{extension}"
    Image.fromarray(np.dstack([RGB, ALPHA])).save(path, lossless=True)
    assert "transparency" in assert_filtered(path, compute_luma(RGB), missing=ALPHA == 0)
    assert_filtered(path, RGB[..., 1], "--channel", 1, missing=ALPHA == 0)
    assert_filtered(path, ALPHA, "--channel", 3)
    Image.fromarray(np.dstack([GRAY, ALPHA])).save(path, lossless=True)
    assert_filtered(path, GRAY, "--nodata", 2, missing=(ALPHA == 0) | (GRAY == 2))


@pytest.mark.parametrize("dtype", ["u1", "i2", "f4"])
@pytest.mark.parametrize("band_count", [1, 3, 5])
@pytest.mark.parametrize("layout", [{}, {"compression": "zlib", "tile": (16, 16)}])
def test_alpha_applies_after_any_bands_of_any_type(dtype, band_count, layout, tiff_path):
    """`gdalwarp -dstalpha` appends such a band."""
    pixels = np.dstack([GRAY] * band_count + [ALPHA / 255 if dtype == "f4" else ALPHA])
    extrasamples = ["unspecified"] * (band_count - 1) + ["unassalpha"]
    tifffile.imwrite(
        tiff_path,
        pixels.astype(dtype),
        photometric="minisblack",
        extrasamples=extrasamples,
        **layout,
    )
    assert_filtered(tiff_path, GRAY, "--channel", band_count - 1, missing=ALPHA == 0)
    assert_filtered(tiff_path, ALPHA, "--channel", band_count)


def test_transparent_colors_are_not_counted(tmp_path):
    path = tmp_path / "in.png"
    Image.fromarray(GRAY).save(path, transparency=3)
    assert_filtered(path, GRAY, "--nodata", 1, missing=np.isin(GRAY, [1, 3]))
    Image.fromarray(RGB).save(path, transparency=(0, 40, 80))
    assert_filtered(path, RGB[..., 1], "--channel", 1, missing=np.all(RGB == (0, 40, 80), axis=2))
    image = Image.frombytes("P", (21, 70), GRAY.tobytes())
    image.putpalette(range(18))
    image.save(path, transparency=bytes([255, 0, 9, 0]))
    assert_filtered(path, GRAY, missing=np.isin(GRAY, [1, 3]))
    image.save(tmp_path / "in.gif", transparency=4, optimize=False)
    assert_filtered(tmp_path / "in.gif", GRAY, missing=GRAY == 4)


def test_a_mask_alpha_and_nodata_all_apply(tiff_path):
    is_valid = RGB[..., 0] > 0
    with tifffile.TiffWriter(tiff_path) as writer:
        pixels = np.dstack([GRAY, ALPHA]).astype(np.uint16)
        writer.write(pixels, extrasamples=["unassalpha"], extratags=make_nodata_tags("5"))
        writer.write(is_valid, subfiletype=4, photometric="mask", compression="zlib")
    assert_filtered(tiff_path, GRAY, missing=~is_valid | (ALPHA == 0) | (GRAY == 5))


@pytest.mark.parametrize(
    ("dtype", "nodata", "text"),
    [
        ("u1", 255, "255"),
        ("i1", -128, "-128"),
        ("i8", 2**62 + 1, str(2**62 + 1)),
        ("f2", 0.1, "0.1"),
        ("f4", -np.inf, "-inf"),
        ("f4", np.finfo("f4").min, "-3.40282e+38"),
        ("f8", np.finfo("f4").min, "-3.4028235e+38"),
    ],
)
def test_nodata_is_not_counted(dtype, nodata, text, tiff_path):
    pixels = GRAY.astype(dtype)
    pixels[GRAY == 0] = nodata
    tifffile.imwrite(tiff_path, pixels, extratags=make_nodata_tags(text))
    assert_filtered(tiff_path, GRAY, missing=GRAY == 0)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_float_nodata_equals_gdals_mask(dtype, tiff_path):
    pixels = (-9999 * (1 + np.arange(-9, 10) * 1e-7)).astype(dtype)[np.newaxis]
    tifffile.imwrite(tiff_path, pixels, extratags=make_nodata_tags("-9999"))
    run_gdal_program(
        "gdal_translate", "-ot", "Byte", "-b", "mask", tiff_path, tiff_path.with_name("mask.tif")
    )
    expected = tifffile.imread(tiff_path.with_name("mask.tif")) == 0
    assert 1 < expected.sum() < expected.size
    np.testing.assert_array_equal(np.isnan(filter_file(tiff_path)[0]), expected)
    np.testing.assert_array_equal(
        np.isnan(filter_file(tiff_path, "--nodata", -9999)[0]), pixels == -9999
    )


@pytest.mark.parametrize("dtype", ["u1", "f4"])
def test_the_nodata_option_overrides_the_nodata_tag(dtype, tiff_path):
    tifffile.imwrite(tiff_path, GRAY.astype(dtype), extratags=make_nodata_tags("0"))
    assert_filtered(tiff_path, GRAY, "--nodata", 4, missing=GRAY == 4)


@pytest.mark.parametrize("dtype", ["u1", "f4"])
def test_a_color_is_nodata_only_if_all_channels_are(dtype, tiff_path):
    tifffile.imwrite(
        tiff_path, RGB.astype(dtype), photometric="rgb", extratags=make_nodata_tags("0")
    )
    np.testing.assert_array_equal(np.isnan(filter_file(tiff_path)[0]), ~RGB.any(axis=2))


def test_omitted_tiles_are_nodata(tiff_path):
    tiles = iter([GRAY[:16, :16], None])
    tags = make_nodata_tags("255")
    tifffile.imwrite(tiff_path, tiles, shape=(16, 32), dtype="u1", tile=(16, 16), extratags=tags)
    assert np.isnan(filter_file(tiff_path)[0]).sum(axis=0).tolist() == [0] * 16 + [16] * 16


def test_a_mask_sidecar_is_applied_or_rejected(tiff_path):
    tifffile.imwrite(tiff_path, GRAY)
    sidecar = tiff_path.with_name("in.tif.msk")
    flags = '<GDALMetadata><Item name="INTERNAL_MASK_FLAGS_1">2</Item></GDALMetadata>'
    tifffile.imwrite(sidecar, ALPHA, extratags=[(42112, "s", 0, flags)])
    assert "mask applied" in assert_filtered(tiff_path, GRAY, missing=ALPHA == 0)
    data = sidecar.read_bytes()
    for length in 20, len(data) - 100:
        sidecar.write_bytes(data[:length])
        assert "in.tif" in run_expecting_error(tiff_path)


@pytest.mark.parametrize("driver", ["AAIGrid", "PNG", "ENVI"])
def test_a_mask_sidecar_applies_to_other_formats(driver, tiff_path):
    with tifffile.TiffWriter(tiff_path) as writer:
        writer.write(GRAY, extratags=GEO_TAGS)
        writer.write(ALPHA > 0, subfiletype=4, photometric="mask")
    run_gdal_program("gdal_translate", "-of", driver, tiff_path, tiff_path.with_name("copy.dat"))
    assert_filtered(tiff_path.with_name("copy.dat"), GRAY, missing=ALPHA == 0)


def test_the_appended_mask_of_a_jpeg_is_applied(tiff_path):
    with tifffile.TiffWriter(tiff_path) as writer:
        writer.write(GRAY * 40)
        writer.write(ALPHA > 0, subfiletype=4, photometric="mask")
    path = tiff_path.with_suffix(".jpg")
    run_gdal_program("gdal_translate", tiff_path, path)
    assert_filtered(path, np.asarray(Image.open(path)), missing=ALPHA == 0)


def test_the_mask_option_requires_the_grid_of_the_image(tiff_path):
    tifffile.imwrite(tiff_path, GRAY, extratags=GEO_TAGS)
    mask = tiff_path.with_name("mask.png")
    Image.fromarray(ALPHA).save(mask)
    mask.with_suffix(".pgw").write_text(WORLD_FILE)
    assert_filtered(tiff_path, GRAY, "--mask", mask, missing=ALPHA == 0)
    mask.with_suffix(".pgw").write_text(WORLD_FILE.replace("440735", "440765"))
    assert "another grid" in run_expecting_error(tiff_path, "--mask", mask)


@pytest.mark.parametrize(
    ("extension", "orientation"),
    [*(("png", code) for code in range(1, 9)), ("jpg", 6), ("webp", 8), ("tif", 3), ("tif", 7)],
)
def test_the_output_is_in_display_orientation(extension, orientation, tmp_path):
    path = tmp_path / f"in.{extension}"
    exif = Image.Exif()
    exif[274] = orientation
    Image.fromarray(GRAY * 40).save(path, exif=exif, lossless=True)
    displayed = np.asarray(ImageOps.exif_transpose(Image.open(path)).convert("L"))
    assert displayed.shape == (GRAY.T if orientation > 4 else GRAY).shape
    is_valid = np.indices(displayed.shape)[0] > 3
    np.save(tmp_path / "mask.npy", is_valid)
    options = ("--mask", tmp_path / "mask.npy", "--nodata", 0)
    assert_filtered(path, displayed, *options, missing=~is_valid | (displayed == 0))


def test_later_jpeg_segments_do_not_replace_the_exif_data(tmp_path):
    def encode_exif_segment(tags):
        exif = Image.Exif()
        exif.update(tags)
        return b"\xff\xe1" + (len(exif.tobytes()) + 2).to_bytes(2, "big") + exif.tobytes()

    path = tmp_path / "in.jpg"
    Image.fromarray(GRAY * 40).save(path)
    displayed, data = np.rot90(np.asarray(Image.open(path)), -1), path.read_bytes()
    segments = encode_exif_segment({274: 6, 282: 300, 283: 300}) + encode_exif_segment({305: "a"})
    path.write_bytes(data[:2] + segments + data[2:])  # before the JFIF segment, which has no unit
    assert_filtered(path, displayed)
    assert Image.open(filter_to_file(path, "out.tif")).info["dpi"] == (300, 300)


def test_corrupt_exif_is_ignored(tmp_path):
    Image.fromarray(GRAY).save(tmp_path / "in.jpg", exif=b"Exif\0\0II*\0\xff\xff\xff\x7f")
    assert_filtered(tmp_path / "in.jpg", np.asarray(Image.open(tmp_path / "in.jpg")))


@pytest.mark.parametrize("orientation", [2, 3, 6, 8])
def test_an_oriented_pixel_keeps_its_coordinates(orientation, tiff_path):
    pixels = np.ones((7, 9), np.uint8)
    pixels[1, 2] = 0
    tags = [*GEO_TAGS, *make_nodata_tags("0"), (274, "H", 1, orientation)]
    tifffile.imwrite(tiff_path, pixels, extratags=tags)
    output = filter_to_file(tiff_path, "out.tif")
    [[y, x]] = np.argwhere(np.isnan(tifffile.imread(output)))
    transform = np.reshape(read_gdal_info(output)["geoTransform"], (2, 3))
    assert (transform @ [1, x + 0.5, y + 0.5]).tolist() == [440720 + 75, 3751320 - 45]


@pytest.mark.parametrize("extension", ["png", "jpg", "bmp", "tif"])
@pytest.mark.parametrize("output_name", ["out.tif", "out.png"])
def test_the_resolution_is_kept(extension, output_name, tmp_path):
    Image.fromarray(GRAY).save(tmp_path / f"in.{extension}", dpi=(300, 150))
    output = filter_to_file(tmp_path / f"in.{extension}", output_name)
    assert tuple(map(float, Image.open(output).info["dpi"])) == pytest.approx((300, 150), rel=1e-3)


@pytest.mark.parametrize(
    "layout",
    [
        {"imagej": True, "resolution": (4, 2), "metadata": {"unit": "micron"}},
        {"ome": True, "metadata": {"PhysicalSizeX": 0.25, "PhysicalSizeY": 0.5}},
    ],
)
def test_a_microscopy_unit_is_kept(layout, tiff_path):
    tifffile.imwrite(tiff_path, GRAY, extratags=[(274, "H", 1, 6)], **layout)
    with tifffile.TiffFile(filter_to_file(tiff_path, "out.tif")) as file:
        assert (file.pages[0].resolution, file.imagej_metadata["unit"]) == ((2, 4), "micron")
        assert file.asarray().shape == GRAY.T.shape
    dpi = Image.open(filter_to_file(tiff_path, "out.png")).info["dpi"]
    assert dpi == pytest.approx((2 * 25400, 4 * 25400))


@pytest.mark.parametrize(
    ("driver", "name"),
    [
        ("GTiff", "a.tif"),
        ("PNG", "a.png"),
        ("AAIGrid", "a.asc"),
        ("ENVI", "a.dat"),
        ("HFA", "a.img"),
        ("JP2OpenJPEG", "a.jp2"),
    ],
)
@pytest.mark.parametrize("output_name", ["out.tif", "out.png"])
def test_the_georeferencing_is_kept(driver, name, output_name, tiff_path):
    tifffile.imwrite(tiff_path, GRAY, extratags=GEO_TAGS)
    run_gdal_program("gdal_translate", "-of", driver, tiff_path, tiff_path.with_name(name))
    info = read_gdal_info(filter_to_file(tiff_path.with_name(name), output_name))
    assert info["geoTransform"] == TRANSFORM and "UTM zone 11N" in info["coordinateSystem"]["wkt"]
    assert not any(name.startswith(".partial") for name in list_names(tiff_path.parent))


@pytest.mark.parametrize("page", [0, 1])
def test_a_world_file_becomes_geotiff_tags(page, tiff_path):
    tifffile.imwrite(tiff_path, np.stack([GRAY, GRAY]))
    tiff_path.with_suffix(".tfw").write_text(WORLD_FILE)
    with tifffile.TiffFile(filter_to_file(tiff_path, "out.tif", "--page", page)) as file:
        assert [file.pages[0].tags[tag[0]].value for tag in GEO_TAGS[:2]] == [
            tag[3] for tag in GEO_TAGS[:2]
        ]


def test_control_points_and_rpcs_are_kept(tiff_path):
    points = (33922, "d", 12, (1, 2, 0, 10, 20, 0, 5, 7, 0, 30, 40, 0))
    tifffile.imwrite(tiff_path, GRAY, extratags=[points, GEO_TAGS[2], (274, "H", 1, 6)])
    gcps = read_gdal_info(filter_to_file(tiff_path, "points.tif"))["gcps"]
    assert [(p["pixel"], p["line"], p["x"]) for p in gcps["gcpList"]] == [(68, 1, 10), (63, 5, 30)]
    assert "UTM zone 11N" in gcps["coordinateSystem"]["wkt"]
    tifffile.imwrite(tiff_path, GRAY, extratags=[(50844, "d", 92, tuple(range(92)))])
    metadata = read_gdal_info(filter_to_file(tiff_path, "rpc.tif"))["metadata"]
    assert metadata["RPC"] == read_gdal_info(tiff_path)["metadata"]["RPC"]


@pytest.mark.parametrize(("extension", "world_extension"), [("tif", "tfw"), ("png", "PGW")])
def test_stale_sidecars_are_removed_on_success_only(extension, world_extension, tiff_path):
    name = f"out.{extension}"
    stale_names = [f"{name}.{suffix}" for suffix in ("aux.xml", "ovr", "msk")]
    stale_names += [name, f"out.{world_extension}", "out.wld"]
    for sidecar in *stale_names, "out2.tfw":
        tiff_path.with_name(sidecar).write_text(WORLD_FILE)
    tiff_path.with_name("out.prj").write_text('GEOGCS["WGS 84"]')
    tiff_path.with_name("out.aux").write_text("EHFA_HEADER_TAG")
    tiff_path.with_name("out.tab").write_text('!table\nDefinition Table\n  Type "RASTER"\n')
    tifffile.imwrite(tiff_path, GRAY, compression="zlib")
    data = tiff_path.read_bytes()
    tiff_path.write_bytes(data[:-4] + bytes(4))
    assert "in.tif" in run_expecting_error(tiff_path, "--overwrite", output=name)
    tiff_path.write_bytes(data)
    filter_to_file(tiff_path, name, "--overwrite")
    assert list_names(tiff_path.parent) == {"in.tif", name, "out2.tfw"}


@pytest.mark.parametrize(
    "name",
    ["out.tfw", "OUT.TFW", "out.wld", "out.prj", "out_rpc.txt", "out.tif.xml", "out.tif.msk"],
)
def test_a_sidecar_is_removed_only_with_overwrite(name, tiff_path):
    tifffile.imwrite(tiff_path, GRAY)
    tiff_path.with_name(name).write_text('GEOGCS["WGS 84"]' if name == "out.prj" else WORLD_FILE)
    message = run_expecting_error(tiff_path, output="out.tif")
    assert name in message and "--overwrite" in message
    filter_to_file(tiff_path, "out.tif", "--overwrite")
    assert list_names(tiff_path.parent) == {"in.tif", "out.tif"}


def test_the_sidecars_of_a_grid_directory_or_a_name_in_another_case_are_kept(tiff_path):
    tifffile.imwrite(tiff_path, GRAY)
    tiff_path.with_name("dem").mkdir()
    for name in "dem/hdr.adf", "dem.aux", "dem.rrd", "DEM.TIF", "DEM.TIF.ovr":
        (tiff_path.parent / name).write_text("EHFA_HEADER_TAG")
    expected_names = list_names(tiff_path.parent) | {"dem.tif"}
    tiff_path.with_name("dem.tif.msk").touch()
    filter_to_file(tiff_path, "dem.tif", "--overwrite")
    assert list_names(tiff_path.parent) == expected_names


def test_a_conflicting_world_file_of_another_image_is_rejected(tiff_path):
    scan = tiff_path.with_name("scan.jpg")
    scan.with_suffix(".wld").write_text(WORLD_FILE)
    Image.fromarray(GRAY).save(scan)
    assert read_gdal_info(filter_to_file(scan, "scan.png"))["geoTransform"] == TRANSFORM
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(GRAY).save(scan, exif=exif)
    assert "scan.wld" in run_expecting_error(scan, "--overwrite", output="scan.png")
    assert read_gdal_info(filter_to_file(scan, "scan.tif"))["geoTransform"] != TRANSFORM
    tifffile.imwrite(tiff_path, GRAY)
    assert "scan.wld" in run_expecting_error(tiff_path, "--overwrite", output="scan.tif")


def test_the_sidecars_of_other_files_are_kept(tmp_path):
    Image.fromarray(GRAY).save(tmp_path / "scan.png")
    for name in "scan.wld", "scan.tfw", "roads.shp", "roads.tab", "roads.aux":
        (tmp_path / name).write_text(WORLD_FILE)
    (tmp_path / "roads.prj").write_text('GEOGCS["WGS 84"]')
    expected_names = list_names(tmp_path) - {"scan.tfw"} | {"scan.tif", "roads.tif"}
    for name in "scan.tif", "roads.tif":
        filter_to_file(tmp_path / "scan.png", name, "--overwrite")
    assert list_names(tmp_path) == expected_names
    overview = (tmp_path / "scan.tif").rename(tmp_path / "scan.tif.ovr")
    assert "would be removed" in run_expecting_error(overview, output="scan.tif")


@pytest.fixture
def http_server():
    """A loopback HTTP server with the attributes `url` and `requests`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.requests.append(self.path)
            self.send_error(404)

        do_HEAD = do_GET

    with HTTPServer(("127.0.0.1", 0), Handler) as instance:
        instance.url, instance.requests = f"http://127.0.0.1:{instance.server_port}/a.tif", []
        threading.Thread(target=instance.serve_forever, args=[0.01], daemon=True).start()
        yield instance
        instance.shutdown()


def test_only_local_files_of_the_listed_formats_are_opened(http_server, tiff_path):
    def format_vrt(source):
        return (
            '<VRTDataset rasterXSize="21" rasterYSize="70">'
            '<Metadata><MDI key="INTERNAL_MASK_FLAGS_1">2</MDI></Metadata>'
            '<VRTRasterBand dataType="Byte" band="1"><SimpleSource>'
            f"<SourceFilename>{source}</SourceFilename></SimpleSource></VRTRasterBand></VRTDataset>"
        )

    tifffile.imwrite(tiff_path, GRAY)
    remote_names = [
        http_server.url,
        f"/vsicurl/{http_server.url}",
        f"/vsicurl?url={http_server.url}",
    ]
    for name in *remote_names, f"/vsisubfile/0,{tiff_path}", f"GTIFF_DIR:1:{tiff_path}":
        run_program(TOOL, name, tiff_path.with_name("out.npy"), expected_code=2)
    for name in remote_names:
        tiff_path.with_name("in.tif.aux.xml").write_text(
            f"<PAMDataset><SRS>{name}</SRS>"
            f'<Metadata domain="OVERVIEWS"><MDI key="OVERVIEW_FILE">{name}</MDI></Metadata>'
            "</PAMDataset>"
        )
        assert_filtered(tiff_path, GRAY)
        filter_to_file(tiff_path, "out.tif", "--overwrite")
    for source in tiff_path, remote_names[1]:
        for name in "mosaic.vrt", "mosaic", "in.tif.msk":
            tiff_path.with_name(name).write_text(format_vrt(source))
            assert name in run_expecting_error(tiff_path.with_name(name.removesuffix(".msk")))
    assert http_server.requests == []
