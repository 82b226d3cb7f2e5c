"""Merges the output of run.sh's programs into results/NAME, and prints the family's summary."""

import argparse
import re
import sys
from dataclasses import replace
from pathlib import Path

from ladder.family import Family
from ladder.machine import collect_machine_info
from ladder.program_run import EXIT_SKIPPED, ProgramRun
from ladder.results import ResultsFileError, read_rows
from ladder.row import COUNTER_COLUMNS, FAILURE_STATUSES, Row
from ladder.sources import Source, read_sources
from ladder.store import save_family
from ladder.terminal import print_summary

EXIT_INVALID_INPUT, EXIT_NOT_SAVED = 2, 3


def get_program_device(rows: list[Row], source: Source) -> str:
    """A program that wrote no row is recorded with the device that Make compiles it for."""
    if rows:
        return rows[0].device
    return "gpu" if source.is_cuda else "cpu"


def collect_rows(family: str, work_directory: Path, headline_case: str) -> list[Row]:
    rows = [row for path in sorted(work_directory.glob("*.csv")) for row in read_rows(path)]
    headline_case = next((row.case for row in rows if row.headline), headline_case)
    sources = read_sources(family)
    for termination_path in sorted(work_directory.glob("*.ended")):
        version = termination_path.stem
        run = ProgramRun(work_directory, version)
        if not (termination := run.classify_termination()):
            continue
        status, note = termination
        device = get_program_device(run.rows, sources.get(version, Source()))
        # The status applies to the entire program, so it replaces the headline row.
        rows = [row for row in rows if not (row.version == version and row.headline)]
        rows.append(
            Row(family, version, headline_case, "", status, note, headline="yes", device=device)
        )
    return sorted(rows, key=lambda row: row.version)


def parse_counters(log_lines: list[str]) -> dict[str, str]:
    """Returns the totals that --profile prints, which are its only unindented counters."""
    matches = (re.fullmatch(r"(\w+): ([0-9]+(?:\.[0-9]+)?)", line) for line in log_lines)
    totals = {match[1]: match[2] for match in matches if match}
    # The emulator prints a ratio of 0.0 if there was no request.
    totals = {name: text for name, text in totals.items() if text != "0.0"}
    return {name: totals.get(name, "") for name in COUNTER_COLUMNS}


def collect_emulated_rows(family: str, work_directory: Path, version: str) -> list[Row]:
    """Returns the rows of the edge cases and the profiled case, or one row that is not `ok`."""
    edge_run = ProgramRun(work_directory, version)
    profile_run = ProgramRun(work_directory, f"{version}.profile")

    def make_program_row(status: str, note: str) -> Row:
        return Row(family, version, "", status=status, note=note, device="emulated")

    for run in edge_run, profile_run:
        failed_rows = [row for row in run.rows if row.status in FAILURE_STATUSES]
        if failed_rows:
            return [replace(failed_rows[0], headline="")]
        if run.termination == f"exit {EXIT_SKIPPED}":
            # An unsupported feature ends the program, even after other cases have passed. A
            # version that only declines the profiled case has written a row for it.
            if run is edge_run or {row.status for row in run.rows} != {"skipped"}:
                return [make_program_row("skipped", run.get_skip_reason())]
        elif diagnostic := run.find_diagnostic():
            return [make_program_row("wrong", diagnostic)]
        elif termination := run.classify_termination():
            return [make_program_row(*termination)]
    counters = parse_counters(profile_run.log_lines)
    profile_rows = [
        replace(row, headline="", metrics={**row.metrics, **counters} if row.status == "ok" else {})
        for row in profile_run.rows
    ]
    return [*{(row.case, row.params): row for row in edge_run.rows + profile_rows}.values()]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("family")
    parser.add_argument("work_directory", type=Path)
    parser.add_argument("results_directory", type=Path)
    parser.add_argument("saved_directory", type=Path, nargs="?", help="shown beside a selection")
    parser.add_argument("--emulated", type=Path, required=True, help="the emulator's output")
    parser.add_argument("--headline", nargs=2, required=True)
    parser.add_argument("--gpus", type=Path, required=True)
    parser.add_argument("--command", required=True)
    args = parser.parse_args()

    terminations = {path.read_text().strip() for path in args.work_directory.glob("*.ended")}
    if f"exit {EXIT_INVALID_INPUT}" in terminations and not any(args.work_directory.glob("*.csv")):
        print(f"{args.family}: the size or an input was rejected; the saved results are unchanged")
        return EXIT_INVALID_INPUT
    rows = collect_rows(args.family, args.work_directory, "x".join(args.headline))
    if not rows:
        sys.exit(f"{args.family}: no version was found; the saved results are unchanged")
    for path in sorted(args.emulated.glob("*.ended")):
        if not path.stem.endswith(".profile"):
            rows += collect_emulated_rows(args.family, args.emulated, path.stem)
    machine = collect_machine_info(args.gpus, args.command)
    if archive_directory := save_family(args.results_directory, args.family, rows, machine):
        print(f"{args.family}: the results that this run replaces are now in {archive_directory}")
    family = Family(args.family, rows, machine)
    print_summary(family, args.saved_directory)
    return 1 if family.failed_rows else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (ResultsFileError, OSError, MemoryError) as error:
        print(f"run.sh: {str(error) or 'out of memory'}", file=sys.stderr)
        sys.exit(EXIT_NOT_SAVED)
