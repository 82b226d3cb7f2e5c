"""End-to-end tests of numbers in text files that may be labels."""

import numpy as np
import pytest

from entropy_filter import TOOL
from programs import run_program
from snn_files import MAIN, classify_images, write_data_set, write_weights


def run_reduce(path, expected_code=0):
    return run_program(
        "reduce/cpu", "--input", path, "--print", "--profile", expected_code=expected_code
    )


@pytest.mark.parametrize(
    ("text", "expected_sum"),
    [
        ("0\n5.5\n6.5\n", 12),
        ("0 1 2\n7.5 8.5 12.5\n", 31.5),
        ("0\t1.5\n1\t2.5\n2\t3.5\n", 10.5),
        ("3\n10.5\n20.5\n30.5\n", 64.5),
        ("2 2\n1.5 2.5\n3.5 4.5\n", 16),
    ],
)
def test_a_label_beside_decimals_is_rejected_until_marked_as_a_value(text, expected_sum, tmp_path):
    path = tmp_path / "in.txt"
    path.write_text(text)
    message = run_reduce(path, expected_code=2).stderr
    assert "in.txt: line 1, column 1: " in message
    assert f"write {text[0]}.0" in message
    path.write_text(f"{text[0]}.0{text[1:]}")
    assert float(run_reduce(path).stdout) == expected_sum


def test_a_label_among_integers_is_reported_in_the_summary(tmp_path):
    (tmp_path / "keys.txt").write_text("3\n9\n7\n8\n")
    process = run_program("sort/cpu", "--input", tmp_path / "keys.txt", "--print", "--profile")
    assert process.stdout.split() == ["3", "7", "8", "9"]
    assert "read line 1 as values, not as the count" in process.stderr


def test_local_entropy_output_that_starts_with_zero_round_trips(tmp_path):
    np.save(tmp_path / "in.npy", np.array([[1], [1], [2], [3]], np.uint8))
    run_program(TOOL, tmp_path / "in.npy", tmp_path / "out.txt", "--window", 3)
    assert (tmp_path / "out.txt").read_text().startswith("0.0\n0.918")
    expected_sum = (np.log2(3) - 2 / 3) + np.log2(3) + 1
    assert float(run_reduce(tmp_path / "out.txt").stdout) == pytest.approx(expected_sum, abs=1e-4)


@pytest.mark.parametrize("first_bias", [0, 9], ids=["column_number", "count"])
def test_weights_that_resemble_a_label_load_as_values(first_bias, tmp_path):
    images, _ = write_data_set(tmp_path, "t10k", 50)
    layers = write_weights(tmp_path / "weights", MAIN)
    biases = layers[4][1]
    biases += first_bias - biases[0]
    biases[0] = first_bias
    np.savetxt(tmp_path / "weights/fc3.bias.txt", biases, "%.9g")
    options = ("--data", tmp_path, "--predictions", tmp_path / "classes.txt", "--profile")
    run_program("snn/cpu", tmp_path / "weights", *options)
    expected, is_clear = classify_images(layers, images, 2)
    assert is_clear.sum() > 10
    actual = np.loadtxt(tmp_path / "classes.txt", int)
    np.testing.assert_array_equal(actual[is_clear], expected[is_clear])
