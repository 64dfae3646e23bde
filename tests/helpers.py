import contextlib
import io
import json
import re
from pathlib import Path

import spacy
import yaml
from spacy.tokens import Doc, Span
from spacy.training import Example

from spacy_fairtrain.errors import plain_errors
from spacy_fairtrain.messages import load_messages
from spacy_fairtrain.project.runner import run_script
from spacy_fairtrain.project.scaffold import init_project
from spacy_fairtrain.storage.files import read_csv, read_json

ROOT = Path(__file__).parents[1]
CASES = ROOT / "tests" / "cases"
VOCAB = spacy.blank("xx").vocab
# A narrow, shallow CNN learns the invented sample in a second or two.
SMALL = {"embed.width": 32, "encode.width": 32, "encode.depth": 1}


def small_cnn(task, steps=60, **settings):
    overrides = {f"components.{task}.model.tok2vec.{key}": value for key, value in SMALL.items()}
    overrides |= {"training.max_steps": steps, "training.optimizer.learn_rate": 0.01}
    overrides |= {"training.eval_frequency": max(1, steps // 3)}
    return {"model": "cnn", **settings, "overrides": overrides | settings.get("overrides", {})}


def sample_rows(count=None):
    lines = (ROOT / "assets" / "sample.jsonl").read_text("utf-8").splitlines()
    return [json.loads(line) for line in lines[:count]]


def rows_for(task, count=80):
    """The invented sample, with annotations for any task."""
    rows = sample_rows(count)
    for row in rows:
        meta = row["meta"]
        if task == "spancat":  # a firm's first word also names a place
            row["entities"] += [
                [start, row["text"].index(" ", start + 4), "LOC"]
                for start, _, label in row["entities"]
                if label == "ORG" and row["text"][start : start + 4] == "the "
            ]
        elif task == "textcat_multilabel":
            row["label"] = [meta["genre"], *(["damaged"] if meta["ocr"] == "poor" else [])]
        elif task in ("textcat", "regression"):
            row["label"] = meta["genre" if task == "textcat" else "year"]
    return rows


def write_jsonl(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), "utf-8")
    return path


def write_conllu(path, rows):
    lines, tokenize = [], spacy.blank("en").tokenizer
    for row in rows:
        lines += [f"# newdoc id = {row['id']}", *(f"# {k} = {v}" for k, v in row["meta"].items())]
        for number, token in enumerate(tokenize(row["text"]), 1):
            named = any(start <= token.idx < end for start, end, _ in row["entities"])
            tag = "PUNCT" if token.is_punct else "PROPN" if named else "X"
            space = "_" if token.whitespace_ else "SpaceAfter=No"
            lines.append("\t".join([str(number), token.text, "_", tag, *"_____", space]))
        lines.append("")
    path.write_text("\n".join(lines) + "\n", "utf-8")


def spans_in(docs):
    """Text and label of every span: by start, and the outer first."""
    return [
        [span.text, span.label_]
        for doc in docs
        for span in sorted(doc.spans.get("sc", doc.ents), key=lambda s: (s.start, -s.end))
    ]


def span_example(gold, predicted, *, task="ner", length=20, **meta):
    """Spans are (start, end, label), in tokens."""
    docs = [Doc(VOCAB, words=[f"w{n}" for n in range(length)]) for _ in range(2)]
    for doc, spans in zip(docs, (predicted, gold), strict=True):
        spans = [Span(doc, *span) for span in spans]
        doc.set_ents(spans) if task == "ner" else doc.spans.update(sc=spans)
    docs[1].user_data["meta"] = meta
    return Example(*docs)


def cats_example(gold, predicted, **meta):
    docs = [Doc(VOCAB, words=["text"]) for _ in range(2)]
    docs[0].cats, docs[1].cats, docs[1].user_data["meta"] = predicted, gold, meta
    return Example(*docs)


def said(source, code):
    """Join the texts of the messages with this code, of an audit or of what JSON stores."""
    messages = load_messages(source) if isinstance(source, dict) else source.messages
    return " ".join(message.text for message in messages if message.code == code)


def one(table, **wanted):
    """The only row with these values."""
    for column, value in wanted.items():
        table = table[table[column] == value]
    assert len(table) == 1, table
    return table.iloc[0]


class Project:
    """A fresh project whose scripts run in this process, which spares spaCy's start-up."""

    def __init__(self, root):
        self.root = root
        if not (root / "project.yml").exists():
            with contextlib.redirect_stdout(io.StringIO()):
                init_project(root)

    def corpus(self, task="ner", rows=None, **keys):
        rows = rows_for(task) if rows is None else rows
        source = "assets/mine.conllu" if task == "tagger" else "assets/mine.jsonl"
        (write_conllu if task == "tagger" else write_jsonl)(self.root / source, rows)
        self.keys = {"source": source, "task": task, "unit": "writer"}
        return self.edit(**{"groups": ["ocr", "gender"]} | keys)

    def edit(self, **keys):
        self.keys |= keys
        (self.root / "configs/corpora/mine.yml").write_text(yaml.safe_dump(self.keys), "utf-8")
        return self

    def command(self, step, **variables):
        options = {"corpus": "mine", "workers": 1, "verbose": True} | variables
        return [
            "-m",
            "spacy_fairtrain.step",
            step,
            *(f"--{name}={value}" for name, value in options.items()),
        ]

    def run(self, *steps, **variables):
        """Returns what the steps print."""
        printed = io.StringIO()
        for step in steps or ("convert", "split", "train", "evaluate"):
            with (
                contextlib.chdir(self.root),
                plain_errors(),
                contextlib.redirect_stdout(printed),
            ):
                run_script(step, self.command(step, **variables)[3:])
        return printed.getvalue()

    def error(self, *steps, **variables):
        """Returns the message with which the steps fail."""
        with contextlib.redirect_stderr(io.StringIO()) as message:
            try:
                self.run(*steps, **variables)
            except SystemExit as stop:
                assert stop.code
                return message.getvalue()
        raise AssertionError("The steps succeeded.")

    @property
    def data(self):
        return self.root / "corpus" / "mine"

    @property
    def output(self):
        """The folder of the only model."""
        (folder,) = (self.root / "training" / "mine").iterdir()
        return folder

    def read(self, name):
        return (read_json if name.endswith(".json") else read_csv)(self.output / name)


def found_by_model(project):
    """What the model found in `annotate`, also where gold overrides it in annotations.csv."""
    parts = sorted((project.output / "annotations/.parts").glob("*.json"))
    return [
        {"document": document["id"], "label": label, "score": score}
        for part in parts
        for document in read_json(part)["documents"]
        for label, *_, score in document["found"]
    ]


def documented(page, language):
    """The code blocks of the manual's page with this file name, in whichever folder."""
    (path,) = (ROOT / "docs").rglob(page)
    return re.findall(rf"(?s)```{language}\n(.*?)```", path.read_text("utf-8"))
