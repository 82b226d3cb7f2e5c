"""Weights and data sets for the spiking CNN's tests, and the network in NumPy."""

import gzip
import struct

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

LAYERS = ("conv1", "conv2", "fc1", "fc2", "fc3")
MAIN = ((10, 1, 5, 5), (16, 10, 3, 3), (128, 256), (32, 128), (10, 32))
TEMPLATE = ((6, 1, 5, 5), (16, 6, 5, 5), (120, 256), (84, 120), (10, 84))


def encode_idx(array):
    return struct.pack(f">{1 + array.ndim}I", 0x800 + array.ndim, *array.shape) + array.tobytes()


def write_data_set(directory, split, image_count, is_gzipped=False):
    """Writes random images, each with a white horizontal band whose row encodes the label."""
    rng = np.random.default_rng(image_count)
    labels = rng.integers(0, 10, image_count, np.uint8)
    images = rng.integers(0, 160, (image_count, 28, 28), np.uint8)
    images[abs(np.arange(28) - 3 * labels[:, None].astype(int)) < 2] = 255
    directory.mkdir(parents=True, exist_ok=True)
    for name, array in ("images-idx3", images), ("labels-idx1", labels):
        content = gzip.compress(encode_idx(array)) if is_gzipped else encode_idx(array)
        (directory / f"{split}-{name}-ubyte{'.gz' * is_gzipped}").write_bytes(content)
    return images, labels


def write_weights(directory, shapes, scale_exponent=0):
    """Writes random weights, with each neuron scaled by 10^-scale_exponent to 10^scale_exponent."""
    rng = np.random.default_rng(len(shapes) + scale_exponent)
    directory.mkdir(parents=True, exist_ok=True)
    layers = []
    for name, shape in zip(LAYERS, shapes, strict=True):
        scales = np.ones(shape[0])
        if name != "fc3":
            scales = 10 ** rng.uniform(-scale_exponent, scale_exponent, shape[0])
        weights = rng.normal(size=(shape[0], np.prod(shape[1:]))) * scales[:, None]
        weights = (2 * weights / np.sqrt(weights.shape[1])).astype(np.float32)
        weights -= weights.mean(1, keepdims=True)
        biases = rng.normal(0.2, 0.2, shape[0]).astype(np.float32)
        for kind, values in ("weight", weights), ("bias", biases):
            np.savetxt(directory / f"{name}.{kind}.txt", values.ravel())
        layers.append((weights.reshape(shape).astype(np.float64), biases))
    return layers


def classify_images(layers, images, step_count):
    """Returns the classes, and whether each image is more than 1e-4 from every tie."""
    is_template = len(layers[0][1]) == 6
    potentials, is_clear, mean_outputs = [0] * 4, np.ones(len(images), bool), 0

    def convolve_layer(inputs, layer, stride):
        weights, biases = layers[layer]
        windows = sliding_window_view(inputs, weights.shape[2:], (2, 3))[:, :, ::stride, ::stride]
        return np.einsum("ncyxij,fcij->nfyx", windows, weights) + biases[:, None, None]

    def fire_neurons(layer, current):
        potential = potentials[layer] + current
        is_clear[:] &= (abs(potential - 1) > 1e-4).reshape(len(images), -1).all(1)
        potentials[layer] = np.where(potential >= 1, 0, potential)
        return (potential >= 1).astype(float)

    def pool_spikes(spikes):
        return sliding_window_view(spikes, (2, 2), (2, 3))[:, :, ::2, ::2].max((4, 5))

    conv1_currents = convolve_layer((images[:, None] / 255 - 0.5) / 0.5, 0, 1)
    for _ in range(step_count):
        spikes = pool_spikes(fire_neurons(0, conv1_currents))
        spikes = fire_neurons(1, convolve_layer(spikes, 1, 1 if is_template else 3))
        spikes = (pool_spikes(spikes) if is_template else spikes).reshape(len(images), -1)
        for layer in 2, 3:
            spikes = fire_neurons(layer, spikes @ layers[layer][0].T + layers[layer][1])
        mean_outputs += (spikes @ layers[4][0].T + layers[4][1]) / step_count
    sorted_outputs = np.sort(mean_outputs)
    return mean_outputs.argmax(1), is_clear & (sorted_outputs[:, -1] - sorted_outputs[:, -2] > 1e-4)
