"""Prints a family's summary: its ranking, its emulated versions and its failures."""

from pathlib import Path

from ladder.emulation import RATIO_COLUMNS, Emulation
from ladder.family import NOISY_LEGEND, Family
from ladder.selection import Table, load_ladder


def print_table(table: Table) -> None:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for version, *cells in table:
        numbers = (cell.rjust(width) for cell, width in zip(cells, widths[1:], strict=True))
        print(" ", version.ljust(widths[0]), *numbers, sep="  ")


def print_version_groups(label: str, versions_by_reason: dict[str, list[str]]) -> None:
    for reason, versions in versions_by_reason.items():
        print(f"{label} ({reason}): {' '.join(versions)}")


def print_summary(family: Family, saved_directory: Path | None = None) -> None:
    """`saved_directory` has the run whose other versions are shown beside a selection."""
    ladder = load_ladder(family, saved_directory)
    ranking_tables = ladder.format_ranking_tables()
    for precision, table in ranking_tables.items():
        print(f"\n{family.name} {family.headline_case} {precision}".rstrip())
        print_table(table)
    if ranking_tables and ladder.family.has_noisy_ranking():
        print(NOISY_LEGEND)
    print_version_groups(family.skipped_label, family.group_skipped_versions())
    if family.emulated_rows:
        emulation = Emulation(ladder.family)
        if emulation.versions:
            print(f"\n{family.name} on the emulator")
            print_table(ladder.add_run_column(emulation.format_table(RATIO_COLUMNS)))
            print(emulation.format_legend())
        selected_emulation = Emulation(family)
        print_version_groups("code path", selected_emulation.group_by_code_path())
        print_version_groups("skipped", selected_emulation.skipped_versions)
    if ladder.legend:
        print(ladder.legend)
    for row in family.failed_rows:
        label = " ".join(filter(None, [row.version, row.case, row.params]))
        print(f"{row.status.upper()}: {label}{' (emulated)' * row.is_emulated}: {row.note}")
    print()
