"""What annotating on the page costs: actions for each passage and span, and the wait after Enter.

    python benchmarks/label_actions.py [--corpus edgeworth] [--passages 30]

Chromium enters the corpus's own annotations three times: by accepting right suggestions, with the
mouse, and with keys alone. Every press of a key or of the mouse is one action; Shift, Ctrl and Alt
are held, and not counted. The stored answers must equal the annotations. No model trains meanwhile.
"""

import argparse
import contextlib
import logging
import random
import re
import shutil
import tempfile
import threading
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import yaml
from harness import public_corpus, row
from playwright.sync_api import sync_playwright
from waitress import create_server

from spacy_fairtrain.labelling.entries import Design, Mark, Passage, Round
from spacy_fairtrain.labelling.store import Store
from spacy_fairtrain.labelling_app.background import Background
from spacy_fairtrain.labelling_app.desk import Desk
from spacy_fairtrain.labelling_app.server import HOST, Page, make_app
from spacy_fairtrain.labelling_app.workspace import Suggestions, Workspace
from spacy_fairtrain.project.run import Run
from spacy_fairtrain.text.cutting import cut_text

PASSAGE_LENGTH = 600
MOST_TABS = 3
TYPED_LETTERS = 3
# What a person sees of the page, in code points, and the time from Enter to the next paint.
WATCH = """async () => {
  const { state } = await import("./static/state.js");
  const { boxesOf } = await import("./static/surface.js");
  const { nextStop } = await import("./static/stops.js");
  const offsets = (range) => range && Object.values(state.editor.text.toCodePoints(range));
  window.selected = () => offsets(state.editor.selection);
  window.activeLabel = () => state.activeLabel;
  window.stopsAhead = (count) => {
    const probe = { ...state.editor };
    const stops = [];
    while (count-- && (probe.selection = nextStop(probe, 1))) stops.push(offsets(probe.selection));
    return stops;
  };
  window.wordEdges = (edge) => state.editor.text.words.map((word) => offsets(word)[edge]);
  window.ends = (start, end) => {
    const boxes = boxesOf(state.editor.text.fromCodePoints({ start, end }));
    const corner = () => document.getElementById("text").getBoundingClientRect();
    document.getElementById("reading").scrollBy(0, corner().top + boxes[0].top - 300);
    const point = (x, box) => [corner().left + x, corner().top + (box.top + box.bottom) / 2];
    return [point(boxes[0].left + 1, boxes[0]), point(boxes.at(-1).right - 1, boxes.at(-1))];
  };
  window.waits = [];
  addEventListener("keydown", ({ key, target, timeStamp }) => {
    if (key !== "Enter" || target.matches("input")) return;
    const left = state.editor;
    const note = () => waits.push(performance.now() - timeStamp);
    const look = () => (state.editor === left ? requestAnimationFrame(look) : setTimeout(note));
    requestAnimationFrame(look);
  }, true);
}"""


@dataclass
class Annotator:
    page: object
    labels: list[str]
    actions: int = 0
    by_span: list[int] = field(default_factory=list)

    def press(self, key):
        self.actions += 1
        self.page.keyboard.press(key)

    def type(self, letters):
        self.actions += len(letters)
        self.page.keyboard.type(letters)

    def press_label(self, mark):
        self.press(str((self.labels.index(mark.label) + 1) % 10))

    def by_mouse(self, text, mark):
        """Drag over the span, with Alt if it begins or ends inside a word or on punctuation."""
        edges = [self.page.evaluate("wordEdges", edge) for edge in (0, 1)]
        is_whole = mark.start in edges[0] and mark.end in edges[1]
        first, last = self.page.evaluate(f"ends({mark.start}, {mark.end})")
        if not is_whole:
            self.page.keyboard.down("Alt")
        self.actions += 1
        self.page.mouse.move(*first)
        self.page.mouse.down()
        self.page.mouse.move(*last)
        self.page.mouse.up()
        if not is_whole:
            self.page.keyboard.up("Alt")
        if self.page.evaluate("activeLabel()") != mark.label:
            self.press_label(mark)

    def by_keys(self, text, mark):
        """Tab to the span if it is among the next few stops, or else type its first letters."""
        stops = self.page.evaluate("stopsAhead", MOST_TABS)
        if not any(overlaps(stop, mark) for stop in stops):
            self.press("f")
            words = re.finditer(r"[^\W_]+", text)
            word = next(each.group() for each in words if overlaps(each.span(), mark))
            for letter in word[:TYPED_LETTERS]:
                self.type(letter)
                if self.is_on(mark):
                    break
            self.press_until("Tab", lambda: self.is_on(mark))
            if not word[0].isalpha():  # a digit would go on with the number
                self.press("Enter")
        else:
            self.press("Tab")
            self.press_until("Tab", lambda: self.is_on(mark))
        self.move_edge(1, mark.end, "Shift+")
        self.move_edge(0, mark.start, "Control+Shift+")
        self.press_label(mark)

    def is_on(self, mark):
        return overlaps(self.page.evaluate("selected()"), mark)

    def press_until(self, key, is_there):
        for _ in range(40):
            if is_there():
                return
            self.press(key)
        raise SystemExit(f"{key} does not reach the span.")

    def move_edge(self, edge, goal, held):
        """Go by words while one ends on the way, and then by characters."""
        words = self.page.evaluate("wordEdges", edge)
        for _ in range(100):
            if (at := self.page.evaluate("selected()")[edge]) == goal:
                return
            has_word = any(min(at, goal) <= word <= max(at, goal) for word in words if word != at)
            self.press(f"{'' if has_word else 'Alt+'}{held}Arrow{'Right' if at < goal else 'Left'}")
        raise SystemExit("The arrows do not reach the span's edge.")


def overlaps(offsets, mark):
    return bool(offsets) and offsets[0] < mark.end and mark.start < offsets[1]


def sample(name, count):
    """Draw passages with their annotations."""
    gold = {}
    for doc in public_corpus(name)[1]:
        text, spans = doc.text, [(e.start_char, e.end_char, e.label_) for e in doc.ents]
        for first, last in cut_text(text, PASSAGE_LENGTH, [span[:2] for span in spans]):
            gold[text[first:last]] = [
                Mark(label=label, start=start - first, end=end - first)
                for start, end, label in spans
                if first <= start < last
            ]
    return dict(random.Random(0).sample(list(gold.items()), count))


def serve(gold, labels, has_suggestions):
    """Serve the passages from the current folder. Returns the address and the store's folder."""
    settings = {"pool": "pool", "task": "ner", "rounds": {"labels": labels}}
    Path("configs/corpora").mkdir(parents=True)
    Path("configs/corpora/mine.yml").write_text(yaml.safe_dump(settings), "utf-8")
    workspace = Workspace(Run(corpus_name="mine"), "benchmark")
    passages = [
        Passage(id=f"r01-{place}", role="train", text=text, document=str(place), start=0)
        for place, text in enumerate(gold)
    ]
    design = Design(unit=None, fresh_start=0, salt=0, run_characters=0)
    folder = workspace.run.corpus.rounds_folder
    Store(folder).add(
        Round(by=workspace.person, task="ner", labels=labels, design=design, passages=passages)
    )
    suggested = {each.id: gold[each.text] for each in passages if has_suggestions}
    workspace.write(Suggestions(by_passage=suggested, pool_is_used_up=True))
    page = Page(desk := Desk(workspace), Background(desk))
    server = create_server(make_app(page), host=HOST, port=0)
    threading.Thread(target=server.run, daemon=True).start()
    return f"http://{HOST}:{server.effective_port}/{page.token}/", folder


def annotate(browser, gold, way, add_span=None):
    labels = sorted({mark.label for marks in gold.values() for mark in marks})
    with (
        tempfile.TemporaryDirectory() as project,
        contextlib.chdir(project),
        browser.new_page(viewport={"width": 1280, "height": 720}) as page,
    ):
        url, folder = serve(gold, labels, has_suggestions=not add_span)
        page.goto(url)
        page.wait_for_selector("#passage")
        page.evaluate(WATCH)
        annotator = Annotator(page, labels)
        for done, (text, marks) in enumerate(gold.items(), 1):
            for mark in marks if add_span else ():
                before = annotator.actions
                add_span(annotator, text, mark)
                annotator.by_span.append(annotator.actions - before)
            annotator.press("Enter")
            page.wait_for_function("(done) => waits.length === done", arg=done)
        waits, stored = page.evaluate("waits"), Store(folder).answers
    wrong = [text for text in gold if stored[text].given[0].annotations != gold[text]]
    counts = np.array(annotator.by_span)
    spans = (
        [counts.mean(), np.median(counts), f"{(counts <= 2).mean():.0%}"] if add_span else "–" * 3
    )
    per_passage = (annotator.actions - counts.sum()) / len(gold)
    row(way, per_passage, *spans, len(gold) - len(wrong), *np.percentile(waits, [50, 95]))
    return wrong


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", default="edgeworth", help="one with flat spans")
    parser.add_argument("--passages", type=int, default=30)
    args = parser.parse_args()
    logging.getLogger("waitress").setLevel(logging.ERROR)
    gold = sample(args.corpus, args.passages)
    print(f"{len(gold)} passages with {sum(map(len, gold.values()))} spans\n")
    titles = ["actions a passage", "actions a span", "median", "two or fewer", "stored right"]
    row("way", *titles, "wait, median ms", "95th percentile")
    row(*["---"] * 8)
    with sync_playwright() as playwright:
        path = shutil.which("chromium") or shutil.which("google-chrome")
        browser = playwright.chromium.launch(executable_path=path)
        wrong = [
            *annotate(browser, gold, "right suggestions"),
            *annotate(browser, gold, "mouse", Annotator.by_mouse),
            *annotate(browser, gold, "keys alone", Annotator.by_keys),
        ]
    if wrong:
        raise SystemExit(f"{len(wrong)} stored answer(s) differ. The first is to: {wrong[0]}")


if __name__ == "__main__":
    main()
