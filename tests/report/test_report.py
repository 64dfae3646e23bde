import csv

import numpy as np
import pytest
from helpers import rows_for, small_cnn
from reports import GROUPS, MARKUP, span_report

from spacy_fairtrain.storage.files import read_csv, write_csv


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    return span_report(tmp_path_factory.mktemp("report"), ["PER", "LOC", MARKUP], GROUPS, 70)


def test_names_stay_text_in_figures_and_tables(report):
    assert "$5 &amp; $6_%" in (report.parent / "figures/groups.svg").read_text("utf-8")
    assert (report.parent / "figures/ratios.pdf").read_bytes().startswith(b"%PDF")
    assert r"\$5 \& \$6\_\%" in (report.parent / "table.tex").read_text("utf-8")
    assert r"\<img" in (report.parent / "table.md").read_text("utf-8")
    for path in report.parent.glob("*.csv"):
        assert path.read_bytes().startswith(b"\xef\xbb\xbf")
        with path.open(encoding="utf-8-sig", newline="") as stream:
            assert not any(cell.startswith("=") for row in csv.reader(stream) for cell in row)


def test_the_guard_against_formulas_comes_off_again(tmp_path):
    cells = ["=1", "'=1", "-x", "@a", "\tb", "'tis", " +1"]
    write_csv(tmp_path / "a.csv", ["text", "number"], [(cell, -1.5) for cell in cells])
    assert read_csv(tmp_path / "a.csv") == [{"text": cell, "number": "-1.5"} for cell in cells]


@pytest.mark.slow
def test_thirty_labels_and_twenty_groups_stay_under_five_megabytes(tmp_path):
    labels = [f"a rather long label {n}" for n in range(30)]
    report = span_report(tmp_path, labels, GROUPS + [f"group {n}" for n in range(13)], 600)
    assert report.stat().st_size < 5e6


def test_the_report_is_true_to_the_run(project):
    settings = small_cnn("textcat", 3, select="dev_loss", oversample="ocr")
    project.corpus("textcat", rows_for("textcat", 60), training=settings, credit="A & B").run(
        seed=3
    )
    project.run("report", seed=3)
    page = (project.output / "report.html").read_text("utf-8")
    rows = project.read("overall.csv")
    assert f"accuracy is {float(rows[0]['value']):.2f}" in page
    for words in (
        "seed 3",
        "the lowest loss",
        "oversampled by ocr",
        "A &amp; B",
        "model-best (step",
    ):
        assert words in page
    confidence = [float(row["confidence"]) for row in project.read("errors.csv")]
    assert len(confidence) > 1 and np.all(np.diff(confidence) <= 0)
