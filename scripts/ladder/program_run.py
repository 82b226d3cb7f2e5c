"""One execution of a program, as scripts/watch.sh records it in the work directory."""

import signal
from pathlib import Path

from ladder.results import read_rows
from ladder.row import FAILURE_STATUSES

EXIT_SKIPPED = 77


class ProgramRun:
    """Reads NAME.ended, NAME.log, NAME.csv and NAME.progress, any of which may be absent."""

    def __init__(self, work_directory: Path, name: str) -> None:
        def read_text(extension: str) -> str:
            path = work_directory / f"{name}.{extension}"
            return path.read_text(errors="replace").strip() if path.exists() else ""

        csv_path = work_directory / f"{name}.csv"
        self.name = name
        self.termination = read_text("ended")
        self.log_lines = read_text("log").splitlines()
        self.rows = read_rows(csv_path) if csv_path.exists() else []
        command = read_text("progress")  # of the last case that the program started
        self.reproduction = f"; to reproduce: {command}" if command else ""

    @property
    def last_line(self) -> str:
        return self.log_lines[-1] if self.log_lines else "no output"

    def classify_termination(self) -> tuple[str, str] | None:
        """Returns a status and a note, or None if the rows account for the termination."""
        kind, _, detail = self.termination.partition(" ")
        if kind == "unavailable":
            return "skipped", detail
        if kind == "unbuilt":
            errors = (line for line in self.log_lines if "error" in line or "undefined" in line)
            return "failed", f"does not compile: {next(errors, 'run make for the diagnostics')}"
        if self.rows and self.rows[-1].status == "wrong":  # more specific than a later signal
            return None
        if kind == "timeout":
            message = f"hung: killed after {detail} s without finishing a case"
            return "failed", message + self.reproduction
        exit_code = int(detail)
        if exit_code - 128 in signal.valid_signals():
            return "failed", f"crashed: {signal.strsignal(exit_code - 128)}{self.reproduction}"
        if exit_code == 1 and any(row.status in FAILURE_STATUSES for row in self.rows):
            return None
        if exit_code in (0, EXIT_SKIPPED) and (self.rows or self.name == "peers"):
            return None
        return "failed", f"exit code {exit_code}: {self.last_line}{self.reproduction}"

    def find_diagnostic(self) -> str:
        """Returns the emulator's `FILE:LINE: error: ...` message as one line, or ""."""
        indices = [i for i, line in enumerate(self.log_lines) if ": error: " in line]
        if self.termination != "exit 1" or not indices:
            return ""
        clauses = (line.strip().removesuffix(".") for line in self.log_lines[indices[-1] :])
        return "; ".join(clauses) + self.reproduction

    def get_skip_reason(self) -> str:
        """For exit code 77: the emulator's message, or else the note of the last skipped row."""
        has_message = ": skipped: " in self.last_line or not self.rows
        return self.last_line.replace(": skipped: ", ": ") if has_message else self.rows[-1].note
