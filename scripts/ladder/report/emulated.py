"""The report's sections on the versions that ran on the emulator."""

from math import log

from ladder.emulation import Emulation, get_emulated_versions
from ladder.family import Family
from ladder.report import charts
from ladder.report.overview import format_chapter_link
from ladder.report.page import Page, format_code, format_code_list, format_markup
from ladder.report.sections import add_version_groups, format_failure
from ladder.results import REFERENCE_RUN
from ladder.row import COUNTER_COLUMNS, FAILURE_STATUSES
from ladder.selection import Ladder

PANEL_TITLES = {
    "global_sectors_per_request": "sectors per request\nemulated here",
    "shared_wavefronts_per_request": "wavefronts per request\nemulated here",
    "active_lanes_per_request": "active lanes\nemulated here",
}


def add_summary(page: Page, families: list[Family]) -> None:
    rows = []
    for family in families:
        if versions := get_emulated_versions(family):
            statuses = [version.status for version in versions]
            failed_names = [v.name for v in versions if v.status in FAILURE_STATUSES]
            counts = (str(statuses.count(status)) for status in ("ok", "skipped"))
            rows.append(
                [format_chapter_link(family), format_code_list(failed_names) or "none", *counts]
            )
    if not rows:
        return
    page.add_heading(2, "The emulator")
    page.add_paragraph(
        "The CUDA versions ran on the CPU, on an emulator that checks every memory access and "
        "barrier. It verifies results and counts memory requests, but **measures no time**."
    )
    page.add_table(["family", "wrong or failed", "correct", "skipped"], rows, 2)
    page.add_paragraph(
        "A request is one warp's execution of one load, store or atomic instruction. Each counter "
        "covers all kernels of a version; `--profile` lists them by kernel and source line."
    )
    page.add_bullets(
        [
            format_markup(
                "**Coalescing:** the 32-byte sectors per global request. A warp needs 4 for "
                "adjacent floats, 16 for adjacent `float4` values, and 32 for scattered addresses."
            ),
            format_markup(
                "**Bank conflicts:** the wavefronts per shared request. Without conflicts, 4-byte "
                "accesses need 1, and 16-byte accesses up to 4."
            ),
            format_markup("**Divergence:** the active lanes per request, out of 32."),
        ]
    )


def add_chart(page: Page, family: Family, emulation: Emulation) -> None:
    versions = [version for version in emulation.versions if version.profiled_row]
    panels = {
        title: {v.name: (v.get_counter(column) or 0, v.format_counter(column)) for v in versions}
        for column, title in PANEL_TITLES.items()
    }
    times = {
        version.name: result.ranked_time.median
        for version in versions
        if (result := emulation.find_reference_result(version))
    }
    origin_ms = min(times.values(), default=1) / 2
    panels[f"ms, log scale\ntimed in the {REFERENCE_RUN} run"] = {
        v.name: (log(times.get(v.name, origin_ms) / origin_ms), emulation.format_reference_time(v))
        for v in versions
    }
    # The chart is for comparing versions, so it is omitted if their counters are all the same.
    if any(len(set(panels[title].values())) > 1 for title in PANEL_TITLES.values()):
        panels = {t: bars for t, bars in panels.items() if any(x for x, _ in bars.values())}
        figure = charts.plot_bar_panels(family, panels)
        page.add_chart(f"{family.name}-counters", "The emulator's counters", figure)


def add_counters(page: Page, ladder: Ladder) -> None:
    family, emulation = ladder.family, Emulation(ladder.family)
    page.add_heading(3, "On the emulator")
    page.add_bullets(
        [
            format_failure(row)
            for row in family.failed_rows
            if row.is_emulated and row.version not in ladder.saved_versions
        ]
    )
    if emulation.versions:
        page.add_paragraph("{} {}", emulation.format_legend(), ladder.legend)
        header, *rows = ladder.add_run_column(emulation.format_table(COUNTER_COLUMNS))
        page.add_table(header, [[format_code(name), *cells] for name, *cells in rows], 2)
        add_chart(page, family, emulation)
    add_version_groups(page, "Code path of the profiled case", emulation.group_by_code_path())
    add_version_groups(page, "Skipped", emulation.skipped_versions)
