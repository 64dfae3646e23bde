"""A saved model reads a long text alike, whoever calls it."""

import math
import pickle
import random
from itertools import product

import pytest
import spacy
from helpers import found_by_model, rows_for, small_cnn, write_jsonl
from spacy.tokens import Doc

from spacy_fairtrain.cli import main
from spacy_fairtrain.components.loading import load_model
from spacy_fairtrain.config.corpus_file import CorpusFile
from spacy_fairtrain.corpus.convert import convert
from spacy_fairtrain.errors import InputError
from spacy_fairtrain.evaluation.held_out import predict_examples
from spacy_fairtrain.predictors.pipeline import Pipeline
from spacy_fairtrain.storage.files import read_csv
from spacy_fairtrain.tasks import get_task
from spacy_fairtrain.text import books

FILLER = ["the", "a", "of", "and", "she", "he", "went", "saw", "old", "day", "room", "letter"]
TASKS = ["textcat", "textcat_multilabel", "regression"]
slow = pytest.mark.slow


@spacy.Language.component("share_of_ships")
def share_of_ships(doc):
    """A classifier whose log odds are known: the number of ships, less that of Pips."""
    odds = math.exp(doc.text.count("ship") - doc.text.count("Pip"))
    doc.cats = {"sea": odds / (1 + odds), "land": 1 / (1 + odds)}
    return doc


def between(component, **settings):
    nlp = spacy.blank("en")
    nlp.add_pipe("fairtrain_divider", "divider", config=settings)
    nlp.add_pipe(component)
    nlp.add_pipe("fairtrain_joiner", "joiner")
    return nlp


def prose(words, seed, extra=()):
    rng = random.Random(seed)
    sentences = (" ".join(rng.choices([*FILLER, *extra], k=9)) for _ in range(words // 10))
    return " ".join(f"Then {sentence} tomorrow." for sentence in sentences)


def wrapped(body, year=1890):
    """A book as Project Gutenberg has it, with ships in all of its paratext."""
    ships = "\n".join(f"CHAPTER {n}. The ship" for n in range(1, 9))
    return (
        f"The ship\n\n*** START OF THE PROJECT GUTENBERG EBOOK A ***\n\nLondon, {year}\n\n{ships}"
        f"\n\n{body}\n\nTHE END\n\nship {year}\n*** END OF THE PROJECT GUTENBERG EBOOK A ***\nship"
    )


def test_a_book_over_spacy_s_limit_gets_the_mean_log_odds_of_its_sample():
    block = f"{prose(400, 0)} There was a ship nearby. "
    text = block.replace(" ", " " * 12) * 150
    doc = between("share_of_ships", task="textcat")(text)
    assert len(text) > 1_000_000 and doc.text == text
    book = doc.user_data["book"]
    places = zip(book["starts"], book["lengths"], strict=True)
    ships = [text[start : start + length].count("ship") for start, length in places]
    assert len(ships) == 40 and 0 < sum(ships) < 100
    assert math.log(doc.cats["sea"] / doc.cats["land"]) == pytest.approx(sum(ships) / 40)


def test_names_and_paratext_are_hidden_from_the_model_and_stay_in_the_doc():
    text = wrapped(prose(3500, 0, ["Pip"]))
    nlp = between("share_of_ships", task="textcat", mask_names=True, paratext="leave_out")
    doc = nlp(text)
    assert doc.text == text and doc.cats == {"sea": 0.5, "land": 0.5}
    assert doc.user_data["book"]["starts"][0] == text.index("Then")
    assert nlp("Then I saw Pip.").cats["sea"] == 0.5 and nlp("").cats["sea"] == 0.5


def test_every_way_of_calling_gives_one_doc_for_each_text():
    nlp = between("share_of_ships", task="textcat")
    texts = ["a ship", *(f"{prose(3500, n)}{' ship' * n}" for n in (1, 2)), "", "Pip"]
    expected = [nlp(text).cats for text in texts]
    pairs = list(nlp.pipe(zip(texts, "abcde", strict=True), as_tuples=True, batch_size=2))
    assert [(doc.text, doc.cats, context) for doc, context in pairs] == list(
        zip(texts, expected, "abcde", strict=True)
    )
    assert nlp(nlp(texts[1])).cats == expected[1]
    assert pickle.loads(pickle.dumps(nlp))(texts[2]).cats == expected[2]
    assert Doc(nlp.vocab).from_bytes(nlp(texts[1]).to_bytes()).cats == expected[1]
    nlp.disable_pipe("joiner")
    with pytest.raises(InputError, match="needs a fairtrain_joiner"):
        nlp("a ship")


def test_a_test_passage_is_cut_where_annotate_would_cut_it(tmp_path):
    title = "Come home! Come now!"
    texts = [f"They read the poem called {title} aloud to all the children there.", f"See {title}"]
    rows = [{"text": t, "spans": [[t.index(title), t.index(title) + 20, "WORK"]]} for t in texts]
    rows[0]["text"] += " They listened to it quietly and afterwards went outside together."
    path = write_jsonl(tmp_path / "a.jsonl", rows)
    gold = convert(CorpusFile(source=str(path), task="ner", passage_characters=40)).docs
    nlp = spacy.blank("xx")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "WORK", "pattern": title}])
    examples = [
        each
        for each in predict_examples(Pipeline(nlp, get_task("ner")), gold)
        if each.reference.ents
    ]
    assert [len(example.predicted.ents) for example in examples] == [0, 1]


@pytest.fixture
def small_books(monkeypatch):
    monkeypatch.setattr(books, "LONGEST_WHOLE", 100)
    monkeypatch.setattr(books, "PASSAGE_WORDS", 40)
    monkeypatch.setattr(books, "CORPUS_PASSAGES", 150)


def novels(task):
    rows = []
    for number in range(30):
        age = number % 5
        body = prose(900, number, ["ship" if number % 3 else "garden", "Pip", *["engine"] * age])
        label = {
            "textcat": "sea" if number % 3 else "land",
            "textcat_multilabel": ["sea" if number % 3 else "land", *["late"] * (age > 2)],
            "regression": 1850 + 10 * age,
        }[task]
        text = wrapped(body.replace(" Then the ", "\n\nThen the "), 1850 + age)
        rows.append({"id": f"b{number}", "text": text, "label": label, "writer": f"w{number}"})
    return rows


def training_for(model, task, request):
    if model == "cnn":
        return small_cnn(task, 20)
    if model == "linear":
        return {"model": model}
    steps = (
        {}
        if model == "frozen" and task.startswith(("text", "reg"))
        else {"training.max_steps": 8, "training.eval_frequency": 8}
    )
    return {"model": model, "encoder": request.getfixturevalue("tiny_encoder"), "overrides": steps}


def assert_all_agree(project, rows, task):
    project.run("convert", "split", "train", "evaluate", "annotate", input="assets/mine.jsonl")
    model, texts = project.output / "model-best", {row["id"]: row["text"] for row in rows}
    nlp = spacy.load(model)
    docs = dict(zip(texts, nlp.pipe(texts.values()), strict=True))
    assert nlp(texts["b1"]).cats == pytest.approx(docs["b1"].cats, abs=1e-3)
    annotated = [row for row in found_by_model(project) if row["score"]]
    assert len(annotated) > 10 and len({row["score"] for row in annotated}) > 3
    for row in annotated:
        cats = docs[row["document"]].cats
        assert float(row["score"]) == pytest.approx(
            cats.get(row["label"], cats.get("value")), abs=1e-3
        )
    audit = [
        "audit",
        str(project.root / "assets/mine.jsonl"),
        "--task",
        task,
        "--model",
        str(model),
    ]
    main([*audit, "--trained-texts", "keep", "--output", str(project.root / "audit")])
    audited = read_csv(project.root / "audit/predictions.csv")
    assert len(audited) == len(rows)
    for row in [*project.read("predictions.csv"), *audited]:
        doc = docs[row["id"]]
        if task == "regression":
            assert float(row["prediction"]) == pytest.approx(doc.cats["value"], abs=1e-3)
            interval = [float(row[end]) for end in ("low", "high") if row[end]]
            assert interval == pytest.approx(doc.user_data.get("interval", []), abs=1e-3)
        else:
            scores = {label: float(row[f"p({label})"]) for label in doc.cats}
            assert scores == pytest.approx(doc.cats, abs=1e-3)
    return nlp


@slow
@pytest.mark.parametrize(
    ("model", "task"), [*product(["linear", "cnn", "frozen"], TASKS), ("transformer", "textcat")]
)
def test_nlp_evaluate_annotate_and_audit_agree_on_books(project, small_books, request, model, task):
    rows, training = novels(task), training_for(model, task, request) | {"mask_names": True}
    project.corpus(task, rows, groups=[], paratext="leave_out", training=training)
    assert_all_agree(project, rows, task)


def test_a_trained_model_samples_and_masks_when_spacy_loads_it(project, small_books):
    rows = novels("textcat")[:12]
    project.corpus("textcat", rows, groups=[], paratext="leave_out", training={"mask_names": True})
    project.run("convert", "split", "train")
    nlp, text = spacy.load(project.output / "model-best"), rows[1]["text"]
    bare = text[text.index("Then") : text.index("THE END") + 7]
    assert nlp(text).cats == nlp(bare.replace("Pip", "Ada")).cats
    assert len(nlp(text).user_data["book"]["starts"]) == 150 // 12


@slow
def test_they_agree_for_a_config_of_one_s_own_too(project, small_books):
    from spacy.cli.init_config import init_config

    config = init_config(lang="en", pipeline=["textcat"], optimize="efficiency")
    config["training"] |= {"max_steps": 10, "eval_frequency": 10}
    config.to_disk(project.root / "own.cfg", interpolate=False)
    rows = novels("textcat")
    project.corpus("textcat", rows, groups=[], paratext="leave_out", training={"config": "own.cfg"})
    assert_all_agree(project, rows, "textcat")


@slow
@pytest.mark.parametrize(
    ("model", "task"),
    [("cnn", "spancat"), ("frozen", "ner"), ("frozen", "tagger"), ("transformer", "spancat")],
)
def test_nlp_and_annotate_find_the_same_in_a_long_text(project, request, model, task):
    training = small_cnn(task) if model == "cnn" else training_for(model, task, request)
    if model != "cnn" and task != "tagger":  # it has hardly learnt, and must find something
        training["overrides"][f"components.{task}.threshold"] = 0.006
    project.corpus(task, training=training, passage_characters=200).run("convert", "split", "train")
    text = "\n".join(row["text"] for row in rows_for("ner", 120)[80:])
    (project.root / "long.txt").write_bytes(text.encode())
    project.run("evaluate", "annotate", input="long.txt")
    rows = project.read("annotations/annotations.csv")
    nlp = spacy.load(project.output / "model-best")
    for doc in (nlp(text), *nlp.pipe([text], n_process=1 + (model == "cnn"))):
        if task == "tagger":
            found = [(t.idx, t.idx + len(t), t.tag_) for t in doc if not t.is_space]
        else:
            found = [(span.start_char, span.end_char, span.label_) for span in doc.spans["sc"]]
            scores = [float(row["score"]) for row in rows]
            assert list(doc.spans["sc"].attrs["scores"]) == pytest.approx(scores, abs=1e-3)
            assert len(doc.ents) == (len(found) if task == "ner" else 0)
        assert found and found == [(int(r["start"]), int(r["end"]), r["label"]) for r in rows]


def test_a_model_saved_without_a_divider_gets_one_when_we_load_it(tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("share_of_ships")
    stored = {"task": "textcat", "most_passages": 4, "mask_names": True, "margin": None}
    nlp.meta["fairtrain"] = {"reading": stored}
    nlp.to_disk(tmp_path)
    doc = load_model(tmp_path)(prose(3500, 0, ["Pip"]))
    assert len(doc.user_data["book"]["starts"]) == 4 and doc.cats["sea"] == 0.5
