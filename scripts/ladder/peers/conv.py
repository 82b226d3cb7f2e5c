"""PyTorch's conv2d in float32, in the faster of NCHW and NHWC."""

from pathlib import Path
from typing import Any

from ladder.peers import LibraryBaseline, PreparedBenchmark
from ladder.peers.gpu_timing import TorchRunner, import_torch_float32
from ladder.row import Row


def prepare_torch(sizes: list[int], _build_directory: Path) -> PreparedBenchmark:
    torch = import_torch_float32()
    batch, channels, height, width, filters, kernel_size, stride = sizes
    torch.manual_seed(1)
    shapes = (batch, channels, height, width), (filters, channels, kernel_size, kernel_size)
    tensors = [2 * torch.rand(shape) - 1 for shape in shapes]

    def run_conv2d(images: Any, weights: Any) -> Any:
        return torch.conv2d(images, weights, None, stride, kernel_size // 2)

    runners = [
        TorchRunner(run_conv2d, *(tensor.contiguous(memory_format=layout) for tensor in tensors))
        for layout in (torch.contiguous_format, torch.channels_last)
    ]
    fastest = min(runners, key=lambda runner: min(runner.measure_kernel_ms() for _ in range(3)))
    expected = run_conv2d(*(tensor.cuda().double() for tensor in tensors))
    error = (fastest.host_output.cuda() - expected).norm() / expected.norm()
    return fastest.make_benchmark(float(error))


def is_selected_case(row: Row) -> bool:
    """With a batch of 1 PyTorch calls lib_cudnn's algorithm, which the headline case shows."""
    return bool(row.headline) or row.case_sizes[0] > 1


PEERS = [LibraryBaseline("py_torch", "gpu", prepare_torch, case_filter=is_selected_case)]
