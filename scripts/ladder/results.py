"""Reads and writes the files in results/NAME: one CSV for each family, and machine.json."""

import csv
import errno
import json
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import fields
from io import StringIO
from math import inf
from pathlib import Path
from typing import Any

from ladder import format1
from ladder.row import COLUMNS, COUNTER_COLUMNS, DEVICES, STATUSES, Row

FORMAT_VERSION = 2
ROOT = Path(__file__).resolve().parents[2]
REFERENCE_RUN = "h100"  # the name of the committed run
FLOAT_COLUMNS = [column.name for column in fields(Row) if column.type == float | None]
TIMING_COLUMNS = [column for column in FLOAT_COLUMNS if column not in ("error", "tolerance")]
# A spreadsheet evaluates text with one of these prefixes, so it is escaped with an apostrophe.
FORMULA_PREFIXES = tuple("=+-@\t\r")

MachineInfo = dict[str, Any]  # one family's entry in machine.json


class ResultsFileError(Exception):
    """A results file cannot be read or written; the message names the file and the cause."""


def parse_cell(column: str, text: str) -> Any:
    if column in FLOAT_COLUMNS:
        return float(text) if text else None
    if column == "workspace_bytes":
        if text and not text.isdecimal():
            raise ValueError(f"workspace_bytes must be a non-negative integer, got {text!r}")
        return int(text) if text else None
    return text[1:] if text.startswith("'") and text[1:].startswith(FORMULA_PREFIXES) else text


def format_cell(column: str, value: Any) -> str:
    if value is None:
        return ""
    if column in FLOAT_COLUMNS:
        return f"{value:.6g}"
    return f"'{value}" if str(value).startswith(FORMULA_PREFIXES) else str(value)


def parse_row(cells: dict[str, str]) -> Row:
    if None in cells or None in cells.values():
        raise ValueError("the row's cell count differs from the header's")
    if format1.is_format1_header(cells):
        cells = format1.migrate_cells(cells)
    metrics = {column: text for column, text in cells.items() if column and column not in COLUMNS}
    row = Row(**{column: parse_cell(column, cells[column]) for column in COLUMNS}, metrics=metrics)
    for column, allowed_values in ("status", STATUSES), ("device", DEVICES):
        if cells[column] not in allowed_values:
            raise ValueError(
                f"{column} must be one of {', '.join(allowed_values)}, got {cells[column]!r}"
            )
    for column in TIMING_COLUMNS if row.kernel_ms is not None else ():
        if not 0 < (getattr(row, column) or 0) < inf:
            raise ValueError(f"{column} must be a positive number, got {cells[column]!r}")
    if row.is_emulated and row.kernel_ms is not None:
        raise ValueError(f"kernel_ms must be empty in an emulated row, got {cells['kernel_ms']!r}")
    for column in COUNTER_COLUMNS:
        if not re.fullmatch(r"([0-9]{1,20}(\.[0-9]+)?)?", metrics.get(column, "")):
            raise ValueError(f"{column} must be a non-negative number, got {cells[column]!r}")
    return row


def validate_header(header: Sequence[str]) -> None:
    optional_columns = format1.ADDED_COLUMNS if format1.is_format1_header(header) else ()
    for column in COLUMNS:
        if column not in header and column not in optional_columns:
            raise ValueError(f"the comma-separated header has no column {column!r}")


def read_rows(path: Path) -> list[Row]:
    """The header determines the format, because one directory can contain CSVs of both."""
    try:
        with path.open(newline="", encoding="utf-8-sig", errors="replace") as file:
            reader = csv.DictReader(file)
            validate_header(reader.fieldnames or COLUMNS)
            return [parse_row(cells) for cells in reader if any(cells.values())]
    except OSError as error:
        raise ResultsFileError(f"{path}: {error.strerror}") from error
    except (ValueError, csv.Error) as error:
        raise ResultsFileError(f"{path}: line {reader.line_num}: {error}") from error


def replace_files(contents: Mapping[Path, bytes]) -> None:
    """Writes every file under a temporary name, and renames them only if all could be written."""
    temporary_paths = {path: path.with_name(f".{path.name}.{os.getpid()}") for path in contents}
    try:
        for path, content in contents.items():
            try:
                if path.is_dir():
                    raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR))
                path.parent.mkdir(parents=True, exist_ok=True)
                temporary_paths[path].write_bytes(content)
            except OSError as error:
                raise ResultsFileError(f"cannot write {path}: {error.strerror}") from error
        for path, temporary_path in temporary_paths.items():
            temporary_path.replace(path)
    finally:
        for temporary_path in temporary_paths.values():
            with suppress(OSError):
                temporary_path.unlink()


def encode_text(text: str) -> bytes:
    return text.encode(errors="replace")


def format_rows(rows: Sequence[Row]) -> bytes:
    metric_columns = dict.fromkeys(column for row in rows for column in row.metrics)
    buffer = StringIO()
    writer = csv.DictWriter(buffer, [*COLUMNS, *metric_columns])
    writer.writeheader()
    for row in rows:
        cells = {column: format_cell(column, getattr(row, column)) for column in COLUMNS}
        writer.writerow({**cells, **row.metrics})
    return encode_text(buffer.getvalue())


def write_rows(path: Path, rows: Sequence[Row]) -> None:
    replace_files({path: format_rows(rows)})


def read_machines(directory: Path) -> dict[str, MachineInfo]:
    """Returns each family's machine, or nothing if `directory` has no machine.json."""
    path = directory / "machine.json"
    if not path.exists():
        return {}
    try:
        document = json.loads(path.read_text(encoding="utf-8-sig"))
        if document["format"] not in range(1, FORMAT_VERSION + 1):
            raise ResultsFileError(
                f"{path}: unsupported results format {document['format']!r}: this release of "
                f"Kernel Ladder reads formats 1 to {FORMAT_VERSION}"
            )
        return {family: dict(machine) for family, machine in document["families"].items()}
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise ResultsFileError(f"{path}: invalid machine information ({error!r})") from error


def format_machines(machines: dict[str, MachineInfo]) -> bytes:
    document = {"format": FORMAT_VERSION, "families": machines}
    return encode_text(json.dumps(document, indent=2) + "\n")
