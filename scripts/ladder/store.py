"""Saves a family's rows in results/NAME, and archives the rows that they replace.

As a program, it checks before a run that the results can be saved.
"""

import argparse
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from ladder.machine import collect_hardware_info
from ladder.results import (
    MachineInfo,
    ResultsFileError,
    format_machines,
    format_rows,
    read_machines,
    replace_files,
)
from ladder.row import Row


def is_quick_run(saved_machine: MachineInfo) -> bool:
    return "--quick" in str(saved_machine.get("command", "")).split()


def select_archive_directory(directory: Path, family: str, replaced_machine: MachineInfo) -> Path:
    """A quick run never replaces a full run in previous/; it is archived in previous/quick/."""
    previous = directory / "previous"
    archived_machine = read_machines(previous).get(family)
    has_full_run = archived_machine is not None and not is_quick_run(archived_machine)
    return previous / "quick" if has_full_run and is_quick_run(replaced_machine) else previous


def format_family_files(
    directory: Path, family: str, csv_content: bytes, family_machine: MachineInfo
) -> dict[Path, bytes]:
    machines = read_machines(directory) | {family: family_machine}
    return {
        directory / f"{family}.csv": csv_content,
        directory / "machine.json": format_machines(machines),
    }


def save_family(
    directory: Path, family: str, rows: Sequence[Row], current_machine: MachineInfo
) -> Path | None:
    """Returns the directory that the replaced rows moved to, if there were any."""
    files = format_family_files(directory, family, format_rows(rows), current_machine)
    csv_path, archive_directory = directory / f"{family}.csv", None
    if csv_path.exists():
        old_machine = read_machines(directory).get(family, {})
        archive_directory = select_archive_directory(directory, family, old_machine)
        old_content = csv_path.read_bytes()  # archived verbatim, in its original format
        files = format_family_files(archive_directory, family, old_content, old_machine) | files
    replace_files(files)
    return archive_directory


def check_writable(directory: Path) -> None:
    """Writes a temporary file in the directory, or in the parent that it would be created in."""
    existing_directory = next(path for path in (directory, *directory.parents) if path.exists())
    try:
        with tempfile.TemporaryFile(dir=existing_directory, buffering=0) as file:
            file.write(b"\n")
    except OSError as error:
        raise ResultsFileError(f"cannot write to {directory}: {error.strerror}") from error


def format_hardware(saved_machine: MachineInfo) -> str:
    return f"{saved_machine.get('gpu') or 'no GPU'} and {saved_machine.get('cpu')}"


def check_same_hardware(directory: Path, families: Sequence[str], gpus_json: Path) -> None:
    current_hardware = format_hardware(collect_hardware_info(gpus_json))
    for family, saved_machine in read_machines(directory).items():
        if family in families and format_hardware(saved_machine) != current_hardware:
            raise ResultsFileError(
                f"{directory} has {family} results from {format_hardware(saved_machine)}, but this "
                f"machine has {current_hardware}: choose another --name, or add --overwrite"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("report", type=Path)
    parser.add_argument("--gpus", type=Path, help="also compare the hardware of --families")
    parser.add_argument("--families", nargs="*", default=[])
    args = parser.parse_args()
    for directory in args.results, args.results / "previous", args.results / "previous/quick":
        check_writable(directory)
        try:
            read_machines(directory)
        except ResultsFileError as error:
            raise ResultsFileError(f"{error}; move it away or choose another --name") from error
    for csv_path in args.results.glob("*.csv"):
        csv_path.open("rb").close()  # it must be readable, to be archived in previous/
    check_writable(args.report)
    check_writable(args.report / "charts")
    if args.gpus:
        check_same_hardware(args.results, args.families, args.gpus)


if __name__ == "__main__":
    try:
        main()
    except (ResultsFileError, OSError) as error:
        sys.exit(f"run.sh: {error}")
