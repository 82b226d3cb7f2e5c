"""Reduction: the speed-up of each optimization on a large input."""

from ladder.family import Family, format_number
from ladder.report.page import Page, format_markup
from ladder.report.sections import add_edge_cases, format_comparison

POSITION = 5
TITLE = "Reduction"
INTRODUCTION = (
    "The sum of N float32 values. The timed data are small integers, so the sum must be exact."
)
LARGE_CASE = str(2**25)
OPTIMIZATIONS = [
    ("A tree instead of atomics", "gpu_divergent", "gpu_atomic"),
    ("No divergence", "gpu_strided", "gpu_divergent"),
    ("No bank conflicts", "gpu_sequential", "gpu_strided"),
    ("Shuffles instead of barriers", "gpu_shuffle", "gpu_sequential"),
    ("Many loads in flight", "gpu_vector", "gpu_shuffle"),
    ("The library", "gpu_vector", "lib_cub"),
]
SUMMARY_CASE = str(2**28)


def count_operations_and_bytes(sizes: list[int]) -> tuple[float, float]:
    return sizes[0], 4 * sizes[0]


def get_rate_limit(family: Family) -> tuple[float, str] | None:
    rate = family.get_peak_throughput("copy_gb_s")
    return (rate, f"copy rate, {format_number(rate)}") if rate else None


def add_sections(page: Page, family: Family) -> None:
    findings = [
        format_markup("{}. {}", optimization, line)
        for optimization, subject, baseline in OPTIMIZATIONS
        for line in format_comparison(
            family.find_result(subject, LARGE_CASE), family.find_result(baseline, LARGE_CASE)
        )
    ]
    if findings:
        page.add_heading(3, f"Each optimization at {LARGE_CASE}")
        page.add_bullets(findings)
    add_edge_cases(page, family, ["gpu_vector", "lib_cub"], [("33554393", "", LARGE_CASE)])
