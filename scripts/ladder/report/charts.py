"""The chart types and their common style."""

from collections.abc import Callable, Sequence
from math import log10
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from ladder.family import PEER_PREFIXES, Family, Result, format_number

WIDTH_INCHES = 10.5
# Paul Tol's muted and vibrant colours, which are colour-blind safe.
# fmt: off
COLOURS = ("#332288", "#88CCEE", "#44AA99", "#117733", "#999933", "#DDCC77", "#CC6677", "#882255",
           "#AA4499", "#0077BB", "#33BBEE", "#009988", "#CC3311", "#EE7733")
# fmt: on
MARKERS = "osD^v<>pP*Xh"

matplotlib.rcParams["font.size"] = 12
matplotlib.rcParams["figure.dpi"] = 110
matplotlib.rcParams["text.parse_math"] = False  # a $ in a version name is literal
matplotlib.rcParams["axes.spines.top"] = matplotlib.rcParams["axes.spines.right"] = False
matplotlib.rcParams["axes.axisbelow"] = True
matplotlib.rcParams["grid.color"] = "#e4e4e4"


def get_colour(family: Family, version: str) -> str:
    """The `cpu` version and the libraries have the same colour in every family."""
    if version == "cpu" or version.startswith(PEER_PREFIXES):
        return "#999999" if version == "cpu" else "#000000" if version[0] == "l" else "#555555"
    coloured_versions = [name for name in family.versions if name != "cpu"]
    return COLOURS[coloured_versions.index(version) % len(COLOURS)]


def get_line_style(family: Family, version: str, **overrides: Any) -> dict[str, Any]:
    marker = MARKERS[family.versions.index(version) % len(MARKERS)]
    style = {
        "color": get_colour(family, version),
        "marker": marker,
        "markersize": 6,
        "label": version,
    }
    return {**style, **overrides}


def create_panels(rows: int, cols: int, height: float, **options: Any) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(WIDTH_INCHES, height), layout="constrained")
    return figure, list(figure.subplots(rows, cols, squeeze=False, **options).flat)


def set_log_axis(axes: Axes, axis_name: str, label: str) -> None:
    """Call after plotting: the tick density depends on the data range."""
    axes.set(**{f"{axis_name}scale": "log", f"{axis_name}label": label})
    axis = axes.xaxis if axis_name == "x" else axes.yaxis
    low, high = axis.get_view_interval()
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high / low < 200 else (1,), numticks=20))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
    axis.set_minor_formatter(NullFormatter())
    axis.grid(True)


def format_power_of_two(value: int) -> str:
    if value <= 2**16 or value.bit_count() > 1:
        return str(value)
    return "2" + str(value.bit_length() - 1).translate(str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹"))


def set_log2_axis(axes: Axes, values: Sequence[int], label: str) -> None:
    axes.set_xscale("log", base=2)
    ticks = [2**i for i in range(41) if min(values) <= 2**i <= max(values)] or sorted(set(values))
    ticks = ticks[:: 1 + len(ticks) // 10]
    axes.set_xticks(ticks, [format_power_of_two(tick) for tick in ticks])
    axes.set_xlabel(label)


def add_line_labels(axes: Axes, labels: list[tuple[float, str, str]], height_inches: float) -> None:
    """Adds non-overlapping (y, text, colour) labels to the right of axes with a log y scale."""
    low, high = map(log10, axes.get_ylim())
    min_gap = 0.2 / height_inches
    labels = sorted(labels)
    anchors = [(log10(y) - low) / (high - low) for y, _, _ in labels]
    positions = list(anchors)
    for _ in range(200):  # iterative relaxation of the overlap between adjacent labels
        for i in range(len(positions) - 1):
            shift = max(min_gap - (positions[i + 1] - positions[i]), 0) / 2
            positions[i] = max(positions[i] - shift, 0)
            positions[i + 1] = min(positions[i + 1] + shift, 1)
    for (_, text, colour), anchor, position in zip(labels, anchors, positions, strict=True):
        axes.annotate(
            text,
            xy=(1, anchor),
            xytext=(1.05, position),
            xycoords="axes fraction",
            va="center",
            fontsize=11,
            arrowprops={"arrowstyle": "-", "color": colour, "linewidth": 2, "relpos": (0, 0.5)},
        )


def plot_bars(axes: Axes, family: Family, values: dict[str, tuple[float, str]]) -> None:
    """Plots a bar for each version's (length, label) in `values`, from top to bottom."""
    lengths, labels = zip(*values.values(), strict=True)
    bars = axes.barh(list(values), lengths, color=[get_colour(family, name) for name in values])
    axes.bar_label(bars, labels, padding=5, fontsize=11)
    axes.set_ylim(len(values) - 0.4, -0.6)
    axes.margins(x=0.14)


def plot_ranking(family: Family) -> Figure:
    groups = family.rank_by_precision()
    heights = [len(group) + 0.3 for group in groups.values()]
    height = 0.36 * sum(heights) + 0.45 * len(groups) + 0.6
    figure, all_axes = create_panels(len(groups), 1, height, sharex=True, height_ratios=heights)
    rates = [result.rate for group in groups.values() for result in group]
    for axes, (precision, group) in zip(all_axes, groups.items(), strict=True):
        plot_bars(
            axes,
            family,
            {r.version: (r.rate, f"{format_number(r.rate)} {r.format_spread()}") for r in group},
        )
        axes.set_title(f"{precision} operands" if precision else family.headline_case, loc="left")
        axes.set_xlim(min(rates) / 2, max(rates) * (max(rates) / min(rates)) ** 0.16 * 1.2)
        set_log_axis(axes, "x", f"{family.rate_unit}, log scale" if axes is all_axes[-1] else "")
    return figure


def plot_bar_panels(family: Family, panels: dict[str, dict[str, tuple[float, str]]]) -> Figure:
    """Plots plot_bars()'s `values` under each title. All panels have the same versions."""
    version_count = len(next(iter(panels.values())))
    figure, all_axes = create_panels(1, len(panels), 0.34 * version_count + 0.8, sharey=True)
    for axes, (title, values) in zip(all_axes, panels.items(), strict=True):
        plot_bars(axes, family, values)
        axes.set_title(title, loc="left", fontsize=12)
        axes.set_xlim(0, 1.4 * max(length for length, _ in values.values()) or 1)
        axes.xaxis.set_visible(False)
        axes.spines["bottom"].set_visible(False)
    return figure


def plot_size_curves(
    axes: Axes, family: Family, results: list[Result], get_value: Callable[[Result], float]
) -> list[tuple[float, str, str]]:
    """Plots a line for each version, dashed for the CPU. Returns add_line_labels()'s `labels`."""
    line_labels = []
    label = "side, elements" if len(results[0].row.case_sizes) > 1 else "N, elements"
    for version in dict.fromkeys(result.version for result in results):
        version_results = [result for result in results if result.version == version]
        sides = [result.row.case_sizes[0] for result in version_results]
        values = [get_value(result) for result in version_results]
        linestyle = "-" if version_results[0].is_on_gpu else "--"
        axes.plot(sides, values, linestyle=linestyle, **get_line_style(family, version))
        line_labels.append((values[-1], version, get_colour(family, version)))
    set_log2_axis(axes, [result.row.case_sizes[0] for result in results], label)
    return line_labels


def plot_rate_by_size(
    family: Family, results: list[Result], rate_limit: tuple[float, str] | None
) -> Figure:
    height = 3.4 + 0.25 * len({result.version for result in results})
    figure, [axes] = create_panels(1, 1, height)
    line_labels = plot_size_curves(axes, family, results, lambda result: result.rate)
    if rate_limit:
        axes.axhline(rate_limit[0], color="black", linestyle=":")
        line_labels.append((rate_limit[0], rate_limit[1], "black"))
    set_log_axis(axes, "y", f"{family.rate_unit}, log scale")
    add_line_labels(axes, line_labels, height - 0.7)
    return figure


def plot_time_by_size(family: Family, results: list[Result]) -> Figure:
    figure, (kernel_axes, total_axes) = create_panels(1, 2, 6.4, sharey=True)
    plot_size_curves(kernel_axes, family, results, lambda result: result.kernel_time.median)
    plot_size_curves(total_axes, family, results, lambda result: result.total_time.median)
    kernel_axes.set_title("kernel alone")
    total_axes.set_title("host to host, with copies")
    set_log_axis(kernel_axes, "y", "ms, log scale")
    set_log_axis(total_axes, "y", "")
    figure.legend(handles=kernel_axes.lines, loc="outside lower center", ncols=4, frameon=False)
    return figure


def get_block_sort_key(block: str) -> tuple[int, list[int]]:
    sides = [int(side) for side in block.split("x")]
    return sides[0] * sides[-1] if len(sides) > 1 else sides[0], sides


def plot_block_shapes(family: Family, groups: dict[str, dict[str, list[Result]]]) -> Figure:
    """Plots a panel for each version in `groups`, with a line for each case."""
    figure, all_axes = create_panels(len(groups), 1, 2.9 * len(groups))
    for axes, (version, cases) in zip(all_axes, groups.items(), strict=True):
        shapes = sorted(
            {r.row.get_setting("block") for case_results in cases.values() for r in case_results},
            key=get_block_sort_key,
        )
        for i, (case, case_results) in enumerate(cases.items()):
            points = sorted(
                (shapes.index(r.row.get_setting("block")), r.rate) for r in case_results
            )
            style = get_line_style(family, version)
            style |= {"marker": MARKERS[i % len(MARKERS)], "label": case}
            axes.plot(*zip(*points, strict=True), alpha=0.3 + 0.7 * (i + 1) / len(cases), **style)
        axes.set_xticks(range(len(shapes)), shapes)
        axes.set(xlabel="block, threads (x along the row)", ylabel=family.rate_unit)
        axes.set_ylim(0, 1.08 * axes.get_ylim()[1])
        axes.set_title(version, loc="left")
        axes.grid(axis="y")
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, fontsize=11)
    return figure


def plot_thread_scaling(family: Family, runs: dict[str, dict[int, Result]]) -> Figure:
    figure, [axes] = create_panels(1, 1, 4.4)
    thread_counts = sorted({count for results in runs.values() for count in results})
    axes.plot(thread_counts, thread_counts, color="black", linestyle=":", label="perfect scaling")
    for version, results in runs.items():
        speedups = [result.rate / results[1].rate for result in results.values()]
        axes.plot(list(results), speedups, **get_line_style(family, version))
    set_log2_axis(axes, thread_counts, "threads")
    set_log_axis(axes, "y", "speed-up over one thread, ×")
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    return figure


def plot_kernel_and_total_time(family: Family, results: list[Result]) -> Figure:
    figure, [axes] = create_panels(1, 1, 0.4 * len(results) + 1.5)
    for i, result in enumerate(results):
        times = result.kernel_time.median, result.total_time.median
        colour = get_colour(family, result.version)
        axes.plot(times, (i, i), color=colour, linewidth=2.5)
        for ms, fill, side in zip(times, (colour, "white"), (-1, 1), strict=True):
            axes.plot(
                ms, i, "o", color=colour, markerfacecolor=fill, markersize=9, markeredgewidth=2
            )
            axes.annotate(
                format_number(ms),
                (ms, i),
                (10 * side, 0),
                textcoords="offset points",
                va="center",
                ha="right" if side < 0 else "left",
                fontsize=11,
            )
    axes.set_yticks(range(len(results)), [result.version for result in results])
    axes.set_ylim(len(results) - 0.4, -0.6)
    axes.margins(x=0.14)
    axes.set_title("● kernel alone    ○ host to host, with copies", loc="left")
    set_log_axis(axes, "x", "ms, log scale")
    return figure
