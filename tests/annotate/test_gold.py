"""People's answers take the place of the model's in every output, which says who made each."""

import json

import pytest
import spacy
from helpers import VOCAB, Project, rows_for, small_cnn, write_jsonl
from lxml import etree

from spacy_fairtrain import read_corpus
from spacy_fairtrain.annotate.gold import Gold, GoldPassage, annotator_of, gold_passages, overridden
from spacy_fairtrain.annotate.gold_docs import with_gold
from spacy_fairtrain.corpus.docbins import read_docs
from spacy_fairtrain.corpus.ledger import Ledger
from spacy_fairtrain.corpus.records import Annotation, Record
from spacy_fairtrain.corpus.shared_texts import text_key
from spacy_fairtrain.labelling.entries import Answer, Mark
from spacy_fairtrain.labelling.store import Store
from spacy_fairtrain.schema import is_unchecked
from spacy_fairtrain.storage.files import read_json
from spacy_fairtrain.tasks import get_task

PASSAGE = (
    "Bay, and Ada Smlth sailed in the Hope to Bath, where it rained for three weeks on end, "
    "and nobody came to call on her at all."
)
TEXT = f"Tom left Cork {PASSAGE} Then Eve came."


def spans(text, **labels):
    return [
        Annotation(label, text.index(words), text.index(words) + len(words))
        for label, names in labels.items()
        for words in names
    ]


def standing(text, name="a", ledger=None, **found):
    task = get_task("ner")
    passage = GoldPassage(
        text=PASSAGE,
        annotations=spans(PASSAGE, PER=["Ada Smlth"], LOC=["Bath"]),
        annotators=["Ann", "Bo"],
        unknown=["SHIP"],
        document="a",
        document_key=text_key([TEXT]),
        offset=TEXT.index(PASSAGE),
    )
    placed = Gold([passage], task).in_text(Record(name, text, ""), ledger or Ledger())
    result = overridden(spans(text, **found), placed, task)
    return {text[span.start : span.end]: annotator_of(span) for span in result}


def test_people_decide_within_their_passage_and_on_the_labels_that_they_were_offered():
    found = {"PER": ["Tom", "nobody", "Eve"], "LOC": ["Cork Bay"], "SHIP": ["Hope", "Ada"]}
    by_model = dict.fromkeys(["Tom", "Hope", "Eve"], "model")
    assert standing(TEXT, **found) == by_model | {"Ada Smlth": "Ann; Bo", "Bath": "Ann; Bo"}


@pytest.mark.parametrize(
    ("name", "text", "names"),
    [
        ("renamed", f"A new heading. {TEXT}", ["Ada Smlth", "Bath"]),
        ("renamed", TEXT.replace(" ", "\r\n"), ["Ada\r\nSmlth", "Bath"]),
        ("a", TEXT.replace("Smlth", "Smith"), ["Ada Smith", "Bath"]),
        ("a", TEXT.replace("Smlth", "Sm ith"), ["Ada Sm ith", "Bath"]),
        ("a", TEXT.replace("Bay, and", "Day, and"), ["Ada Smlth", "Bath"]),
        ("other", TEXT.replace("Smlth", "Smith"), []),
        ("a", "Ada Smlth never saw Bath.", []),
    ],
)
def test_a_passage_is_found_by_its_words(name, text, names):
    assert standing(text, name) == dict.fromkeys(names, "Ann; Bo")


def test_words_that_nobody_has_read_stay_the_models():
    text, ledger = TEXT.replace("Bath", "Dover").replace("sailed", "with Kit sailed"), Ledger()
    result = standing(text, ledger=ledger, LOC=["Dover"], PER=["Kit"])
    assert result == {"Ada Smlth": "Ann; Bo", "Kit": "model", "Dover": "model"}
    assert [entry.item for entry in ledger.entries] == ["Bath"]


@pytest.mark.parametrize(
    ("task", "found", "own", "expected"),
    [
        ("textcat", "a", "b", {"b": "Ann"}),
        ("textcat", "n", "b", {"n": "model"}),
        ("textcat_multilabel", "an", "b", {"b": "Ann", "n": "model"}),
        ("textcat_multilabel", "a", "", {"": "Ann"}),
    ],
)
def test_a_class_that_was_not_on_offer_stays_the_models(task, found, own, expected):
    task, place = get_task(task), {"document": "", "document_key": text_key([TEXT]), "offset": 0}
    own = list(map(Annotation, own))
    passage = GoldPassage(text=TEXT, annotations=own, annotators=["Ann"], unknown=["n"], **place)
    gold = Gold([passage], task)
    placed = gold.in_text(Record("a", TEXT, ""), Ledger())
    result = overridden(list(map(Annotation, found)), placed, task)
    assert {each.label: annotator_of(each) for each in result} == expected
    assert not gold.in_text(Record("a", f"{TEXT} And more. {TEXT}", ""), Ledger())


@pytest.mark.slow
@pytest.mark.parametrize("task", ["textcat_multilabel", "regression"])
def test_a_sources_texts_keep_their_classes_and_numbers(project, task):
    rows = rows_for(task, 31)
    project.corpus(task, rows[:30]).run()
    project.run("annotate", input=write_jsonl(project.root / "more.jsonl", rows))
    table = project.read("annotations/annotations.csv")
    docs = read_docs(project.output / "annotations/docs/000000.spacy", VOCAB)
    assert table[-1]["annotator"] == "model" and docs[-1].user_data["annotators"] == ("model",)
    for row, doc in zip(rows[:30], docs, strict=False):
        own = [each for each in table if each["document"] == row["id"]]
        assert {each["annotator"] for each in own} == {"source"} == {*doc.user_data["annotators"]}
        if task == "regression":
            assert float(own[0]["score"]) == float(row["label"]) == doc.cats["value"]
        else:
            chosen = {label for label, score in doc.cats.items() if score}
            assert {each["label"] for each in own} == set(row["label"]) == chosen


def test_a_sources_answer_replaces_the_models_to_that_question_alone():
    task, (gold, predicted) = get_task("qa"), (spacy.blank("xx")(TEXT) for _ in range(2))
    gold.user_data |= {"id": "a", "questions": ["Who left?"]}
    task.set_gold(gold, spans(TEXT, answer=["Tom"]), ())
    wrong = {"text": "Cork", "start": 9, "end": 13, "score": 0.5}
    predicted.user_data["answers"] = [wrong | {"question": x} for x in ("Who left?", "Where?")]
    record = Record("b", TEXT, "")
    placed = Gold(list(gold_passages([gold], task)), task).in_text(record, Ledger())
    result = overridden(task.annotations(predicted), placed, task)
    (doc,) = with_gold([predicted], record, result, placed, task, 800)
    assert [each.quote for each in task.annotations(doc)] == ["Tom", "Cork"]
    assert list(map(annotator_of, result)) == ["source", "model"]


def give_answer(store, passage, entities, *, suggested=False):
    end = passage.start + len(passage.text)
    inside = [(a, b, label) for a, b, label in entities if passage.start <= a and b <= end]
    marks = [Mark(label=x, start=a - passage.start, end=b - passage.start) for a, b, x in inside]
    labels = ["LOC", "ORG", "PER"]
    store.add(
        Answer(
            by="Ann Lee", passage=passage.id, annotations=marks, labels=labels, suggested=suggested
        )
    )
    return {(passage.document, *span) for span in inside}


@pytest.mark.slow
def test_every_output_has_the_answers_and_follows_a_correction(tmp_path):
    rows, project = {row["id"]: row for row in rows_for("ner", 60)}, Project(tmp_path)
    write_jsonl(tmp_path / "pool.jsonl", [row | {"entities": []} for row in rows.values()])
    project.keys = {"pool": "pool.jsonl", "task": "ner", "unit": "writer"}
    project.edit(rounds={"labels": ["LOC", "ORG", "PER"]}, training=small_cnn("ner", 30))
    project.run("suggest", words=900)
    store, marked = Store(tmp_path / "rounds/mine"), set()
    passages = store.rounds[0].passages
    left_out = next(x for x in passages if x.role == "test" and rows[x.document]["entities"])
    for passage in passages:
        entities = rows[passage.document]["entities"]
        marked |= give_answer(store, passage, entities, suggested=passage is left_out)
    project.run()
    project.run("annotate", export="labelstudio,brat,tei")
    folder = project.output / "annotations"

    def in_table(annotator):
        table = project.read("annotations/annotations.csv")
        own = (row for row in table if row["annotator"] == annotator)
        return {(row["document"], int(row["start"]), int(row["end"]), row["label"]) for row in own}

    def in_docs(name):
        docs = read_corpus(folder / name)
        assert all(map(is_unchecked, docs))
        return {
            (x.user_data["id"], s.start_char, s.end_char, s.label_) for x in docs for s in x.ents
        }

    assert in_table("Ann Lee") == marked and in_table("model")
    for name in ("docs", "labelstudio.json", "brat", "tei"):
        assert in_docs(name) == marked | in_table("model")
    notes = "".join(path.read_text("utf-8") for path in (folder / "brat").glob("*.ann"))
    tasks = json.dumps(read_json(folder / "labelstudio.json"))
    assert notes.count("annotator: Ann Lee") == tasks.count("annotator: Ann Lee") == len(marked)
    hers = "//*[@resp = concat('#', //*[*[local-name() = 'name'] = 'Ann Lee']/@xml:id)]"
    assert sum(len(etree.parse(x).xpath(hers)) for x in folder.glob("tei/*.xml")) == len(marked)

    found = [each["found"] for each in read_json(folder / ".parts/000000.json")["documents"]]
    new = give_answer(store, left_out, [(1, 3, "ORG")], suggested=True)  # inside a token
    project.run()
    assert "1 shard(s), of which 1" in project.run("annotate")
    marked = {span for span in marked if span[0] != left_out.document} | new
    assert in_table("Ann Lee") == marked and in_docs("docs") == marked | in_table("model")
    assert found == [
        each["found"] for each in read_json(folder / ".parts/000000.json")["documents"]
    ]
    assert not (folder / "brat").exists()
