"""Dot product: the speed-up of each host-to-device transfer method."""

from ladder.family import Family, format_number
from ladder.report.page import Page, format_markup
from ladder.report.sections import format_comparison

POSITION = 6
TITLE = "Dot product"
INTRODUCTION = (
    "The dot product of two vectors of N float32 values that start in host memory. The GPU "
    "versions share one kernel and differ in the transfer method, so they are ranked from "
    "host to host."
)
SUMMARY_CASE = str(2**25)


def count_operations_and_bytes(sizes: list[int]) -> tuple[float, float]:
    return 2 * sizes[0], 8 * sizes[0]


def get_rate_limit(family: Family) -> tuple[float, str] | None:
    rate = family.get_peak_throughput("upload_gb_s")
    return (rate, f"upload rate, {format_number(rate)}") if rate else None


def add_sections(page: Page, family: Family) -> None:
    pinned = family.find_result("gpu_pinned", SUMMARY_CASE)
    unified = family.find_result("gpu_unified", SUMMARY_CASE)
    if not pinned:
        return
    pairs = [
        ("Pinned memory", pinned, family.find_result("gpu_pageable", SUMMARY_CASE)),
        ("Streams", family.find_result("gpu_streams", SUMMARY_CASE), pinned),
        ("Zero-copy", family.find_result("gpu_zero_copy", SUMMARY_CASE), pinned),
        ("Unified memory", unified, pinned),
        ("Prefetching", family.find_result("gpu_unified", SUMMARY_CASE, "prefetch=on"), unified),
    ]
    page.add_heading(3, f"Each transfer method at {SUMMARY_CASE}")
    page.add_bullets(
        [
            format_markup("{}. {}", method, line)
            for method, subject, baseline in pairs
            for line in format_comparison(subject, baseline, include_copies=True)
        ]
    )
    page.add_paragraph(
        "The kernel is {} of `gpu_pinned`'s time, and streams can hide no more than that. Local "
        "entropy's `gpu_streams` gains more, because it has a download to overlap with the upload.",
        f"{pinned.kernel_time.median / pinned.total_time.median:.1%}",
    )
