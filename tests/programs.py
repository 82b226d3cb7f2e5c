"""Finds the built programs and runs them as a user would."""

import csv
import os
import subprocess
from functools import cache
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / os.environ.get("LADDER_BUILD", "out")
# Without these, a make started by a test would act as a part of `make test`.
ENVIRONMENT = {k: v for k, v in os.environ.items() if k not in ("MAKEFLAGS", "MAKELEVEL", "MFLAGS")}
VERIFY_ONLY = ("--max-seconds", "1e-9")


def run_command(*command, cwd=ROOT, timeout=900, **variables):
    arguments = [str(argument) for argument in command]
    env = ENVIRONMENT | variables
    return subprocess.run(
        arguments, cwd=cwd, env=env, capture_output=True, text=True, timeout=timeout
    )


@cache
def get_missing_dependencies():
    """By program, why it cannot be built here; empty if it can."""
    listing = run_command("make", "--no-print-directory", "list").stdout
    return dict(line.split("\t") for line in listing.splitlines())


def list_versions(family=""):
    names = [
        name
        for name in get_missing_dependencies()
        if name.startswith(family) and not name.startswith("tools/")
    ]
    assert names
    return names


def is_cuda(name):
    return any((directory / f"{name}.cu").exists() for directory in (ROOT, ROOT / "src"))


@cache
def has_gpu():
    return (
        not get_missing_dependencies()["tools/device-info"]
        and run_command(BUILD / "tools/device-info").returncode == 0
    )


@cache
def has_data_set():
    return run_command(BUILD / "snn/omp", "--images", 1, "--profile").returncode != 77


def get_executable(name, needs_to_run=True):
    """The executable; skips the test if it was not built, or needs a GPU that is not there."""
    if get_missing_dependencies().get(name):
        pytest.skip(get_missing_dependencies()[name])
    if needs_to_run and is_cuda(name) and not has_gpu():
        pytest.skip("no GPU")
    if needs_to_run and name.startswith("snn/") and not has_data_set():
        pytest.skip("no FashionMNIST")
    return BUILD / name


def run_program(name, *arguments, expected_code=0, **variables):
    result = run_command(
        get_executable(name, expected_code not in (2, 77)), *arguments, **variables
    )
    assert result.returncode == expected_code, result.stdout + result.stderr
    return result


def read_csv(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def make_case_options(cases):
    return [argument for case in cases for argument in ("--case", case)]


def assert_all_correct(executable, cases, directory, command_prefix=()):
    """Runs the cases in one process; each must pass verification on both of its inputs."""
    csv_path = directory / "rows.csv"
    result = run_command(
        *command_prefix, executable, *make_case_options(cases), *VERIFY_ONLY, "--csv", csv_path
    )
    assert result.returncode == 0, result.stderr
    assert [row["status"] for row in read_csv(csv_path)] == ["ok"] * len(set(cases)), result.stderr
