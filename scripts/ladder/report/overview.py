"""The report's summary table, which the README also has, and the roofline chart."""

from dataclasses import dataclass
from pathlib import Path

from ladder.family import MAX_SPREAD, Family, Result
from ladder.report import charts
from ladder.report.families import get_title, load_family_module
from ladder.report.page import Markup, Page, format_code, format_markup
from ladder.results import REFERENCE_RUN, encode_text
from ladder.row import parse_case_sizes

README_START, README_END = "--name h100 -->\n", "<!-- End of the table -->"


@dataclass(frozen=True)
class FamilySummary:
    """A family's fastest version on its SUMMARY_CASE, and the results that it is compared with."""

    family: Family
    best: Result
    baseline: Result | None
    best_peer: Result | None
    operations_and_bytes: tuple[float, float] | None

    def format_speedup(self, other: Result | None) -> str:
        if not other:
            return ""
        speedup = self.best.ranked_time.format_speedup(other.ranked_time)
        return format_markup("{}: {}", format_code(other.version), speedup)

    def format_utilization(self) -> str:
        """Formats the best rate as a percentage of the tightest hardware limit, if it is known."""
        keys = "fp32_tflop_s", "copy_gb_s", "upload_gb_s"
        fp32_tflop_s, copy_gb_s, upload_gb_s = peaks = [*map(self.family.get_peak_throughput, keys)]
        if not (self.operations_and_bytes and self.best.is_on_gpu and all(peaks)):
            return ""
        operation_count, byte_count = self.operations_and_bytes
        min_ms = {
            "float32": operation_count / fp32_tflop_s / 1e9,
            "memory": byte_count / copy_gb_s / 1e6,
        }
        if self.best.rate_includes_copies:
            min_ms["upload"] = byte_count / upload_gb_s / 1e6
        bottleneck = max(min_ms, key=min_ms.__getitem__)
        return f"{min_ms[bottleneck] / self.best.ranked_time.median:.0%} of {bottleneck}"


def summarize_family(family: Family) -> FamilySummary | None:
    module = load_family_module(family)
    # Without a GPU, the slow versions may have skipped SUMMARY_CASE, so the headline case is used.
    case = getattr(module, "SUMMARY_CASE", "") if family.get_peak_throughput("copy_gb_s") else ""
    results = family.get_case_results(case) or family.get_case_results(family.headline_case)
    results = [r for r in results if r.row.precision == results[0].row.precision]
    best = max((r for r in results if not r.is_peer), key=lambda r: r.rate, default=None)
    if not best:
        return None
    candidates = [r for r in results if not r.is_peer and r is not best]
    same_device_candidates = (r for r in candidates if r.row.device == best.row.device)
    baseline = family.select_baseline(same_device_candidates) or family.select_baseline(candidates)
    best_peer = max((r for r in results if r.is_peer), key=lambda r: r.rate, default=None)
    sizes = best.row.case_sizes
    is_countable = module and len(sizes) == len(parse_case_sizes(module.SUMMARY_CASE))
    operations_and_bytes = module.count_operations_and_bytes(sizes) if is_countable else None
    return FamilySummary(family, best, baseline, best_peer, operations_and_bytes)


def summarize_families(families: list[Family]) -> list[FamilySummary]:
    return [summary for family in families if (summary := summarize_family(family))]


def format_chapter_link(family: Family, report_url: str = "") -> str:
    title = get_title(family)
    anchor = "-".join(filter(str.isalnum, title.lower().split()))
    return format_markup("[{}]({}#{})", title, Markup(report_url), Markup(anchor))


def add_summary_table(page: Page, families: list[Family], report_url: str = "") -> None:
    rows = []
    for summary in summarize_families(families):
        rows.append(
            [
                format_chapter_link(summary.family, report_url),
                summary.best.row.case,
                format_code(summary.best.version),
                summary.best.ranked_time.format_median(),
                summary.format_speedup(summary.baseline),
                summary.format_speedup(summary.best_peer),
                summary.format_utilization(),
            ]
        )
    header = ["family", "case", "best version", "ms", "against the baseline"]
    page.add_table([*header, "against the best peer", "hardware limit"], rows, 7)


def add_summary_legend(page: Page) -> None:
    page.add_paragraph(
        "The baseline is the first step of the ladder, on the same device where there is one. "
        "The limit is the tightest of the GPU's measured float32, memory and upload rates; "
        "tensor cores can exceed the first, and the last varies on a shared host. "
        "Every time is a median, from a run that was verified before and after it was timed. "
        "The spread is half the interquartile range; the sample count n replaces it if there "
        f"were too few samples. A time with a spread over ±{MAX_SPREAD:.0%} is too noisy to rank, "
        "and is marked ? or noisy. Two times are a tie if their interquartile ranges overlap, or "
        "their medians are within 1%."
    )


def add_summary(page: Page, families: list[Family], reports_url: str) -> None:
    """`reports_url` is the relative URL of the directory that holds every run's report."""
    if any(family.results for family in families):
        add_summary_table(page, families)
        add_summary_legend(page)
    if not any(result.is_on_gpu for family in families for result in family.results):
        page.add_paragraph(
            "**No GPU version was timed here**; each ranking lists the reason. "
            f"The H100 reference run shows them all: "
            f"[page]({reports_url}/{REFERENCE_RUN}/index.html), "
            f"[Markdown]({reports_url}/{REFERENCE_RUN}/README.md)."
        )


def add_roofline(page: Page, families: list[Family]) -> None:
    summaries = [s for s in summarize_families(families) if s.format_utilization()]
    if not summaries:
        return
    page.add_heading(2, "Roofline")
    figure, [axes] = charts.create_panels(1, 1, 6.4)
    for summary, marker in zip(summaries, charts.MARKERS, strict=False):
        operation_count, byte_count = summary.operations_and_bytes or (0, 0)
        intensity = operation_count / byte_count
        best_rate, baseline_rate = (
            operation_count / result.kernel_time.median / 1e9
            for result in (summary.best, summary.baseline or summary.best)
        )
        axes.plot([intensity] * 2, [best_rate, baseline_rate], color="#bbbbbb", zorder=1)
        style = charts.get_line_style(
            summary.family, summary.best.version, marker=marker, markersize=11, label=""
        )
        axes.plot(intensity, baseline_rate, fillstyle="none", **style)
        style["label"] = f"{get_title(summary.family)}: {summary.best.version}"
        axes.plot(intensity, best_rate, linestyle="", **style)
    peak_tflop_s = summaries[0].family.get_peak_throughput("fp32_tflop_s")
    peak_gb_s = summaries[0].family.get_peak_throughput("copy_gb_s")
    intensities = [0.1, 1000 * peak_tflop_s / peak_gb_s, 2000]
    limits = [min(intensity * peak_gb_s / 1000, peak_tflop_s) for intensity in intensities]
    axes.plot(intensities, limits, "k:", label="memory and float32 limits")
    charts.set_log_axis(axes, "x", "operations for each byte of input and output, log scale")
    charts.set_log_axis(axes, "y", "10¹² operations a second, log scale")
    axes.set_title("filled: the best version    hollow: the baseline", loc="left")
    axes.legend(loc="lower right", frameon=False, fontsize=11)
    page.add_chart("roofline", "Each family's rate against its arithmetic intensity", figure)
    page.add_paragraph(
        "The cases are those of the table, by kernel time. Operations are those of the direct "
        "algorithm: a multiply or an add, a pixel counted, or one of a sort's N log2 N comparisons."
    )


def format_readme(path: Path, families: list[Family]) -> bytes:
    """Returns the content of the README at `path`, with the summary table of `families`."""
    page = Page()
    add_summary_table(page, families, f"report/{REFERENCE_RUN}/README.md")
    prefix, start_marker, suffix = path.read_text(encoding="utf-8").partition(README_START)
    if README_END in suffix:
        suffix = f"\n{page.format_markdown()}\n{suffix[suffix.index(README_END) :]}"
    return encode_text(prefix + start_marker + suffix)
