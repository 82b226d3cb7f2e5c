"""The spiking CNN: accuracy, the effect of PTX and float16, and the training curve."""

import csv

from ladder.family import Family, Result, format_number
from ladder.report import charts
from ladder.report.page import Page, format_code, format_markup
from ladder.report.sections import format_comparison
from ladder.results import ROOT, ResultsFileError

POSITION = 4
TITLE = "Spiking CNN"
INTRODUCTION = (
    "Classifying FashionMNIST test images (Zalando Research) with a spiking network of 39,070 "
    "parameters, over two time steps. The error is the fraction of images that are not near a tie "
    "and still differ from a double-precision reference."
)
CLASS_NAMES = (
    "T-shirt",
    "trouser",
    "pullover",
    "dress",
    "coat",
    "sandal",
    "shirt",
    "sneaker",
    "bag",
    "ankle boot",
)
TRAINING_LOG = ROOT / "data/weights/training.csv"
SUMMARY_CASE = "10000"


def count_operations_and_bytes(sizes: list[int]) -> tuple[float, float]:
    conv1_multiply_adds, multiply_adds_per_step, time_step_count = 144_000, 60_224, 2
    multiply_adds = conv1_multiply_adds + time_step_count * multiply_adds_per_step
    return 2 * sizes[0] * multiply_adds, sizes[0] * (28 * 28 + 1)


def get_accuracy(result: Result) -> float:
    cell = result.row.metrics.get("accuracy") or "0"
    try:
        return float(cell)
    except ValueError as error:
        message = f"snn.csv: the accuracy of {result.version} must be a number, got {cell!r}"
        raise ResultsFileError(message) from error


def add_accuracy_table(page: Page, family: Family, scored_results: list[Result]) -> None:
    page.add_heading(3, "Time and accuracy")
    rows = [
        [
            format_code(r.version),
            r.kernel_time.format_median(),
            r.total_time.format_median(),
            f"{get_accuracy(r):.4f}",
        ]
        for r in scored_results
    ]
    page.add_table(["version", "kernel ms", "host to host ms", "test accuracy"], rows)
    fp32_result = family.find_result("gpu_fused_layers")
    fp16_result = family.find_result("gpu_wmma")
    findings = [
        format_markup("Inline PTX. {}", line)
        for line in format_comparison(family.find_result("gpu_ptx"), fp32_result)
    ]
    for line in format_comparison(fp16_result, fp32_result):
        accuracies = (f"{get_accuracy(r):.4f}" for r in (fp16_result, fp32_result) if r)
        findings.append(
            format_markup(
                "Tensor cores. {} With float16 weights the accuracy is {}, against {}.",
                line,
                *accuracies,
            )
        )
    if upload_gb_s := family.get_peak_throughput("upload_gb_s"):
        upload_ms = scored_results[0].row.case_sizes[0] * 28 * 28 / upload_gb_s / 1e6
        findings.append(
            format_markup(
                "At the measured rate, the upload alone takes {} ms.", format_number(upload_ms)
            )
        )
    page.add_bullets(findings)


def add_confusion_matrix(page: Page, result: Result) -> None:
    cells = result.row.metrics.get("confusion", "").replace(";", " ").split()
    class_count = len(CLASS_NAMES)
    if len(cells) != class_count * class_count or not all(map(str.isdecimal, cells)):
        return
    counts = [
        [int(cell) for cell in cells[i * class_count : (i + 1) * class_count]]
        for i in range(class_count)
    ]
    page.add_heading(3, "Confusion matrix")
    figure, [axes] = charts.create_panels(1, 1, 7)
    max_count = max(map(max, counts))
    axes.imshow([[count**0.5 for count in row] for row in counts], cmap="Blues", aspect="auto")
    for y, row in enumerate(counts):
        for x, count in enumerate(row):
            colour = "white" if count > max_count / 3 else "black"
            axes.text(x, y, str(count or ""), ha="center", va="center", color=colour)
    axes.set_xticks(range(class_count), CLASS_NAMES)
    axes.set_yticks(range(class_count), CLASS_NAMES)
    axes.set(xlabel=f"class that {result.version} gave, images", ylabel="true class")
    page.add_chart("snn-confusion", "The confusion matrix", figure)


def add_training_curve(page: Page) -> None:
    if not TRAINING_LOG.exists():
        return
    with TRAINING_LOG.open(newline="") as file:
        epochs = [{name: float(cell) for name, cell in row.items()} for row in csv.DictReader(file)]
    page.add_heading(3, "Training curve")
    figure, (loss_axes, accuracy_axes) = charts.create_panels(1, 2, 4.2)
    epoch_numbers = [epoch["epoch"] for epoch in epochs]
    loss_axes.plot(epoch_numbers, [epoch["loss"] for epoch in epochs], color=charts.COLOURS[0])
    loss_axes.set(xlabel="epoch", ylabel="training loss, nats an image")
    lines = {"validation_accuracy": ("validation", 12), "accuracy": ("training, augmented", 0)}
    for column, (label, colour_index) in lines.items():
        values = [100 * epoch[column] for epoch in epochs]
        accuracy_axes.plot(
            epoch_numbers, values, color=charts.COLOURS[colour_index], label=label, linewidth=1
        )
    accuracy_axes.set(xlabel="epoch", ylabel="accuracy, %")
    accuracy_axes.legend(frameon=False, loc="lower right")
    page.add_chart("snn-training", "Loss and accuracy against epochs", figure)
    best = max(reversed(epochs), key=lambda epoch: epoch["validation_accuracy"])
    page.add_paragraph(
        "From `data/weights/training.csv`, not from this run: {} epochs took {} s. The weights are "
        "those of epoch {}, which has the highest validation accuracy, {}.",
        str(len(epochs)),
        format_number(epochs[-1]["seconds"]),
        f"{best['epoch']:.0f}",
        f"{best['validation_accuracy']:.4f}",
    )


def add_sections(page: Page, family: Family) -> None:
    scored_results = [
        r for r in family.get_case_results(family.headline_case) if r.row.metrics.get("accuracy")
    ]
    if scored_results:
        add_accuracy_table(page, family, scored_results)
        add_confusion_matrix(page, max(scored_results, key=lambda result: result.rate))
    add_training_curve(page)
