"""Times scikit-image's rank.entropy, and verifies it against a C++ version."""

import subprocess
import tempfile
import warnings
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ladder.peers import PreparedBenchmark, measure_wall_ms

MAX_PIXEL_COUNT = 512 * 512  # of the sweep's cases that are timed


def prepare_rank_entropy(
    reference_command: list[str], pixels: NDArray[Any], window: int
) -> PreparedBenchmark:
    from skimage.filters.rank import entropy

    warnings.filterwarnings("ignore", "Bad rank filter performance")
    footprint = np.ones((window, window), np.uint8)
    with tempfile.TemporaryDirectory() as directory:
        input_path, expected_path = Path(directory, "in.npy"), Path(directory, "out.npy")
        np.save(input_path, pixels)
        options = ["--profile", "--input", str(input_path), "--output", str(expected_path)]
        subprocess.run([*reference_command, *options], check=True, stdout=subprocess.DEVNULL)
        error = float(np.abs(entropy(pixels, footprint) - np.load(expected_path)).max())
    note = (
        f"scikit-image {version('scikit-image')} on {pixels.dtype}; "
        f"the error is the maximum absolute difference from {Path(reference_command[0]).name}"
    )
    return PreparedBenchmark(
        error,
        lambda: measure_wall_ms(lambda: entropy(pixels, footprint)),
        note=note,
        settings="threads=1",
    )
