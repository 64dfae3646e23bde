"""Linking names in a browser, judged by what reaches the store."""

import logging
from pathlib import Path

import pytest
from served_page import Served, Tab

from spacy_fairtrain.corpus.decisions import Decision, Excerpt, decisions_of
from spacy_fairtrain.labelling_app.workspace import Name, Names

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("browser", ["chromium"], indirect=True)]
REGISTER = """id,name,kind,birth,note
fanny1,Fanny Beaufort,person,1769,<b>stepmother</b>
fanny2,Fanny Edgeworth,person,1799,
honora,Honora Sneyd,person,,
bath,Bath,place,,
P.0000001,Herwarth Walden,person,,
102,Émilie du Châtelet,person,,
"""
TEXTS = ["Honora Sneyd saw Fanny at Bath, and Fanny saw Essex.", "Fanny left Bath with Tom."]


@pytest.fixture
def opened_page(browser, tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    caplog.set_level(logging.ERROR, "werkzeug")
    Path("register.csv").write_text(REGISTER, "utf-8")
    suggested = {0: [("Honora Sneyd", "person"), ("Fanny", "person"), ("Essex", "place")]}
    served = Served(TEXTS, "ner", ["person", "place"], suggested, [1], {"register": "register.csv"})
    page, errors = browser.context.new_page(), []
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.goto(served.url)
    (tab := Tab(page)).sees("#document", "letter 0")
    yield served, tab
    page.close()
    served.stop()
    assert errors == []


def links(served, place):
    text = served.texts[place]
    return [(text[mark.start : mark.end], mark.link) for mark in served.answer(place).annotations]


def test_names_are_linked_by_digits_and_a_test_passage_asks_about_gaps(opened_page):
    served, tab = opened_page
    tab.sees(".link.guessed", "Honora Sneyd?")
    tab.press("Tab Tab a p")
    tab.sees(".candidates", "<b>stepmother</b>")
    tab.press("e d g Enter")
    tab.sees("dialog mark", "Essex")
    tab.press("+ Tab 5 2 Enter")
    tab.sees("dialog", "Give both the latitude and the longitude")
    tab.press("Tab 1 Enter")
    tab.sees(".link.given", "Essex")
    tab.press("Tab Tab Shift+ArrowRight")  # the first Fanny grows by a word
    tab.goes_to("Enter", 1)
    (essex,) = decisions_of(served.page.desk.corpus).entries().values()
    assert (essex.name, essex.latitude, essex.longitude) == ("Essex", 52, 1)
    assert links(served, 0) == [
        ("Honora Sneyd", "honora"),
        ("Fanny at", "fanny2"),
        ("Fanny", "fanny2"),
        ("Essex", essex.id),
    ]
    tab.press("Tab 1 Tab 2 Tab 1 Enter")
    tab.sees("dialog", "3 names without a link")
    tab.press("1")
    tab.sees(".candidates button:first-child", "Fanny Beaufort")
    assert "%" not in tab.page.inner_text(".candidates")
    tab.press("1")
    tab.sees(".candidates", "Bath")
    tab.press("1")
    tab.sees("dialog mark", "Tom")
    tab.press("Escape Escape Enter")
    tab.sees("dialog", "1 name without a link")
    tab.goes_to("2", None)
    assert links(served, 1) == [("Fanny", "fanny1"), ("Bath", "bath"), ("Tom", "")]
    tab.sees("#queues", "Links")
    tab.goes_to("q", 1)
    tab.press("Tab 2")  # a place cannot keep a person's link
    tab.sees("#link", "Link 2 names")
    tab.press("Control+z Escape p 0")
    tab.goes_to("Enter", None)
    assert links(served, 1) == [("Fanny", "fanny1"), ("Bath", "bath"), ("Tom", "NIL")]


def test_no_character_of_a_query_is_a_command(opened_page):
    served, tab = opened_page
    keyboard, box = tab.page.keyboard, tab.page.locator(".picker > input")
    tab.press("Tab Tab p")
    tab.sees(".candidates", "Fanny Beaufort")
    tab.press("Control+0 ArrowDown")  # the browser's zoom, and away from the box
    keyboard.type("a0?+<>=1")
    assert box.input_value() == "a0?+<>=1"
    tab.press("Control+a Backspace 0 1")
    assert box.input_value() == "01"
    tab.press("Escape")
    box.dispatch_event("keydown", {"key": "é", "code": "Digit2"})
    tab.sees("dialog mark", "Fanny")
    keyboard.type("p.0000001\n")
    tab.sees("dialog mark", "Essex")
    tab.press("< <")
    tab.sees("dialog mark", "Honora")
    box.click()
    keyboard.type("102")
    tab.sees(".candidates", "Émilie")
    tab.press("Escape")
    keyboard.type("#102\n")
    tab.sees("dialog mark", "Essex")
    tab.press("x y Escape 0")
    assert served.answer(0) is None
    tab.goes_to("Enter", 1)
    assert links(served, 0) == [("Honora Sneyd", "102"), ("Fanny", "P.0000001"), ("Essex", "NIL")]


def proposed(text, *starts):
    shared = {"document": "d", "document_key": "k", "label": "person", "text": text}
    return Name(
        name=text,
        is_proposed=True,
        uncertain=9,
        mentions=[("person", text, 9)],
        ranked=[],
        excerpts=[Excerpt(start=start, end=start + len(text), **shared) for start in starts],
    )


def test_proposed_entries_are_merged_and_split_and_that_is_undone(opened_page):
    served, tab = opened_page
    served.workspace.write(
        Names(names=[proposed("Mrs Ruxton", 0, 20), proposed("Aunt Ruxton", 40)])
    )
    served.page.background.find_names = lambda: None
    tab.press("Shift+P")
    tab.sees("dialog", "Aunt Ruxton")
    tab.press("Enter")
    tab.sees(".candidates button:first-child", "Merge with Aunt Ruxton")
    tab.press("1")
    tab.page.locator(".excerpts input").nth(1).uncheck()
    tab.press("= + Enter")
    tab.sees(".news", "Saved")
    decided = decisions_of(served.page.desk.corpus)
    (aunt,) = decided.entries()
    assert {start: x.link for (_, start, _), x in decided.excerpts.items()} == {0: aunt, 40: aunt}
    assert decided.always == {("person", "Aunt Ruxton"): aunt}
    assert tab.page.locator(".excerpts input").count() == 1
    tab.press("Control+z")
    tab.sees(".news", "Undone")
    decided = decisions_of(served.page.desk.corpus)
    assert not (decided.entries() or decided.excerpts or decided.always)


def test_a_name_is_split_by_the_keys_of_the_manual(opened_page):
    served, tab = opened_page
    served.workspace.write(Names(names=[proposed("Fanny", 0, 20, 40)]))
    served.page.background.find_names = lambda: None
    tab.press("Shift+P")
    tab.sees("dialog", "9 mentions")
    tab.press("Enter")
    tab.sees(".candidates", "Fanny Beaufort")
    tab.press("ArrowUp Space 1")
    tab.sees(".news", "Fanny Beaufort (2 linked)")
    tab.sees(".candidates", "Fanny Edgeworth")
    tab.press("2")
    tab.sees(".news", "Fanny Edgeworth (1 linked)")
    decided = decisions_of(served.page.desk.corpus)
    assert [x.link for x in decided.excerpts.values()] == ["fanny1", "fanny1", "fanny2"]
    assert not decided.rules


def test_swapped_ids_and_a_colleagues_links_are_settled_in_the_list(opened_page):
    served, tab = opened_page
    served.page.background.find_names = lambda: None
    tab.sees(".link.guessed", "Honora Sneyd?")
    tab.press("Tab Tab p")
    tab.page.keyboard.type("fanny1\n")
    tab.sees("dialog mark", "Essex")
    tab.goes_to("0 Enter", 1)
    (excerpt,) = proposed("Fanny", 0).excerpts
    for by, link in (("Ben", "bath"), ("Cy", "102")):
        served.store.add(Decision(by=by, excerpts=[excerpt.with_link(link)]))
    swapped = REGISTER.replace("fanny1", "@").replace("fanny2", "fanny1").replace("@", "fanny2")
    Path("register.csv").write_text(swapped.replace("honora,", "sneyd0,"), "utf-8")
    served.page.desk.refresh()
    served.page.desk.linking._worker.join()
    tab.press("Shift+P")
    tab.sees("dialog", "was linked as fanny1, and is now fanny2")
    tab.page.click("text=was linked as honora")
    tab.sees(".candidates button:first-child", "Honora Sneyd")
    tab.press("1")
    tab.sees(".news", "Honora Sneyd")
    tab.press("Enter")
    tab.sees(".news", "today's ids")
    assert links(served, 0) == [("Honora Sneyd", "sneyd0"), ("Fanny", "fanny2"), ("Essex", "NIL")]
    tab.press("Enter")
    tab.sees(".said", "Ben: Bath · Cy: Émilie")
    tab.page.keyboard.type("#102")
    tab.sees(".candidates", "Émilie")
    tab.press("Enter")
    tab.sees("dialog", "No name is open")
    assert [x.link for x in decisions_of(served.page.desk.corpus).excerpts.values()] == ["102"]
    with tab.page.expect_navigation():
        tab.press("Escape")
    tab.sees("#document", "letter 1")
