"""The cases that every version of a family must pass."""

import random


def make_entropy_cases():
    rng = random.Random(5)
    shapes = [(rows, cols) for rows in (1, 2, 3, 4, 5, 6) for cols in (1, 2, 3, 4, 5, 6, 7, 8, 9)]
    shapes += [(1, 1031), (1031, 1), (97, 101), (211, 13), (613, 677), (1500, 1028), (1499, 1030)]
    shapes += [(t // 8 + d, t + d) for t in (32, 64, 128, 256, 1024, 2048) for d in (-1, 0, 1, 2)]
    shapes += [(rng.randint(1, 300), rng.randint(1, 300)) for _ in range(30)]
    shapes += [(rows, cols) for rows in (1020, 1021, 1023, 2043) for cols in (40, 41)]
    shapes += [(65536 * 8 + 3, 2), (3, 300_007)]  # more rows of blocks than a grid's y allows
    patterned = ["1x1", "4x3", "37x131", "64x132"]
    return [f"{rows}x{cols}" for rows, cols in shapes] + [
        f"{shape}:pattern={pattern}"
        for shape in patterned
        for pattern in ("flat", "smooth", "checker")
    ]


def make_gemm_cases():
    rng = random.Random(6)
    shapes = [(m, n, k) for m in (1, 130) for n in (1, 4, 67) for k in (1, 31, 32, 200)]
    shapes += [(t + d, t + d, t + d) for t in (16, 64, 128, 256) for d in (-1, 0, 1)]
    shapes += [tuple(rng.randint(1, 300) for _ in "mnk") for _ in range(20)]
    shapes += [tuple(8 * rng.randint(1, 50) for _ in "mnk") for _ in range(10)]
    shapes += [
        (65536 * 32 + 5, 2, 1),
        (2, 100_003, 33),
        (3, 5, 50_021),
        (70, 70_001, 33),
        (1, 17_000_003, 1),
        (70_001, 70, 33),
    ]
    shapes += [(64, 64, 2048), (66, 67, 70_001), (300, 130, 5000), (600, 700, 2050)]  # split-K
    for skinny in 1, 2, 4, 5, 8, 9:
        for wide, k in (1031, 700), (13, 9001), (5003, 7):
            shapes += [(skinny, wide, k), (wide, skinny, k)]
    # Enough tiles for each tile width, for several on each SM, and for more than one CPU panel.
    shapes += [
        (700, 900, 50),
        (704, 896, 48),
        (1300, 1500, 72),
        (2000, 1500, 136),
        (2047, 2045, 400),
        (3100, 4200, 40),
        (4096, 4096, 64),
    ]
    return ["x".join(map(str, shape)) for shape in shapes]


def format_conv_case(batch, channels, height, width, filters, kernel_size, stride, pad):
    options = f"batch={batch}:channels={channels}:filters={filters}"
    return f"{height}x{width}:{options}:kernel={kernel_size}:stride={stride}:pad={pad}"


def make_conv_cases():
    rng = random.Random(7)
    # Every unrolled kernel, with and without aligned rows.
    shapes = [
        (1, 2, 37, w, k, r, s, r // 2)
        for r in (1, 3, 5, 7)
        for s in (1, 2, 3)
        for k in (1, 2, 3, 4)
        for w in (141, 144)
    ]
    for _ in range(80):
        r, p = rng.randint(1, 9), rng.randint(0, 6)
        h, w = (rng.randint(max(1, r - 2 * p), 70) for _ in "hw")
        n, c, k, s = (rng.randint(1, max_value) for max_value in (3, 9, 9, 5))
        shapes.append((n, c, h, w, k, r, s, p))
    shapes += [(1, 1, 1, 1, 1, 1, 1, 0), (2, 3, 1, 4, 5, 7, 1, 3), (1, 2, 8, 8, 3, 3, 1, 5)]
    shapes += [(1, 3, 3, 100_003, 3, 3, 1, 1), (1, 1, 600_001, 2, 1, 3, 1, 1)]
    shapes += [
        (70_001, 1, 2, 3, 1, 2, 1, 0),
        (1, 70_001, 2, 2, 2, 1, 1, 0),
        (1, 1, 2, 2, 70_001, 1, 1, 0),
    ]
    shapes += [
        (2, 3, 96, 96, 5, 16, 16, 0),
        (1, 2, 70, 80, 2, 65, 1, 1),
        (1, 1, 900, 900, 2, 3, 400, 1),
    ]
    # Enough filters for each GEMM tile size, and more weights than constant memory holds.
    shapes += [
        (3, 70, 14, 14, 130, 3, 1, 1),
        (5, 33, 7, 7, 65, 3, 1, 1),
        (2, 300, 9, 9, 8, 3, 2, 1),
    ]
    shapes += [
        (8, 5, 45, 45, 128, 3, 1, 1),
        (8, 5, 46, 44, 64, 3, 1, 1),
        (4, 5, 45, 45, 64, 3, 1, 1),
    ]
    # Several tiles of either size for each SM, and every group size of the generic kernel.
    shapes += [(9, 9, 61, 59, 60, 3, 1, 1), (7, 40, 50, 51, 250, 1, 1, 0)]
    shapes += [(1, 2, 45, 50, 3, r, s, r // 2) for r in (11, 15, 22) for s in (1, 2)]
    return [format_conv_case(*shape) for shape in dict.fromkeys(shapes)]


def make_image_cases():
    rng = random.Random(9)
    cases = [
        (1, 1, 1, 1),
        (1, 1, 255, 8),
        (3, 2, 2, 16),
        (40, 50, 255, 8),
        (2, 4500, 7, 8),
        (4500, 2, 7, 8),
    ]
    cases += [(3, 70_001, 3, 16), (70_001, 3, 4, 3), (600, 700, 5, 8), (300, 500, 3, 12)]
    for _ in range(40):
        cases.append(
            (rng.randint(1, 90), rng.randint(1, 150), rng.randint(1, 35), rng.randint(1, 16))
        )
    named = [f"{rows}x{cols}:window={w}:bits={bits}" for rows, cols, w, bits in cases]
    return [*named, "9x260:window=255:pattern=flat", "70x90:pattern=smooth:bits=16"]


def vector_cases(*more):
    rng = random.Random(8)
    sizes = {*range(1, 10), *more}
    sizes |= {2**power + d for power in (5, 8, 10, 11, 13, 16) for d in (-1, 0, 1)}
    sizes |= {round(2 ** rng.uniform(1, 20)) for _ in range(30)}
    return [str(size) for size in sorted(sizes)]


CASES = {
    "entropy": make_entropy_cases(),
    "gemm": make_gemm_cases(),
    "conv": make_conv_cases(),
    "image": make_image_cases(),
    "snn": ["1", "15", "16", "17", "2561", "33:steps=1", "70:steps=3", "50:steps=8", "20:steps=32"],
    "reduce": vector_cases(9_000_003),
    "dot": vector_cases(17_000_003),
    "sort": vector_cases(5119, 5120, 5121, 3_000_001)
    + [
        f"{size}:pattern={pattern}"
        for size in (1, 1000, 5000, 70_001, 700_001)
        for pattern in ("sorted", "reversed", "equal", "few")
    ],
}

# The case on which a version's settings are tried.
SETTINGS_CASE = {
    "entropy": "203x141",
    "gemm": "203x141x77",
    "conv": "203x141:batch=2:channels=5",
    "image": "203x141",
    "snn": "203",
    "reduce": "70001",
    "dot": "70001",
    "sort": "70001",
}

# Few and small, because compute-sanitizer is slow, but they take every path.
SANITIZER_CASES = {
    "entropy": ["1x1", "3x2", "37x131", "66x134", "64x132", "401x503", "1203x1024"],
    "gemm": [
        "1x1x1",
        "131x77x45",
        "136x264x200",
        "257x130x31",
        "70x67x2050",
        "3x301x700",
        "301x7x700",
    ],
    "image": ["1x1", "37x131", "20x70:window=18:bits=11"],
    "snn": ["1", "19", "17:steps=3"],
    "reduce": ["1", "1024", "70001"],
    "dot": ["1", "1024", "70001"],
    "sort": ["1", "1024", "5001", "20001"],
    "conv": [
        format_conv_case(*shape)
        for shape in [
            (1, 1, 1, 1, 1, 3, 1, 1),
            (2, 3, 19, 36, 3, 3, 1, 1),
            (1, 3, 19, 37, 5, 5, 1, 2),
            (1, 2, 20, 24, 1, 7, 2, 3),
            (1, 2, 21, 23, 2, 4, 3, 5),
            (3, 9, 7, 7, 70, 3, 1, 1),
            (1, 37, 5, 6, 9, 3, 1, 1),
        ]
    ],
}

PAST_2_TO_THE_31 = {
    "entropy": ["46341x46343"],
    "gemm": [
        "46341x46343x32",
        "46341x65x46344",
        "65x46344x46343",
        "46341x8x46344",
        "1x46344x46343",
    ],
    "image": ["46341x46343:window=3"],
    "snn": ["2740001"],
    "reduce": ["2147483777"],
    "dot": ["2147483777"],
    "sort": ["2147483777"],
    "conv": [
        format_conv_case(1, 1, 46341, 46344, 1, 3, 1, 1),
        format_conv_case(3, 2, 19001, 19003, 2, 1, 1, 0),
    ],
}
