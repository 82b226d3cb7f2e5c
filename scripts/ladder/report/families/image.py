"""The sliding entropy filter: time against the window, and against scikit-image."""

from ladder.family import Family, format_number
from ladder.report import charts
from ladder.report.page import Page
from ladder.report.sections import add_edge_cases

POSITION = 8
TITLE = "Image entropy"
INTRODUCTION = (
    "Local entropy of 8- and 16-bit images, with the kernels of the local-entropy tool. A case "
    "names its size, window (w) and bits (b). The error is the maximum absolute difference from a "
    "double-precision reference, in bits."
)
IMAGE_SIZE = "2000x2000"
SUMMARY_CASE = f"{IMAGE_SIZE}w9b8"


def count_operations_and_bytes(sizes: list[int]) -> tuple[float, float]:
    rows, cols, window, bits = sizes
    return rows * cols * window**2, rows * cols * (5 if bits <= 8 else 6)


def add_window_sweep(page: Page, family: Family) -> None:
    sweep_results = [
        r for r in family.results if r.row.case.startswith(f"{IMAGE_SIZE}w") and not r.row.params
    ]
    if len({result.row.case for result in sweep_results}) < 2:
        return
    page.add_heading(3, "Time against the window")
    figure, all_axes = charts.create_panels(1, 2, 4.8, sharey=True)
    for axes, bits in zip(all_axes, (8, 16), strict=True):
        for version in family.versions:
            if version_results := [
                r for r in sweep_results if r.version == version and r.row.case_sizes[3] == bits
            ]:
                points = [(r.row.case_sizes[2], r.kernel_time.median) for r in version_results]
                linestyle = "-" if version_results[0].is_on_gpu else "--"
                axes.plot(
                    *zip(*points, strict=True),
                    linestyle=linestyle,
                    **charts.get_line_style(family, version),
                )
        axes.set_title(f"{IMAGE_SIZE}, {bits} bits")
        charts.set_log_axis(axes, "x", "window's side, pixels")
    for axes, label in zip(all_axes, ("ms, log scale", ""), strict=True):
        charts.set_log_axis(axes, "y", label)
    figure.legend(handles=all_axes[0].lines, loc="outside lower center", ncols=4, frameon=False)
    page.add_chart("image-windows", "Time against the window's side", figure)


def add_skimage_comparison(page: Page, family: Family) -> None:
    rows = []
    for peer in (result for result in family.results if result.version == "py_skimage"):
        version_results = (
            r for r in family.results if r.version == "omp_sliding" and r.row.case == peer.row.case
        )
        if subject := next(
            (r for r in version_results if r.row.get_setting("threads") == "1"), None
        ):
            rates = (format_number(1000 * result.rate) for result in (subject, peer))
            rows.append(
                [peer.row.case, *rates, subject.kernel_time.format_speedup(peer.kernel_time)]
            )
    if rows:
        page.add_heading(3, "One core against scikit-image")
        page.add_table(
            ["case", "omp_sliding, Mpx/s", "scikit-image, Mpx/s", "omp_sliding is"], rows
        )


def add_sections(page: Page, family: Family) -> None:
    add_window_sweep(page, family)
    add_skimage_comparison(page, family)
    pairs = [("1237x3001w9b8", "", SUMMARY_CASE)]
    pairs += [(SUMMARY_CASE, f"pattern={pattern}", SUMMARY_CASE) for pattern in ("smooth", "flat")]
    add_edge_cases(page, family, ["omp_sliding", "gpu_sliding"], pairs)
