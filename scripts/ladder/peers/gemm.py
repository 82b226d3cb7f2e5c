"""The float32 matrix product of NumPy, CuPy and PyTorch, timed as the C++ versions are."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ladder.peers import LibraryBaseline, PreparedBenchmark, measure_wall_ms
from ladder.peers.gpu_timing import (
    L2_FLUSH_FLOATS,
    TorchRunner,
    import_torch_float32,
    record_timing_events,
)
from ladder.row import Row

Matrix = NDArray[np.float32]
VERIFIED_ROW_COUNT = 32


def make_operands(sizes: list[int]) -> tuple[Matrix, Matrix, Matrix]:
    m, n, k = sizes
    generator = np.random.default_rng(1)
    a, b = (2 * generator.random(shape, np.float32) - 1 for shape in ((m, k), (k, n)))
    return a, b, np.full((m, n), np.nan, np.float32)


def compute_relative_error(a: Matrix, b: Matrix, c: Matrix) -> float:
    if np.isnan(c).any():
        return np.nan
    row_indices = np.linspace(0, len(a) - 1, VERIFIED_ROW_COUNT).astype(int)
    expected = a[row_indices].astype(np.float64) @ b.astype(np.float64)
    return float(np.linalg.norm(c[row_indices] - expected) / np.linalg.norm(expected))


def prepare_numpy(sizes: list[int], _build_directory: Path) -> PreparedBenchmark:
    a, b, c = make_operands(sizes)
    np.matmul(a, b, out=c)
    return PreparedBenchmark(
        compute_relative_error(a, b, c),
        lambda: measure_wall_ms(lambda: np.matmul(a, b, out=c)),
        note=f"NumPy {np.__version__}",
    )


def prepare_cupy(sizes: list[int], _build_directory: Path) -> PreparedBenchmark:
    import cupy
    import cupyx

    operands = make_operands(sizes)
    a, b, c = pinned_operands = [cupyx.empty_like_pinned(matrix) for matrix in operands]
    for pinned_matrix, matrix in zip(pinned_operands, operands, strict=True):
        pinned_matrix[...] = matrix
    device_a, device_b, device_c = (cupy.asarray(matrix) for matrix in pinned_operands)
    flush_buffer = cupy.zeros(L2_FLUSH_FLOATS, np.float32)

    def launch_matmul() -> None:
        cupy.matmul(device_a, device_b, out=device_c)

    def run_end_to_end() -> None:
        device_a.set(a)
        device_b.set(b)
        launch_matmul()
        device_c.get(out=c)

    def measure_kernel_ms() -> float:
        events = record_timing_events(cupy.cuda, flush_buffer, launch_matmul)
        return float(cupy.cuda.get_elapsed_time(*events))

    run_end_to_end()
    return PreparedBenchmark(
        compute_relative_error(a, b, c),
        measure_kernel_ms,
        lambda: measure_wall_ms(run_end_to_end),
        f"CuPy {cupy.__version__}",
    )


def prepare_torch(sizes: list[int], _build_directory: Path) -> PreparedBenchmark:
    torch = import_torch_float32()
    a, b, c = map(torch.from_numpy, make_operands(sizes))
    device_c = c.cuda()
    runner = TorchRunner(lambda x, y: torch.matmul(x, y, out=device_c), a, b)
    error = compute_relative_error(a.numpy(), b.numpy(), runner.host_output.numpy())
    return runner.make_benchmark(error)


def is_selected_case(row: Row) -> bool:
    return bool(row.headline) or row.case_sizes in ([256] * 3, [1024] * 3, [4096] * 3)


PEERS = [
    LibraryBaseline("py_numpy", "cpu", prepare_numpy, "fp32", is_selected_case),
    LibraryBaseline("py_cupy", "gpu", prepare_cupy, "fp32", is_selected_case),
    LibraryBaseline("py_torch", "gpu", prepare_torch, "fp32", is_selected_case),
]
