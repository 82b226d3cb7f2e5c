"""Convolution against cuDNN and the memory limit, and im2col's workspace."""

from collections.abc import Callable

from matplotlib.axes import Axes

from ladder.family import Family, Result
from ladder.report import charts
from ladder.report.page import Page, format_code, format_markup

POSITION = 3
TITLE = "Convolution"
INTRODUCTION = (
    "2D convolution of NCHW float32 arrays. A case names its batch (n), channels (c), height, "
    "width, filters (k), kernel size (r) and stride. The error is ‖out − ref‖/‖ref‖ against a "
    "double-precision reference."
)
TUNED_VERSIONS = ("gpu_register", "gpu_implicit_gemm", "gpu_split")
MEBIBYTE = 2**20
SUMMARY_CASE = "n1c3h4096w4096k3r3s1"


def count_operations_and_bytes(sizes: list[int]) -> tuple[float, float]:
    batch, channels, height, width, filters, kernel_size, stride = sizes[:7]
    output_count = batch * filters * -(-height // stride) * -(-width // stride)
    input_count = batch * channels * height * width
    return 2 * output_count * channels * kernel_size**2, 4 * (input_count + output_count)


def count_array_bytes(result: Result) -> float:
    return count_operations_and_bytes(result.row.case_sizes)[1]


def find_square_results(family: Family, version: str, filters: int, stride: int) -> list[Result]:
    sides = (2**exponent for exponent in range(8, 13))
    cases = (f"n1c3h{side}w{side}k{filters}r3s{stride}" for side in sides)
    return [result for case in cases if (result := family.find_result(version, case))]


def plot_strides(
    axes: Axes, family: Family, version: str, filters: int, get_value: Callable[[Result], float]
) -> None:
    for stride, linestyle, marker in zip((1, 2, 3), ("-", "--", "-."), "os^", strict=True):
        if results := find_square_results(family, version, filters, stride):
            sides = [result.row.case_sizes[2] for result in results]
            style = charts.get_line_style(family, version, label=f"stride {stride}", marker=marker)
            axes.plot(sides, list(map(get_value, results)), linestyle=linestyle, **style)
            charts.set_log2_axis(axes, sides, "side of the image, pixels")


def add_image_speedups(page: Page, family: Family) -> None:
    if not all(
        len(find_square_results(family, v, 3, 1)) > 1 for v in ("gpu_register", "lib_cudnn")
    ):
        return

    def compute_speedup(result: Result) -> float:
        library = family.find_result("lib_cudnn", result.row.case)
        return result.rate / library.rate if library else float("nan")

    page.add_heading(3, "Images: the direct kernel against cuDNN")
    figure, all_axes = charts.create_panels(1, 2, 4.6, sharey=True)
    for axes, filters in zip(all_axes, (1, 3), strict=True):
        plot_strides(axes, family, "gpu_register", filters, compute_speedup)
        axes.axhline(1, color="black", linestyle=":")
        axes.set_title(f"3 channels, {filters} filter{'s' * (filters > 1)}, 3×3")
    for axes, label in zip(all_axes, ("gpu_register's speed-up over cuDNN, ×", ""), strict=True):
        charts.set_log_axis(axes, "y", label)
    all_axes[0].legend(frameon=False, handlelength=3.5)
    page.add_chart("conv-images", "Speed-up over cuDNN against size", figure)


def add_deep_layers(page: Page, family: Family) -> None:
    cases = dict.fromkeys(
        r.row.case for r in family.results if r.row.case_sizes[0] > 1 and r.is_on_gpu
    )
    if not cases:
        return
    page.add_heading(3, "Deep layers")
    groups = {case: [r for r in family.get_case_results(case) if r.is_on_gpu] for case in cases}
    height = sum(0.3 * len(results) + 0.7 for results in groups.values())
    figure, all_axes = charts.create_panels(len(groups), 1, height, sharex=True)
    for axes, (case, results) in zip(all_axes, groups.items(), strict=True):
        results.sort(key=lambda result: -result.rate)
        bar_values = {r.version: (r.rate, f"{r.kernel_time.format_median()} ms") for r in results}
        charts.plot_bars(axes, family, bar_values)
        axes.set_title(case, loc="left")
    all_axes[-1].set_xlabel("TFLOP/s, counting the direct method's operations")
    page.add_chart("conv-deep", "The GPU versions on deep layers", figure)
    page.add_paragraph(
        "FFT and Winograd algorithms do less arithmetic, but need not be exact on small integers. "
        "`lib_cudnn` must pass that check like every version, and the Python peer need not. "
        "The algorithms that `lib_cudnn` selected:"
    )
    library_results = (
        result for case in cases if (result := family.find_result("lib_cudnn", case))
    )
    page.add_bullets([f"{r.row.case}: {r.row.code_path}." for r in library_results])


def add_peer_comparison(page: Page, family: Family) -> None:
    rows, faster_peers = [], []
    peak_gb_s = family.get_peak_throughput("copy_gb_s")
    for library in (result for result in family.results if result.version == "lib_cudnn"):
        case = library.row.case
        tuned_results = [r for r in family.get_case_results(case) if r.version in TUNED_VERSIONS]
        if not tuned_results:
            continue
        best = max(tuned_results, key=lambda result: result.rate)
        achieved_gb_s = count_array_bytes(best) / best.kernel_time.median / 1e6
        times = best.kernel_time.format_median(), library.kernel_time.format_median()
        utilization = (
            f"{achieved_gb_s / peak_gb_s:.0%}"
            if peak_gb_s and best.version == TUNED_VERSIONS[0]
            else ""
        )
        rows.append(
            [
                case,
                format_code(best.version),
                *times,
                best.kernel_time.format_speedup(library.kernel_time),
                utilization,
            ]
        )
        for peer in family.get_case_results(case):
            if peer.is_peer and peer.rate > best.rate:
                speedup = best.kernel_time.format_speedup(peer.kernel_time)
                faster_peers.append(
                    format_markup(
                        "{}: {} against {} is **{}**.",
                        case,
                        format_code(best.version),
                        format_code(peer.version),
                        speedup,
                    )
                )
    if not rows:
        return
    page.add_heading(3, "The tuned versions against the peers")
    page.add_bullets(faster_peers or ["No peer was faster than the best of the tuned versions."])
    page.add_paragraph(
        "The memory limit is one pass over the input and output at the measured copy rate."
    )
    page.add_table(
        ["case", "best version", "ms", "cuDNN ms", "against cuDNN", "of the memory limit"], rows, 2
    )


def get_workspace_mib(result: Result) -> float:
    workspace_bytes = result.row.workspace_bytes
    return float("nan") if workspace_bytes is None else workspace_bytes / MEBIBYTE


def add_im2col_workspace(page: Page, family: Family) -> None:
    results = find_square_results(family, "gpu_im2col", 3, 1)
    if len(results) < 2:
        return
    page.add_heading(3, "im2col's workspace")
    figure, [axes] = charts.create_panels(1, 1, 4.2)
    plot_strides(axes, family, "gpu_im2col", 3, get_workspace_mib)
    array_sizes = [
        (result.row.case_sizes[2], count_array_bytes(result) / MEBIBYTE) for result in results
    ]
    axes.plot(*zip(*array_sizes, strict=True), "k:", label="input and output at stride 1")
    charts.set_log_axis(axes, "y", "workspace, MiB")
    axes.legend(frameon=False, handlelength=3.5)
    page.add_chart("conv-im2col", "im2col's workspace against size", figure)


def add_sections(page: Page, family: Family) -> None:
    add_image_speedups(page, family)
    add_deep_layers(page, family)
    add_peer_comparison(page, family)
    add_im2col_workspace(page, family)
