"""The spiking CNN in PyTorch, on random images, with conv1 computed once."""

from pathlib import Path
from typing import Any

import numpy as np

from ladder.peers import LibraryBaseline, PreparedBenchmark
from ladder.peers.gpu_timing import TorchRunner, import_torch_float32
from ladder.results import ROOT

WEIGHT_SHAPES = {
    "conv1": (10, 1, 5, 5),
    "conv2": (16, 10, 3, 3),
    "fc1": (128, 256),
    "fc2": (32, 128),
    "fc3": (10, 32),
}
TIME_STEP_COUNT = 2
TIE_MARGIN = 1e-4


def compute_logits(
    torch: Any, layers: list[Any], images: Any, potential_trace: list[Any] | None = None
) -> Any:
    """Returns the mean output over the time steps, and appends all potentials to the trace."""
    functional = torch.nn.functional
    potentials: list[Any] = [0] * 4

    def update_neurons(layer_index: int, current: Any) -> Any:
        potential = potentials[layer_index] + current
        if potential_trace is not None:
            potential_trace.append(potential.flatten(1))
        spikes = potential >= 1
        potentials[layer_index] = potential.masked_fill(spikes, 0)
        return spikes.to(current.dtype)

    conv1_current = functional.conv2d((images.to(layers[0][0].dtype) / 255 - 0.5) / 0.5, *layers[0])
    output_sum = 0
    for _ in range(TIME_STEP_COUNT):
        spikes = functional.max_pool2d(update_neurons(0, conv1_current), 2)
        spikes = update_neurons(1, functional.conv2d(spikes, *layers[1], stride=3)).flatten(1)
        for layer_index in 2, 3:
            spikes = update_neurons(layer_index, functional.linear(spikes, *layers[layer_index]))
        output_sum += functional.linear(spikes, *layers[4])
    return output_sum / TIME_STEP_COUNT


def prepare_torch(sizes: list[int], _build_directory: Path) -> PreparedBenchmark:
    torch = import_torch_float32()

    def read_tensor(name: str) -> Any:
        return torch.from_numpy(np.loadtxt(ROOT / f"data/weights/{name}.txt", np.float32)).cuda()

    layers = [
        (read_tensor(f"{name}.weight").view(shape), read_tensor(f"{name}.bias"))
        for name, shape in WEIGHT_SHAPES.items()
    ]
    torch.manual_seed(1)
    images = torch.randint(256, (sizes[0], 1, 28, 28), dtype=torch.uint8)
    runner = TorchRunner(
        lambda batch: compute_logits(torch, layers, batch).argmax(1).byte(), images
    )

    potential_trace: list[Any] = []
    float64_layers = [(weights.double(), biases.double()) for weights, biases in layers]
    expected_logits = compute_logits(torch, float64_layers, images.cuda(), potential_trace)
    top_logits, top_classes = expected_logits.topk(2)
    has_spike_margin = ((torch.cat(potential_trace, 1) - 1).abs() > TIE_MARGIN).all(1)
    has_class_margin = top_logits[:, 0] - top_logits[:, 1] > TIE_MARGIN
    is_mismatch = top_classes[:, 0] != runner.host_output.cuda()
    error = (has_spike_margin & has_class_margin & is_mismatch).double().mean()
    return runner.make_benchmark(float(error))


PEERS = [LibraryBaseline("py_torch", "gpu", prepare_torch, "fp32", lambda row: bool(row.headline))]
