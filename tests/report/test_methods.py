"""The methods of simulated projects, against what was planted in them."""

import contextlib
import json
import random
import re
from collections import Counter
from dataclasses import replace
from functools import cache, partial
from unittest import mock

import pandas as pd
import pytest
from helpers import write_jsonl

from spacy_fairtrain import audit_table
from spacy_fairtrain.active_learning.gold import add_rounds
from spacy_fairtrain.cli import main
from spacy_fairtrain.config.corpus_file import CorpusFile
from spacy_fairtrain.corpus import events as recording
from spacy_fairtrain.corpus.convert import convert
from spacy_fairtrain.messages import Message
from spacy_fairtrain.report import methods as telling
from spacy_fairtrain.report.facts import Facts
from spacy_fairtrain.report.methods import held_out, methods, sentences
from spacy_fairtrain.report.subject import Subject
from spacy_fairtrain.report.terminal import conversion_remarks
from spacy_fairtrain.splitting.split import split_corpus
from spacy_fairtrain.standalone import audit as auditing

TRAINING = {
    "model": "cnn",
    "seed": 0,
    "versions": {"spacy": "3"},
    "settings": {"select": "score", "oversample": []},
}
GUTENBERG = "Licence.\n*** START OF THE PROJECT GUTENBERG EBOOK X ***\n{}\n*** END OF THE PROJECT GUTENBERG EBOOK X ***\n"  # noqa: E501
# Whatever else conversion.json or split.json records must have a sentence.
WITHOUT_BEARING = {
    "format_version", "passages", "changes", "bins", "token_advice", "suggested_groups", "measure",
    "balance", "notes", "messages", "too_rare", "shares_missed", "set_of_one_class",
}  # fmt: skip
TOLD_WITHIN_ANOTHER = {
    "words", "labels", "annotations", "source", "only", "annotations_left_out", "seed", "unit",
    "fresh_start", "dev_taken_from_train", "copies_kept_together", "documents_as_units", "pool",
    "reviewed_passages", "corrected_passages",
}  # fmt: skip


@cache
def any_audit():
    frame = pd.DataFrame({"gold": [0, 1] * 20, "predicted": [0, 1, 1, 1] * 10})
    return audit_table(frame, gold="gold", predicted="predicted", groups=[])


def words(rng, count=12):
    return " ".join("".join(rng.choices("bcdfghklmnprstvaeiou", k=6)) for _ in range(count))


class Simulation:
    """Invents a corpus with faults. `expected` has the numbers that each event must be told by."""

    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        self.task = ["textcat", "ner", "regression"][seed % 3]
        self.noun = "value" if self.task == "regression" else "label"
        self.keys = {"source": "rows.jsonl", "task": self.task, "unit": "writer", "split": {}}
        self.rows, self.machine_rows, self.expected, self.phrases = [], [], {}, {}
        self.lost, self.lost_spans = Counter(), Counter()
        self.has_names, self.is_given = rng.random() < 0.5, rng.random() < 0.3
        self.kept = [self.add(writer=n % 15) for n in range(rng.randint(30, 45))]
        for plant in (self.unusable, self.labels, self.spans, self.annotators, self.split):
            plant()
        self.count()

    def some(self):
        return self.rng.choice([0, 0, 1, 3, 7])

    def add(self, writer=0, rows=None, **more):
        rng, number = self.rng, len(self.rows) + len(self.machine_rows)
        meta = {"writer": "abcdefghijklmno"[writer] * 3, "kind": "prose", "era": "old"}
        meta["gender"] = "fm"[writer % 2]
        meta["set"] = ["train", "train", "train", "dev", "test"][writer % 5]
        row = {"id": f"d{number}", "text": words(rng), "meta": meta}
        if self.task == "ner":
            row["entities"] = [[0, 13, "PER"], [21, 27, "LOC"]]
        else:
            row["label"] = 1800 + number if self.task == "regression" else "ab"[number % 2]
        row |= ({"annotator": "ann"} if self.has_names else {}) | more
        (self.rows if rows is None else rows).append(row)
        return row

    def unusable(self):
        self.keys["only"] = {"kind": "prose"}  # whether or not it leaves anything out
        for _ in range(self.some()):
            self.add()["meta"]["kind"] = "verse"
            self.lost["whose kind is not “prose”"] += 1
            self.lost_spans["in texts or versions that were left out"] += 2
        if self.task != "ner":
            for cause, fault in (("text", {"text": " "}), (f"a {self.noun}", {"label": ""})):
                for _ in range(self.some()):
                    self.add(**fault)
                    self.lost[f"without {cause}"] += 1
            self.keys["paratext"] = "leave_out"
            for row in (wrapped := self.kept[-4:][: self.some()]):
                row["text"] = GUTENBERG.format(row["text"])
            if wrapped:
                self.expected["left_out.paratext"] = [len(wrapped)]

    def labels(self):
        self.keys["labels"] = {"odd": None}
        for _ in range(dropped := self.some()):
            if self.task == "ner":
                self.rng.choice(self.kept[10:20])["entities"].append([35, 41, "odd"])
                self.lost_spans["whose label we dropped"] += 1
            else:
                self.add(label="odd")
                self.lost[f"whose {self.noun} we dropped"] += 1
        merged = 0
        if self.task == "textcat":
            self.keys["labels"]["c"] = "a"
            merged = self.some()
            self.kept += [self.add(label="c") for _ in range(merged)]
        self.phrases |= {f"dropped the {self.noun} “odd”": dropped}
        self.phrases |= {"merged “a” and “c” as “a”": merged}
        if dropped or merged:
            self.expected["conversion.label_map"] = []

    def spans(self):
        faults = {
            "that lay within or overlapped a span at least as long": [0, 6, "LOC"],
            "that repeated another": [21, 27, "LOC"],
        }
        for why, span in faults.items() if self.task == "ner" else ():
            for row in self.kept[20 : 20 + self.some()]:
                row["entities"].append(span)
                self.lost_spans[why] += 1

    def annotators(self):
        twice = self.kept[: self.some()] if self.has_names else []
        self.rows += [row | {"annotator": "ben"} for row in twice]
        self.lost_spans["that a second annotator had made too"] += 2 * len(twice)
        if self.has_names:
            self.expected["source.annotators"] = [1 + bool(twice)]
        if twice:  # alpha needs two different values
            has_value = len(twice) > 1 or self.task == "ner"
            self.expected["conversion.merges"] = [len(twice), *[1.0] * has_value]
        self.phrases["no measure of agreement"] = not twice and self.task != "regression"
        for _ in range(self.some()):
            self.add(rows=self.machine_rows)["meta"]["writer"] = "nobody"
            self.keys["unchecked"] = "machine.jsonl"

    def split(self):
        rng, split = self.rng, self.keys["split"]
        self.keys["groups"] = rng.sample(["gender", "era"], rng.randint(0, 2))
        if rng.random() < 0.3:
            split["near_copies"] = "ignore"
            self.expected["split.near_copies_ignored"] = []
        has_copy = rng.random() < 0.4
        if has_copy:  # of a text that the given split tests on
            self.kept.append(self.add(text=self.kept[9]["text"]))
        if self.is_given:
            split["column"] = "set"
            self.expected["split.given"] = []
            if has_copy:
                self.expected |= {"split.copies_left_out": [], "split.in_no_set": [1]}
        else:
            self.expected["split.assigned"] = [0, *[1] * has_copy]
        label = "the true value" if self.task == "regression" else "label"
        by_gender = "gender" in self.keys["groups"]
        self.phrases[f"stratifying by {label}{' and gender' * by_gender}."] = not self.is_given
        self.phrases["stratifying"] = not self.is_given

    def count(self):
        everything = [*self.kept, *self.machine_rows]
        texts = (re.sub(r"(?s)^Lic.*?X \*+|\*+ END.*", "", row["text"]) for row in everything)
        tokens = sum(len(re.findall(r"\S+|\n", text)) for text in texts)
        self.expected["conversion.documents"] = [len(everything), tokens]
        if self.machine_rows:
            sizes = [len(everything), len(self.machine_rows), len(self.kept)]
            self.expected["source.unchecked"] = sizes
        read = len(everything) + self.lost.total()
        self.expect_losses("source.left_out", read, self.lost)
        if self.task == "ner":
            read = sum(len(row["entities"]) for row in (*self.rows, *self.machine_rows))
            self.expect_losses("left_out.annotation", read, +self.lost_spans)

    def expect_losses(self, event, read, lost):
        if lost:
            self.expected[event] = [read, lost.total(), *(lost.values() if len(lost) > 1 else ())]
            self.phrases |= {f"{count} {why}": True for why, count in lost.items()}

    def run(self, folder):
        write_jsonl(folder / "rows.jsonl", self.rows)
        write_jsonl(folder / "machine.jsonl", self.machine_rows)
        with contextlib.chdir(folder):
            return converted_and_split(CorpusFile(**self.keys))


def converted_and_split(corpus, remember=None):
    conversion = convert(corpus, add_answers=partial(add_rounds, corpus))
    splits = split_corpus(conversion.docs, corpus, 0, remember)
    if remember:
        splits.history.save()
    stored = json.loads(json.dumps({"conversion": conversion.summary, "split": splits.summary}))
    audit = replace(any_audit(), task=corpus.task, unit="writer")
    facts = Facts(title="", audit=audit, scores={}, corpus=corpus, training=TRAINING, **stored)
    return facts, splits.parts


def numbers_in(text):
    found = re.findall(r"\d[\d,]*(?:\.\d+)?", re.sub("“.*?”", "", text))
    return [float(each.replace(",", "")) for each in found]


def told(facts):
    by_event = {}
    for event, text in sentences(facts):
        if event.partition(".")[0] not in ("about", "audit", "training"):
            by_event.setdefault(event, []).extend(numbers_in(text))
    return by_event


def check(seed, folder):
    simulation = Simulation(seed)
    facts, parts = simulation.run(folder)
    found, expected, text = told(facts), simulation.expected, methods(facts)
    assert found.pop("conversion.label_field", []) == []
    size = (lambda doc: len(doc.text.split())) if simulation.task == "ner" else (lambda doc: 1)
    sizes = [sum(map(size, docs)) for docs in parts.values()]
    units = [len({doc.user_data["meta"]["writer"] for doc in docs}) for docs in parts.values()]
    assert found.pop("split.sizes") == sizes + units * (units != sizes), text
    assert {k: sorted(v) for k, v in found.items()} == {k: sorted(v) for k, v in expected.items()}
    for phrase, is_true in simulation.phrases.items():
        assert (phrase in text) == bool(is_true), (phrase, text)
    assert_all_is_told(facts)
    # The table of the data has the numbers of the methods.
    changes = {x["reason"]: x["count"] for x in facts.conversion["changes"]}
    noun, lost = simulation.noun, simulation.lost
    assert changes.get("it has no label", 0) == lost[f"without a {noun}"]
    assert changes.get("the label map leaves out its label", 0) == lost[f"whose {noun} we dropped"]
    of_training = [each.text for each in sentences(facts) if each.event.startswith("training.")]
    assert len(of_training) == 2, (
        of_training
    )  # the model, and that its runs vary: TRAINING is plain
    # No setting shows through: another corpus file changes no word.
    facts.corpus = CorpusFile(source="other", task=simulation.task)
    assert methods(facts) == text


def assert_all_is_told(facts):
    events = {event for section in telling._SECTIONS for event, _ in section.section.tellers}
    codes = {message.code: True for message in facts.split_messages}
    for record, values in (("conversion", facts.conversion), ("split", facts.split | codes)):
        untold = {key for key in values if values[key] and f"{record}.{key}" not in events}
        assert untold <= WITHOUT_BEARING | TOLD_WITHIN_ANOTHER


@pytest.mark.parametrize(
    "seeds", [range(18), pytest.param(range(18, 150), marks=pytest.mark.slow)], ids=["few", "many"]
)
def test_the_methods_tell_what_happened_and_nothing_else(tmp_path, seeds):
    for seed in seeds:
        check(seed, tmp_path)


@pytest.mark.parametrize(
    ("owner", "name", "fault"),
    [
        (recording.Events, "blame", lambda *_: None),
        (held_out, "_stratified", lambda *_: ", and stratifying by label and gender"),
        (telling.annotation.section, "tellers", telling.annotation.section.tellers[1:]),
    ],
    ids=["no cause is recorded", "a setting is told", "an event has no sentence"],
)
def test_that_check_can_fail(tmp_path, monkeypatch, owner, name, fault):
    monkeypatch.setattr(owner, name, fault)
    with pytest.raises(AssertionError):
        for seed in range(18):
            check(seed, tmp_path)


def test_a_remembered_split_is_not_stratified_by_a_later_group(tmp_path):
    source = str(write_jsonl(tmp_path / "rows.jsonl", Simulation(0).kept[:25]))
    corpus = CorpusFile(source=source, task="textcat", unit="writer")
    for each in (corpus, corpus, corpus.changed(groups=["gender"])):
        facts, _ = converted_and_split(each, tmp_path / "history.json")
        assert "keeping each writer whole, and stratifying by label." in methods(facts)


def test_an_earlier_release_gets_a_shorter_paragraph(tmp_path):
    simulation = next(
        each for each in map(Simulation, range(1, 99, 3)) if len(+each.lost_spans) > 1
    )
    facts, _ = simulation.run(tmp_path)
    for key in ("source", "only", "label_map", "annotations_left_out", "merges"):
        facts.conversion.pop(key, None)
    facts.split.pop("assigned", None)
    text = methods(facts)
    assert f"left out {simulation.lost_spans.total()}, for reasons that the ledger lists" in text
    assert "stratif" not in text and "dropped" not in text


def test_an_unchecked_text_that_is_left_out_is_not_said_to_train(tmp_path):
    rows = [{"text": f"text {n}", "label": "ab"[n % 2]} for n in range(12)]
    rows[-1]["label"] = "I cannot tell."
    files = {"source": rows[:8], "unchecked": rows[8:]}
    keys = {key: str(write_jsonl(tmp_path / f"{key}.jsonl", files[key])) for key in files}
    said = conversion_remarks(convert(CorpusFile(task="textcat", **keys)).summary)
    assert said[0].startswith("A note on 3 documents: ")
    assert "1 document left out: its unchecked label is none of the corpus's." in said


def test_an_audit_counts_what_it_dropped_on_either_side(tmp_path):
    gold = [[0, 3, "PER"], [8, 12, "LOC"], [16, 19, "ORG"]]
    for name, spans in (("gold", gold), ("found", [[0, 7, "PER"], [0, 3, "PER"]])):
        rows = [{"text": f"Ann saw Rome at IBM {n}", "entities": spans} for n in range(4)]
        write_jsonl(tmp_path / f"{name}.jsonl", rows)
    with contextlib.chdir(tmp_path), mock.patch.object(auditing, "write_report") as write:
        options = ["--predicted=found.jsonl", "--task=ner", "--labels=PER,LOC", "--output=out"]
        main(["audit", "gold.jsonl", *options])
    text = methods(write.call_args.args[0])
    assert "Only PER and LOC were scored" in text and "leaves out 4 annotations (4 ORG)" in text
    assert "predictions, we left out 4 spans that overlapped" in text


def test_an_audit_tells_what_it_did_not_score():
    note = "WARNING: 1 of 1,241 text(s) lack a prediction, and were left out as asked."
    audit = replace(any_audit(), messages=[Message("missing_left_out", note, "warning")])
    text = methods(Facts(title="", audit=audit, scores={}))
    assert "We scored 40 texts. 1 of 1,241 texts lack a prediction, and were left out." in text
    assert "reference group" not in text and "training" not in text


@pytest.mark.parametrize(
    ("named", "does", "axis", "value"),
    [
        ({"column": "birth_year"}, "the birth year", "birth year", "1790"),
        ({"column": "birth"}, "the birth", "birth", "1790.8"),
        ({"column": "born"}, "the value of “born”", "value of “born”", "1790.8"),
        ({"column": "gold"}, "a number", "number", "1790.8"),
        ({"outcome": "the poet's year of birth"}, "the poet's year of birth", None, "1790"),
        ({"outcome": "age (years)"}, "the age, in years,", "age (years)", "1790.8"),
        ({"outcome": "rent per year"}, "the rent per year", "rent per year", "1790.8"),
    ],
)
def test_a_number_is_named_only_as_far_as_it_is_known(named, does, axis, value):
    subject = Subject.of(replace(any_audit(), task="regression"), **named)
    assert subject.sentence == f"The model predicts {does} from a text."
    assert subject.axis == (axis or does.removeprefix("the ")) and subject.value(1790.79) == value


def test_gender_is_the_authors_only_where_the_corpus_file_says_so():
    named = {"a person's gender": {"attribute": "sex"}}
    corpus = CorpusFile(
        source="x", task="ner", unit="author", groups="gender", mention_groups=named
    )
    name = Subject.of(any_audit(), corpus).attribute
    assert name("a person's gender") == "the gender of the person named"
    assert name("gender × era") == "the gender recorded for the whole text × era"
    titled = corpus.changed(group_titles={"gender": "the author's gender"})
    assert Subject.of(any_audit(), titled).attribute("gender") == "the author's gender"
