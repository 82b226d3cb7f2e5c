"""scikit-image's single-threaded rank.entropy, on the sweep's small cases."""

from pathlib import Path

import numpy as np

from ladder.peers import LibraryBaseline, PreparedBenchmark
from ladder.peers.rank_entropy import MAX_PIXEL_COUNT, prepare_rank_entropy
from ladder.row import Row


def prepare_skimage(sizes: list[int], build_directory: Path) -> PreparedBenchmark:
    rows, cols, window, bits = sizes
    pixels = np.random.default_rng(1).integers(0, 2**bits, (rows, cols))
    command = [str(build_directory / "image/omp_sliding"), f"--window={window}", f"--bits={bits}"]
    dtype = np.uint8 if bits <= 8 else np.uint16
    return prepare_rank_entropy(command, pixels.astype(dtype), window)


def is_selected_case(row: Row) -> bool:
    return row.case_sizes[0] * row.case_sizes[1] <= MAX_PIXEL_COUNT


PEERS = [LibraryBaseline("py_skimage", "cpu", prepare_skimage, case_filter=is_selected_case)]
