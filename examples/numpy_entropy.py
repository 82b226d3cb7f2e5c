"""Computes the local entropy of a NumPy array on the CPU.

Usage: python3 numpy_entropy.py ~/.local/lib/libladder.so
"""

import sys
from ctypes import CDLL, byref, c_char_p, c_int, c_int64, c_void_p

import numpy as np
from numpy.ctypeslib import ndpointer

LADDER_DEVICE_CPU = -1

library = CDLL(sys.argv[1])
library.ladder_get_last_error.restype = c_char_p
# Without argtypes, ctypes would pass the int64_t sizes as 32-bit integers.
library.ladder_compute_local_entropy.argtypes = [
    c_void_p,  # handle
    ndpointer(np.uint8, flags="C_CONTIGUOUS"),  # input
    c_int,  # bit_depth
    c_int64,  # row_count
    c_int64,  # column_count
    c_int,  # window_size
    ndpointer(np.float32, flags="C_CONTIGUOUS"),  # output
]


def check_status(status: int) -> None:
    if status != 0:
        raise RuntimeError(library.ladder_get_last_error().decode())


image = np.array([[7, 7, 1, 2], [7, 7, 3, 4]], dtype=np.uint8)
entropy = np.empty(image.shape, dtype=np.float32)

handle = c_void_p()
check_status(library.ladder_create_handle(byref(handle), LADDER_DEVICE_CPU))
check_status(library.ladder_compute_local_entropy(handle, image, 8, *image.shape, 3, entropy))
library.ladder_destroy_handle(handle)
print(entropy[0].round(2))
