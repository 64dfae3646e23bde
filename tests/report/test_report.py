import csv
import io
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from helpers import rows_for, small_cnn
from lxml import html
from reports import GROUPS, MARKUP, span_report

from spacy_fairtrain.cli import main
from spacy_fairtrain.report.elements import Table
from spacy_fairtrain.report.excerpts import Excerpts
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


def saved(report, part):
    """Return what each table or figure saves in one format, by its file's name."""
    found = html.parse(report).getroot().xpath(f"//template[@data-part='{part}']")
    return {each.getparent().get("data-name"): each.text for each in found}


def test_saved_files_have_the_pages_verdicts_and_names_of_their_own(report):
    names = html.parse(report).getroot().xpath("//@data-name")
    assert len({name.casefold() for name in names}) == len(names) > 30
    assert all(re.fullmatch(r"[\w-]+", name) and len(name.encode()) < 150 for name in names)
    verdicts = []
    for exhibit in (
        html.parse(report).getroot().xpath("//div[div/table[contains(@class,'ratios')]]")
    ):
        data = pd.read_csv(io.StringIO(exhibit.xpath(".//template[@data-part='csv']")[0].text))
        cells = [cell.text for cell in exhibit.xpath(".//td[contains(@class,'words')]")]
        assert sorted(cells) == sorted(data["verdict"])
        verdicts += cells
    assert len(set(verdicts)) > 1


def test_names_that_a_file_system_would_merge_stay_apart():
    names = ["PER", "per", "per?", "x" * 300 + "a", "x" * 300 + "b", "北" * 300, "CON"]
    titles = ["c" * 200 + ": model cnn", "c" * 200 + ": model linear"]
    tables = [Table.plain(name, "", [], []) for name in names]
    files = {each.file_name(title, data) for each in tables for title in titles for data in "12"}
    assert len({name.casefold() for name in files}) == 28
    assert max(len(name.encode()) for name in files) < 150


@pytest.fixture(scope="module")
def of_years(tmp_path_factory):
    """The report on a system that dates poems, and puts those by women 30 years too late."""
    folder, random = tmp_path_factory.mktemp("years"), np.random.default_rng(0)
    poems = pd.DataFrame({"year": random.integers(1600, 1900, 60), "sex": ["f", "m", "m"] * 20})
    poems["guess"] = poems["year"] + random.normal(0, 5, 60) + 30 * (poems["sex"] == "f")
    poems.assign(text="One line,\nand another.").to_csv(folder / "poems.csv", index=False)
    options = ["--gold=year", "--predicted=guess", "--group=sex", "--task=regression"]
    main(["audit", str(folder / "poems.csv"), *options, f"--output={folder / 'out'}"])
    return folder / "out/report.html"


def test_a_saved_difference_is_called_one_and_keeps_the_groups_sizes(of_years):
    (latex,) = (text for name, text in saved(of_years, "latex").items() if "_differences" in name)
    header = latex.split(r"\hline")[1]
    assert "difference" in header and "ratio" not in header
    assert "signed error (years)" in latex and "20 rows" in latex and "40 rows" in latex


@pytest.mark.parametrize(
    ("name", "reference"), [("groups", "m (reference)"), ("ratios", "against m")]
)
def test_a_figure_names_its_reference_its_score_and_its_intervals(of_years, name, reference):
    svg = (of_years.parent / f"figures/{name}.svg").read_text("utf-8")
    text = " ".join(re.findall(r">([^<]+)</text>", svg))
    for words in (reference, "mean absolute error (years)", "95% intervals", "clear gap"):
        assert words in text


def test_a_groups_figure_explains_its_band_where_a_verdict_uses_it(of_years):
    svg = (of_years.parent / "figures/groups.svg").read_text("utf-8")
    text = " ".join(re.findall(r">([^<]+)</text>", svg))
    assert "worse, outside" in text and "The band is 0.8 to 1.25" in text


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on PATH")
def test_saved_latex_compiles_and_fits_the_page(of_years, tmp_path):
    groups = ["$5 & $6_%", "[x]", "Zürich", *(f"county {n}" for n in range(9))]
    spans = span_report(tmp_path, ["PER", "*~^", MARKUP], groups, 60)
    tables = [text for page in (spans, of_years) for text in saved(page, "latex").values()]
    tables += [(page.parent / "table.tex").read_text("utf-8") for page in (spans, of_years)]
    body = "\\clearpage\n".join(tables)
    paper = rf"\documentclass{{article}}\begin{{document}}{body}\end{{document}}"
    (tmp_path / "paper.tex").write_text(paper, "utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, errors="replace")
    assert done.returncode == 0, done.stdout[-1000:]
    assert "continued" in body and "Float too large" not in done.stdout


def test_an_excerpt_passes_over_a_formula_and_a_list_of_names():
    formula = "An inquisition taken for our lord the king before the coroner of the city. " * 3
    causes = ["he fell from a ladder and broke his neck", "she was found drowned in the river"]
    jurors = ["John Reid Sam Scott Tom Petit Will Bart Hugh Gell", "Ann Lee Bob Roe Cy Poe Di Orr"]
    texts = [f"{formula}{cause}. {names}" for cause, names in zip(causes, jurors, strict=True)]
    excerpts = Excerpts(texts, 45)
    assert [cause in excerpts.of(text) for cause, text in zip(causes, texts, strict=True)] == [1, 1]
    assert "Gell" in excerpts.of(texts[0], {"gell"})
    assert excerpts.of(f"{causes[0]}. {formula}").startswith("he fell")


def test_a_text_that_nearly_fits_keeps_its_last_line():
    sonnet = "\n".join(f"line {n} of a poem that has fourteen lines" for n in range(14))
    assert len(sonnet) > 500 and Excerpts([sonnet], 500).of(sonnet) == sonnet
    assert Excerpts([sonnet], 300).of(sonnet).endswith("…")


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
    captions = saved(project.output / "report.html", "caption")
    on_test = {
        name.split("_")[1]: "held-out test set of" in text for name, text in captions.items()
    }
    assert on_test["groups"] and not on_test["split"] and not on_test["losses"]
    confidence = [float(row["confidence"]) for row in project.read("errors.csv")]
    assert len(confidence) > 1 and np.all(np.diff(confidence) <= 0)
