import csv
import random
import shutil

import numpy as np
import pytest
from helpers import rows_for, small_cnn, span_example

from spacy_fairtrain.corpus.settings import CorpusFile
from spacy_fairtrain.evaluation.held_out import HeldOut
from spacy_fairtrain.evaluation.scoring import evaluate
from spacy_fairtrain.files import read_csv, write_csv
from spacy_fairtrain.report.facts import Facts
from spacy_fairtrain.report.page import write_report

MARKUP = "<img src=x onerror=alert(1)>"
GROUPS = [MARKUP, "$5 & $6_%", "=1+1", "Ἀθῆναι", "القاهرة", "北京", "a very long name " * 9]


def span_report(folder, labels, groups, texts):
    rng, examples = random.Random(0), []
    for number in range(texts):
        gold = [(at, at + 1, rng.choice(labels)) for at in range(0, 20, 2)]
        predicted = [(a, b, rng.choice([label] * 20 + labels[:3])) for a, b, label in gold[1:]]
        examples.append(span_example(gold, predicted, place=groups[number % len(groups)]))
        examples[-1].reference.user_data |= {"id": MARKUP, "unit": str(number)}
    corpus = CorpusFile(source="", task="ner", groups=["place"])
    evaluate([HeldOut(examples, [])], corpus, "book").to_disk(folder)
    return write_report(Facts.from_disk(folder, MARKUP), folder)


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    return span_report(tmp_path_factory.mktemp("report"), ["PER", "LOC", MARKUP], GROUPS, 70)


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("google-chrome")
    if not path:
        pytest.skip("Chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


def opened(browser, report, **options):
    page, trouble = browser.new_page(**options), []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(str(error)))
    page.on(
        "request", lambda request: request.url == report.as_uri() or trouble.append(request.url)
    )
    page.goto(report.as_uri())
    return page, trouble


def test_filters_work_by_keyboard_with_no_error_or_request(browser, report):
    page, trouble = opened(browser, report)
    rows, shown = read_csv(report.parent / "errors.csv"), page.locator("#mistakes li:visible")
    assert shown.count() == len(rows)
    page.select_option("#filter-group", label="place = 北京")
    page.select_option("#filter-label", label="PER")
    rows = [
        row
        for row in rows
        if row["group: place"] == "北京" and "PER" in (row["gold_label"], row["predicted_label"])
    ]
    assert shown.count() == len(rows)
    page.focus("#filter-group")
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowDown")
    missed = sum(row["kind"] == "untagged" for row in rows)
    assert 0 < shown.count() == missed == int(page.inner_text("#shown")) < len(rows)
    assert page.inner_text("h1") == MARKUP and page.locator("img").count() == 0
    assert trouble == []


def test_the_page_reads_on_a_phone_without_javascript(browser, report):
    phone = {"viewport": {"width": 360, "height": 700}}
    page, _ = opened(browser, report, java_script_enabled=False, **phone)
    assert page.locator("#mistakes li:visible").count() and not page.is_visible(".filters")
    page, _ = opened(browser, report, **phone)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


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
