"""The report as a reader uses it, in Chromium and in Firefox."""

import io
import re
import xml.etree.ElementTree as ET

import numpy as np
import pandas as pd
import pypdfium2
import pytest
from browsers import CUT_OFF, PHONE, TYPE_SIZES, as_printed, pasted, unfold
from lxml import html
from matplotlib.image import imread
from reports import GROUPS, MARKUP, span_report

from spacy_fairtrain.cli import main
from spacy_fairtrain.report.facts import Facts
from spacy_fairtrain.report.page import write_report

pytestmark = pytest.mark.slow
# What no browser's own ways bear on is tried in one.
once = pytest.mark.parametrize("browser", ["chromium"], indirect=True)


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    labels = ["PER", "LOC", MARKUP, *(f"a long label {n}" for n in range(8))]
    return span_report(tmp_path_factory.mktemp("report"), labels, GROUPS, 140)


@pytest.fixture(scope="module")
def counts(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("counts"), np.random.default_rng(0)
    texts = pd.DataFrame({"year": random.integers(1800, 1900, 900), "place": GROUPS[:3] * 300})
    texts["said"] = random.choice(["letter", "sermon"], 900)
    texts["gold"] = texts["said"].where(texts.index % 7 > 0, "letter").where(texts.index < 300)
    texts.to_csv(folder / "texts.csv", index=False)
    options = ["--predicted=said", "--gold=gold", "--group=year", "--group=place"]
    main(["count", str(folder / "texts.csv"), *options, f"--output={folder / 'out'}"])
    return folder / "out/counts.html"


def number(page, selector):
    return int(page.inner_text(selector).replace(",", ""))


def wrong_in_table(page, caption, row, column):
    """Read "3 of 5" from the cell of a table on the page, and return the other 2."""
    table = page.locator("table", has=page.locator("caption", has_text=caption)).first
    titles = table.locator("thead th").all_text_contents()
    cells = table.locator("tr", has=page.get_by_text(row, exact=True)).locator("th, td")
    right, total = re.search(
        r"\](\d+) of (\d+)", cells.nth(titles.index(column)).text_content()
    ).groups()
    return int(total) - int(right)


def exhibit(page, caption):
    """Find a table by its caption, and open the folds around it."""
    found = page.locator(".exhibit", has=page.locator("caption", has_text=caption)).first
    found.evaluate("(x) => { while ((x = x.parentElement.closest('details'))) x.open = true; }")
    return found


@once
@pytest.mark.parametrize(("field", "group"), [("place", "北京"), ("year", "1825–1849")])
def test_filtered_counts_are_those_of_the_tables(opened, report, field, group):
    page = opened(report, fragment="#errors")
    caption = f"Scores by {field}, for PER, counted per span"
    page.locator(".filters label", has_text=field).locator("select").select_option(label=group)
    page.select_option("#filter-gold", label="PER")
    assert number(page, "#count") == wrong_in_table(page, caption, group, "recall") > 0
    page.select_option("#filter-gold", label="all")
    page.select_option("#filter-predicted", label="PER")
    assert number(page, "#answers") == wrong_in_table(page, caption, group, "precision")
    assert number(page, "#count") > number(page, "#answers")


@once
def test_a_pair_of_labels_is_counted_as_in_the_confusion_matrix_too(opened, report):
    page = opened(report, fragment="#errors")
    page.select_option("#filter-gold", label="LOC")
    page.select_option("#filter-predicted", label="PER")
    matrix = pd.read_csv(report.parent / "confusion.csv").set_index(["gold", "predicted"])
    assert number(page, "#count") > number(page, "#confusions") == matrix["count"]["LOC", "PER"]
    page.select_option("#filter-kind", label="wrong label")
    assert number(page, "#count") == matrix["count"]["LOC", "PER"]


def test_every_error_can_be_reached_by_keyboard(opened, report):
    page, errors = opened(report), pd.read_csv(report.parent / "errors.csv")
    page.press("nav a[href='#errors']", "Enter")
    assert number(page, "#count") == len(errors) > 400 and not page.locator("#sampled").count()
    page.focus("#filter-predicted")
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowDown")
    wanted, seen = errors[errors["kind"] == "false_hit"], []
    for _ in range(-(-len(wanted) // 20)):
        seen += page.locator("#mistakes li > small bdi:first-child").all_inner_texts()
        for key in ("Tab", "Tab", "Tab", "Enter"):  # Previous, Page, Next
            page.keyboard.press(key)
        assert page.evaluate("document.activeElement.id") == "tally"
    assert seen == list(wanted["document"]) and len(seen) > 100
    assert page.inner_text("h1") == MARKUP and page.locator("img").count() == 0


@once
def test_of_a_hundred_thousand_errors_a_sample_is_held_and_the_counts_stay_true(
    opened, report, tmp_path
):
    facts = Facts.from_disk(report.parent, "many")
    copies = 100_000 // len(facts.mistakes) + 1
    rare = facts.mistakes[-1] | {"group: place": "Thule"}
    facts.mistakes = [*facts.mistakes * copies, rare]
    large = write_report(facts, tmp_path)
    page = opened(large, fragment="#errors")
    assert large.stat().st_size < 15e6 and "this page holds" in page.inner_text("#sampled")
    assert number(page, "#count") == len(facts.mistakes)
    page.select_option("#filter-gold", label="LOC")
    assert number(page, "#count") == sum(row["gold_label"] == "LOC" for row in facts.mistakes)
    assert "of which this page holds" in page.inner_text("#tally")
    page.select_option("#filter-gold", label="all")
    page.select_option("#filter-group-1", label="Thule")
    assert page.locator("#mistakes li").count() == 1


def test_figures_and_tables_are_saved_with_a_caption(browser, opened, report):
    def saved(exhibit, form):
        name, data = browser.saved(exhibit.get_by_role("button", name=form))
        assert re.fullmatch(r"script-img-src[\w-]+_[0-9a-f]{6}\.(svg|png|csv|tex)", name)
        return data

    page = opened(report)
    for kind, forms in (("figure", 3), (".exhibit:has(table)", 2)):
        assert page.locator(f"{kind} [data-save]").count() == forms * page.locator(kind).count() > 0
    assert page.locator("table").count() == page.locator(".exhibit table").count()

    figure = page.locator("figure").first
    svg = ET.fromstring(saved(figure, "SVG"))
    text = " ".join(" ".join(svg.itertext()).split())
    assert " ".join(figure.locator("figcaption").inner_text().split()) in text
    assert "140 books" in text and "By year: the reference group is 1800–1824" in text
    pixels = imread(io.BytesIO(saved(figure, "PNG")))
    width, height = map(float, svg.get("viewBox").split()[2:])
    assert pixels.shape[:2] == pytest.approx((height * 300 / 72, width * 300 / 72), abs=1)
    assert pixels[-120:, :, :3].min() < 0.2 and pixels[..., 3].mean() > 0.99  # ink, and no holes

    table = exhibit(page, "Scores by place")
    data = pd.read_csv(io.BytesIO(saved(table, "CSV")))
    rates = pd.read_csv(report.parent / "rates.csv").merge(data, on=list(data.columns[:4]))
    assert len(rates) == len(data) and list(rates["low_x"]) == list(rates["low_y"])
    assert "'=1+1" in set(data["group"]) and "140 books" in data["caption"][0]
    latex = saved(table, "LaTeX").decode()
    assert r"\$5 \& \$6\_\%" in latex and re.search(r"\\caption\{Scores by place.*140 books", latex)


def test_a_table_is_copied_as_it_looks(opened, report):
    page = opened(report)
    table = exhibit(page, "Ratios by place, for PER")
    table.get_by_role("button", name="Copy for Word").press("Enter")
    table.get_by_text("Copied").wait_for()
    shown = html.fromstring(table.locator("table").evaluate("(table) => table.outerHTML"))
    markup, text = pasted(page)
    copied = html.fromstring(f"<div>{markup}</div>")

    def rows(table):
        return [["".join(cell.text_content().split()) for cell in row] for row in table.iter("tr")]

    assert rows(copied) == [[row[0], *row[2:]] for row in rows(shown)]  # all but the drawing
    assert "140 books" in copied.find(".//p").text and not copied.findall(".//img")
    caption, header, *lines = text.splitlines()
    assert "The reference group is" in caption and header.startswith("place\tratio\tverdict")
    assert any(re.match(r"'=1\+1\t[\d.]+ \[.*\t[\d.]+ 20 books\t", line) for line in lines)


def test_the_methods_are_copied_with_their_references(opened, report):
    page = opened(report, fragment="#methods")
    page.get_by_role("button", name="Copy the methods").press("Enter")
    page.get_by_text("Copied").first.wait_for()
    text, *references = pasted(page)[1].split("\n\n")
    cited = re.findall(r"\((?:compare )?([A-Z][a-z]+)[a-zA-Z .]* (\d{4})\)", text)
    assert sorted(cited) == [re.match(r"(\w+).*?\((\d{4})\)", each).groups() for each in references]
    assert len(cited) > 4


def test_the_page_opens_on_the_four_answers_and_links_open_the_rest(opened, report):
    page = opened(report)
    boxes = [each.bounding_box() for each in page.locator(".answers h2").all()]
    assert len(boxes) == 4 and max(box["y"] + box["height"] for box in boxes) < 720
    assert "finds and labels" in page.inner_text("header")
    assert "F-score: recall and precision in one" in page.inner_text(".answers")
    assert not page.locator("table:visible").count()
    for _ in range(2):  # the second time, the address does not change
        page.click("nav a[href='#scores']")
        assert page.locator("#scores table").first.is_visible()
        page.click("#scores > summary")
    page = opened(report, fragment="#trends")
    assert 0 <= round(page.locator("#trends").bounding_box()["y"]) < 700


def test_on_a_phone_all_can_be_read_and_the_menu_reached(opened, report):
    page = opened(report, **PHONE)
    unfold(page)
    assert page.locator(".stacked").count() > 20 and page.evaluate(CUT_OFF) == []
    sizes = page.evaluate(TYPE_SIZES)
    assert len(sizes) > 100 and min(sizes) >= 9
    cell = page.locator(".stacked td[data-title=recall]").first
    assert cell.evaluate("(cell) => getComputedStyle(cell, '::before').content") != "none"
    page.locator("#tally").scroll_into_view_if_needed()
    page.click(".to-menu")
    assert page.evaluate("[scrollY, document.activeElement.localName]") == [0, "nav"]


@once
def test_without_scripts_the_sections_open_and_show_errors(browser, report):
    page = browser.context.browser.new_page(java_script_enabled=False)
    page.goto(report.as_uri())
    page.click("#errors > summary")
    assert page.locator("#mistakes li:visible").count() and not page.is_visible(".filters")
    page.close()


def test_print_unfolds_everything_and_cuts_nothing_off(opened, report):
    page = opened(report)
    folded = page.locator("details:not([open])").count()
    as_printed(page)
    assert page.locator("table:visible").count() == page.locator("table").count()
    assert page.evaluate(CUT_OFF) == [] and not page.locator("button:visible").count()
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert page.locator("details:not([open])").count() == folded > 20


def test_the_browsers_own_print_has_the_folded_parts(opened, tmp_path):
    page = opened(span_report(tmp_path, ["PER", "LOC"], ["here"], 8))
    sheets = pypdfium2.PdfDocument(page.pdf())
    text = " ".join(" ".join(each.get_textpage().get_text_range() for each in sheets).split())
    assert "Confusion matrix: a row" in text and "counted per token" in text
    assert "Save as" not in text


def test_the_page_of_counts_works_too(browser, opened, counts):
    page = opened(counts, **PHONE)
    unfold(page)
    assert page.evaluate(CUT_OFF) == [] and min(page.evaluate(TYPE_SIZES)) >= 9
    name, data = browser.saved(page.locator("figure").first.get_by_role("button", name="CSV"))
    assert name.endswith(".csv") and "corrected_rate" in pd.read_csv(io.BytesIO(data))
    page.get_by_role("button", name="Copy for Word").first.press("Enter")
    assert "\tuncorrected\tcorrected" in pasted(page)[1]
