"""Installs libladder outside the checkout, and calls it through ctypes on either device."""

import atexit
import ctypes
import shutil
import tempfile
from ctypes import byref, c_float, c_int, c_int64, c_size_t, c_void_p
from ctypes.util import find_library
from functools import cache
from pathlib import Path

import numpy as np

from programs import ROOT, run_command

SUCCESS, INVALID_ARGUMENT, OUT_OF_MEMORY, NOT_SUPPORTED, DEVICE_ERROR = range(5)
DEVICE_CPU = -1
# The parameters that follow the handle.
PARAMETERS = {
    "ladder_set_stream": {"cuda_stream": c_void_p},
    "ladder_sgemm": {
        **{"transpose_a": c_int, "transpose_b": c_int, "m": c_int64, "n": c_int64, "k": c_int64},
        **{"alpha": c_float, "a": c_void_p, "lda": c_int64, "b": c_void_p, "ldb": c_int64},
        **{"beta": c_float, "c": c_void_p, "ldc": c_int64},
    },
    "ladder_conv2d": dict.fromkeys(["shape", "input", "weights", "output"], c_void_p),
    "ladder_sort_keys": {
        **{"key_type": c_int, "input": c_void_p, "output": c_void_p, "key_count": c_int64},
    },
    "ladder_compute_local_entropy": {
        **{"input": c_void_p, "bit_depth": c_int, "row_count": c_int64, "column_count": c_int64},
        **{"window_size": c_int, "output": c_void_p},
    },
}
CONV_SHAPE_MEMBERS = (
    *("batch", "channels", "height", "width"),
    *("filters", "kernel_size", "stride", "padding"),
)


def run_checked(*command, **options):
    completed_process = run_command(*command, **options)
    assert completed_process.returncode == 0, completed_process.stdout + completed_process.stderr
    return completed_process.stdout


def get_make_variable(name):
    return run_checked("make", "--no-print-directory", f"print-{name}").strip()


@cache
def install_library():
    """Returns the prefix. It has a space in its name, and has been moved since the installation."""
    directory = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, directory)
    run_checked("make", "install-library", f"DESTDIR={directory}", "PREFIX=/first prefix", cwd=ROOT)
    return (directory / "first prefix").rename(directory / "second prefix")


@cache
def load_library(prefix):
    library = ctypes.CDLL(str(prefix / "lib/libladder.so"))
    library.ladder_get_last_error.restype = ctypes.c_char_p
    for name, parameters in PARAMETERS.items():
        getattr(library, name).argtypes = [c_void_p, *parameters.values()]
    return library


class Handle:
    def __init__(self, library, device_index):
        self.library, self.pointer = library, c_void_p()
        status = library.ladder_create_handle(byref(self.pointer), device_index)
        assert status == SUCCESS, self.get_last_error()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.library.ladder_destroy_handle(self.pointer)

    def get_last_error(self):
        return self.library.ladder_get_last_error().decode()

    def try_function(self, name, **arguments):
        """Returns the status. A convolution's shape is passed as one argument for each member."""
        if name == "ladder_conv2d" and "shape" not in arguments:
            arguments["shape"] = (c_int64 * 8)(*map(arguments.get, CONV_SHAPE_MEMBERS))
        function = getattr(self.library, name)
        return function(self.pointer, *(arguments[parameter] for parameter in PARAMETERS[name]))

    def call_function(self, name, **arguments):
        assert self.try_function(name, **arguments) == SUCCESS, self.get_last_error()

    def set_stream(self, stream):
        self.call_function("ladder_set_stream", cuda_stream=stream)


class Cpu:
    index = DEVICE_CPU

    def __init__(self):
        self.allocations = []

    def allocate_bytes(self, byte_count):
        """Returns an address that is aligned to 256 bytes, like one from cudaMalloc."""
        allocation = np.empty(byte_count + 255, np.uint8)
        self.allocations.append(allocation)
        return -(-allocation.ctypes.data // 256) * 256

    def copy_bytes(self, destination, source, byte_count):
        ctypes.memmove(destination, source, byte_count)

    def free_allocations(self):
        self.allocations.clear()


@cache
def load_cuda_runtime():
    """The Toolkit's shared runtime, which is distinct from the copy that is inside libladder."""
    paths = sorted(Path(get_make_variable("cuda_root")).glob("lib*/libcudart.so"))
    return ctypes.CDLL(str(paths[0]) if paths else find_library("cudart"))


class Gpu:
    """Copies on its own non-blocking stream, so that threads do not synchronize each other."""

    index = 0
    MEMCPY_DEFAULT, STREAM_NON_BLOCKING = 4, 1

    def __init__(self):
        self.runtime, self.allocations = load_cuda_runtime(), []
        self.stream = self.create_stream()

    def call_cuda(self, name, *arguments):
        assert (status := getattr(self.runtime, name)(*arguments)) == 0, f"{name} returned {status}"

    def create_object(self, function_name, *arguments):
        pointer = c_void_p()
        self.call_cuda(function_name, byref(pointer), *arguments)
        return pointer

    def create_stream(self):
        return self.create_object("cudaStreamCreateWithFlags", self.STREAM_NON_BLOCKING)

    def allocate_bytes(self, byte_count):
        self.allocations.append(self.create_object("cudaMalloc", c_size_t(byte_count)))
        return self.allocations[-1].value

    def queue_copy(self, destination, source, byte_count):
        arguments = c_void_p(destination), c_void_p(source), c_size_t(byte_count)
        self.call_cuda("cudaMemcpyAsync", *arguments, self.MEMCPY_DEFAULT, self.stream)

    def copy_bytes(self, destination, source, byte_count):
        self.queue_copy(destination, source, byte_count)
        self.call_cuda("cudaStreamSynchronize", self.stream)

    def free_allocations(self):
        while self.allocations:
            self.call_cuda("cudaFree", self.allocations.pop())


def create_handle(library, device):
    """A GPU handle gets the stream on which the device copies its arrays."""
    handle = Handle(library, device.index)
    if isinstance(device, Gpu):
        handle.set_stream(device.stream)
    return handle


class GuardedArray:
    """A device's copy of `values`, between guard bytes that read as NaN."""

    GUARD_BYTES = 1024

    def __init__(self, device, values, element_offset=0):
        self.device, self.values = device, np.ascontiguousarray(values)
        self.byte_offset = self.GUARD_BYTES + element_offset * values.itemsize
        self.byte_count = self.byte_offset + values.nbytes + self.GUARD_BYTES
        self.base_address = device.allocate_bytes(self.byte_count)
        self.address = self.base_address + self.byte_offset
        self.restore_values()

    def restore_values(self):
        contents = np.full(self.byte_count, 0xFF, np.uint8)
        contents[self.byte_offset : -self.GUARD_BYTES] = self.values.ravel().view(np.uint8)
        self.device.copy_bytes(self.base_address, contents.ctypes.data, self.byte_count)

    def read_values(self):
        contents = np.empty(self.byte_count, np.uint8)
        self.device.copy_bytes(contents.ctypes.data, self.base_address, self.byte_count)
        before, values, after = np.split(contents, [self.byte_offset, -self.GUARD_BYTES])
        assert (before == 0xFF).all() and (after == 0xFF).all(), "a guard byte was overwritten"
        return values.view(self.values.dtype).reshape(self.values.shape)

    def assert_unchanged(self):
        assert self.read_values().tobytes() == self.values.tobytes()
