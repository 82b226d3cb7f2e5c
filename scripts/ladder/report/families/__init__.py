"""The family-specific sections of the report.

A module named after the family is optional. It defines:

    POSITION                            the sort key of its chapter
    TITLE, INTRODUCTION                 text
    SUMMARY_CASE                        the case for the summary table, if the run has it
    count_operations_and_bytes(sizes)   the direct algorithm's operations, and its I/O bytes
    add_sections(page, family)
    get_rate_limit(family)              optional: (rate, label) of a line in the size sweep's chart
"""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

from ladder.family import Family


def load_family_module(family: Family) -> Any:
    """Returns the module named after `family`, or None if there is none."""
    name = f"{__name__}.{family.name}"
    return import_module(name) if family.name.isidentifier() and find_spec(name) else None


def get_title(family: Family) -> str:
    return str(getattr(load_family_module(family), "TITLE", family.name))
