"""Times a Python library on the GPU by the method of the C++ harness."""

from collections.abc import Callable
from typing import Any

from ladder.peers import PreparedBenchmark, measure_wall_ms

L2_FLUSH_FLOATS = 64 << 20


def record_timing_events(
    cuda: Any, flush_buffer: Any, launch: Callable[[], object], **event_options: bool
) -> tuple[Any, Any]:
    """Flushes L2 by reading `flush_buffer`, and returns the completed events around `launch`."""
    start, stop = cuda.Event(**event_options), cuda.Event(**event_options)
    flush_buffer.sum()
    start.record()
    launch()
    stop.record()
    stop.synchronize()
    return start, stop


def import_torch_float32() -> Any:
    """Imports PyTorch, disables TF32, and enables cuDNN's algorithm search."""
    import torch

    if not torch.cuda.is_available():
        raise ImportError("this PyTorch was built without CUDA")
    torch.set_float32_matmul_precision("highest")
    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    return torch


class TorchRunner:
    """Runs `function` on device copies of `inputs`, and copies its result to `host_output`."""

    def __init__(self, function: Callable[..., Any], *inputs: Any) -> None:
        self.torch = import_torch_float32()
        self.function = function
        self.host_inputs = [tensor.pin_memory() for tensor in inputs]
        self.device_inputs = [tensor.cuda() for tensor in self.host_inputs]
        self.flush_buffer = self.torch.zeros(L2_FLUSH_FLOATS, device="cuda")
        self.host_output = self.launch_function().cpu().pin_memory()

    def launch_function(self) -> Any:
        return self.function(*self.device_inputs)

    def run_end_to_end(self) -> None:
        for device_input, host_input in zip(self.device_inputs, self.host_inputs, strict=True):
            device_input.copy_(host_input, non_blocking=True)
        self.host_output.copy_(self.launch_function())

    def measure_kernel_ms(self) -> float:
        start, stop = record_timing_events(
            self.torch.cuda, self.flush_buffer, self.launch_function, enable_timing=True
        )
        return float(start.elapsed_time(stop))

    def make_benchmark(self, error: float) -> PreparedBenchmark:
        note = f"PyTorch {self.torch.__version__}"
        return PreparedBenchmark(
            error, self.measure_kernel_ms, lambda: measure_wall_ms(self.run_end_to_end), note
        )
