"""The error bound of sums of products."""

import numpy as np


def assert_within(actual, compute_product, a, b, roundoff_count):
    """Each element must be within roundoff_count * 2^-24 of its sum of |a||b|."""
    a, b = (array.astype(np.float32).astype(np.float64) for array in (a, b))
    with np.errstate(invalid="ignore"):
        expected, magnitude = compute_product(a, b), compute_product(np.abs(a), np.abs(b))
    is_finite = np.isfinite(expected)
    np.testing.assert_array_equal(actual[~is_finite], expected[~is_finite])
    bound = roundoff_count * (2.0**-24 * magnitude[is_finite] + 2.0**-149)
    assert (np.abs(actual[is_finite] - expected[is_finite]) <= bound).all()
