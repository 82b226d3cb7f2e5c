"""Times libladder.so beside the tuned versions: python.sh benchmark_library.py [cpu] [gpu]."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from ladder.results import read_rows

BUILD = Path(os.environ.get("LADDER_BUILD", "out"))
LIBRARY_VERSION = BUILD / "tests/library/library_version"
ROUND_COUNT = 3
EXIT_SKIPPED = 77
CASES = {
    "cpu": {
        "gemm/omp": ["8x8x8", "64x64x64", "1024x1024x1024"],
        "conv/omp": ["32x32", "2048x2048"],
        "sort/omp_radix": ["1024", "4194304"],
        "entropy/omp_simd": ["64x64", "4096x4096"],
        "image/omp_sliding": ["96x96:window=9:bits=16", "2000x2000:window=9:bits=8"],
    },
    "gpu": {
        "gemm/gpu_split": ["64x64x64", "256x256x256", "1024x1024x1024", "4096x4096x4096"],
        "conv/gpu_register": ["256x256", "4096x4096"],
        "conv/gpu_split": [
            "14x14:batch=32:channels=256:filters=256",
            "56x56:batch=32:channels=64:filters=64",
        ],
        "sort/gpu_radix": ["1024", "65536", "16777216"],
        "entropy/gpu_packed": ["256x256", "16384x16384"],
        "image/gpu_sliding": ["96x96:window=9:bits=16", "2000x2000:window=9:bits=8"],
    },
}


def measure_microseconds(command: list[str], case: str) -> float:
    with tempfile.TemporaryDirectory() as directory:
        csv_path = Path(directory) / "rows.csv"
        command = [*command, "--case", case, "--csv", str(csv_path)]
        subprocess.run(command, check=True, capture_output=True, text=True)
        return 1000 * (read_rows(csv_path)[0].kernel_ms or float("nan"))


def compare_version(device: str, version: str, cases: list[str]) -> bool:
    """Prints a row for each case, and returns whether all are within 5% or 3 microseconds."""
    commands = [str(BUILD / version)], [str(LIBRARY_VERSION), version.split("/")[0], device]
    is_within_limit = []
    for case in cases:
        # The two programs alternate, so that a drift in clock speed affects both.
        rounds = [[measure_microseconds(c, case) for c in commands] for _ in range(ROUND_COUNT)]
        version_us, library_us = map(median, zip(*rounds, strict=True))
        is_within_limit.append(library_us - version_us <= max(0.05 * version_us, 3))
        cells = f"`{version}`", case, f"{version_us:.1f}", f"{library_us:.1f}"
        difference = f"{library_us - version_us:+.1f} ({library_us / version_us - 1:+.1%})"
        print("|", " | ".join([*cells, difference, "yes" if is_within_limit[-1] else "NO"]), "|")
    return all(is_within_limit)


def main() -> int:
    devices = sys.argv[1:] or list(CASES)
    if not set(devices) <= set(CASES):
        sys.exit(__doc__)
    listing = subprocess.check_output(["make", "--no-print-directory", "list"], text=True)
    buildable = {line.split("\t")[0] for line in listing.splitlines() if line.endswith("\t")}
    versions = [(device, name) for device in devices for name in CASES[device] if name in buildable]
    targets = [LIBRARY_VERSION, *(BUILD / name for _, name in versions)]
    subprocess.run(["make", "--no-print-directory", *targets], check=True, stdout=sys.stderr)
    print("| version | case | version, µs | library, µs | difference | within 5% or 3 µs |")
    print("| :-- | :-- | --: | --: | --: | :-- |")
    has_passed = True
    for device, version in versions:
        try:
            has_passed &= compare_version(device, version, CASES[device][version])
        except subprocess.CalledProcessError as error:
            print(error.stderr, end="", file=sys.stderr)
            has_passed &= error.returncode == EXIT_SKIPPED
    return 0 if has_passed else 1


if __name__ == "__main__":
    sys.exit(main())
