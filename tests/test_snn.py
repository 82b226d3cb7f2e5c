"""The spiking CNN with generated weights and data, its handling of bad files, and its trainer."""

import gzip
import re
import shutil

import numpy as np
import pytest

from programs import BUILD, ROOT, get_executable, list_versions, read_csv, run_command, run_program
from snn_files import (
    LAYERS,
    MAIN,
    TEMPLATE,
    classify_images,
    encode_idx,
    write_data_set,
    write_weights,
)

TEMPLATE_VERSIONS = ("snn/cpu", "snn/omp", "snn/gpu_naive")


def run_inference(name, directory, *options, expected_code=0):
    """Runs a version on the weights and the test set in `directory`."""
    paths = (directory / "weights", "--data", directory, "--predictions", directory / "classes.txt")
    return run_program(name, *paths, *options, "--max-seconds", "1e-9", expected_code=expected_code)


def read_predictions(directory):
    return np.loadtxt(directory / "classes.txt", int)


@pytest.mark.parametrize("name", list_versions("snn/"))
@pytest.mark.parametrize(("shapes", "step_count"), [(MAIN, 2), (MAIN, 5), (TEMPLATE, 8)])
def test_agrees_with_numpy_on_random_weights(name, shapes, step_count, tmp_path):
    get_executable(name)
    images, labels = write_data_set(tmp_path, "t10k", 203, is_gzipped=step_count == 2)
    layers = write_weights(tmp_path / "weights", shapes)
    if shapes == TEMPLATE and name not in TEMPLATE_VERSIONS:
        assert "template" in run_inference(name, tmp_path, expected_code=77).stderr
        return
    if name == "snn/gpu_wmma":
        layers[2:] = [(w.astype(np.float16).astype(float), b) for w, b in layers[2:]]
    completed = run_inference(name, tmp_path, *(["--steps", 5] if step_count == 5 else []))
    actual = read_predictions(tmp_path)
    expected, is_clear = classify_images(layers, images, step_count)
    assert is_clear.sum() > 20 and len(set(expected)) > 2
    np.testing.assert_array_equal(actual[is_clear], expected[is_clear])
    assert re.fullmatch(rf"\d+\.\d{{4}}:{np.mean(actual == labels):.4f}\n", completed.stdout)


@pytest.mark.parametrize("name", ["snn/omp", "snn/gpu_fused"])
def test_is_correct_when_neurons_differ_greatly_in_scale(name, tmp_path):
    images, _ = write_data_set(tmp_path, "t10k", 500)
    expected, is_clear = classify_images(
        write_weights(tmp_path / "weights", MAIN, scale_exponent=6), images, 2
    )
    run_inference(name, tmp_path)
    actual = read_predictions(tmp_path)
    assert is_clear.sum() > 100
    np.testing.assert_array_equal(actual[is_clear], expected[is_clear])


def test_the_committed_weights_reach_the_target_accuracy(tmp_path):
    run_program("snn/omp", "--profile", "--csv", tmp_path / "rows.csv")
    [row] = read_csv(tmp_path / "rows.csv")
    confusion = np.array([line.split() for line in row["confusion"].split(";")], int)
    assert (row["case"], list(confusion.sum(1))) == ("10000", [1000] * 10)
    assert float(row["accuracy"]) == confusion.trace() / 10000 >= 0.905
    assert (
        "other columns"
        in run_program("reduce/cpu", 5, "--csv", tmp_path / "rows.csv", expected_code=2).stderr
    )


@pytest.mark.parametrize("weights", ["weights", "a/b/weights"])
def test_finds_the_data_set_relative_to_the_weights(weights, tmp_path):
    write_data_set(tmp_path / "course/data/FashionMNIST/raw", "t10k", 7)
    write_weights(tmp_path / "course" / weights, MAIN)
    completed = run_command(
        get_executable("snn/cpu"), f"course/{weights}", "--profile", cwd=tmp_path
    )
    assert "snn/cpu 7: ok" in completed.stdout


def test_the_seed_does_not_change_the_image_order(tmp_path):
    write_data_set(tmp_path, "t10k", 50)
    write_weights(tmp_path / "weights", MAIN)
    run_inference("snn/cpu", tmp_path)
    expected = read_predictions(tmp_path)
    run_inference("snn/cpu", tmp_path, "--seed", 7)
    np.testing.assert_array_equal(read_predictions(tmp_path), expected)


@pytest.mark.parametrize("file_name", ["fc3.bias.txt", "t10k-labels-idx1-ubyte"])
def test_predictions_do_not_overwrite_an_input_file(file_name, tmp_path):
    write_weights(tmp_path, MAIN)
    write_data_set(tmp_path, "t10k", 5)
    options = ("--data", tmp_path, "--predictions", tmp_path / file_name)
    assert "would overwrite" in run_program("snn/cpu", tmp_path, *options, expected_code=2).stderr


def edit_lines(edit):
    return lambda content: b"\n".join(edit(content.split()))


IMAGES_FILE, LABELS_FILE = "t10k-images-idx3-ubyte", "t10k-labels-idx1-ubyte"
MALFORMED_FILES = [
    ("weights/fc2.bias.txt", None, "not found; expected ten files"),
    ("weights/fc1.weight.txt", edit_lines(lambda lines: lines[:-1]), "expected 32768 numbers"),
    ("weights/conv1.bias.txt", edit_lines(lambda lines: lines[:6]), "expected 10 numbers"),
    ("weights/fc3.bias.txt", edit_lines(lambda lines: [b"x", *lines[1:]]), "expected 10 numbers"),
    ("weights/fc3.bias.txt", edit_lines(lambda lines: [*lines[:4], b"1.x", *lines[5:]]), "line 5"),
    (
        "weights/fc3.bias.txt",
        edit_lines(lambda lines: [*lines[:4], b"nan", *lines[5:]]),
        "number 5 is NaN",
    ),
    ("weights/fc3.bias.txt", lambda _: b"0,25\n" * 10, "decimal commas"),
    ("weights/fc3.weight.txt", lambda _: (b"0.5 " * 10 + b"\n") * 32, "32 lines of 10"),
    (IMAGES_FILE, None, "not found"),
    (IMAGES_FILE, lambda content: b"\x00\x00\x08\x01" + content[4:], "expected 0x00000803"),
    (IMAGES_FILE, lambda content: content[:10], "expected an IDX header"),
    (IMAGES_FILE, lambda content: content[:-1], "truncated"),
    (IMAGES_FILE, lambda content: content + b"\0", "too long"),
    (IMAGES_FILE, lambda content: gzip.compress(content)[:-20], "incomplete gzip"),
    (IMAGES_FILE, lambda content: content[:4] + b"\xff" * 4 + content[8:], "declares 4294967295"),
    (IMAGES_FILE, lambda _: encode_idx(np.zeros((5, 32, 32), np.uint8)), "32x32; expected 28x28"),
    (LABELS_FILE, None, "not found"),
    (LABELS_FILE, lambda _: encode_idx(np.zeros(4, np.uint8)), "4 labels; expected 5"),
    (LABELS_FILE, lambda content: content[:-1] + b"\x0a", "label 5 is 10"),
]


@pytest.mark.parametrize(("file_name", "edit", "expected_message"), MALFORMED_FILES)
def test_the_error_for_a_malformed_file_names_the_file_and_the_defect(
    file_name, edit, expected_message, tmp_path
):
    write_data_set(tmp_path, "t10k", 5)
    shutil.copytree(ROOT / "data/weights", tmp_path / "weights")
    path = tmp_path / file_name
    path.write_bytes(edit(path.read_bytes())) if edit else path.unlink()
    completed = run_inference("snn/cpu", tmp_path, expected_code=2)
    assert file_name in completed.stderr and expected_message in completed.stderr
    assert (completed.stdout, completed.stderr.count("\n")) == ("", 1)
    assert not (tmp_path / "classes.txt").exists()


def test_backpropagation_agrees_with_a_double_precision_gradient():
    get_executable("tools/snn-train")
    errors = [float(line) for line in run_command(BUILD / "tests/gpu/snn_gradient").stdout.split()]
    assert len(errors) == 15  # the loss, and 14 arrays of parameters
    assert all(error < 2e-5 for error in errors), errors


def test_training_converges_is_deterministic_and_writes_the_best_epoch(tmp_path):
    images, labels = write_data_set(tmp_path, "train", 6000)
    for directory, seed in ("weights", 3), ("same_seed", 3), ("other_seed", 4):
        options = ("--data", tmp_path, "--epochs", 20, "--seed", seed)
        assert (
            "epoch 20 of 20"
            in run_program("tools/snn-train", tmp_path / directory, *options).stdout
        )
    first, same_seed, other_seed = (
        [(tmp_path / directory / f"{layer}.weight.txt").read_bytes() for layer in LAYERS]
        for directory in ("weights", "same_seed", "other_seed")
    )
    assert first == same_seed != other_seed

    (tmp_path / IMAGES_FILE).write_bytes(encode_idx(images[-500:]))
    (tmp_path / LABELS_FILE).write_bytes(encode_idx(labels[-500:]))
    curve = read_csv(tmp_path / "weights/training.csv")
    best_accuracy = max(float(epoch["validation_accuracy"]) for epoch in curve)
    run_inference("snn/gpu_fused", tmp_path)
    actual = read_predictions(tmp_path)
    assert np.mean(actual == labels[-500:]) == best_accuracy > 0.9


def test_training_does_not_overwrite_existing_weights(tmp_path):
    (tmp_path / "fc2.bias.txt").write_text("existing")
    assert "--overwrite" in run_program("tools/snn-train", tmp_path, expected_code=2).stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["existing"]
