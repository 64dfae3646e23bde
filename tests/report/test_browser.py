"""The report as a reader uses it, in Chromium."""

import io
import re
import shutil
import xml.etree.ElementTree as ET
from pathlib import Path

import pandas as pd
import pytest
from matplotlib.image import imread
from reports import GROUPS, MARKUP, span_report

from spacy_fairtrain.report.facts import Facts
from spacy_fairtrain.report.page import write_report

pytestmark = pytest.mark.slow
PHONE = {"viewport": {"width": 340, "height": 700}}
# Lists what lies beyond the page's width, or is clipped by a box that scrolls.
CUT_OFF = """() => [...document.querySelectorAll("body *:not(svg *, .unseen, option)")]
  .filter((each) => each.checkVisibility())
  .filter((each) => each.getBoundingClientRect().right > innerWidth + 1
    || (getComputedStyle(each).overflowX == "auto" && each.scrollWidth > each.clientWidth + 1))
  .map((each) => each.outerHTML.slice(0, 80))"""


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    labels = ["PER", "LOC", MARKUP, *(f"a long label {n}" for n in range(8))]
    return span_report(tmp_path_factory.mktemp("report"), labels, GROUPS, 140)


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("google-chrome")
    if not path:
        pytest.skip("Chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def opened(browser):
    """Open a report. It must log no error, and ask for nothing."""
    pages, trouble = [], []

    def open_page(report, **options):
        pages.append(page := browser.new_page(**options))
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(str(error)))
        own = (report.as_uri(), "blob:")
        page.on("request", lambda asked: asked.url.startswith(own) or trouble.append(asked.url))
        page.goto(report.as_uri())
        return page

    yield open_page
    for page in pages:
        page.close()
    assert trouble == []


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


@pytest.mark.parametrize(("field", "group"), [("place", "北京"), ("year", "1825–1849")])
def test_filtered_counts_are_those_of_the_tables(opened, report, field, group):
    page, caption = opened(report), f"Scores by {field}, for PER, counted per span"
    page.get_by_label(field).and_(page.locator("select")).select_option(label=group)
    page.select_option("#filter-gold", label="PER")
    assert number(page, "#count") == wrong_in_table(page, caption, group, "recall") > 0
    page.select_option("#filter-gold", label="all")
    page.select_option("#filter-predicted", label="PER")
    assert number(page, "#answers") == wrong_in_table(page, caption, group, "precision")
    assert number(page, "#count") > number(page, "#answers")


def test_every_error_can_be_reached_by_keyboard(opened, report):
    page, errors = opened(report), pd.read_csv(report.parent / "errors.csv")
    assert number(page, "#count") == len(errors) > 400 and not page.locator("#sampled").count()
    page.focus("#filter-predicted")
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowDown")
    wanted, seen = errors[errors["kind"] == "false_hit"], []
    for _ in range(3):
        page.keyboard.press("Tab")
    for _ in range(-(-len(wanted) // 20)):
        seen += page.locator("#mistakes li > small bdi:first-child").all_inner_texts()
        page.keyboard.press("Enter")
    assert seen == list(wanted["document"]) and len(seen) > 100
    assert page.inner_text("h1") == MARKUP and page.locator("img").count() == 0


def test_of_a_hundred_thousand_errors_a_sample_is_held_and_the_counts_stay_true(
    opened, report, tmp_path
):
    facts = Facts.from_disk(report.parent, "many")
    copies = 100_000 // len(facts.mistakes) + 1
    rare = facts.mistakes[-1] | {"group: place": "Thule"}
    facts.mistakes = [*facts.mistakes * copies, rare]
    large = write_report(facts, tmp_path)
    page = opened(large)
    assert large.stat().st_size < 15e6 and "this page holds" in page.inner_text("#sampled")
    assert number(page, "#count") == len(facts.mistakes)
    page.select_option("#filter-gold", label="LOC")
    assert number(page, "#count") == sum(row["gold_label"] == "LOC" for row in facts.mistakes)
    assert "of which this page holds" in page.inner_text("#tally")
    page.select_option("#filter-gold", label="all")
    page.select_option("#filter-group-1", label="Thule")
    assert page.locator("#mistakes li").count() == 1


def saved(page, exhibit, form):
    with page.expect_download() as download:
        exhibit.get_by_role("button", name=form).press("Enter")
    return Path(download.value.path()).read_bytes()


def test_figures_and_tables_are_saved_with_a_caption(opened, report):
    page = opened(report)
    for kind, forms in (("figure", 3), (".exhibit:has(table)", 2)):
        assert page.locator(f"{kind} [data-save]").count() == forms * page.locator(kind).count() > 0
    assert page.locator("table").count() == page.locator(".exhibit table").count()

    figure = page.locator("figure").first
    svg = ET.fromstring(saved(page, figure, "SVG"))
    text = " ".join(" ".join(svg.itertext()).split())
    assert (
        " ".join(figure.locator("figcaption").inner_text().split()) in text and "140 books" in text
    )
    pixels = imread(io.BytesIO(saved(page, figure, "PNG")))
    width, height = map(float, svg.get("viewBox").split()[2:])
    assert pixels.shape[:2] == pytest.approx((height * 300 / 72, width * 300 / 72), abs=1)
    assert pixels[-120:, :, :3].min() < 0.2 and pixels[..., 3].mean() > 0.99  # ink, and no holes

    table = page.locator(".exhibit", has=page.locator("caption", has_text="Scores by place")).first
    data = pd.read_csv(io.BytesIO(saved(page, table, "CSV")))
    rates = pd.read_csv(report.parent / "rates.csv").merge(data, on=list(data.columns[:4]))
    assert len(rates) == len(data) and list(rates["low_x"]) == list(rates["low_y"])
    assert "'=1+1" in set(data["group"]) and "140 books" in data["caption"][0]
    latex = saved(page, table, "LaTeX").decode()
    assert r"\$5 \& \$6\_\%" in latex and re.search(r"\\caption\{Scores by place.*140 books", latex)


def test_the_methods_are_copied_with_their_references(opened, report):
    page = opened(report, permissions=["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Copy the methods").press("Enter")
    page.get_by_text("Copied").first.wait_for()
    text, *references = page.evaluate("navigator.clipboard.readText()").split("\n\n")
    cited = re.findall(r"\((?:compare )?([A-Z][a-z]+)[a-zA-Z .]* (\d{4})\)", text)
    assert sorted(cited) == [re.match(r"(\w+).*?\((\d{4})\)", each).groups() for each in references]
    assert len(cited) > 4


def test_the_first_screen_has_the_four_answers(opened, report):
    page = opened(report, viewport={"width": 1280, "height": 720})
    boxes = [each.bounding_box() for each in page.locator(".answers section").all()]
    assert len(boxes) == 4 and max(box["y"] + box["height"] for box in boxes) < 720
    assert "F-score: recall and precision in one" in page.inner_text(".answers")
    assert page.locator(".terms dt", has_text=re.compile("^F-score")).count() == 1


def test_nothing_is_cut_off_on_a_phone(opened, report):
    page = opened(report, **PHONE)
    page.evaluate("for (const each of document.querySelectorAll('details')) each.open = true")
    page.wait_for_function("document.querySelectorAll('details .stacked').length > 20")
    assert page.evaluate(CUT_OFF) == []
    cell = page.locator(".stacked td[data-title=recall]").first
    assert cell.evaluate("(cell) => getComputedStyle(cell, '::before').content") == '"recall"'
    plain = opened(report, java_script_enabled=False, **PHONE)
    assert plain.locator("#mistakes li:visible").count() and not plain.is_visible(".filters")


def test_print_unfolds_everything_and_cuts_nothing_off(opened, report):
    page = opened(report, viewport={"width": 680, "height": 1000})  # A4, less its margins
    folded = page.locator("details:not([open])").count()
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator("table:visible").count() == page.locator("table").count()
    assert page.evaluate(CUT_OFF) == [] and not page.locator("button:visible").count()
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert page.locator("details:not([open])").count() == folded > 20
