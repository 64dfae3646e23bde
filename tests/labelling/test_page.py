"""The annotation page in Chromium, against the real server, judged by what reaches the store."""

import logging
import shutil

import pytest
from served_page import BOX, Served, Tab

from spacy_fairtrain.labelling_app.server import HOST
from spacy_fairtrain.labelling_app.workspace import (
    Drafts,
    Progress,
    Score,
)

pytestmark = pytest.mark.slow
LABELS = ["person", "place", "work"]
LETTER = "We met Mr. Murray's son at Black Castle, and Madame d'Arblay wrote to O'Brien in Paris."
MORE = ["Honora is at Bath.", "Sneyd went to Dublin.", "Nobody came."]


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("google-chrome")
    if not path:
        pytest.skip("Chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        context = playwright.chromium.launch(executable_path=path).new_context()
        context.set_default_timeout(15_000)
        yield context


@pytest.fixture(scope="module")
def first_tab(browser):
    """One tab serves all tests, since opening one takes longer than most of them."""
    return browser.new_page()


@pytest.fixture
def start(first_tab, tmp_path, monkeypatch, caplog):
    """Serve a project and open it. The page must raise no error, and ask no other address."""
    monkeypatch.chdir(tmp_path)
    caplog.set_level(logging.ERROR, "werkzeug")
    servers, errors, asked = [], [], []
    listeners = {
        "pageerror": lambda error: errors.append(str(error)),
        "request": lambda request: asked.append(request.url),
        "dialog": lambda dialog: dialog.accept(),
    }

    def start_page(*texts, task="ner", labels=LABELS, suggested=None, tests=(), **shown):
        servers.append(served := Served(texts, task, labels, suggested or {}, tests, **shown))
        first_tab.goto(served.url)
        (tab := Tab(first_tab)).sees("#document", "letter 0")
        return served, tab

    for event, listener in listeners.items():
        first_tab.on(event, listener)
    yield start_page
    first_tab.goto("about:blank")
    for event, listener in listeners.items():
        first_tab.remove_listener(event, listener)
    servers[0].stop()
    assert errors == []
    assert [url for url in asked if not url.startswith(f"http://{HOST}:{servers[0].port}/")] == []


def test_one_key_accepts_suggestions_and_one_corrects_each(start):
    right = [("Honora", "person"), ("Bath", "place")]
    wrong = [("Mr. Murray", "work"), ("Black", "place"), ("wrote", "work")]
    suggested = {0: right, 1: wrong, 2: [("went", "work")], 3: [("Nobody", "person")]}
    served, tab = start(MORE[0], LETTER, *MORE[1:], suggested=suggested, tests=[3])
    assert tab.names() == ["person?", "place?"]
    tab.goes_to("Enter", 1)
    tab.sees("#status", "Saved")
    assert served.stored(0) == right
    tab.click("wrote", button="right")
    tab.click("Murray")
    tab.goes_to("1 Tab Shift+ArrowRight Enter", 2)
    assert served.stored(1) == [("Mr. Murray", "person"), ("Black Castle", "place")]
    tab.goes_to("x Enter", 3)
    tab.goes_to("Enter", None)
    assert served.stored(2) == served.stored(3) == []
    assert [served.answer(place).suggested for place in range(4)] == [True, True, True, False]


def test_the_mouse_snaps_to_words(start):
    served, tab = start(LETTER, before="Yesterday in London.")
    tab.drag("r. Mur")
    for word in ("Arblay", "Brien", "Paris"):
        tab.click(word)
    tab.page.click("[data-label=place]")
    tab.drag("lack Castle, ")
    tab.page.keyboard.down("Alt")
    tab.drag("rot")
    tab.page.keyboard.up("Alt")
    tab.click("met")
    tab.page.hover(".selected .name")
    tab.page.click(".selected .remove")
    tab.page.dblclick("#before")
    tab.page.click("#save")
    tab.sees("#empty", "no more")
    assert served.stored() == [
        ("Mr. Murray", "person"),
        ("Black Castle", "place"),
        ("Arblay", "person"),
        ("rot", "place"),
        ("O'Brien", "person"),
        ("Paris", "place"),
    ]


def test_the_keyboard_reaches_names_by_tab_and_by_typing(start):
    served, tab = start(LETTER, "In 1816 we saw Émile and his son.", after="and so we went")
    tab.goes_to("Tab 1 Tab 2 Tab 1 Tab Space f s o 1 Tab Tab Tab Tab Tab Enter", 1)
    assert served.stored() == [
        ("Mr. Murray", "person"),
        ("son", "person"),
        ("Black Castle", "place"),
        ("Madame d'Arblay", "person"),
        ("O'Brien", "person"),
    ]
    tab.goes_to("f 1 8 Enter 3 f e m 1 Tab Control+Shift+ArrowLeft Space Enter", None)
    assert served.stored(1) == [("1816", "work"), ("Émile", "person"), ("his son", "person")]


def test_boundaries_move_by_handle_and_shift_click(start):
    served, tab = start(LETTER, suggested={0: [("Black", "place"), ("Arblay", "person")]})
    tab.click("Black")
    handle = tab.page.locator("[data-edge=end]").bounding_box()
    end = tab.page.evaluate(BOX, ["Cast", 0])["right"]
    tab.drag_between(handle["x"] + 5, end, handle["y"] + handle["height"] / 2)
    tab.click("Arblay")
    tab.page.keyboard.down("Shift")
    tab.click("Madame")
    tab.page.keyboard.up("Shift")
    tab.goes_to("Enter", None)
    assert served.stored() == [("Black Castle", "place"), ("Madame d'Arblay", "person")]


def test_one_key_marks_every_occurrence_but_inside_no_longer_name(start):
    text = "Anne saw Annesley, Anne's dog, Queen Anne and Anne."
    served, tab = start(text, suggested={0: [("Queen Anne", "work")]})
    tab.goes_to("Tab a Enter", None)
    stored = [mark.key for mark in served.answer().annotations]
    assert stored == [(0, 4, "person"), (19, 23, "person"), (31, 41, "work"), (46, 50, "person")]


def test_nested_and_overlapping_spans_each_show_their_name(start):
    served, tab = start("The Bishop of London Bridge spoke. " * 4, task="spancat")
    tab.drag("Bishop of London")
    tab.drag("London Bridge")
    tab.press("2")
    tab.click("Bishop", click_count=2)
    tab.press("3 Escape 1")
    boxes = [each.bounding_box() for each in tab.page.locator(".tag").all()]
    for place, box in enumerate(boxes):
        for other in boxes[:place]:
            axes = (("x", "width"), ("y", "height"))
            assert any(
                box[at] >= other[at] + other[size] or other[at] >= box[at] + box[size]
                for at, size in axes
            )
    next_line = tab.page.evaluate(BOX, ["spoke", 3])
    assert len(boxes) == 4
    assert (
        max(box["y"] + box["height"] for box in boxes)
        <= next_line["y"] + next_line["height"] / 2 - 10
    )
    tab.goes_to("Enter", None)
    assert served.stored() == [
        ("Bishop", "person"),
        ("Bishop", "work"),
        ("Bishop of London", "person"),
        ("London Bridge", "place"),
    ]


def test_offsets_survive_any_character_and_text_stays_text(start):
    markup, family = "<img src=x onerror=alert(1)>", "👩\u200d👩\u200d👧"
    text = f"{family}𝔄\r\n\0\x1b {markup} Zoe\u0308 and Bath\r𠮷野家在北京大学"
    served, tab = start(
        text,
        labels=["person", markup],
        suggested={0: [("Bath", markup)]},
        fields={markup: markup},
        before=markup,
        note=markup,
    )
    tab.press("Alt+ArrowRight 1")
    tab.click("Zo")
    tab.press("Alt+Shift+ArrowLeft Alt+Shift+ArrowRight")
    tab.click("𠮷")
    tab.drag("北京")
    tab.press("Shift+ArrowRight")
    assert tab.page.locator("img").count() == 0
    tab.goes_to("Enter", None)
    assert served.stored() == [
        (family, "person"),
        ("Zoe\u0308", "person"),
        ("Bath", markup),
        ("𠮷", "person"),
        ("北京大", "person"),
    ]


def test_arrows_follow_right_to_left_text(start):
    served, tab = start("Paris قال محمد علي إنه في القاهرة مع John Smith اليوم")
    tab.press("ArrowLeft ArrowLeft ArrowLeft Shift+ArrowLeft 1")
    tab.drag("John Smith")
    tab.drag("قاهر")
    tab.goes_to("2 Enter", None)
    assert served.stored() == [
        ("محمد علي", "person"),
        ("القاهرة", "place"),
        ("John Smith", "person"),
    ]


def test_one_class_takes_one_key_on_any_layout_and_with_many_labels(start):
    labels = [f"class {number}" for number in range(1, 41)]
    novel = "It was a dark and stormy night. " * 40_000
    texts = [*MORE, novel, "Five.", "Six."]
    served, tab = start(*texts, task="textcat", labels=labels, suggested={5: ["class 7"]})
    tab.press("Enter")
    tab.sees("#status", "Choose a label")
    french, russian, unsure = ("é", "Digit2"), ("в", "KeyD"), ("г", "KeyU")
    for presses, place in (([french], 1), ([unsure, russian], 2)):
        for key, code in presses:
            tab.page.dispatch_event("#passage", "keydown", {"key": key, "code": code})
        tab.goes_to("", place)
    tab.goes_to("Shift+C", 3)
    tab.sees("#below.shown", "goes on")
    tab.goes_to("l 4 0 Enter", 4)
    tab.page.dblclick("[data-label='class 3']", delay=150)
    tab.goes_to("", 5)
    tab.goes_to("Enter", None)
    chosen = [served.stored(place) for place in range(6)]
    assert chosen == [[f"class {number}"] for number in (2, 12, 23, 40, 3, 7)]
    assert [served.answer(place).unsure for place in (0, 1, 2)] == [False, True, False]


def test_several_classes_are_turned_on_and_off(start):
    served, tab = start(*MORE[:2], task="textcat_multilabel", suggested={0: ["person", "place"]})
    tab.goes_to("1 3 Enter", 1)
    tab.goes_to("Enter", None)
    assert [served.stored(0), served.stored(1)] == [["place", "work"], []]


def test_a_held_enter_answers_one_passage(start):
    served, tab = start(*MORE)
    tab.page.keyboard.down("Enter")
    tab.goes_to("", 1)
    for selector in ("#passage", "#save"):
        tab.page.focus(selector)
        tab.page.keyboard.down("Enter")
    tab.page.keyboard.up("Enter")
    tab.goes_to("b", 0)
    assert list(served.store.answers) == MORE[:1]


def test_undo_reaches_back_past_an_answer(start):
    served, tab = start(*MORE)
    tab.goes_to("Tab 1 Tab 2 Delete Control+z Control+z Control+y Enter", 1)
    assert served.stored() == [("Honora", "person"), ("Bath", "place")]
    tab.goes_to("Control+z", 0)
    tab.goes_to("Control+z Enter", 1)
    assert served.stored() == [("Honora", "person")]


def test_a_skip_needs_a_reason_and_a_test_passage_says_that_it_is_reported(start):
    served, tab = start(*MORE, tests=[0])
    tab.press("s Enter")
    tab.sees("dialog", "recorded and reported")
    tab.goes_to("1", 1)
    tab.goes_to("s 4 t o r n Space 2 Enter", 2)
    assert [served.answer(place).skipped for place in (0, 1)] == ["Unreadable", "torn 2"]


def test_correcting_an_earlier_passage_returns_to_the_work_in_hand(start):
    served, tab = start(*MORE)
    tab.goes_to("Enter", 1)
    tab.goes_to("Enter", 2)
    for keys, place in (("Tab 3 b", 1), ("b", 0), ("n", 1)):
        tab.goes_to(keys, place)
    for choice, place in (("Escape", 1), ("2", 0)):
        tab.press("Tab 1 b")
        tab.sees("dialog", "not saved yet")
        tab.goes_to(choice, place)
    tab.press("Tab 1 r")
    tab.sees("dialog", "not saved yet")
    tab.goes_to("1", 2)
    assert [served.stored(0), served.stored(1)] == [[("Honora", "person")], []]
    tab.goes_to("h d u b l Enter", 1)
    assert tab.names() == []
    tab.goes_to("Shift+Tab 2 Enter", 2)
    tab.goes_to("Enter", None)
    assert [served.stored(1), served.stored(2)] == [[("Dublin", "place")], [("Nobody", "work")]]


def test_a_reload_comes_back_to_the_same_work(start):
    served, tab = start(*MORE, suggested={1: [("went", "work")]})
    tab.goes_to("Enter", 1)
    tab.goes_to("x Tab 1 b", 0)
    tab.page.reload()
    tab.goes_to("", 0)
    tab.goes_to("r", 1)
    tab.sees("#badges", "draft")
    tab.goes_to("Enter", 2)
    assert served.stored(1) == [("Sneyd", "person")]
    assert served.answer(1).suggested


def test_without_the_server_it_says_so_stays_and_tries_again(start):
    served, tab = start(*MORE)
    served.stop()
    tab.press("Tab 1 Enter")
    tab.sees("#trouble", "Not saved.")
    tab.sees("#trouble", "fairtrain label")
    assert (tab.page.inner_text("#document"), tab.names()) == ("letter 0", ["person"])
    assert "Saved" not in tab.page.inner_text("#status")
    assert not served.answer()
    served.listen()
    tab.goes_to("", 1)
    assert served.stored() == [("Honora", "person")]

    with tab.page.expect_response("**/drafts"):
        tab.press("Tab 1")
    assert served.workspace.read(Drafts).by_passage["r01-1"].annotations
    served.stop()
    tab.press("Tab 2")
    tab.sees("#trouble", "latest marks are not saved")
    served.start()
    tab.page.goto(served.url)
    tab.goes_to("", 1)
    tab.goes_to("Enter", 2)
    assert served.stored(1) == [("Sneyd", "person"), ("Dublin", "place")]


def test_a_second_tab_overwrites_nothing_unasked(start, browser):
    served, tab = start(*MORE)
    with browser.new_page() as page:
        page.goto(served.url)
        (second := Tab(page)).goes_to("", 0)
        for place, choice, label in ((0, "1", "person"), (1, "2", "work")):
            second.goes_to("Tab 1 Enter", place + 1)
            tab.press("Tab 3 Enter")
            tab.sees("dialog", "answered meanwhile")
            assert served.stored(place)[0][1] == "person"
            tab.goes_to(choice, place + 1)
            assert served.stored(place)[0][1] == label


def test_one_key_takes_a_side_of_a_disagreement(start):
    served, tab = start(*MORE)
    served.add_answer(1, "Ann", ("Sneyd", "person"), ("Dublin", "person"))
    served.add_answer(1, "Bo", ("Sneyd", "person"), ("Dublin", "place"))
    tab.sees("#queues", "Disagreements")
    tab.goes_to("q", 1)
    assert tab.names() == ["person", "person · Ann", "place · Bo"]
    tab.goes_to("k Enter", None)
    assert served.stored(1) == [("Sneyd", "person"), ("Dublin", "place")]
    assert not served.store.answers[MORE[1]].is_disputed


def test_a_new_label_stands_out_and_the_score_and_a_problem_show(start):
    served, tab = start(*MORE, labels=["person"])
    tab.goes_to("Tab 1 Enter", 1)
    served.offer(["person", "place"])
    served.page.desk.refresh()
    figures = {"value": 0.7, "low": 0.5, "high": 0.8, "test_passages": 9, "training_words": 1200}
    served.workspace.write(Progress(score=Score(name="F-score", **figures)))
    served.page.background.learning.problem = "Out of memory"
    tab.sees("#problem", "Out of memory")
    tab.sees("#score", "0.50 to 0.80")
    bar, band = (tab.page.locator(name).bounding_box() for name in (".bar", ".band"))
    assert (band["x"] - bar["x"]) / bar["width"] == pytest.approx(0.5, abs=0.01)
    assert band["width"] / bar["width"] == pytest.approx(0.3, abs=0.01)
    tab.page.click("[data-queue=new_label]")
    tab.sees(".label.new", "place")
    tab.click("Bath")
    tab.goes_to("Enter", None)
    assert served.stored() == [("Honora", "person"), ("Bath", "place")]
    assert served.answer().labels == ["person", "place"]


def test_a_narrow_window_holds_the_page_and_says_that_the_passage_goes_on(start):
    _, tab = start(LETTER * 12, suggested={0: [("Paris", "place")]})
    tab.page.set_viewport_size({"width": 360, "height": 700})
    try:
        tab.page.locator("#below button").wait_for()
        word, tint = tab.page.evaluate(BOX, ["Paris", 0]), tab.page.locator(".tint").bounding_box()
        assert (tint["x"], tint["y"]) == pytest.approx((word["x"], word["y"]), abs=5)
        assert tab.page.evaluate("document.documentElement.scrollWidth") == 360
        tab.press("?")
        tab.sees("dialog", "Mark every occurrence")
    finally:
        tab.page.set_viewport_size({"width": 1280, "height": 720})
