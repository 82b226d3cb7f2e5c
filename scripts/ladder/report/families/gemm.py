"""GEMM against its libraries: time, percentage of the library's rate, and accuracy."""

from matplotlib.ticker import LogFormatter

from ladder.family import Family, Result, format_number
from ladder.report import charts
from ladder.report.page import Page, format_code
from ladder.report.sections import add_edge_cases

POSITION = 2
TITLE = "GEMM"
INTRODUCTION = (
    "C = A·B on row-major matrices; a case is M×N×K. The error is ‖C − ref‖/‖ref‖ against a "
    "double-precision product of the same operands. Versions with 16-bit operands solve an easier "
    "problem, so no speed-up is quoted across precisions."
)
SUMMARY_CASE = "4096x4096x4096"


def count_operations_and_bytes(sizes: list[int]) -> tuple[float, float]:
    m, n, k = sizes
    return 2 * m * n * k, 4 * (m * k + k * n + m * n)


def get_rate_limit(family: Family) -> tuple[float, str] | None:
    rate = family.get_peak_throughput("fp32_tflop_s")
    return (rate, f"fp32 units' limit, {format_number(rate)}") if rate else None


def find_library_result(family: Family, result: Result) -> Result | None:
    """Finds the library result with the device, case and precision of `result`."""
    key = (result.is_on_gpu, result.row.precision)
    libraries = (r for r in family.get_case_results(result.row.case) if r.is_library)
    return next((r for r in libraries if (r.is_on_gpu, r.row.precision) == key), None)


def compute_library_percentage(family: Family, result: Result | None) -> float | None:
    library = find_library_result(family, result) if result else None
    return 100 * result.rate / library.rate if result and library else None


def add_time_sweep(page: Page, family: Family) -> None:
    results = [r for r in family.select_square_results() if r.row.precision == "fp32"]
    if len({result.row.case for result in results}) > 1:
        page.add_heading(3, "Time against size, with and without transfers")
        page.add_paragraph(
            "Float32 versions. Dashed lines run on the CPU, and are the same on both sides."
        )
        page.add_chart("gemm-time", "Time against size", charts.plot_time_by_size(family, results))


def add_library_percentages(page: Page, family: Family, case: str) -> None:
    version_results = [r for r in family.get_case_results(family.headline_case) if not r.is_library]
    libraries = {
        r.version: library for r in version_results if (library := find_library_result(family, r))
    }
    if not libraries:
        return
    page.add_heading(3, "Percentage of the library's rate")
    steps = [
        r
        for r in family.get_case_results(case)
        if r.is_on_gpu and not r.is_peer and r.version in libraries
    ]
    percentages = {
        result.version: compute_library_percentage(family, result) or 0 for result in steps
    }
    if steps:
        figure, [axes] = charts.create_panels(1, 1, 0.42 * len(steps) + 1.3)
        charts.plot_bars(axes, family, {name: (p, f"{p:.0f}%") for name, p in percentages.items()})
        axes.set_yticks(range(len(steps)), [f"{r.version} ({r.row.precision})" for r in steps])
        axes.axvline(100, color="black", linestyle=":", zorder=0)
        for label in axes.texts:
            label.set_bbox({"facecolor": "white", "edgecolor": "none", "pad": 1})
        axes.set_xlabel(f"% of cuBLAS with the same operands, at {case}")
        page.add_chart("gemm-share", "Each step as a percentage of cuBLAS", figure)
    square_cases = (f"{n}x{n}x{n}" for n in (64, 256, 512, 1024, 2048, 4096, 8192))
    cases = [c for c in square_cases if family.get_case_results(c)] or [family.headline_case]
    rows = []
    for version, library in libraries.items():
        row_percentages = (
            compute_library_percentage(family, family.find_result(version, c)) for c in cases
        )
        rows.append(
            [
                format_code(version),
                format_code(library.version),
                *(f"{s:.0f}%" if s else "" for s in row_percentages),
            ]
        )
    case_labels = [c if c == family.headline_case else c.split("x")[0] + "³" for c in cases]
    page.add_table(["version", "library", *case_labels], rows, 2)


def add_error_chart(page: Page, family: Family, case: str) -> None:
    results = [
        r for r in family.get_case_results(case) if r.row.precision == "fp32" and r.row.error
    ]
    if not results:
        return
    page.add_heading(3, "Speed against error")
    height = 5.2
    figure, [axes] = charts.create_panels(1, 1, height)
    for result in results:
        style = charts.get_line_style(family, result.version)
        style |= {"markersize": 10, "linestyle": ""}
        axes.plot(result.row.error or 0, result.rate, **style)
        axes.axhline(result.rate, color=style["color"], linewidth=0.6, alpha=0.5)
    charts.set_log_axis(axes, "x", f"relative error at {case}, log scale (left is better)")
    charts.set_log_axis(axes, "y", f"{family.rate_unit}, log scale")
    axes.yaxis.grid(False)
    axes.xaxis.set_major_formatter(LogFormatter(minor_thresholds=(9, 9)))
    labels = [(r.rate, r.version, charts.get_colour(family, r.version)) for r in results]
    charts.add_line_labels(axes, labels, height - 0.7)
    page.add_chart("gemm-error", "Rate against error", figure)
    split, library = family.find_result("gpu_split", case), family.find_result("lib_cublas", case)
    if split and library:
        page.add_paragraph(
            "`gpu_split` against `lib_cublas` at {}: **{}**, with an error of {} against {} ({}).",
            case,
            split.kernel_time.format_speedup(library.kernel_time),
            f"{split.row.error:.1e}",
            f"{library.row.error:.1e}",
            split.row.code_path,
        )


def add_sections(page: Page, family: Family) -> None:
    case = SUMMARY_CASE if family.get_case_results(SUMMARY_CASE) else family.headline_case
    add_time_sweep(page, family)
    add_library_percentages(page, family, case)
    add_error_chart(page, family, case)
    pairs = [(f"{n}x{n}x{n}", "", SUMMARY_CASE) for n in (4095, 4097)]
    pairs.append(("1000x3000x777", "", "1024x3072x768"))
    tuned_versions = [
        "omp",
        "gpu_pipelined",
        "gpu_split",
        "lib_cublas",
        "gpu_wmma",
        "gpu_wgmma",
        "lib_cublas_bf16",
    ]
    add_edge_cases(page, family, tuned_versions, pairs)
