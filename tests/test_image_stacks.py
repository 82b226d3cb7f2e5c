"""How local-entropy selects a page and a channel of a TIFF stack."""

import numpy as np
import pytest
import tifffile
from PIL import Image

from entropy_filter import assert_filtered, compute_luma, requires_gdal, run_expecting_error

pytestmark = requires_gdal

STACK = np.random.default_rng(1).integers(0, 9, (2, 3, 4, 11, 13), np.uint16)
PLANES = STACK.reshape(-1, 11, 13)


@pytest.fixture
def tiff_path(tmp_path):
    return tmp_path / "in.tif"


@pytest.mark.parametrize(
    "layout",
    [{}, {"compression": "zlib", "bigtiff": True}, {"truncate": True, "byteorder": ">"}],
)
def test_a_stack_requires_a_page(layout, tiff_path):
    tifffile.imwrite(tiff_path, PLANES[:5], **layout)
    assert "--page 0 to 4" in run_expecting_error(tiff_path)
    assert "--page 0 to 4" in run_expecting_error(tiff_path, "--page", 5)
    for page in 0, 4:
        assert f"page {page} of 5" in assert_filtered(tiff_path, PLANES[page], "--page", page)
    tiff_path.write_bytes(tiff_path.read_bytes()[:1000])
    assert "truncated" in run_expecting_error(tiff_path, "--page", 4)


@pytest.mark.parametrize(
    ("axes", "layout"),
    [
        ("TZCYX", {"imagej": True}),
        ("TZCYX", {"imagej": True, "truncate": True}),
        ("TZCYX", {"ome": True}),
        ("TCZYX", {"ome": True}),
        ("CTZYX", {"ome": True, "compression": "zlib"}),
    ],
)
def test_a_hyperstack_requires_a_channel_and_a_page(axes, layout, tiff_path):
    tifffile.imwrite(tiff_path, STACK, photometric="minisblack", metadata={"axes": axes}, **layout)
    channels = np.moveaxis(STACK, axes.index("C"), 0)
    channels = channels.reshape(len(channels), -1, 11, 13)
    assert f"--channel 0 to {len(channels) - 1}" in run_expecting_error(tiff_path, "--page", 0)
    assert f"--page 0 to {channels.shape[1] - 1}" in run_expecting_error(tiff_path, "--channel", 0)
    for channel, page in (0, 0), (1, 0), (0, 5), (len(channels) - 1, 4):
        assert_filtered(tiff_path, channels[channel, page], "--channel", channel, "--page", page)


@pytest.mark.parametrize("layout", [{"ome": True}, {"imagej": True, "truncate": True}])
def test_a_stack_of_rgb_planes(layout, tiff_path):
    rgb = np.moveaxis(STACK[:, :, 0], 1, -1).astype(np.uint8)
    tifffile.imwrite(tiff_path, rgb, photometric="rgb", metadata={"axes": "ZYXS"}, **layout)
    assert_filtered(tiff_path, compute_luma(rgb[1]), "--page", 1)
    assert_filtered(tiff_path, rgb[1, ..., 2], "--page", 1, "--channel", 2)


def test_the_pages_of_ome_series_are_consecutive(tiff_path):
    with tifffile.TiffWriter(tiff_path, ome=True) as writer:
        for series in STACK[:, :2, 0]:
            writer.write(series, metadata={"axes": "CYX"})
        writer.write(PLANES[0, :5, :5], metadata={"axes": "YX"})
    assert "--page 0 to 2" in run_expecting_error(tiff_path, "--channel", 1)
    assert_filtered(tiff_path, STACK[1, 1, 0], "--page", 1, "--channel", 1)
    assert_filtered(tiff_path, PLANES[0, :5, :5], "--page", 2)


@pytest.mark.parametrize("sides", [(5, 11), (11, 5)])
def test_a_small_ome_series_is_a_page_but_not_the_default(sides, tiff_path):
    with tifffile.TiffWriter(tiff_path, ome=True) as writer:
        for side in sides:
            writer.write(PLANES[:2, :side, :side], metadata={"axes": "CYX"})
    assert_filtered(tiff_path, PLANES[1, :11, :11], "--channel", 1)
    for page, side in enumerate(sides):
        assert_filtered(tiff_path, PLANES[1, :side, :side], "--channel", 1, "--page", page)


def test_an_overview_is_not_selected_as_an_ome_plane(tiff_path):
    """gdal_translate copies the description together with the first plane."""
    image = '<Image><Pixels SizeX="13" SizeY="11" SizeC="2"/></Image>'
    for images in image, image * 2 + "<Image/>":
        with tifffile.TiffWriter(tiff_path) as writer:
            writer.write(PLANES[0], description=f"<OME>{images}</OME>", metadata=None)
            writer.write(PLANES[0, ::2, ::2], subfiletype=1)
        assert_filtered(tiff_path, PLANES[0], "--channel", 0, "--page", 0)
        run_expecting_error(tiff_path, "--channel", 1, "--page", 0)
        run_expecting_error(tiff_path, "--channel", 0, "--page", 2)


def test_pages_may_differ_slightly_in_size(tiff_path):
    pages = [PLANES[0, :10, :12], PLANES[1], PLANES[2, :9, :11]]
    with tifffile.TiffWriter(tiff_path) as writer:
        for pixels in pages:
            writer.write(pixels)
    assert "--page 0 to 2" in run_expecting_error(tiff_path)
    for page, pixels in enumerate(pages):
        assert_filtered(tiff_path, pixels, "--page", page)


def test_ome_planes_follow_their_tiffdata_elements(tiff_path):
    description = (
        '<OME UUID="this"><Image><Pixels DimensionOrder="XYZCT" SizeX="13" SizeY="11" SizeC="3">'
        '<TiffData FirstC="0" IFD="1"><UUID>this</UUID></TiffData><TiffData FirstC="1" IFD="0"/>'
        '<TiffData FirstC="2" IFD="0"><UUID>other</UUID></TiffData></Pixels></Image></OME>'
    )
    tifffile.imwrite(tiff_path, PLANES[:2], description=description, metadata=None)
    assert_filtered(tiff_path, PLANES[1], "--channel", 0)
    assert_filtered(tiff_path, PLANES[0], "--channel", 1)
    assert "another file" in run_expecting_error(tiff_path, "--channel", 2)
    tifffile.imwrite(tiff_path, PLANES[2], description=description, metadata=None)
    assert_filtered(tiff_path, PLANES[2])


def test_thumbnails_overviews_and_masks_are_not_pages(tiff_path):
    with tifffile.TiffWriter(tiff_path) as writer:
        writer.write(PLANES[5, :4, :4], subfiletype=1)
        for page in 0, 1:
            writer.write(PLANES[page])
            writer.write(PLANES[page, ::2, ::2])
            writer.write(PLANES[page + 2] > 1, subfiletype=4, photometric="mask")
    assert "--page 0 to 1" in run_expecting_error(tiff_path)
    for page in 0, 1:
        assert_filtered(tiff_path, PLANES[page], "--page", page, missing=PLANES[page + 2] <= 1)


def test_the_mask_of_another_page_is_not_applied(tiff_path):
    with tifffile.TiffWriter(tiff_path) as writer:
        writer.write(PLANES[0])
        writer.write(PLANES[1])
        writer.write(PLANES[2] > 1, subfiletype=4, photometric="mask")
    assert_filtered(tiff_path, PLANES[0], "--page", 0)


@pytest.mark.parametrize("extension", ["png", "gif", "webp"])
def test_an_animation_is_rejected(extension, tmp_path):
    frames = np.stack([PLANES[0]] * 2).astype(np.uint8)
    frames[1, 3, 3] = 200
    first, second = map(Image.fromarray, frames)
    first.save(tmp_path / f"in.{extension}", save_all=True, append_images=[second], lossless=True)
    assert "animation" in run_expecting_error(tmp_path / f"in.{extension}")
