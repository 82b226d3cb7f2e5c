"""Migrates the rows of a format 1 CSV in memory.

Format 1 has no device, workspace_bytes or code_path column. This module derives them from a row's
times, version name and note; all other modules read the columns.
"""

import re
from collections.abc import Collection

ADDED_COLUMNS = ("device", "workspace_bytes", "code_path")
GPU_VERSION_PREFIXES = ("gpu", "lib_cu", "py_cupy", "py_torch")
# A note is a list of clauses separated by "; ". These are the clauses that the solvers wrote.
WORKSPACE_CLAUSE = re.compile(r"workspace (\d+(?:\.\d+)?(?:e[+-]\d\d)?) MiB(?: in (.+))?")
CODE_PATH_CLAUSE = re.compile(
    r"tensor-core path|fp32 path\b.*|tiles of \d+(x\d+| filters)|block shrunk to .+"
    r"|[\w ]+ in (NCHW|NHWC)( took .+ ms but failed a check)?|fastest of \d+ algorithms"
    r"|kernel for \w+|bands: \d+|\d+ rank\(s\)"
)


def is_format1_header(header: Collection[str]) -> bool:
    return not any(column in header for column in ADDED_COLUMNS)


def infer_device(cells: dict[str, str]) -> str:
    """Only on a GPU does total_ms differ from kernel_ms. An untimed row has only its name."""
    if cells["kernel_ms"]:
        return "cpu" if cells["total_ms"] == cells["kernel_ms"] else "gpu"
    return "gpu" if cells["version"].startswith(GPU_VERSION_PREFIXES) else "cpu"


def migrate_cells(cells: dict[str, str]) -> dict[str, str]:
    """Returns the format 2 cells of one row. The note has the workspace to four digits only."""
    workspace_bytes = ""
    code_path_clauses, note_clauses = [], []
    for clause in cells["note"].split("; "):
        if workspace := WORKSPACE_CLAUSE.fullmatch(clause):
            workspace_bytes = str(round(float(workspace[1]) * 2**20))
            code_path_clauses += [workspace[2]] if workspace[2] else []
        elif CODE_PATH_CLAUSE.fullmatch(clause):
            code_path_clauses.append(clause)
        else:
            note_clauses.append(clause)
    return cells | {
        "note": "; ".join(note_clauses),
        "device": infer_device(cells),
        "workspace_bytes": workspace_bytes,
        "code_path": "; ".join(code_path_clauses),
    }
