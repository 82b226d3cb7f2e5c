"""scikit-image's single-threaded rank.entropy, on the headline case and the small cases."""

from pathlib import Path

import numpy as np

from ladder.peers import LibraryBaseline, PreparedBenchmark
from ladder.peers.rank_entropy import MAX_PIXEL_COUNT, prepare_rank_entropy
from ladder.row import Row


def prepare_skimage(sizes: list[int], build_directory: Path) -> PreparedBenchmark:
    # uint16 is its fastest dtype: the histogram then has 16 bins, while uint8 always has 256.
    levels = np.random.default_rng(1).integers(0, 16, sizes, dtype=np.uint16)
    return prepare_rank_entropy([str(build_directory / "entropy/omp")], levels, 5)


def is_selected_case(row: Row) -> bool:
    return bool(row.headline) or row.case_volume <= MAX_PIXEL_COUNT


PEERS = [LibraryBaseline("py_skimage", "cpu", prepare_skimage, case_filter=is_selected_case)]
