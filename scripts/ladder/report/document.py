"""Assembles the report: the summary, the machine, then a chapter for each family."""

from math import inf
from pathlib import Path

from ladder.family import Family, load_family
from ladder.report import emulated, overview, sections
from ladder.report.families import get_title, load_family_module
from ladder.report.page import Page
from ladder.results import (
    REFERENCE_RUN,
    ROOT,
    ResultsFileError,
    read_machines,
    replace_files,
)
from ladder.selection import Ladder, load_ladder

MACHINE_LABELS = {
    "gpu": "GPU",
    "cpu": "CPU",
    "cpu_threads": "CPU threads",
    "driver": "driver",
    "toolkit": "CUDA Toolkit",
    "compiler": "compiler",
    "commit": "commit",
    "command": "command",
    "date": "date",
}
PEAK_THROUGHPUT_LABELS = {
    "copy_gb_s": "measured copy on the GPU, GB/s",
    "upload_gb_s": "measured upload, GB/s",
    "download_gb_s": "measured download, GB/s",
    "fp32_tflop_s": "measured float32 rate, TFLOP/s",
}


def load_families(directory: Path) -> list[Family]:
    families = [f for name in read_machines(directory) if (f := load_family(directory, name))]
    if not families:
        raise ResultsFileError(f"{directory}: there are no result rows")
    return sorted(families, key=lambda family: getattr(load_family_module(family), "POSITION", inf))


def add_machine_table(page: Page, families: list[Family]) -> None:
    """Adds a row for each property, which names the families only if their values differ."""
    page.add_heading(2, "The machine")
    rows = []
    for key, label in (MACHINE_LABELS | PEAK_THROUGHPUT_LABELS).items():
        values = {
            family.name: str(family.machine.get(key) or family.machine.get("card", {}).get(key, ""))
            for family in families
        }
        if key == "date":
            values = {name: timestamp.partition("T")[0] for name, timestamp in values.items()}
        distinct_values = list(dict.fromkeys(values.values()))
        if len(distinct_values) > 1:
            entries = (f"{name}: {value or 'none'}" for name, value in values.items())
            rows.append([label, "; ".join(entries)])
        elif distinct_values[0] or key == "gpu":
            rows.append([label, distinct_values[0] or "none"])
    page.add_table(["property", "this run"], rows, 2)


def add_chapter(
    page: Page, family: Family, ladder: Ladder, other: Family | None, other_name: str
) -> None:
    """`other` is the same family in the run named `other_name`, if that run has it."""
    module = load_family_module(family)
    page.add_heading(2, get_title(family))
    if module:
        page.add_paragraph("{}", module.INTRODUCTION)
    sections.add_ranking(page, family)
    if family.results and any(r.version in ladder.saved_versions for r in ladder.family.results):
        sections.add_saved_ranking(page, ladder)
    if family.emulated_rows:
        emulated.add_counters(page, ladder)
    if other and family.results:
        sections.add_run_comparison(page, family, other, other_name)
    sections.add_step_speedups(page, family)
    rate_limit = module.get_rate_limit(family) if hasattr(module, "get_rate_limit") else None
    sections.add_size_sweep(page, family, rate_limit)
    sections.add_block_shapes(page, family)
    sections.add_thread_scaling(page, family)
    sections.add_copy_overhead(page, family)
    if module and family.results:
        module.add_sections(page, family)
    sections.add_design_table(page, family)


def write_report(
    results_directory: Path,
    report_directory: Path,
    comparison_directory: Path | None = None,
    saved_directory: Path | None = None,
) -> None:
    """`comparison_directory` is ignored if it has no results or is `results_directory`.

    `saved_directory` is the parent of `results_directory`, if that holds a selection of versions.
    """
    families = load_families(results_directory)
    other_families, other_name = {}, ""
    if (
        comparison_directory
        and read_machines(comparison_directory)
        and not comparison_directory.samefile(results_directory)
    ):
        other_families = {family.name: family for family in load_families(comparison_directory)}
        other_name = comparison_directory.name
    parent_name = f"{saved_directory.name}/" if saved_directory else ""
    title = f"Kernel Ladder: {parent_name}{results_directory.name}"
    page = Page()
    page.add_heading(1, title)
    overview.add_summary(page, families, "../.." if saved_directory else "..")
    emulated.add_summary(page, families)
    overview.add_roofline(page, families)
    add_machine_table(page, families)
    for family in families:
        ladder = load_ladder(family, saved_directory)
        add_chapter(page, family, ladder, other_families.get(family.name), other_name)
    files = page.format_files(report_directory, title)
    if report_directory.resolve() == ROOT / "report" / REFERENCE_RUN:
        files[ROOT / "README.md"] = overview.format_readme(ROOT / "README.md", families)
    replace_files(files)
    for stale_chart in set(report_directory.glob("charts/*.png")) - files.keys():
        stale_chart.unlink()
