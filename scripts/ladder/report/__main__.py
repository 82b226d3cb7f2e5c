"""Usage: python -m ladder.report RESULTS REPORT [COMPARISON [SAVED]], which are directories."""

import sys
from pathlib import Path

from ladder.results import ResultsFileError


def main(results_directory: Path, report_directory: Path, *other_directories: Path) -> int:
    try:
        from ladder.report.document import write_report
    except ModuleNotFoundError as error:
        message = f"The results are in {results_directory}. The report needs {error.name}."
        print(message, file=sys.stderr)
        return 77
    try:
        write_report(results_directory, report_directory, *other_directories)
    except (ResultsFileError, OSError, MemoryError) as error:
        print(f"run.sh: {str(error) or 'out of memory'}; the report is unchanged", file=sys.stderr)
        return 2
    print(f"Results: {results_directory}\nReport:  {report_directory / 'index.html'}")
    return 0


if __name__ == "__main__":
    sys.exit(main(*map(Path, sys.argv[1:5])))
