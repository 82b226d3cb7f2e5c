"""Calls of libladder on seeded random data, each with its NumPy reference in float64."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from library_bindings import GuardedArray

UNIT_ROUNDOFF = 2.0**-24
ENTROPY_TOLERANCE = 5e-6
UINT32, INT32, FLOAT32 = range(3)


@dataclass
class Case:
    function_name: str
    arguments: dict
    inputs: list[GuardedArray]
    output: GuardedArray
    verify_values: Callable[[np.ndarray], None]

    def call_function(self, handle):
        handle.call_function(self.function_name, **self.arguments)

    def verify_arrays(self):
        try:
            self.verify_values(self.output.read_values())
            for array in self.inputs:
                array.assert_unchanged()
        except AssertionError as error:
            raise AssertionError(f"{self.function_name}({self.arguments})") from error

    def run_and_verify(self, handle):
        self.call_function(handle)
        self.verify_arrays()


def draw_size(random, max_size):
    """Log-uniform from 1 to max_size."""
    return int(np.exp(random.uniform(0, np.log(max_size + 1))))


def draw_floats(random, shape):
    return random.uniform(-1, 1, shape).astype(np.float32)


def make_array(device, random, values):
    """Half of the arrays have only their element type's alignment."""
    return GuardedArray(device, values, int(random.choice([0, 0, 0, 1, 2, 3])))


def make_output(device, random, shape):
    return make_array(device, random, np.full(shape, np.nan, np.float32))


def assert_sums_close(actual, expected, magnitudes, term_count):
    """Applies the worst-case error of a float32 sum. NaN fails the comparison."""
    assert (abs(actual - expected) <= 2 * (term_count + 8) * UNIT_ROUNDOFF * magnitudes).all()


def make_gemm_case(device, random, sizes=None, transposes=None, alpha=None, beta=None):
    m, n, k = sizes or [draw_size(random, 400) for _ in range(3)]
    transpose_a, transpose_b = transposes or random.integers(2, size=2).tolist()
    alpha = float(random.choice([1, 1, -1, 0.375, 3])) if alpha is None else alpha
    beta = float(random.choice([0, 0, 1, -0.625])) if beta is None else beta

    def make_matrix(values):
        padding = (0, 0), (0, int(random.choice([0, 0, 1, 4, 7])))
        array = make_array(device, random, np.pad(values, padding, constant_values=np.nan))
        return array, array.values.shape[1]

    a, b, c = (draw_floats(random, shape) for shape in ((m, k), (k, n), (m, n)))
    a_array, lda = make_matrix(a.T if transpose_a else a)
    b_array, ldb = make_matrix(b.T if transpose_b else b)
    c_array, ldc = make_matrix(c if beta else np.full_like(c, np.nan))
    a, b, c = (matrix.astype(np.float64) for matrix in (a, b, c))

    def verify_values(actual):
        product, magnitudes = (alpha * (a @ b), abs(alpha) * (abs(a) @ abs(b))) if k else (0, 0)
        assert_sums_close(actual[:, :n], product + beta * c, magnitudes + abs(beta * c), k)
        assert actual[:, n:].tobytes() == c_array.values[:, n:].tobytes(), "C's padding changed"

    arguments = {"transpose_a": transpose_a, "transpose_b": transpose_b, "m": m, "n": n, "k": k}
    arguments |= {"alpha": alpha, "a": a_array.address, "lda": lda, "b": b_array.address}
    arguments |= {"ldb": ldb, "beta": beta, "c": c_array.address, "ldc": ldc}
    return Case("ladder_sgemm", arguments, [a_array, b_array], c_array, verify_values)


def make_conv_case(device, random, shape=None):
    """`shape` lists the members of ladder_conv_shape."""
    if shape is None:
        kernel_size, stride, padding = random.integers([1, 1, 0], [8, 4, 4]).tolist()
        extents = [max(draw_size(random, 70), kernel_size - 2 * padding) for _ in range(2)]
        shape = draw_size(random, 3), draw_size(random, 40), *extents, draw_size(random, 40)
        shape += kernel_size, stride, padding
    batch, channels, height, width, filters, kernel_size, stride, padding = shape
    images = make_array(device, random, draw_floats(random, (batch, channels, height, width)))
    weights_shape = filters, channels, kernel_size, kernel_size
    weights = make_array(device, random, draw_floats(random, weights_shape))

    def convolve_arrays(image_values, weight_values):
        padded = np.pad(image_values.astype(np.float64), [(0, 0)] * 2 + [(padding, padding)] * 2)
        windows = sliding_window_view(padded, weights_shape[2:], (2, 3))[:, :, ::stride, ::stride]
        return np.moveaxis(np.tensordot(windows, weight_values, ((1, 4, 5), (1, 2, 3))), 3, 1)

    expected = convolve_arrays(images.values, weights.values)
    output = make_output(device, random, expected.shape)

    def verify_values(actual):
        magnitudes = convolve_arrays(abs(images.values), abs(weights.values))
        assert_sums_close(actual, expected, magnitudes, channels * kernel_size**2)

    arguments = {"batch": batch, "channels": channels, "height": height, "width": width}
    arguments |= {"filters": filters, "kernel_size": kernel_size, "stride": stride}
    arguments |= {"padding": padding, "input": images.address, "weights": weights.address}
    arguments |= {"output": output.address}
    return Case("ladder_conv2d", arguments, [images, weights], output, verify_values)


def make_sort_case(device, random, key_count=None, key_type=None, is_in_place=None):
    key_count = key_count or draw_size(random, 200_000)
    key_type = int(random.integers(3)) if key_type is None else key_type
    is_in_place = random.random() < 0.5 if is_in_place is None else is_in_place
    # Random bits include NaNs and subnormals of both signs. The rest are duplicated special values.
    bits = random.integers(2**32, size=key_count, dtype=np.uint32)
    special_floats = np.array([0.0, -0.0, np.inf, -np.inf, np.nan, -np.nan], np.float32)
    is_special = random.random(key_count) < 0.1
    bits[is_special] = random.choice(special_floats.view(np.uint32), is_special.sum())
    keys = make_array(device, random, bits)
    output = keys if is_in_place else make_array(device, random, np.zeros_like(bits))

    def verify_values(actual):
        # Total order is the order of the bits as sign-magnitude integers, with -0 before +0.
        signed = bits.view(np.int32)
        total_order = np.where(signed < 0, -1 - (signed & 0x7FFFFFFF), signed)
        ranks = {UINT32: bits, INT32: signed, FLOAT32: total_order}[key_type]
        assert np.array_equal(actual, bits[np.argsort(ranks)])

    arguments = {"key_type": key_type, "input": keys.address, "output": output.address}
    arguments |= {"key_count": key_count}
    return Case("ladder_sort_keys", arguments, [] if is_in_place else [keys], output, verify_values)


def compute_local_entropy(image, window_size):
    """Counts each value in each window with a summed-area table."""
    padding = [(window_size // 2 + 1, (window_size - 1) // 2)] * 2

    def count_in_windows(mask):
        table = np.pad(mask, padding).cumsum(0).cumsum(1)
        row_sums = table[window_size:] - table[:-window_size]
        return row_sums[:, window_size:] - row_sums[:, :-window_size]

    pixel_counts, entropy = count_in_windows(np.ones(image.shape, bool)), np.zeros(image.shape)
    for value in np.unique(image):
        probabilities = count_in_windows(image == value) / pixel_counts
        entropy -= probabilities * np.log2(np.where(probabilities > 0, probabilities, 1))
    return entropy


def make_entropy_case(device, random, shape=None, window_size=None, bit_depth=None):
    shape = shape or (draw_size(random, 100), draw_size(random, 200))
    window_size = window_size or int(random.choice([5, draw_size(random, 40)]))
    bit_depth = bit_depth or int(random.choice([4, 8, 16]))
    palette = [0, 2**bit_depth - 1, *random.integers(2**bit_depth, size=30)]
    pixels = random.choice(palette, shape).astype(np.uint16 if bit_depth == 16 else np.uint8)
    image, output = make_array(device, random, pixels), make_output(device, random, shape)

    def verify_values(actual):
        assert (abs(actual - compute_local_entropy(pixels, window_size)) <= ENTROPY_TOLERANCE).all()

    arguments = {"input": image.address, "bit_depth": bit_depth, "row_count": shape[0]}
    arguments |= {"column_count": shape[1], "window_size": window_size, "output": output.address}
    return Case("ladder_compute_local_entropy", arguments, [image], output, verify_values)


CASE_FACTORIES = {
    "gemm": make_gemm_case,
    "conv": make_conv_case,
    "sort": make_sort_case,
    "entropy": make_entropy_case,
}


def make_large_cases(device, random):
    """Shapes that select the multithreaded, tensor-core and multi-pass kernels."""
    return [
        make_gemm_case(device, random, (1100, 900, 700)),
        make_gemm_case(device, random, (70, 50, 9000)),
        make_conv_case(device, random, (4, 64, 30, 28, 96, 3, 1, 1)),
        make_conv_case(device, random, (1, 3, 300, 412, 3, 3, 1, 1)),
        make_entropy_case(device, random, (200, 333), window_size=5, bit_depth=4),
        make_entropy_case(device, random, (200, 333), window_size=15, bit_depth=16),
        make_sort_case(device, random, 2_000_003),
    ]
