"""One row of a results CSV."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from math import prod

FAILURE_STATUSES = ("wrong", "failed")
STATUSES = ("ok", "skipped", *FAILURE_STATUSES)
DEVICES = ("cpu", "gpu", "emulated")
# The emulator's counters, which are metric columns of a family that has emulated rows.
COUNTER_COLUMNS = (
    "global_requests",
    "global_sectors_per_request",
    "shared_requests",
    "shared_wavefronts_per_request",
    "active_lanes_per_request",
)


@dataclass(frozen=True)
class Row:
    """The fields are the columns of docs/results.md, in order."""

    family: str
    version: str
    case: str
    params: str = ""
    status: str = "ok"
    note: str = ""
    kernel_ms: float | None = None
    kernel_p25_ms: float | None = None
    kernel_p75_ms: float | None = None
    total_ms: float | None = None
    samples: float | None = None
    rate: float | None = None
    rate_unit: str = ""
    error: float | None = None
    tolerance: float | None = None
    total_p25_ms: float | None = None
    total_p75_ms: float | None = None
    settings: str = ""
    precision: str = ""
    headline: str = ""
    device: str = field(kw_only=True)
    workspace_bytes: int | None = None
    code_path: str = ""
    # The family's metric columns, by name. Their cells are read and written verbatim.
    metrics: Mapping[str, str] = field(default_factory=dict, hash=False)

    def get_setting(self, name: str) -> str:
        return dict(pair.partition("=")[::2] for pair in self.settings.split(";")).get(name, "")

    @property
    def is_on_gpu(self) -> bool:
        return self.device == "gpu"

    @property
    def is_emulated(self) -> bool:
        return self.device == "emulated"

    @property
    def counters(self) -> dict[str, float]:
        """The emulator's counters by column; empty unless this row's case was profiled."""
        return {name: float(text) for name in COUNTER_COLUMNS if (text := self.metrics.get(name))}

    @property
    def case_sizes(self) -> list[int]:
        return parse_case_sizes(self.case)

    @property
    def case_volume(self) -> int:
        return prod(self.case_sizes)


COLUMNS = [column.name for column in fields(Row) if column.name != "metrics"]


def parse_case_sizes(case: str) -> list[int]:
    return [int(size) for size in re.findall(r"[0-9]{1,18}", case)]
