"""A served project, and a browser's tab on it."""

import threading
from pathlib import Path

import yaml
from werkzeug.serving import make_server

from spacy_fairtrain.labelling.entries import Answer, Design, Mark, Passage, Round
from spacy_fairtrain.labelling.store import Store
from spacy_fairtrain.labelling_app.background import Background
from spacy_fairtrain.labelling_app.desk import Desk
from spacy_fairtrain.labelling_app.server import HOST, Page, make_app
from spacy_fairtrain.labelling_app.workspace import (
    Suggestions,
    Workspace,
)
from spacy_fairtrain.project.run import Run

# The box of a piece of the passage, found by the browser's own search through the text nodes.
BOX = """([piece, skipped]) => {
  const nodes = [...document.getElementById("text").childNodes].filter((each) => each.data);
  let [start, range] = [-1, new Range()];
  do start = nodes.map((node) => node.data).join("").indexOf(piece, start + 1); while (skipped--);
  const point = (offset) => {
    for (const node of nodes) if ((offset -= node.length) <= 0) return [node, offset + node.length];
  };
  range.setStart(...point(start));
  range.setEnd(...point(start + piece.length));
  return range.getBoundingClientRect().toJSON();
}"""


def marks(text, *named):
    """Make marks of (words, label), or of a class's name."""
    return [
        Mark(label=each)
        if isinstance(each, str)
        else Mark(label=each[1], start=text.index(each[0]), end=text.index(each[0]) + len(each[0]))
        for each in named
    ]


class Served:
    """A project with one round of passages. Nothing runs in the background."""

    def __init__(self, texts, task, labels, suggested, tests, settings=None, **shown):
        self.texts, self.task, self.port, self.settings = texts, task, 0, settings or {}
        self.offer(labels)
        self.workspace = Workspace(Run(corpus_name="mine"), "Ann")
        self.ids = [f"r01-{place}" for place in range(len(texts))]
        passages = [
            Passage(
                id=name,
                role="test" if place in tests else "train",
                **{"text": text, "document": f"letter {place}", "start": 0} | shown,
            )
            for place, (name, text) in enumerate(zip(self.ids, texts, strict=True))
        ]
        design = Design(unit=None, fresh_start=0, salt=0, run_characters=1)
        self.store.add(Round(by="Ann", task=task, labels=labels, design=design, passages=passages))
        by_passage = {self.ids[n]: marks(texts[n], *each) for n, each in suggested.items()}
        self.workspace.write(Suggestions(by_passage=by_passage, pool_is_used_up=True))
        self.start()

    def offer(self, labels):
        keys = {"pool": "pool", "task": self.task, "lang": "en", "rounds": {"labels": labels}}
        Path("configs/corpora").mkdir(parents=True, exist_ok=True)
        Path("configs/corpora/mine.yml").write_text(yaml.safe_dump(keys | self.settings), "utf-8")
        self.labels = labels

    def start(self):
        desk = Desk(Workspace(Run(corpus_name="mine"), "Ann"))
        self.page = Page(desk, Background(desk))
        self.listen()

    def listen(self):
        self.server = make_server(HOST, self.port, make_app(self.page), threaded=True)
        self.port = self.server.port
        self.url = f"http://{HOST}:{self.port}/{self.page.token}/"
        threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()

    def stop(self):
        self.server.shutdown()
        self.server.server_close()

    @property
    def store(self):
        """Read afresh from the disk."""
        return Store(self.workspace.run.corpus.rounds_folder)

    def add_answer(self, place, by, *named):
        annotations, name = marks(self.texts[place], *named), self.ids[place]
        answer = Answer(
            by=by, passage=name, annotations=annotations, labels=self.labels, suggested=False
        )
        self.page.desk.store.add(answer)

    def answer(self, place=0):
        answers = self.store.answers.get(self.texts[place])
        return answers and answers.last_by("Ann")

    def stored(self, place=0):
        text = self.texts[place]
        return [
            mark.label if mark.start < 0 else (text[mark.start : mark.end], mark.label)
            for mark in self.answer(place).annotations
        ]


class Tab:
    def __init__(self, page):
        self.page = page

    def press(self, keys):
        for key in keys.split():
            self.page.keyboard.press(key)

    def sees(self, selector, text):
        self.page.wait_for_function(
            """([selector, text]) => [...document.querySelectorAll(selector)]
                .some((each) => each.checkVisibility() && each.textContent.includes(text))""",
            arg=[selector, text],
        )

    def goes_to(self, keys, place):
        """Press keys, and wait for the passage, or with None for the end of the queue."""
        self.press(keys)
        self.sees(*(("#empty", "") if place is None else ("#document", f"letter {place}")))

    def click(self, piece, skipped=0, **options):
        box = self.page.evaluate(BOX, [piece, skipped])
        self.page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, **options)

    def drag(self, piece):
        box = self.page.evaluate(BOX, [piece, 0])
        self.drag_between(box["left"] + 1, box["right"] - 1, box["y"] + box["height"] / 2)

    def drag_between(self, start, end, height):
        self.page.mouse.move(start, height)
        self.page.mouse.down()
        self.page.mouse.move(end, height)
        self.page.mouse.up()

    def names(self):
        return sorted(self.page.locator(".tag .name").all_text_contents())
